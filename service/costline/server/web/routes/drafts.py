"""Building a project's estimate. One element or shared input is open at a time, and any button keeps it."""

from fastapi import APIRouter, Response
from markupsafe import Markup

from costline.errors import Refusal
from costline.reports.estimate import stated
from costline.server.api.permissions import allow
from costline.server.operations import catalog, estimate_reports, estimates
from costline.server.schemas.jobs import PinnedEstimate
from costline.server.web.choices import model_choices
from costline.server.web.editor import Editor
from costline.server.web.html_form import HtmlForm
from costline.server.web.page_context import CurrentPage
from costline.server.web.reading.price_index import index_fields, store_if_shipped
from costline.server.web.reading.project import PART
from costline.server.web.submit import how_it_ended, make, request_of_job
from costline.specs.estimates import EstimateRequest

router = APIRouter()


@router.get("/draft")
@allow("estimate")
def new_draft(page: CurrentPage, model: str | None = None) -> Response:
    editor = Editor(page.workspace, HtmlForm())
    editor.open("element", None)
    if model:
        editor.form.fill(PART, {"source": "model", "model": model})
    return _draft_page(page, editor)


@router.get("/estimates/{estimate_id}/copy")
@allow("write")
async def copy_estimate(estimate_id: str, page: CurrentPage) -> Response:
    """Or the request of the job that would have stored it."""
    workspace = page.workspace

    def work() -> Response:
        if catalog.exists(workspace, "estimate", estimate_id):
            return copy_page(page, estimate_id)
        pinned = request_of_job(workspace, estimate_id, PinnedEstimate)
        editor = Editor.holding(workspace, pinned.request)
        editor.form.fill("", {"copy_of": pinned.revision_of, "revision_of": "true"})
        editor.refuse(how_it_ended(workspace, estimate_id))
        return _draft_page(page, editor)

    return await page.work(work)


def copy_page(page: CurrentPage, estimate_id: str, refusal: Refusal | None = None) -> Response:
    stored = estimates.load(page.workspace, estimate_id)
    editor = Editor.holding(page.workspace, stored.spec)
    editor.form.fill("", {"copy_of": estimate_id, "revision_of": "true"})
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
    if not form.text("again"):
        with form.keeping_faults(refuse=editor.refuse):
            await page.work(editor.act)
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
        revised = form.text("copy_of") if form.text("revision_of") else None
        return estimates.pin(workspace, _request(page, editor)).model_copy(update={"revision_of": revised})

    with form.keeping_faults(refuse=editor.refuse):
        return await make(page, form, await page.work(pinned))
    return await page.work(lambda: _draft_page(page, editor))


def _request(page: CurrentPage, editor: Editor) -> EstimateRequest:
    if page.writes:
        store_if_shipped(page.workspace, editor.form, "index")
    return editor.request()


async def _tried(page: CurrentPage, editor: Editor) -> tuple[EstimateRequest, Markup]:
    request = await page.work(lambda: _request(page, editor))
    answer = await page.service.fit(lambda: estimates.preview(page.workspace, page.caller, request))
    return request, await page.work(lambda: estimate_reports.results_of_preview(answer))


def _draft_page(page: CurrentPage, editor: Editor, results: tuple[EstimateRequest, Markup] | None = None) -> Response:
    form, workspace = editor.form, page.workspace
    wants_a_model = form.text(f"{PART}.source") == "model"
    return page.show(
        "draft",
        form,
        editor=editor,
        stated=stated,
        models=model_choices(workspace, form.text(f"{PART}.model"), form.text("find")) if wants_a_model else [],
        # The choice lists datasets, which an `estimate` key may not see.
        index=index_fields(workspace, form, "index") if page.writes else None,
        results=results,
    )
