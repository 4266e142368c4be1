"""Makes a model, a comparison or an estimate: at once if that is quick, and otherwise as a job with a page."""

import time
from contextlib import suppress
from typing import TypeVar

from fastapi import Response
from starlette.concurrency import run_in_threadpool

from costline import progress
from costline.errors import Refusal
from costline.server.operations import comparisons, jobs
from costline.server.operations.workspace import Workspace
from costline.server.schemas.jobs import TASKS, JobKind, JobRequest, kind_made_by
from costline.server.web.html_form import HtmlForm, steps_in
from costline.server.web.page_context import CurrentPage, id_for

Asked = TypeVar("Asked")

# What has not ended by now starts again as a job, where it shows its progress and can be cancelled.
_PATIENCE_SECONDS = 1.5


class _Slow(progress.Stopped):
    pass


async def make(page: CurrentPage, form: HtmlForm, request: JobRequest) -> Response:
    workspace, id = page.workspace, id_for(form, request.model_dump_json())
    deadline = time.monotonic() + _PATIENCE_SECONDS

    def stop_if_slow(_done: float | None) -> None:
        if time.monotonic() > deadline:
            raise _Slow

    def at_once() -> str:
        with progress.watching(stop_if_slow):
            jobs.make(workspace, request, id)
        return result_page(workspace, kind_made_by(TASKS[type(request)]), id)

    try:
        with suppress(_Slow):
            return page.go_to(await page.service.fit(at_once))
    except Refusal as refusal:
        if refusal.code != "busy":
            raise
    await run_in_threadpool(jobs.submit, workspace, request, id)
    return page.go_to(f"/app/jobs/{id}")


def result_page(workspace: Workspace, kind: JobKind, id: str) -> str:
    """What an analyst wants of a comparison is the model that won it."""
    if kind == "comparison":
        return f"/app/models/{comparisons.recommended_model_id(workspace, id)}"
    return f"/app/{kind}s/{id}"


def request_of_job(workspace: Workspace, job_id: str, schema: type[Asked]) -> Asked:
    request = jobs.request_of(workspace, job_id)
    if not isinstance(request, schema):
        raise Refusal("not_found", "That work was asked for on another page.")
    return request


def how_it_ended(workspace: Workspace, job_id: str) -> Refusal:
    """For a job that gave no result."""
    job = jobs.status(workspace, job_id)
    if job.status == "cancelled":
        return Refusal("invalid_request", "The work was cancelled, and nothing was stored.")
    if job.error is None:
        return Refusal("invalid_request", "This has been asked for already.")
    return Refusal("invalid_request", job.error.text, path=steps_in(job.error.field or ""))


def tell_how_it_ended(workspace: Workspace, job_id: str, form: HtmlForm) -> HtmlForm:
    """For a form that has been filled in again from a job that gave no result."""
    form.refuse(how_it_ended(workspace, job_id))
    return form
