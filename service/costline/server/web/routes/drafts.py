"""Building a project's estimate. One element or shared input is open at a time, and any button keeps it."""

import re
from functools import partial
from html import unescape
from urllib.parse import urlencode

from fastapi import APIRouter, Response
from markupsafe import Markup

from costline.errors import Refusal
from costline.reports.estimate import stated
from costline.server.api.permissions import allow
from costline.server.operations import catalog, estimate_reports, estimates
from costline.server.schemas.jobs import PinnedEstimate
from costline.server.web.choices import model_choices
from costline.server.web.editing.editor import Editor
from costline.server.web.editing.owner import owner_of
from costline.server.web.ended_jobs import failure_of, request_of_job
from costline.server.web.html_form import HtmlForm
from costline.server.web.page_context import CurrentPage
from costline.server.web.reading.price_index import index_fields, store_if_shipped
from costline.server.web.reading.project import PART
from costline.server.web.submit import run_or_queue
from costline.specs.estimates import EstimateSpec

router = APIRouter()


@router.get("/draft")
@allow("estimate")
def new_draft(page: CurrentPage) -> Response:
    """A model's page adds its `model`, and the inputs that were typed there."""
    adding = urlencode(page.request.query_params.multi_items()) if page.asked().all("model") else ""
    editor = Editor(page.workspace, HtmlForm([("adding", adding)]))
    editor.open("element", None)
    editor.add_from_model_page()
    return _draft_page(page, editor, adding=adding)


@router.get("/estimates/{estimate_id}/copy")
@allow("write")
async def copy_estimate(estimate_id: str, page: CurrentPage) -> Response:
    """Opens a stored estimate in the editor, or the request of a job that failed to store one."""
    workspace = page.workspace

    def work() -> Response:
        if catalog.exists(workspace, "estimate", estimate_id):
            return copy_page(page, estimate_id)
        pinned = request_of_job(workspace, estimate_id, PinnedEstimate)
        editor = Editor.filled_from(workspace, pinned.request)
        editor.form.fill("", {"copy_of": pinned.revision_of, "revision_of": "true"})
        editor.refuse(failure_of(workspace, estimate_id))
        return _draft_page(page, editor)

    return await page.work(work)


def copy_page(page: CurrentPage, estimate_id: str, refusal: Refusal | None = None) -> Response:
    stored = estimates.load(page.workspace, estimate_id)
    editor = Editor.filled_from(page.workspace, stored.spec)
    editor.form.fill("", {"copy_of": estimate_id, "revision_of": "true"})
    # A refusal is of a run with today's models.
    editor.models.note_moves_since(stored, keep_versions=refusal is None)
    if refusal:
        editor.refuse(refusal)
    else:
        editor.point_out_conversions(stored)
    return _draft_page(page, editor)


@router.post("/draft")
@allow("estimate")
async def edit_draft(page: CurrentPage) -> Response:
    form = await page.posted()
    editor, results = await page.work(lambda: Editor(page.workspace, form)), None
    with form.catching_faults(refuse=editor.refuse):
        await page.work(editor.show_again if form.text("again") else editor.act)
        if form.text("do") == "try":
            results = await _tried(page, editor)
    return await page.work(lambda: _draft_page(page, editor, results))


@router.post("/estimates")
@allow("write")
async def save_draft(page: CurrentPage) -> Response:
    form, workspace = await page.posted(), page.workspace
    editor = await page.work(lambda: Editor(workspace, form))

    def pinned() -> PinnedEstimate:
        editor.act()
        store_if_shipped(workspace, form, "index")
        revised = form.text("copy_of") if form.text("revision_of") else None
        return estimates.pin(workspace, editor.request()).model_copy(update={"revision_of": revised})

    with form.catching_faults(refuse=editor.refuse):
        return await run_or_queue(page, form, await page.work(pinned))
    return await page.work(lambda: _draft_page(page, editor))


async def _tried(page: CurrentPage, editor: Editor) -> tuple[EstimateSpec, Markup]:
    request = await page.work(editor.request)
    answer = await page.service.fit(lambda: estimates.preview(page.workspace, page.caller, request))
    return request, await page.work(lambda: estimate_reports.results_of_preview(answer))


def _draft_page(
    page: CurrentPage, editor: Editor, results: tuple[EstimateSpec, Markup] | None = None, adding: str = ""
) -> Response:
    form, workspace = editor.form, page.workspace
    wants_a_model = form.text(f"{PART}.source") == "model"
    return page.show(
        "draft",
        form,
        editor=editor,
        stated=stated,
        models=model_choices(workspace, form.text(f"{PART}.model"), form.text("find")) if wants_a_model else [],
        index=index_fields(workspace, form, "index", page.caller.may_see_data),
        owner=owner_of(page),
        adding=adding,
        not_shown=partial(_not_shown, form),
        results=results,
    )


def _not_shown(form: HtmlForm, html: str) -> list[tuple[str, str]]:
    """Typed values whose fields are not on the page now. They are sent as hidden fields, in case they return."""
    shown = set(map(unescape, re.findall(r' name="([^"]*)"', html)))
    return [(name, text) for name, text in form.pairs(PART) if name not in shown]
