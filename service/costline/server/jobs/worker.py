"""Takes jobs from the queue, and takes over those of workers that have gone silent."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from dbos import DBOS, DBOSPortableJSONSerializer

from costline.clock import now
from costline.server.jobs import running
from costline.server.operations.workspace import Workspace, new_id
from costline.server.schemas.problems import Problem
from costline.server.storage.database import Unavailable
from costline.server.storage.jobs import APPLICATION, QUEUE, QUEUE_VERSION, WORKFLOW, job_id_of

log = logging.getLogger(__name__)

_BEATS_PER_TIMEOUT = 5
_REQUEUE_SECONDS = 10
_GIVEN_UP = Problem.internal(
    "The job was given up, because the process that ran it stopped each time. It may need more memory "
    "than the worker has: try fewer rows, predictors or candidates."
)


@contextmanager
def running_jobs(workspace: Workspace) -> Iterator[None]:
    """Run jobs in background threads until the block ends. DBOS allows one such block in a process."""
    worker = _Worker(workspace)
    worker.start()
    try:
        yield
    finally:
        worker.stop()


class _Worker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._id = new_id()
        self._stopping = threading.Event()
        self._running_jobs: set[str] = set()
        self._monitor = threading.Thread(target=self._monitor_workers, name="monitor", daemon=True)
        # Each worker's count of heartbeats, and when this process first saw that count.
        self._last_heartbeats: dict[str, tuple[int, float]] = {}

    def start(self) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                "system_database_url": self._workspace.database.secret_url,
                "sys_db_pool_size": 5,
                "run_migrations": False,
                "serializer": DBOSPortableJSONSerializer(),
                "executor_id": self._id,
                "application_version": QUEUE_VERSION,
                "enable_otlp": False,
                "log_level": "WARNING",
            }
        )

        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=2)
        def run_job(job_id: str) -> None:
            DBOS.run_step({"name": "fit"}, self._run, job_id)

        # Before any job is taken, or others would find it held by a worker that they do not know.
        self._workspace.jobs.record_heartbeat(self._id)
        DBOS.launch()
        DBOS.register_queue(
            QUEUE,
            worker_concurrency=self._workspace.settings.max_concurrent_jobs,
            polling_interval_sec=0.2,
            on_conflict="always_update",
        )
        self._monitor.start()

    def stop(self) -> None:
        wait = _REQUEUE_SECONDS if self._running_jobs else 0
        self._stopping.set()
        self._monitor.join(_REQUEUE_SECONDS)
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=wait)
        with suppress(Unavailable):
            self._workspace.jobs.delete_worker(self._id)

    def _run(self, job_id: str) -> None:
        self._running_jobs.add(job_id)
        try:
            running.run(self._workspace, job_id, self._stopping)
        finally:
            self._running_jobs.discard(job_id)

    def _monitor_workers(self) -> None:
        settings, store = self._workspace.settings, self._workspace.jobs
        while True:
            try:
                store.record_heartbeat(self._id)
                self._delete_silent_workers()
                self._recover_and_clear_workflows()
                store.delete_ended(now(less=timedelta(days=settings.keep_jobs_days)))
            except Unavailable:
                # No worker could record a heartbeat during the outage, so the timeouts start again.
                self._last_heartbeats.clear()
            except Exception:
                log.exception("The check on other workers failed, and will be tried again")
            if self._stopping.wait(settings.worker_timeout_seconds / _BEATS_PER_TIMEOUT):
                return

    def _delete_silent_workers(self) -> None:
        moment, earlier = time.monotonic(), self._last_heartbeats
        self._last_heartbeats = {}
        for worker_id, count in self._workspace.jobs.heartbeats().items():
            last_count, since = earlier.get(worker_id, (None, moment))
            if count != last_count:
                since = moment
            if moment - since < self._workspace.settings.worker_timeout_seconds:
                self._last_heartbeats[worker_id] = count, since
            else:
                log.warning("Worker %s has gone silent, so its jobs will run again", worker_id)
                self._workspace.jobs.delete_worker(worker_id)

    def _recover_and_clear_workflows(self) -> None:
        """Requeue the workflows whose worker is gone, and delete those that have ended."""
        workflows = DBOS.list_workflows(
            status=["PENDING", "SUCCESS", "ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"],
            load_input=False,
            load_output=False,
        )
        worker_ids = {str(workflow.executor_id) for workflow in workflows if workflow.status == "PENDING"}
        DBOS.recover_workflows(list(worker_ids - self._workspace.jobs.heartbeats().keys()))
        for workflow in workflows:
            if workflow.status in ("ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"):
                self._workspace.jobs.end(job_id_of(workflow.workflow_id), "failed", _GIVEN_UP)
            if workflow.status != "PENDING":
                DBOS.delete_workflow(workflow.workflow_id)
