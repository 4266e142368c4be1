"""Writes the reports and workbooks of models. Each writer is imported on first use, since its libraries are heavy."""

from collections.abc import Sequence

from costline.estimation.fit import Fit
from costline.reports.item import Item
from costline.reports.tied_estimates import compared_item
from costline.server.operations import comparisons
from costline.server.operations.caller import Caller
from costline.server.operations.models import changes_of_refit
from costline.server.operations.stored_models import document_of, load_model, load_whole, stored
from costline.server.operations.workspace import Workspace
from costline.server.resources import needs

# An item's inputs as a query gives them: names and texts, in which a name may come twice.
Query = Sequence[tuple[str, str]]


def model_to_show(workspace: Workspace, caller: Caller, model_id: str) -> Fit:
    """For charts and tables. An `estimate` key gets the model with no rows, and no project's name."""
    return _to_report_on(workspace, model_id) if caller.may_see_data else load_model(workspace, model_id, named=False)


def model_report(workspace: Workspace, model_id: str, query: Query = ()) -> str:
    from costline.reports.html.pages import model_page

    fit = _to_report_on(workspace, model_id)
    changes = changes_of_refit(workspace, stored(fit.document))
    return model_page(fit, Item.of(fit, query) if query else None, changes)


def comparison_report(workspace: Workspace, comparison_id: str, query: Query = ()) -> str:
    from costline.reports.html.pages import comparison_page

    comparison = comparisons.load(workspace, comparison_id)
    fit = _to_report_on(workspace, comparison.recommendation.model_id)
    asked = compared_item(comparison, fit, comparisons.tied_with(workspace, comparison, fit), query) if query else None
    return comparison_page(comparison, fit, asked)


def model_workbook(workspace: Workspace, model_id: str) -> bytes:
    from costline.reports.excel.workbook import workbook

    needs.claim_workbook(document_of(workspace, model_id))
    return workbook(None, load_whole(workspace, model_id))


def comparison_workbook(workspace: Workspace, comparison_id: str) -> bytes:
    from costline.reports.excel.workbook import workbook

    comparison = comparisons.load(workspace, comparison_id)
    needs.claim_workbook(document_of(workspace, comparison.recommendation.model_id))
    return workbook(comparison, load_whole(workspace, comparison.recommendation.model_id))


def _to_report_on(workspace: Workspace, model_id: str) -> Fit:
    needs.claim_report(document_of(workspace, model_id))
    return load_whole(workspace, model_id)
