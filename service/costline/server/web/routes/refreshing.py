"""Bringing a model up to date with new actuals: checking it on them, and fitting it again."""

from fastapi import APIRouter, Response

from costline.data.history import History
from costline.server.api.permissions import allow
from costline.server.errors import ignoring_not_found
from costline.server.operations import datasets, models
from costline.server.operations.models import RefitOutlook
from costline.server.operations.stored_models import document_of
from costline.server.schemas.datasets import Dataset
from costline.server.schemas.jobs import OriginalAndRefit
from costline.server.schemas.models import RefitRequest, Scorecard, ScoreRequest
from costline.server.web.carried import CarriedChoices
from costline.server.web.choices import dataset_choices
from costline.server.web.ended_jobs import request_of_job, with_failure_shown
from costline.server.web.html_form import HtmlForm
from costline.server.web.page_context import CurrentPage
from costline.server.web.reading.refit import (
    data_in,
    drop_answers_about_other_data,
    form_filled_from,
    refit_in,
    suggest_projects,
)
from costline.server.web.reading.steps import STEP
from costline.server.web.submit import run_or_queue

router = APIRouter(prefix="/models/{model_id}")


@router.get("/refit")
@allow("write")
async def refit_form(model_id: str, page: CurrentPage, job: str | None = None) -> Response:
    def work() -> Response:
        if job is None:
            return _refit_page(page, model_id, page.asked())
        form = form_filled_from(request_of_job(page.workspace, job, OriginalAndRefit).refit)
        return _refit_page(page, model_id, with_failure_shown(page.workspace, job, form))

    return await page.work(work)


@router.post("/refit")
@allow("write")
async def refit(model_id: str, page: CurrentPage) -> Response:
    form = await page.posted()
    drop_answers_about_other_data(form)
    if not form.text("again"):
        with form.catching_faults(otherwise="dataset_id"):
            request = await page.work(lambda: refit_in(form, _outlook(page, model_id, form)))
            return await run_or_queue(page, form, OriginalAndRefit(original_id=model_id, refit=request))
    return await page.work(lambda: _refit_page(page, model_id, form))


def _outlook(page: CurrentPage, model_id: str, form: HtmlForm) -> RefitOutlook:
    asked = form.validated(RefitRequest, data_in(form))
    return models.refit_outlook(page.workspace, model_id, asked.dataset_id, asked.prepare)


def _refit_page(page: CurrentPage, model_id: str, form: HtmlForm) -> Response:
    """Once a dataset is chosen, it shows how the model as it stands does on that, and what a refit must be told."""
    workspace, chosen = page.workspace, form.text("dataset_id")
    document = document_of(workspace, model_id)
    own = datasets.history(workspace, document.dataset_id) if document.dataset_id else None
    data = asked = scorecard = outlook = None
    drop_answers_about_other_data(form)
    # A fault of the check alone must not keep the refit's questions from being asked.
    check = HtmlForm.filled_from(data_in(form))
    if chosen:
        with ignoring_not_found():
            data = datasets.history(workspace, chosen)
        with check.catching_faults(otherwise="dataset_id"):
            outlook = _outlook(page, model_id, check) if own else None
            asked = check.validated(ScoreRequest, data_in(check) | {"only_new": True})
            scorecard = Scorecard.model_validate_json(models.scorecard(workspace, model_id, asked))
    if outlook:
        suggest_projects(form, outlook)
    else:
        form.adopt_faults(check)
    return page.show(
        "refit",
        form,
        document=document,
        has_steps=bool(own and own.parent),
        datasets=[choice for choice in dataset_choices(workspace, chosen) if choice[0] != document.dataset_id],
        data=data,
        outlook=outlook,
        adding=_address_for_adding(model_id, own, data, form) if own else None,
        asked=asked,
        scorecard=scorecard,
        unchecked=check.take_other_faults(),
    )


def _address_for_adding(model_id: str, own: History, new: History | None, form: HtmlForm) -> str:
    """Rows as they were read join the model's data as it was read, and the refit then prepares them all."""
    is_ready = new and (form.text("prepare") == "false" or (new.parent and not form.is_ticked("prepare")))
    base = own if is_ready else own.before_preparing
    assert isinstance(base.document, Dataset)
    more = {f"{STEP}.dataset_id": form.text("dataset_id") or ""} if new else {}
    carried = CarriedChoices(refit=model_id, prepare=None if base is own else "true")
    return carried.to(f"/datasets/{base.document.id}/steps/append", **more)
