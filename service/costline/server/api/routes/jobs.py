"""Routes for jobs, and the choice between doing a fit now and queueing it."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request, Response
from starlette.concurrency import run_in_threadpool

from costline.server.api import responses
from costline.server.api.permissions import allow
from costline.server.api.route_class import StrictRoute
from costline.server.api.service import CurrentService, Service
from costline.server.operations import jobs
from costline.server.operations.workspace import new_id
from costline.server.schemas.jobs import TASKS, Job, JobRequest, kind_made_by

router = APIRouter(prefix="/v1/jobs", tags=["Jobs"], route_class=StrictRoute)

_RESPOND_ASYNC = re.compile(r"(^|,)\s*respond-async\s*($|[,;])", re.IGNORECASE)


async def _prefers_a_job(
    request: Request,
    prefer: Annotated[str, Header(description="`respond-async` answers 202 with a job")] = "",
) -> bool:
    # `prefer` is here for the docs: it holds only the first of several such headers.
    return any(map(_RESPOND_ASYNC.search, request.headers.getlist("prefer")))


PrefersAJob = Annotated[bool, Depends(_prefers_a_job)]


async def make_or_queue(service: Service, request: JobRequest, as_job: bool) -> Response:
    if not as_job:
        id = new_id()
        document = await service.fit(lambda: jobs.make(service.workspace, request, id))
        return responses.created(kind_made_by(TASKS[type(request)]), id, document)
    job = await run_in_threadpool(jobs.submit, service.workspace, request, new_id())
    headers = {"Location": f"/v1/jobs/{job.id}", "Preference-Applied": "respond-async"}
    return Response(job.model_dump_json(), 202, headers, responses.JSON)


@router.get("/{job_id}")
@allow("write")
def read_job(job_id: str, service: CurrentService) -> Job:
    job = jobs.status(service.workspace, job_id)
    if job.result_url:
        job.result_url = service.settings.root_path + job.result_url
    return job


@router.delete("/{job_id}", status_code=204, response_class=Response)
@allow("write")
def cancel_job(job_id: str, service: CurrentService) -> None:
    """Stops the work and stores nothing. A job that has already ended stays as it is."""
    jobs.cancel(service.workspace, job_id)
