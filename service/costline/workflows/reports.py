"""Loads what a report or a workbook speaks of. Each writer is imported on first use, since its libraries are heavy."""

from collections.abc import Callable, Sequence

import numpy as np

from costline import binding
from costline.errors import row_list
from costline.estimation.data.levels import UNKNOWN_LEVEL
from costline.reports.subject import LEVEL, Item, Subject, priors_in
from costline.schemas.results import Comparison
from costline.tables import Table
from costline.workflows import datasets
from costline.workflows.library.changes import of_a_refit
from costline.workflows.predicting.answers import answer_warnings
from costline.workflows.predicting.queried import item_in_query
from costline.workflows.stored_models import StoredModel, lineage_of, references
from costline.workflows.workspace import Workspace

# An item's inputs as a query gives them: names and texts, in which a name may come twice.
Query = Sequence[tuple[str, str]]


def model_report(workspace: Workspace, model_id: str, query: Query = ()) -> str:
    from costline.reports.html.changes import changes_section
    from costline.reports.html.pages import model_page

    subject = subject_of(workspace, model_id)
    changes = of_a_refit(workspace, subject.document)
    return model_page(
        subject, item_of(subject, query) if query else None, changes_section(changes) if changes else None
    )


def comparison_report(workspace: Workspace, comparison_id: str, query: Query = ()) -> str:
    from costline.reports.html.pages import comparison_page

    comparison, subject = _comparison(workspace, comparison_id)
    return comparison_page(comparison, subject, item_of(subject, query) if query else None)


def model_workbook(workspace: Workspace, model_id: str) -> bytes:
    from costline.reports.excel.workbook import workbook

    return workbook(None, subject_of(workspace, model_id))


def comparison_workbook(workspace: Workspace, comparison_id: str) -> bytes:
    from costline.reports.excel.workbook import workbook

    return workbook(*_comparison(workspace, comparison_id))


def _comparison(workspace: Workspace, comparison_id: str) -> tuple[Comparison, Subject]:
    comparison = Comparison.model_validate_json(workspace.store.comparison_document(comparison_id))
    return comparison, subject_of(workspace, comparison.recommendation.model_id)


def subject_of(workspace: Workspace, model_id: str, table: Callable[[str], Table] | None = None) -> Subject:
    """`table` loads a dataset's rows, in place of the workspace."""
    stored = StoredModel.load(workspace, model_id)
    dataset_id = stored.document.dataset_id
    dataset = datasets.load(workspace, dataset_id) if dataset_id else None
    return Subject(
        lineage=lineage_of(workspace, model_id),
        model=stored.fitted,
        references=references(workspace, priors_in(stored.document)),
        dataset=dataset,
        source=(table or workspace.table)(dataset_id) if dataset_id else None,
        ancestors=datasets.ancestors(workspace, dataset) if dataset else {},
    )


@np.errstate(all="ignore")
def item_of(subject: Subject, query: Query) -> Item:
    """Read, checked and warned of as the one row of a prediction would be."""
    model = subject.model
    row = item_in_query(model, query)
    values = binding.one_row(model.terms, row)
    weights = binding.weights(model.weighting, binding.in_rows([row]), None) if model.weighting else None
    forecast = subject.forecaster(values, weights)
    categories = (pair for pair in zip(model.terms.inputs, values[:, 0], strict=True) if pair[0].type == "category")
    unlisted = {known.name: row[known.name] for known, code in categories if code == UNKNOWN_LEVEL}
    # In a report, "row 1" would be taken for the first of the past projects.
    said = answer_warnings(model, forecast, None, LEVEL)
    warnings = [warning.message.replace(row_list([1]), "this item", 1) for warning in said]
    return Item(values, weights, forecast, warnings, unlisted)
