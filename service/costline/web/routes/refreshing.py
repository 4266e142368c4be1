"""Bringing a model up to date: with new actuals, or with what an analyst knows."""

from functools import partial

from fastapi import APIRouter, Response

from costline.schemas.jobs import OriginalAndRefit, ParentAndUpdate
from costline.schemas.library import RefitRequest, Scorecard, ScoreRequest
from costline.web.choices import dataset_choices, model_choices
from costline.web.form import Form, given
from costline.web.making import make, request_of_job, tell_how_it_ended
from costline.web.reading.priors import form_holding, refuse_prior, update_in
from costline.web.visit import Visit
from costline.workflows.library import scores
from costline.workflows.stored_models import document_of

router = APIRouter(prefix="/models/{model_id}")


@router.get("/refit")
async def refit_form(model_id: str, visit: Visit, job: str | None = None) -> Response:
    def work() -> Response:
        if job is None:
            return _refit_page(visit, model_id, visit.asked())
        form = Form.holding(request_of_job(visit.workspace, job, OriginalAndRefit).refit)
        return _refit_page(visit, model_id, tell_how_it_ended(visit.workspace, job, form))

    return await visit.work(work)


@router.post("/refit")
async def refit(model_id: str, visit: Visit) -> Response:
    form = await visit.posted()
    with form.keeping_faults(otherwise="dataset_id"):
        request = form.validated(RefitRequest, given(dataset_id=form.text("dataset_id")))
        return await make(visit, form, OriginalAndRefit(original_id=model_id, refit=request))
    return await visit.work(lambda: _refit_page(visit, model_id, form))


def _refit_page(visit: Visit, model_id: str, form: Form) -> Response:
    """Once a dataset is chosen, it shows how the model as it stands does on that."""
    workspace, chosen = visit.workspace, form.text("dataset_id")
    document, asked, scorecard = document_of(workspace, model_id), None, None
    if chosen:
        with form.keeping_faults(otherwise="dataset_id"):
            asked = form.validated(ScoreRequest, {"dataset_id": chosen, "only_new": True})
            scorecard = Scorecard.model_validate_json(scores.scorecard(workspace, model_id, asked))
    choices = [choice for choice in dataset_choices(workspace, chosen) if choice[0] != document.dataset_id]
    return visit.show("refit", form, document=document, datasets=choices, asked=asked, scorecard=scorecard)


@router.get("/priors")
def priors_form(model_id: str, visit: Visit, job: str | None = None) -> Response:
    if job is None:
        return _priors_page(visit, model_id, Form())
    form = form_holding(request_of_job(visit.workspace, job, ParentAndUpdate).update)
    return _priors_page(visit, model_id, tell_how_it_ended(visit.workspace, job, form))


@router.post("/priors")
async def update(model_id: str, visit: Visit) -> Response:
    form = await visit.posted()
    if not form.text("again"):
        with form.keeping_faults(refuse=partial(refuse_prior, form)):
            request = await visit.work(lambda: update_in(form, document_of(visit.workspace, model_id)))
            return await make(visit, form, ParentAndUpdate(parent_id=model_id, update=request))
    return await visit.work(lambda: _priors_page(visit, model_id, form))


def _priors_page(visit: Visit, model_id: str, form: Form) -> Response:
    def models(chosen: str | None) -> list[tuple[str, str]]:
        return [choice for choice in model_choices(visit.workspace, chosen) if choice[0] != model_id]

    return visit.show("priors", form, document=document_of(visit.workspace, model_id), models=models)
