"""Writes the reports and workbooks of models. Each writer is imported on first use, since its libraries are heavy."""

from collections.abc import Sequence
from dataclasses import replace

from costline.errors import Refusal
from costline.estimation.fit import Fit
from costline.estimation.prediction.one_item import input_types
from costline.messages import option
from costline.modelling.comparing import without_projects
from costline.modelling.saving import as_saved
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


def model_workbook(workspace: Workspace, model_id: str, query: Query = ()) -> bytes:
    from costline.reports.excel.workbook import workbook

    fit = _for_workbook(workspace, model_id)
    inputs, data = _inputs_and_data(fit, query)
    return workbook(None, fit if data else as_saved(fit), Item.of(fit, inputs) if inputs else None)


def comparison_workbook(workspace: Workspace, comparison_id: str, query: Query = ()) -> bytes:
    from costline.reports.excel.workbook import workbook

    comparison = comparisons.load(workspace, comparison_id)
    fit = _for_workbook(workspace, comparison.recommendation.model_id)
    (inputs, data), item = _inputs_and_data(fit, query), None
    if inputs:
        item = compared_item(comparison, fit, comparisons.tied_with(workspace, comparison, fit), inputs).item
        needs.claim_workbook(fit.document)
    return workbook(comparison, fit, item) if data else workbook(without_projects(comparison), as_saved(fit), item)


def _for_workbook(workspace: Workspace, model_id: str) -> Fit:
    unnamed = document_of(workspace, model_id, named=False)
    needs.claim_workbook(unnamed)
    return replace(load_whole(workspace, model_id), unnamed_warnings=unnamed.warnings)


def _inputs_and_data(fit: Fit, query: Query) -> tuple[Query, bool]:
    """The item's inputs, and the option `data`. An input of that very name takes the first value."""
    inputs = [pair for pair in query if pair[0] != "data"]
    texts = [text for name, text in query if name == "data"]
    if "data" in input_types(fit.model) and texts and (inputs or texts != ["false"]):
        inputs.append(("data", texts.pop(0)))
    if not (set(texts) <= {"true"} or set(texts) == {"false"}):
        raise Refusal("invalid_request", option("data") + " must be either true or false.", path=("data",))
    return inputs, "false" not in texts


def _to_report_on(workspace: Workspace, model_id: str) -> Fit:
    needs.claim_report(document_of(workspace, model_id))
    return load_whole(workspace, model_id)
