"""Makes a model, a comparison or an estimate: at once, or as a job."""

from costline.clock import now
from costline.errors import Refusal
from costline.server.operations import catalog
from costline.server.operations.comparisons import create_comparison
from costline.server.operations.estimates import create_estimate, require_sources
from costline.server.operations.models import create_model, prepared_id, publish_equation, refit, update_model
from costline.server.operations.stored_models import lineage_of, with_ids
from costline.server.operations.workspace import Workspace
from costline.server.schemas.jobs import (
    TASKS,
    Job,
    JobRequest,
    OriginalAndRefit,
    ParentAndUpdate,
    PinnedEstimate,
    Task,
)
from costline.server.schemas.models import ComparisonRequest, ModelRequest
from costline.specs.fitting import EquationRequest


def make(workspace: Workspace, request: JobRequest, id: str) -> bytes:
    """The work itself, be it for a job or for a caller who waits. Returns the document that it stored."""
    match request:
        case ModelRequest():
            return create_model(workspace, request, id)
        case EquationRequest():
            return publish_equation(workspace, request, id)
        case ParentAndUpdate():
            return update_model(workspace, request.parent_id, request.update, id)
        case OriginalAndRefit():
            return refit(workspace, request.original_id, request.refit, id)
        case ComparisonRequest():
            return create_comparison(workspace, request, id)
        case PinnedEstimate():
            return create_estimate(workspace, request, id)


def submit(workspace: Workspace, request: JobRequest, id: str) -> Job:
    # An alias may move while the job waits.
    request = with_ids(workspace, request)
    if isinstance(request, PinnedEstimate):
        require_sources(workspace, request)
    elif isinstance(request, ParentAndUpdate):
        workspace.store.require("model", request.parent_id)
    elif isinstance(request, OriginalAndRefit):
        workspace.store.require("model", request.original_id)
        workspace.store.require("dataset", request.refit.dataset_id)
    elif not isinstance(request, EquationRequest):
        workspace.store.require("dataset", request.dataset_id)
    content = request.model_dump_json(exclude_unset=True).encode()
    return workspace.jobs.add(id, TASKS[type(request)], content, now(), workspace.settings.max_queued_jobs)


def cancel(workspace: Workspace, job_id: str) -> None:
    """Whoever runs the job learns of this when it next reports progress."""
    workspace.jobs.cancel(job_id)


def read_request(task: Task, request: str) -> JobRequest:
    # A task that is not among these was queued by a later version that shares the database, and fails.
    (schema,) = (schema for schema, name in TASKS.items() if name == task)
    return schema.model_validate_json(request)


def discard_result(workspace: Workspace, task: Task, job_id: str) -> None:
    """The cancellation came between the last checkpoint and the store. What has been approved meanwhile stays."""
    try:
        _delete_result(workspace, task, job_id)
    except Refusal as refusal:
        if refusal.code not in ("forbidden", "not_found"):
            raise


def _delete_result(workspace: Workspace, task: Task, job_id: str) -> None:
    if task == "estimate":
        catalog.delete(workspace, "estimate", job_id, cascade=False)
        return
    model_id = workspace.store.recommended_model_id(job_id) if task == "comparison" else job_id
    if task == "refit":
        # It stored its own first fit, and each update of that.
        model_id = lineage_of(workspace, job_id)[0].id
    catalog.delete(workspace, "model", model_id, cascade=True)
    if task == "refit" and catalog.exists(workspace, "dataset", prepared_id(job_id)):
        catalog.delete(workspace, "dataset", prepared_id(job_id), cascade=True)


def status(workspace: Workspace, job_id: str) -> Job:
    return workspace.jobs.get(job_id)


def unfinished(workspace: Workspace, limit: int) -> list[Job]:
    return workspace.jobs.unfinished(limit)


def request_of(workspace: Workspace, job_id: str) -> JobRequest:
    return read_request(*workspace.jobs.request(job_id))
