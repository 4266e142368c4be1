"""Updating a model with what an analyst knows."""

from fastapi import APIRouter, Response

from costline.estimation.model.open_priors import open_priors
from costline.server.api.permissions import allow
from costline.server.operations.stored_models import document_of, load_model
from costline.server.schemas.jobs import ParentAndUpdate
from costline.server.web.choices import model_choices
from costline.server.web.ended_jobs import request_of_job, with_failure_shown
from costline.server.web.html_form import HtmlForm
from costline.server.web.page_context import CurrentPage
from costline.server.web.reading.priors import form_filled_from, update_in
from costline.server.web.submit import run_or_queue

router = APIRouter(prefix="/models/{model_id}")


@router.get("/priors")
@allow("write")
def priors_form(model_id: str, page: CurrentPage, job: str | None = None) -> Response:
    if job is None:
        return _priors_page(page, model_id, HtmlForm())
    form = form_filled_from(request_of_job(page.workspace, job, ParentAndUpdate).update)
    return _priors_page(page, model_id, with_failure_shown(page.workspace, job, form))


@router.post("/priors")
@allow("write")
async def update(model_id: str, page: CurrentPage) -> Response:
    form = await page.posted()
    if not form.text("again"):
        with form.catching_faults():
            request = await page.work(lambda: update_in(form, document_of(page.workspace, model_id)))
            return await run_or_queue(page, form, ParentAndUpdate(parent_id=model_id, update=request))
    return await page.work(lambda: _priors_page(page, model_id, form))


def _priors_page(page: CurrentPage, model_id: str, form: HtmlForm) -> Response:
    def other_models(chosen: str | None) -> list[tuple[str, str]]:
        return [choice for choice in model_choices(page.workspace, chosen) if choice[0] != model_id]

    fit = load_model(page.workspace, model_id)
    takes = open_priors(fit.model)
    return page.show("priors", form, document=fit.document, model=fit.model, takes=takes, models=other_models)
