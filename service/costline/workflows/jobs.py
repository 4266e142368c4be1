"""One job's life: queued, run with its progress reported, and ended exactly once."""

import logging
import threading
import time
from contextlib import suppress

from costline import progress
from costline.errors import Refusal
from costline.schemas.fitting import ComparisonRequest, ModelRequest
from costline.schemas.jobs import Job, JobKind
from costline.schemas.problems import Problem
from costline.storage.database import Unavailable
from costline.workflows.comparisons import create_comparison
from costline.workflows.models import create_model
from costline.workflows.time_limit import time_limit
from costline.workflows.workspace import Workspace, new_id, now

log = logging.getLogger(__name__)

_REPORT_SECONDS = 0.25
_RETRY_SECONDS = 2


class _Ended(progress.Stopped):
    """The job was cancelled, or another worker finished it."""


class _ShuttingDown(progress.Stopped):
    pass


def submit(workspace: Workspace, request: ModelRequest | ComparisonRequest) -> Job:
    workspace.store.require("dataset", request.dataset_id)
    kind: JobKind = "model" if isinstance(request, ModelRequest) else "comparison"
    job = Job(id=new_id(), kind=kind, created_at=now(), status="queued", progress=0, result_url=None, error=None)
    workspace.jobs.add(
        job.id,
        kind,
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
    """Take a job to its end, waiting out any time that the database is away."""
    while True:
        try:
            return _attempt(workspace, job_id, shutting_down)
        except Unavailable:
            if shutting_down.wait(_RETRY_SECONDS):
                raise


def _attempt(workspace: Workspace, job_id: str, shutting_down: threading.Event) -> None:
    jobs = workspace.jobs
    if not jobs.advance(job_id, 0):
        return
    kind, request = jobs.request(job_id)
    try:
        with time_limit(workspace.settings), progress.watching(_reporter(workspace, job_id, shutting_down)):
            # The result takes the job's id, so a job that runs twice stores it once.
            if kind == "model":
                create_model(workspace, ModelRequest.model_validate_json(request), job_id)
            else:
                create_comparison(workspace, ComparisonRequest.model_validate_json(request), job_id)
    except _Ended:
        pass
    except _ShuttingDown:
        jobs.hand_back(job_id)
    except Unavailable:
        raise
    except Refusal as refusal:
        jobs.end(job_id, "failed", Problem.of(refusal))
    except Exception:
        log.exception("Job %s failed", job_id)
        jobs.end(job_id, "failed", Problem.internal(f"Costline failed. Its log has more, under job {job_id}."))
    else:
        if not jobs.end(job_id, "succeeded") and jobs.get(job_id).status == "cancelled":
            _discard_result(workspace, kind, job_id)


def _reporter(workspace: Workspace, job_id: str, shutting_down: threading.Event) -> progress.Watcher:
    furthest, reported_at = 0.0, time.monotonic()

    def report(done: float | None) -> None:
        nonlocal furthest, reported_at
        # 1 is kept for a result that is stored.
        furthest = min(max(furthest, done or 0), 0.99)
        if shutting_down.is_set():
            raise _ShuttingDown
        if time.monotonic() - reported_at > _REPORT_SECONDS:
            with suppress(Unavailable):
                if not workspace.jobs.advance(job_id, furthest):
                    raise _Ended
            reported_at = time.monotonic()

    return report


def _discard_result(workspace: Workspace, kind: JobKind, job_id: str) -> None:
    """The cancellation came between the last checkpoint and the store."""
    model_id = job_id if kind == "model" else workspace.store.recommended_model_id(job_id)
    workspace.delete("model", model_id, cascade=True)
