"""Entering a published equation."""

from fastapi import APIRouter, Response

from costline.schemas.fitting import EquationRequest
from costline.web.form import Form
from costline.web.making import make, request_of_job, tell_how_it_ended
from costline.web.reading.equation import equation_in, form_holding
from costline.web.visit import Visit

router = APIRouter(prefix="/equation")


@router.get("")
def equation_form(visit: Visit, job: str | None = None) -> Response:
    if job is None:
        return visit.show("equation", Form.holding({"form": "power"}))
    form = form_holding(request_of_job(visit.workspace, job, EquationRequest))
    return visit.show("equation", tell_how_it_ended(visit.workspace, job, form))


@router.post("")
async def publish_equation(visit: Visit) -> Response:
    form = await visit.posted()
    if not form.text("again"):
        with form.keeping_faults():
            return await make(visit, form, await visit.work(lambda: equation_in(form)))
    return await visit.work(lambda: visit.show("equation", form))
