"""Fitting and comparing: by default from a dataset's page, or with every option, and a comparison's ranking."""

import numpy as np
from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from costline.errors import Refusal
from costline.reports.titles import in_plain_words
from costline.schemas.datasets import Dataset
from costline.schemas.fitting import Study
from costline.schemas.results import Comparison
from costline.tables import Table
from costline.web.form import Form
from costline.web.making import make, request_of_job, tell_how_it_ended
from costline.web.reading.study import form_holding, is_shown_whole, study_in
from costline.web.routes.datasets import dataset_page
from costline.web.visit import Visit
from costline.workflows import datasets

router = APIRouter()


@router.post("/datasets/{dataset_id}")
async def compare_by_default(dataset_id: str, visit: Visit) -> Response:
    form = await visit.posted()
    if not form.text("again") and form.text("target") == form.text("ranked"):
        if not (form.all("use") or form.text("lots.first_unit")):
            form.find_fault("use", "Tick at least one driver.")
        with form.keeping_faults(otherwise="use"):
            return await _fit(visit, dataset_id, form)
    return await visit.work(lambda: dataset_page(visit, dataset_id, form))


@router.get("/datasets/{dataset_id}/fit")
async def fit_form(dataset_id: str, visit: Visit) -> Response:
    def work() -> Response:
        form = visit.asked()
        form.fill("predictors", [{"column": name} for name in form.all("use")])
        if job_id := form.text("job"):
            request = request_of_job(visit.workspace, job_id, Study)
            form = tell_how_it_ended(visit.workspace, job_id, form_holding(request))
            if not is_shown_whole(request, *_data(visit, dataset_id)):
                form.find_fault("job", "That work had options that this form lacks, so this would fit another model.")
        return _fit_page(visit, dataset_id, form)

    return await visit.work(work)


@router.post("/datasets/{dataset_id}/fit")
async def fit(dataset_id: str, visit: Visit) -> Response:
    form = await visit.posted()
    for row in form.rows("predictors"):
        if not form.text(f"{row}.column"):
            form.clear(row)
    if not form.text("again"):
        with form.keeping_faults():
            return await _fit(visit, dataset_id, form)
    return await visit.work(lambda: _fit_page(visit, dataset_id, form))


async def _fit(visit: Visit, dataset_id: str, form: Form) -> Response:
    request = await visit.work(lambda: study_in(form, *_data(visit, dataset_id)))
    return await make(visit, form, request)


def _fit_page(visit: Visit, dataset_id: str, form: Form) -> Response:
    dataset, table = _data(visit, dataset_id)
    return visit.show("fit", form, dataset=dataset, table=table)


def _data(visit: Visit, dataset_id: str) -> tuple[Dataset, Table]:
    return datasets.load(visit.workspace, dataset_id), visit.workspace.table(dataset_id)


@router.get("/comparisons/{comparison_id}")
async def read_comparison(comparison_id: str, visit: Visit) -> Response:
    return await visit.work(lambda: _comparison_page(visit, shown_comparison(visit, comparison_id), Form()))


@router.post("/comparisons/{comparison_id}")
async def keep_candidate(comparison_id: str, visit: Visit) -> Response:
    form, comparison = await visit.posted(), await run_in_threadpool(shown_comparison, visit, comparison_id)
    with form.keeping_faults(otherwise="rank"):
        chosen = next((one for one in comparison.ranking if str(one.rank) == form.text("rank")), None)
        if chosen is None:
            raise Refusal("invalid_request", "Choose a candidate.")
        name = f"{comparison.name[:300]}: {chosen.name[:150]}"
        return await make(visit, form, chosen.spec.model_copy(update={"name": name}))
    return await visit.work(lambda: _comparison_page(visit, comparison, form))


def shown_comparison(visit: Visit, comparison_id: str) -> Comparison:
    return in_plain_words(Comparison.model_validate_json(visit.workspace.store.comparison_document(comparison_id)))


@np.errstate(all="ignore")
def _comparison_page(visit: Visit, comparison: Comparison, form: Form) -> Response:
    # Its libraries are heavy, so it is imported on first use.
    from costline.reports.html.charts.ranking import ranking_chart

    return visit.show("comparison", form, comparison=comparison, chart=ranking_chart(comparison))
