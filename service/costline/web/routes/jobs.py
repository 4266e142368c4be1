"""Long work: its progress, and cancelling it."""

from fastapi import APIRouter, Response

from costline.schemas.fitting import EquationRequest
from costline.schemas.jobs import JobRequest, OriginalAndRefit, ParentAndUpdate, PinnedEstimate
from costline.web.making import result_page
from costline.web.visit import Visit
from costline.workflows import jobs

router = APIRouter(prefix="/jobs")


@router.get("/{job_id}")
def read_job(job_id: str, visit: Visit) -> Response:
    job = visit.workspace.jobs.get(job_id)
    if job.status in ("queued", "running"):
        return visit.show("job", job=job)
    if job.status == "succeeded":
        return visit.go_to(result_page(visit.workspace, job.kind, job_id))
    return visit.go_to(_form_of(jobs.read_request(*visit.workspace.jobs.request(job_id)), job_id))


@router.post("/{job_id}")
def cancel_job(job_id: str, visit: Visit) -> Response:
    jobs.cancel(visit.workspace, job_id)
    return read_job(job_id, visit)


def _form_of(request: JobRequest, job_id: str) -> str:
    """The form that asks for such work, which then shows what was asked and why it ended."""
    match request:
        case PinnedEstimate():
            return f"/app/estimates/{job_id}/copy"
        case EquationRequest():
            return f"/app/equation?job={job_id}"
        case ParentAndUpdate():
            return f"/app/models/{request.parent_id}/priors?job={job_id}"
        case OriginalAndRefit():
            return f"/app/models/{request.original_id}/refit?job={job_id}"
    return f"/app/datasets/{request.dataset_id}/fit?job={job_id}"
