"""One job's life: queued, run with its progress reported, and ended exactly once."""

import logging
import threading
import time
from contextlib import suppress

from costline import memory, progress
from costline.errors import Refusal
from costline.json_size import JsonSize
from costline.schemas.fitting import ComparisonRequest, EquationRequest, ModelRequest
from costline.schemas.jobs import (
    TASKS,
    Job,
    JobRequest,
    OriginalAndRefit,
    ParentAndUpdate,
    PinnedEstimate,
    Task,
    kind_made_by,
)
from costline.schemas.problems import Problem
from costline.storage.database import Unavailable
from costline.workflows.comparisons import create_comparison
from costline.workflows.estimates import create_estimate, require_sources
from costline.workflows.library.refits import refit
from costline.workflows.models import create_model, publish_equation, update_model
from costline.workflows.rationing.account import NoRoom
from costline.workflows.rationing.time_limit import time_limit
from costline.workflows.stored_models import lineage_of, with_ids
from costline.workflows.workspace import Workspace, now

log = logging.getLogger(__name__)

_REPORT_SECONDS = 0.25
_RETRY_SECONDS = 2


class _Ended(progress.Stopped):
    """The job was cancelled, or another worker finished it."""


class _ShuttingDown(progress.Stopped):
    pass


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
    task = TASKS[type(request)]
    kind = kind_made_by(task)
    job = Job(id=id, kind=kind, created_at=now(), status="queued", progress=0, result_url=None, error=None)
    workspace.jobs.add(
        job.id,
        task,
        request.model_dump_json(exclude_unset=True).encode(),
        job.created_at,
        workspace.settings.max_queued_jobs,
    )
    return job


def cancel(workspace: Workspace, job_id: str) -> None:
    """Whoever runs the job learns of this when it next reports progress."""
    workspace.jobs.get(job_id)
    workspace.jobs.end(job_id, "cancelled")


def run(workspace: Workspace, job_id: str, shutting_down: threading.Event) -> None:
    """Take a job to its end, waiting out any time that the database is away or the memory is taken."""
    while True:
        try:
            return _attempt(workspace, job_id, shutting_down)
        except Unavailable:
            if shutting_down.wait(_RETRY_SECONDS):
                raise
        except NoRoom:
            # At shutdown, the next attempt hands the job back.
            shutting_down.wait(_RETRY_SECONDS)


def _attempt(workspace: Workspace, job_id: str, shutting_down: threading.Event) -> None:
    jobs = workspace.jobs
    if not jobs.advance(job_id, 0):
        return
    task, request = jobs.request(job_id)
    try:
        with (
            workspace.new_account().charged() as account,
            progress.watching(time_limit(workspace.settings, "max_fit_seconds", account.working_time)),
            progress.watching(_reporter(workspace, job_id, shutting_down)),
        ):
            _charge_for_reading(request)
            # The result takes the job's id, so a job that runs twice stores it once.
            make(workspace, read_request(task, request), job_id)
    except _Ended:
        pass
    except _ShuttingDown:
        jobs.hand_back(job_id)
    except (Unavailable, NoRoom):
        raise
    except progress.Halted as halted:
        jobs.end(job_id, "failed", Problem.of(halted.refusal))
    except Refusal as refusal:
        jobs.end(job_id, "failed", Problem.of(refusal))
    except Exception:
        log.exception("Job %s failed", job_id)
        jobs.end(job_id, "failed", Problem.internal(f"Costline failed. Its log has more, under job {job_id}."))
    else:
        if not jobs.end(job_id, "succeeded") and jobs.get(job_id).status == "cancelled":
            _discard_result(workspace, task, job_id)


def read_request(task: Task, request: str) -> JobRequest:
    # A task that is not among these was queued by a later version that shares the database, and fails.
    (schema,) = (schema for schema, name in TASKS.items() if name == task)
    return schema.model_validate_json(request)


def _charge_for_reading(request: str) -> None:
    progress.checkpoint()
    size = JsonSize.of(request.encode())
    memory.hold(size.length + size.parsed, "reading this job's request", "Send a shorter request.")
    memory.claim(size.validating, "reading this job's request", "Send a shorter request.")


def _reporter(workspace: Workspace, job_id: str, shutting_down: threading.Event) -> progress.Watcher:
    furthest, reported_at = 0.0, time.monotonic()
    # A simulation calls from several threads, whose reports must not overtake each other.
    turn = threading.Lock()

    def report(done: float | None) -> None:
        nonlocal furthest, reported_at
        if shutting_down.is_set():
            raise _ShuttingDown
        with turn:
            # 1 is kept for a result that is stored.
            furthest = min(max(furthest, done or 0), 0.99)
            if time.monotonic() - reported_at > _REPORT_SECONDS:
                with suppress(Unavailable):
                    if not workspace.jobs.advance(job_id, furthest):
                        raise _Ended
                reported_at = time.monotonic()

    return report


def _discard_result(workspace: Workspace, task: Task, job_id: str) -> None:
    """The cancellation came between the last checkpoint and the store."""
    if task == "estimate":
        workspace.delete("estimate", job_id, cascade=False)
        return
    model_id = workspace.store.recommended_model_id(job_id) if task == "comparison" else job_id
    if task == "refit":
        # It stored its own first fit, and each update of that.
        model_id = lineage_of(workspace, job_id)[0].id
    workspace.delete("model", model_id, cascade=True)
