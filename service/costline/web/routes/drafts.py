"""Building a project's estimate. One element or shared input is open at a time, and any button keeps it."""

from fastapi import APIRouter, Response
from markupsafe import Markup

from costline.api.routes.estimates import previewed
from costline.reports.estimate import stated
from costline.schemas.estimates import Estimate, EstimateRequest
from costline.schemas.jobs import PinnedEstimate
from costline.web.choices import model_choices
from costline.web.editor import Editor
from costline.web.form import Form
from costline.web.making import how_it_ended, make, request_of_job
from costline.web.reading.price_index import index_fields, store_if_shipped
from costline.web.reading.project import PART
from costline.web.visit import Visit
from costline.workflows import estimate_reports, estimates

router = APIRouter()


@router.get("/draft")
def new_draft(visit: Visit, model: str | None = None) -> Response:
    editor = Editor(visit.workspace, Form())
    editor.open("element", None)
    if model:
        editor.form.fill(PART, {"source": "model", "model": model})
    return _draft_page(visit, editor)


@router.get("/estimates/{estimate_id}/copy")
async def copy_estimate(estimate_id: str, visit: Visit) -> Response:
    """Or the request of the job that would have stored it."""
    workspace = visit.workspace

    def work() -> Response:
        if workspace.store.holds("estimate", estimate_id):
            spec = Estimate.model_validate_json(workspace.store.document("estimate", estimate_id)).spec
            return _draft_page(visit, Editor.holding(workspace, spec))
        editor = Editor.holding(workspace, request_of_job(workspace, estimate_id, PinnedEstimate).request)
        editor.refuse(how_it_ended(workspace, estimate_id))
        return _draft_page(visit, editor)

    return await visit.work(work)


@router.post("/draft")
async def edit_draft(visit: Visit) -> Response:
    form = await visit.posted()
    editor, results = await visit.work(lambda: Editor(visit.workspace, form)), None
    if not form.text("again"):
        with form.keeping_faults(refuse=editor.refuse):
            await visit.work(editor.act)
            if form.text("do") == "try":
                results = await _tried(visit, editor)
    return await visit.work(lambda: _draft_page(visit, editor, results))


@router.post("/estimates")
async def save_draft(visit: Visit) -> Response:
    form, workspace = await visit.posted(), visit.workspace
    editor = await visit.work(lambda: Editor(workspace, form))

    def pinned() -> PinnedEstimate:
        editor.act()
        return estimates.pin(workspace, _request(visit, editor))

    with form.keeping_faults(refuse=editor.refuse):
        return await make(visit, form, await visit.work(pinned))
    return await visit.work(lambda: _draft_page(visit, editor))


def _request(visit: Visit, editor: Editor) -> EstimateRequest:
    if visit.writes:
        store_if_shipped(visit.workspace, editor.form, "index")
    return editor.request()


async def _tried(visit: Visit, editor: Editor) -> tuple[EstimateRequest, Markup]:
    request = await visit.work(lambda: _request(visit, editor))
    answer = await previewed(visit.service, request, visit.role)
    return request, await visit.work(lambda: estimate_reports.results_of_preview(answer))


def _draft_page(visit: Visit, editor: Editor, results: tuple[EstimateRequest, Markup] | None = None) -> Response:
    form, workspace = editor.form, visit.workspace
    wants_a_model = form.text(f"{PART}.source") == "model"
    return visit.show(
        "draft",
        form,
        editor=editor,
        stated=stated,
        models=model_choices(workspace, form.text(f"{PART}.model"), form.text("find")) if wants_a_model else [],
        # The choice lists datasets, which an `estimate` key may not see.
        index=index_fields(workspace, form, "index") if visit.writes else None,
        results=results,
    )
