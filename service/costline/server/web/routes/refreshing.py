"""Bringing a model up to date: with new actuals, or with what an analyst knows."""

from typing import Any

from fastapi import APIRouter, Response

from costline.server.api.permissions import allow
from costline.server.operations import datasets, models
from costline.server.operations.stored_models import document_of
from costline.server.schemas.jobs import OriginalAndRefit, ParentAndUpdate
from costline.server.schemas.models import RefitRequest, Scorecard, ScoreRequest
from costline.server.web.choices import dataset_choices, model_choices
from costline.server.web.html_form import HtmlForm, given
from costline.server.web.page_context import CurrentPage
from costline.server.web.reading.priors import form_holding, update_in
from costline.server.web.submit import make, request_of_job, tell_how_it_ended

router = APIRouter(prefix="/models/{model_id}")


@router.get("/refit")
@allow("write")
async def refit_form(model_id: str, page: CurrentPage, job: str | None = None) -> Response:
    def work() -> Response:
        if job is None:
            return _refit_page(page, model_id, page.asked())
        form = HtmlForm.holding(request_of_job(page.workspace, job, OriginalAndRefit).refit)
        return _refit_page(page, model_id, tell_how_it_ended(page.workspace, job, form))

    return await page.work(work)


@router.post("/refit")
@allow("write")
async def refit(model_id: str, page: CurrentPage) -> Response:
    form = await page.posted()
    with form.keeping_faults(otherwise="dataset_id"):
        request = form.validated(RefitRequest, _data_in(form))
        return await make(page, form, OriginalAndRefit(original_id=model_id, refit=request))
    return await page.work(lambda: _refit_page(page, model_id, form))


def _data_in(form: HtmlForm) -> dict[str, Any]:
    return given(
        dataset_id=form.text("dataset_id"), prepare=form.is_ticked("prepare") if form.text("prepare") else None
    )


def _refit_page(page: CurrentPage, model_id: str, form: HtmlForm) -> Response:
    """Once a dataset is chosen, it shows how the model as it stands does on that."""
    workspace, chosen = page.workspace, form.text("dataset_id")
    document, asked, scorecard = document_of(workspace, model_id), None, None
    if chosen:
        with form.keeping_faults(otherwise="dataset_id"):
            asked = form.validated(ScoreRequest, _data_in(form) | {"only_new": True})
            scorecard = Scorecard.model_validate_json(models.scorecard(workspace, model_id, asked))
    choices = [choice for choice in dataset_choices(workspace, chosen) if choice[0] != document.dataset_id]
    has_steps = bool(document.dataset_id and datasets.load(workspace, document.dataset_id).parent_id)
    return page.show(
        "refit", form, has_steps=has_steps, document=document, datasets=choices, asked=asked, scorecard=scorecard
    )


@router.get("/priors")
@allow("write")
def priors_form(model_id: str, page: CurrentPage, job: str | None = None) -> Response:
    if job is None:
        return _priors_page(page, model_id, HtmlForm())
    form = form_holding(request_of_job(page.workspace, job, ParentAndUpdate).update)
    return _priors_page(page, model_id, tell_how_it_ended(page.workspace, job, form))


@router.post("/priors")
@allow("write")
async def update(model_id: str, page: CurrentPage) -> Response:
    form = await page.posted()
    if not form.text("again"):
        with form.keeping_faults():
            request = await page.work(lambda: update_in(form, document_of(page.workspace, model_id)))
            return await make(page, form, ParentAndUpdate(parent_id=model_id, update=request))
    return await page.work(lambda: _priors_page(page, model_id, form))


def _priors_page(page: CurrentPage, model_id: str, form: HtmlForm) -> Response:
    def other_models(chosen: str | None) -> list[tuple[str, str]]:
        return [choice for choice in model_choices(page.workspace, chosen) if choice[0] != model_id]

    return page.show("priors", form, document=document_of(page.workspace, model_id), models=other_models)
