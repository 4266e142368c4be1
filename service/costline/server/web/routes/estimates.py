"""The list of project estimates, and one with its results."""

from fastapi import APIRouter, Response

from costline.server.api.permissions import allow
from costline.server.operations import estimate_reports, revisions
from costline.server.operations.catalog import EstimateSearch, RevisionSearch
from costline.server.web.choices import newest, wanted_page
from costline.server.web.listed_estimates import listed_estimates
from costline.server.web.page_context import CurrentPage

router = APIRouter(prefix="/estimates")


@router.get("")
@allow("write")
def list_estimates(page: CurrentPage) -> Response:
    form = page.asked()
    _, before, search = wanted_page(form)
    wanted = EstimateSearch(name=search.name, stale=True if form.text("stale") else None)
    has_stale = bool(newest(page.workspace, "estimate", 1, None, EstimateSearch(stale=True)).items)
    return page.show("estimates", form, listed=listed_estimates(page.workspace, wanted, before), has_stale=has_stale)


@router.get("/{estimate_id}")
@allow("write")
async def read_estimate(estimate_id: str, page: CurrentPage) -> Response:
    def work() -> Response:
        fit = estimate_reports.load_project(page.workspace, estimate_id)
        return page.show(
            "estimate",
            estimate=fit,
            document=fit.document,
            changes=estimate_reports.changes_of_revision(page.workspace, fit),
            results=estimate_reports.results(fit),
            family=listed_estimates(page.workspace, RevisionSearch(estimate_id=estimate_id)),
            moved=revisions.moved_aliases(page.workspace, [estimate_id]).get(estimate_id, []),
        )

    return await page.work(work)
