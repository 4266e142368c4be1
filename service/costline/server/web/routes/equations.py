"""Entering a published equation."""

from fastapi import APIRouter, Response

from costline.server.api.permissions import allow
from costline.server.web.ended_jobs import request_of_job, with_failure_shown
from costline.server.web.html_form import HtmlForm
from costline.server.web.page_context import CurrentPage
from costline.server.web.reading.equation import equation_in, form_filled_from
from costline.server.web.submit import run_or_queue
from costline.specs.fitting import EquationRequest

router = APIRouter(prefix="/equation")


@router.get("")
@allow("write")
def equation_form(page: CurrentPage, job: str | None = None) -> Response:
    if job is None:
        return page.show("equation", HtmlForm.filled_from({"form": "power"}))
    form = form_filled_from(request_of_job(page.workspace, job, EquationRequest))
    return page.show("equation", with_failure_shown(page.workspace, job, form))


@router.post("")
@allow("write")
async def publish_equation(page: CurrentPage) -> Response:
    form = await page.posted()
    if not form.text("again"):
        with form.catching_faults():
            return await run_or_queue(page, form, await page.work(lambda: equation_in(form)))
    return await page.work(lambda: page.show("equation", form))
