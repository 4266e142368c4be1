"""Fitting and comparing: by default from a dataset's page, or with every option, and a comparison's ranking."""

import numpy as np
from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from costline.data.tables import Table
from costline.errors import Refusal
from costline.reports.tied_estimates import compared_item
from costline.reports.titles import in_plain_words
from costline.server.api.permissions import allow
from costline.server.operations import comparisons, datasets, reports
from costline.server.schemas.datasets import Dataset
from costline.server.schemas.models import Comparison
from costline.server.web.carried import Carried
from costline.server.web.html_form import HtmlForm
from costline.server.web.page_context import CurrentPage
from costline.server.web.reading.item import item_for, item_in, typical_form
from costline.server.web.reading.study import form_holding, is_shown_whole, study_in
from costline.server.web.routes.datasets import dataset_page
from costline.server.web.submit import make, request_of_job, tell_how_it_ended
from costline.specs.fitting import Study

router = APIRouter()


@router.post("/datasets/{dataset_id}")
@allow("write")
async def compare_by_default(dataset_id: str, page: CurrentPage) -> Response:
    form = await page.posted()
    if not form.text("again") and form.text("target") == form.text("ranked"):
        if not (form.all("use") or form.text("lots.first_unit")):
            form.find_fault("use", "Tick at least one driver.")
        with form.keeping_faults(otherwise="use"):
            return await _fit(page, dataset_id, form)
    return await page.work(lambda: dataset_page(page, dataset_id, form))


@router.get("/datasets/{dataset_id}/fit")
@allow("write")
async def fit_form(dataset_id: str, page: CurrentPage) -> Response:
    def work() -> Response:
        form = page.asked()
        form.fill("predictors", [{"column": name} for name in form.all("use")])
        if job_id := form.text("job"):
            request = request_of_job(page.workspace, job_id, Study)
            form = tell_how_it_ended(page.workspace, job_id, form_holding(request))
            if not is_shown_whole(request, *_data(page, dataset_id)):
                form.find_fault("job", "That work had options that this form lacks, so this would fit another model.")
        return _fit_page(page, dataset_id, form)

    return await page.work(work)


@router.post("/datasets/{dataset_id}/fit")
@allow("write")
async def fit(dataset_id: str, page: CurrentPage) -> Response:
    form = await page.posted()
    for row in form.rows("predictors"):
        if not form.text(f"{row}.column"):
            form.clear(row)
    if not form.text("again"):
        with form.keeping_faults():
            return await _fit(page, dataset_id, form)
    return await page.work(lambda: _fit_page(page, dataset_id, form))


async def _fit(page: CurrentPage, dataset_id: str, form: HtmlForm) -> Response:
    request = await page.work(lambda: study_in(form, *_data(page, dataset_id)))
    return await make(page, form, request)


def _fit_page(page: CurrentPage, dataset_id: str, form: HtmlForm) -> Response:
    dataset, table = _data(page, dataset_id)
    return page.show("fit", form, dataset=dataset, table=table, carried=Carried.in_form(form))


def _data(page: CurrentPage, dataset_id: str) -> tuple[Dataset, Table]:
    return datasets.load(page.workspace, dataset_id), datasets.table(page.workspace, dataset_id)


@router.get("/comparisons/{comparison_id}")
@allow("write")
async def read_comparison(comparison_id: str, page: CurrentPage) -> Response:
    return await page.work(lambda: _comparison_page(page, comparisons.load(page.workspace, comparison_id)))


@router.post("/comparisons/{comparison_id}")
@allow("write")
async def keep_candidate(comparison_id: str, page: CurrentPage) -> Response:
    form, comparison = await page.posted(), await run_in_threadpool(comparisons.load, page.workspace, comparison_id)
    with form.keeping_faults(otherwise="rank"):
        chosen = next((one for one in in_plain_words(comparison).ranking if str(one.rank) == form.text("rank")), None)
        if chosen is None:
            raise Refusal("invalid_request", "Choose a candidate.")
        name = f"{comparison.name[:300]}: {chosen.name[:150]}"
        spec = await page.work(lambda: comparisons.spec_to_keep(page.workspace, comparison, chosen))
        return await make(page, form, spec.model_copy(update={"name": name}))
    return await page.work(lambda: _comparison_page(page, comparison, form))


@np.errstate(all="ignore")
def _comparison_page(page: CurrentPage, comparison: Comparison, posted: HtmlForm | None = None) -> Response:
    # Its libraries are heavy, so it is imported on first use.
    from costline.reports.html.charts.ranking import ranking_chart

    fit = reports.model_to_show(page.workspace, page.caller, comparison.recommendation.model_id)
    is_asked = posted is None and bool(page.request.query_params)
    form = page.asked() if is_asked else posted or typical_form(fit)
    inputs, cells, asked = {known.name: known for known in fit.document.inputs}, {}, None
    if is_asked:
        # They are fitted again, which on many rows is too slow to do unasked.
        tied = comparisons.tied_with(page.workspace, comparison, fit)
        inputs |= {known.name: known for other in tied.values() for known in other.document.inputs}
        with form.keeping_faults():
            cells = item_in(form, [known for known in inputs.values() if form.text(known.name)]) | item_for(form, fit)
            asked = compared_item(comparison, fit, tied, [(name, str(value)) for name, value in cells.items()])
    shown = in_plain_words(comparison)
    return page.show(
        "comparison",
        form,
        comparison=shown,
        chart=ranking_chart(shown),
        fit=fit,
        inputs=list(inputs.values()),
        cells=cells,
        is_asked=is_asked,
        asked=asked,
    )
