"""A comparison's ranking, and keeping another of its candidates as a model."""

import numpy as np
from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from costline.errors import Refusal
from costline.reports.tied_estimates import compared_item
from costline.reports.titles import in_plain_words
from costline.server.api.permissions import allow
from costline.server.operations import comparisons, reports
from costline.server.schemas.models import Comparison
from costline.server.web.html_form import HtmlForm
from costline.server.web.page_context import CurrentPage
from costline.server.web.reading.item import item_for, item_in, typical_form
from costline.server.web.submit import run_or_queue

router = APIRouter(prefix="/comparisons")


@router.get("/{comparison_id}")
@allow("write")
async def read_comparison(comparison_id: str, page: CurrentPage) -> Response:
    return await page.work(lambda: _comparison_page(page, comparisons.load(page.workspace, comparison_id)))


@router.post("/{comparison_id}")
@allow("write")
async def keep_candidate(comparison_id: str, page: CurrentPage) -> Response:
    form, comparison = await page.posted(), await run_in_threadpool(comparisons.load, page.workspace, comparison_id)
    with form.catching_faults(otherwise="rank"):
        chosen = next((one for one in in_plain_words(comparison).ranking if str(one.rank) == form.text("rank")), None)
        if chosen is None:
            raise Refusal("invalid_request", "Choose a candidate.")
        name = f"{comparison.name[:300]}: {chosen.name[:150]}"
        spec = await page.work(lambda: comparisons.spec_to_keep(page.workspace, comparison, chosen))
        return await run_or_queue(page, form, spec.model_copy(update={"name": name}))
    return await page.work(lambda: _comparison_page(page, comparison, form))


@np.errstate(all="ignore")
def _comparison_page(page: CurrentPage, comparison: Comparison, posted: HtmlForm | None = None) -> Response:
    # Its libraries are heavy, so it is imported on first use.
    from costline.reports.html.charts.ranking import ranking_chart

    fit = reports.model_to_show(page.workspace, page.caller, comparison.recommendation.model_id)
    is_asked = posted is None and bool(page.request.query_params)
    form = page.asked() if is_asked else posted or typical_form(fit)
    inputs, cells, asked = {known.name: known for known in fit.document.inputs}, {}, None
    if is_asked:
        # They are fitted again, which on many rows is too slow to do unasked.
        tied = comparisons.tied_with(page.workspace, comparison, fit)
        inputs |= {known.name: known for other in tied.values() for known in other.document.inputs}
        with form.catching_faults():
            cells = item_in(form, [known for known in inputs.values() if form.text(known.name)]) | item_for(form, fit)
            asked = compared_item(comparison, fit, tied, [(name, str(value)) for name, value in cells.items()])
    shown = in_plain_words(comparison)
    return page.show(
        "comparison",
        form,
        comparison=shown,
        chart=ranking_chart(shown),
        fit=fit,
        inputs=list(inputs.values()),
        cells=cells,
        is_asked=is_asked,
        asked=asked,
    )
