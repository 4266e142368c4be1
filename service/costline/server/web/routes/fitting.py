"""Fitting and comparing: by default from a dataset's page, or with every option."""

from fastapi import APIRouter, Response

from costline.data.tables import Table
from costline.server.api.permissions import allow
from costline.server.operations import datasets
from costline.server.schemas.datasets import Dataset
from costline.server.web.carried import CarriedChoices
from costline.server.web.ended_jobs import request_of_job, with_failure_shown
from costline.server.web.html_form import HtmlForm
from costline.server.web.page_context import CurrentPage
from costline.server.web.reading.study import form_filled_from, is_shown_whole, study_in
from costline.server.web.routes.datasets import dataset_page
from costline.server.web.submit import run_or_queue
from costline.specs.fitting import Study

router = APIRouter()


@router.post("/datasets/{dataset_id}")
@allow("write")
async def compare_by_default(dataset_id: str, page: CurrentPage) -> Response:
    form = await page.posted()
    if not form.text("again") and form.text("target") == form.text("ranked"):
        if not (form.all("use") or form.text("lots.first_unit")):
            form.add_fault("use", "Tick at least one driver.")
        with form.catching_faults(otherwise="use"):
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
            form = with_failure_shown(page.workspace, job_id, form_filled_from(request))
            if not is_shown_whole(request, *_data(page, dataset_id)):
                form.add_fault("job", "That work had options that this form lacks, so this would fit another model.")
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
        with form.catching_faults():
            return await _fit(page, dataset_id, form)
    return await page.work(lambda: _fit_page(page, dataset_id, form))


async def _fit(page: CurrentPage, dataset_id: str, form: HtmlForm) -> Response:
    request = await page.work(lambda: study_in(form, *_data(page, dataset_id)))
    return await run_or_queue(page, form, request)


def _fit_page(page: CurrentPage, dataset_id: str, form: HtmlForm) -> Response:
    dataset, table = _data(page, dataset_id)
    return page.show("fit", form, dataset=dataset, table=table, carried=CarriedChoices.in_form(form))


def _data(page: CurrentPage, dataset_id: str) -> tuple[Dataset, Table]:
    return datasets.load(page.workspace, dataset_id), datasets.table(page.workspace, dataset_id)
