"""Makes a model, a comparison or an estimate: at once if that is quick, and otherwise as a job with a page."""

import time
from contextlib import suppress

from fastapi import Response
from starlette.concurrency import run_in_threadpool

from costline import progress
from costline.errors import Refusal
from costline.server.errors import ignoring_not_found
from costline.server.operations import catalog, comparisons, jobs
from costline.server.operations.stored_models import with_ids
from costline.server.operations.workspace import Workspace, id_made_from
from costline.server.schemas.jobs import TASKS, JobKind, JobRequest, kind_made_by
from costline.server.web.html_form import HtmlForm
from costline.server.web.page_context import CurrentPage

# Work that takes longer than this starts again as a job, where it shows its progress and can be cancelled.
_PATIENCE_SECONDS = 1.5


class _Slow(progress.Stopped):
    pass


async def run_or_queue(page: CurrentPage, form: HtmlForm, request: JobRequest) -> Response:
    workspace, kind = page.workspace, kind_made_by(TASKS[type(request)])
    # An alias may have moved since the same form was last sent.
    asked = await run_in_threadpool(lambda: with_ids(workspace, request).model_dump_json())
    id, earlier = await run_in_threadpool(_earlier_work, workspace, kind, page.id_for(form, asked))
    if earlier:
        return page.go_to(earlier)
    deadline = time.monotonic() + _PATIENCE_SECONDS

    def stop_if_slow(_done: float | None) -> None:
        if time.monotonic() > deadline:
            raise _Slow

    def at_once() -> str:
        with progress.watching(stop_if_slow):
            jobs.make(workspace, request, id)
        return result_page(workspace, kind, id)

    try:
        with suppress(_Slow):
            return page.go_to(await page.service.fit(at_once))
    except Refusal as refusal:
        if refusal.code != "busy":
            raise
    await run_in_threadpool(jobs.submit, workspace, request, id)
    return page.go_to(f"/app/jobs/{id}")


def _earlier_work(workspace: Workspace, kind: JobKind, id: str) -> tuple[str, str | None]:
    """The id to use, and the page of the result or the unfinished job that already has it."""
    while not catalog.exists(workspace, kind, id):
        status = None
        with ignoring_not_found():
            status = jobs.status(workspace, id).status
        if status is None:
            return id, None
        if status in ("queued", "running"):
            return id, f"/app/jobs/{id}"
        # A job that has ended cannot run again.
        id = id_made_from(id)
    return id, result_page(workspace, kind, id)


def result_page(workspace: Workspace, kind: JobKind, id: str) -> str:
    """What an analyst wants of a comparison is the model that won it."""
    if kind == "comparison":
        return f"/app/models/{comparisons.recommended_model_id(workspace, id)}"
    return f"/app/{kind}s/{id}"
