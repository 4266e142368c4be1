"""Long work: its progress, and cancelling it."""

from fastapi import APIRouter, Response

from costline.server.api.permissions import allow
from costline.server.operations import jobs
from costline.server.schemas.jobs import JobRequest, OriginalAndRefit, ParentAndUpdate, PinnedEstimate
from costline.server.web.page_context import CurrentPage
from costline.server.web.submit import result_page
from costline.specs.fitting import EquationRequest

router = APIRouter(prefix="/jobs")


@router.get("/{job_id}")
@allow("write")
def read_job(job_id: str, page: CurrentPage) -> Response:
    job = jobs.status(page.workspace, job_id)
    if job.status in ("queued", "running"):
        return page.show("job", job=job)
    if job.status == "succeeded":
        return page.go_to(result_page(page.workspace, job.kind, job_id))
    return page.go_to(_form_of(jobs.request_of(page.workspace, job_id), job_id))


@router.post("/{job_id}")
@allow("write")
def cancel_job(job_id: str, page: CurrentPage) -> Response:
    jobs.cancel(page.workspace, job_id)
    return read_job(job_id, page)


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
