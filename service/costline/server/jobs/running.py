"""Runs one job, reports its progress and records its outcome exactly once."""

import logging
import threading
import time
from contextlib import suppress

from costline import progress
from costline.errors import Refusal
from costline.server.operations.caller import Caller
from costline.server.operations.jobs import discard_result, make, read_request
from costline.server.operations.workspace import Workspace
from costline.server.resources import memory
from costline.server.resources.account import NoRoom
from costline.server.resources.json_size import JsonSize
from costline.server.resources.time_limit import time_limit
from costline.server.schemas.problems import Problem
from costline.server.storage.database import Unavailable

log = logging.getLogger(__name__)

_REPORT_SECONDS = 0.25
_RETRY_SECONDS = 2


class _Ended(progress.Stopped):
    """The job was cancelled, or another worker finished it."""


class _ShuttingDown(progress.Stopped):
    pass


def run(workspace: Workspace, job_id: str, shutting_down: threading.Event) -> None:
    """Run a job, and retry while the database is down or the memory budget is full."""
    while True:
        try:
            return _attempt(workspace, job_id, shutting_down)
        except Unavailable:
            if shutting_down.wait(_RETRY_SECONDS):
                raise
        except NoRoom:
            # At shutdown, the next attempt puts the job back in the queue.
            shutting_down.wait(_RETRY_SECONDS)


def _attempt(workspace: Workspace, job_id: str, shutting_down: threading.Event) -> None:
    if workspace.jobs.advance(job_id, 0):
        with Caller.of_job(workspace.jobs.get(job_id).created_by).acting():
            _work(workspace, job_id, shutting_down)


def _work(workspace: Workspace, job_id: str, shutting_down: threading.Event) -> None:
    jobs = workspace.jobs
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
        jobs.requeue(job_id)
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
            discard_result(workspace, task, job_id)


def _charge_for_reading(request: str) -> None:
    progress.checkpoint()
    size = JsonSize.of(request.encode())
    memory.hold(size.length + size.parsed, "reading this job's request", "Send a shorter request.")
    memory.claim(size.validating, "reading this job's request", "Send a shorter request.")


def _reporter(workspace: Workspace, job_id: str, shutting_down: threading.Event) -> progress.Watcher:
    furthest, reported_at = 0.0, time.monotonic()
    # A simulation calls from several threads, whose reports must not overtake each other.
    lock = threading.Lock()

    def report(done: float | None) -> None:
        nonlocal furthest, reported_at
        if shutting_down.is_set():
            raise _ShuttingDown
        with lock:
            # 1 is kept for a result that is stored.
            furthest = min(max(furthest, done or 0), 0.99)
            if time.monotonic() - reported_at > _REPORT_SECONDS:
                with suppress(Unavailable):
                    if not workspace.jobs.advance(job_id, furthest):
                        raise _Ended
                reported_at = time.monotonic()

    return report
