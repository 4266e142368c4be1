"""The list of project estimates, and one with its results."""

from fastapi import APIRouter, Response

from costline.server.api.permissions import allow
from costline.server.operations import estimate_reports
from costline.server.web.choices import newest, wanted_page
from costline.server.web.page_context import CurrentPage

router = APIRouter(prefix="/estimates")


@router.get("")
@allow("write")
def list_estimates(page: CurrentPage) -> Response:
    form = page.asked()
    return page.show("estimates", form, listed=newest(page.workspace, "estimate", *wanted_page(form)))


@router.get("/{estimate_id}")
@allow("write")
async def read_estimate(estimate_id: str, page: CurrentPage) -> Response:
    def work() -> Response:
        fit = estimate_reports.load_project(page.workspace, estimate_id)
        return page.show("estimate", estimate=fit, document=fit.document, results=estimate_reports.results(fit))

    return await page.work(work)
