"""Jobs as users see them, their place in the DBOS queue, and the workers' heartbeats."""

from typing import Any, Literal
from uuid import uuid4

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer

from costline.errors import Refusal
from costline.server.schemas.jobs import Job, Task, kind_made_by
from costline.server.schemas.problems import Problem
from costline.server.storage import events
from costline.server.storage.actor import current_actor
from costline.server.storage.database import Database
from costline.server.storage.lookup import exists, find
from costline.server.storage.schema import jobs, workers

APPLICATION = "costline"
QUEUE = "fits"
WORKFLOW = "run_job"
# DBOS runs a job only on the version that queued it, so this must not follow Costline's own.
QUEUE_VERSION = "1"

_UNFINISHED = jobs.c.status.in_(["queued", "running"])


class JobStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._queue = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def add(self, id: str, task: Task, request: bytes, created_at: str, max_queued: int) -> Job:
        """Adding an id again changes nothing, since a form may be sent twice."""
        queued = sa.select(sa.func.count()).where(jobs.c.status == "queued")
        row = {"id": id, "kind": task, "request": request.decode(), "created_at": created_at}
        with self._database.write(exclusive=True) as connection:
            if exists(connection, jobs, id):
                return _job(connection, id)
            if connection.execute(queued).scalar_one() >= max_queued:
                raise Refusal(
                    "busy",
                    f"The queue is at its limit of {max_queued:,} jobs (COSTLINE_MAX_QUEUED_JOBS). "
                    "Try again when some have started, or cancel some.",
                )
            connection.execute(
                jobs.insert(), {**row, "status": "queued", "progress": 0, "created_by": current_actor().name}
            )
            self._enqueue(connection, id)
            events.record(connection, "job.queued", job_id=id)
            return _job(connection, id)

    def get(self, id: str) -> Job:
        with self._database.read() as connection:
            return _job(connection, id)

    def unfinished(self, limit: int) -> list[Job]:
        """Those that are running, and then the newest that wait."""
        query = sa.select(jobs.c.id).where(_UNFINISHED).order_by(jobs.c.status == "queued", jobs.c.created_at.desc())
        with self._database.read() as connection:
            return [_job(connection, id) for id in connection.scalars(query.limit(limit)).all()]

    def request(self, id: str) -> tuple[Task, str]:
        with self._database.read() as connection:
            row = find(connection, jobs, id, "kind", "request")
        return row.kind, row.request

    def advance(self, id: str, progress: float) -> bool:
        """Mark a job as running. False when it has been cancelled, or has ended elsewhere."""
        with self._database.write() as connection:
            return _update_unfinished(connection, id, status="running", progress=progress)

    def cancel(self, id: str) -> None:
        """A job that has ended stays as it was."""
        with self._database.write() as connection:
            find(connection, jobs, id)
            if _update_unfinished(connection, id, status="cancelled"):
                events.record(connection, "job.cancelled", job_id=id)

    def end(self, id: str, status: Literal["succeeded", "failed"], error: Problem | None = None) -> bool:
        """False when the job had ended already, in which case it stays as it was."""
        with self._database.write() as connection:
            return _update_unfinished(
                connection,
                id,
                status=status,
                progress=1 if status == "succeeded" else jobs.c.progress,
                error=error and error.model_dump_json(),
            )

    def requeue(self, id: str) -> None:
        """Queue a running job again, without counting that as a crash."""
        with self._database.write() as connection:
            if _update_unfinished(connection, id, status="queued", progress=0):
                self._enqueue(connection, id)

    def delete_ended(self, created_before: str) -> None:
        with self._database.write() as connection:
            connection.execute(jobs.delete().where(~_UNFINISHED, jobs.c.created_at < created_before))

    def record_heartbeat(self, worker_id: str) -> None:
        increment = workers.update().where(workers.c.id == worker_id).values(heartbeats=workers.c.heartbeats + 1)
        with self._database.write() as connection:
            if not connection.execute(increment).rowcount:
                connection.execute(workers.insert(), {"id": worker_id, "heartbeats": 1})

    def heartbeats(self) -> dict[str, int]:
        with self._database.read() as connection:
            return {row.id: row.heartbeats for row in connection.execute(workers.select())}

    def delete_worker(self, worker_id: str) -> None:
        with self._database.write() as connection:
            connection.execute(workers.delete().where(workers.c.id == worker_id))

    def _enqueue(self, connection: sa.Connection, job_id: str) -> None:
        self._queue.enqueue_in_transaction(
            connection,
            {
                "queue_name": QUEUE,
                "workflow_name": WORKFLOW,
                "workflow_id": f"{job_id}.{uuid4().hex}",
                "app_version": QUEUE_VERSION,
            },
            job_id,
        )


def job_id_of(workflow_id: str) -> str:
    return workflow_id.partition(".")[0]


def _job(connection: sa.Connection, id: str) -> Job:
    row = find(connection, jobs, id, "kind", "created_at", "created_by", "status", "progress", "error")
    kind = kind_made_by(row.kind)
    return Job(
        id=id,
        kind=kind,
        created_at=row.created_at,
        created_by=row.created_by,
        status=row.status,
        progress=row.progress,
        result_url=f"/v1/{kind}s/{id}" if row.status == "succeeded" else None,
        error=row.error and Problem.model_validate_json(row.error),
    )


def _update_unfinished(connection: sa.Connection, job_id: str, **values: Any) -> bool:
    return connection.execute(jobs.update().where(jobs.c.id == job_id, _UNFINISHED).values(values)).rowcount > 0
