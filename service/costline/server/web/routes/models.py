"""The list of models, and one model with its estimate for an item."""

import numpy as np
from fastapi import APIRouter, Response

from costline.estimation.model.open_priors import open_priors
from costline.reports.explanation import explanation
from costline.reports.hand_equation import hand_equation
from costline.reports.html.examined import Examined
from costline.reports.item import Item
from costline.reports.source_listings import warnings_of_its_data
from costline.reports.titles import in_plain_words
from costline.server.api.permissions import allow
from costline.server.operations import catalog, comparisons, library, reports
from costline.server.operations.catalog import EstimateSearch
from costline.server.operations.models import changes_of_refit
from costline.server.operations.stored_models import stored
from costline.server.web.choices import newest, wanted_page
from costline.server.web.listed_estimates import listed_estimates
from costline.server.web.page_context import CurrentPage
from costline.server.web.reading.item import item_for, typical_form

router = APIRouter(prefix="/models")


@router.get("")
@allow("estimate")
def list_models(page: CurrentPage) -> Response:
    form = page.asked()
    listed = newest(page.workspace, "model", *wanted_page(form))
    filings = library.filings(page.workspace, (one["id"] for one in listed.items))
    dataset_ids = [one.get("dataset_id") for one in listed.items] if page.writes else []
    names = catalog.names_of(page.workspace, "dataset", dataset_ids)
    return page.show("models", form, listed=listed, filings=filings, names=names)


@router.get("/{reference}")
@allow("estimate")
async def read_model(reference: str, page: CurrentPage) -> Response:
    return await page.work(lambda: _model_page(page, reference))


@np.errstate(all="ignore")
def _model_page(page: CurrentPage, reference: str) -> Response:
    # Their libraries are heavy, so they are imported on first use.
    from costline.reports.html.changes import changes_section
    from costline.reports.html.charts.line import line_charts, s_curve

    workspace = page.workspace
    model_id, version = library.resolve(workspace, reference)
    fit = reports.model_to_show(workspace, page.caller, model_id)
    is_asked = bool(page.request.query_params)
    form = page.asked() if is_asked else typical_form(fit)
    item, cells = None, {}
    has_typical = bool(np.isfinite(fit.typical).all())
    if is_asked or has_typical:
        with form.catching_faults():
            cells = item_for(form, fit)
            item = Item.of(fit, [(name, str(value)) for name, value in cells.items()])
    changes = changes_of_refit(workspace, stored(fit.document)) if page.writes else None
    comparison = comparisons.recommending(workspace, model_id) if page.writes else None
    return page.show(
        "model",
        form,
        reference=reference,
        version=version or library.last_filed_as(workspace, [model_id]).get(model_id),
        estimates=listed_estimates(workspace, EstimateSearch(model=model_id)) if page.writes else None,
        filings=library.filings(workspace, [model_id])[model_id],
        may_delete=page.may_delete("model", model_id),
        fit=fit,
        takes_priors=page.writes and bool(open_priors(fit.model).kinds),
        document=fit.document,
        is_asked=is_asked,
        has_typical=has_typical,
        cells=cells,
        item=item,
        s_curve=list(s_curve(fit, item, wide=False)) if item else [],
        equation=hand_equation(fit),
        explanation=explanation(fit),
        data_warnings=warnings_of_its_data(fit),
        line_charts=list(line_charts(fit, Examined.of(fit))),
        changes=changes_section(changes) if changes else None,
        comparison=in_plain_words(comparison) if comparison else None,
    )
