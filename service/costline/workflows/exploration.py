"""Ranks a dataset's drivers, writes its report, and finds the past projects nearest to a new one."""

import numpy as np

from costline.binding import one_row
from costline.errors import Refusal
from costline.estimation.exploration.drivers import most_rows, rank_drivers
from costline.estimation.exploration.outcome import Outcome
from costline.estimation.model.analogies import analogies
from costline.estimation.model.predict import Forecaster
from costline.estimation.results.observations import training_rows
from costline.reports.subject import LEVEL
from costline.schemas.common import Money
from costline.schemas.exploration import Analogies, AnalogyRequest, Drivers, PastProject
from costline.tables import Table
from costline.workflows import datasets
from costline.workflows.predicting.answers import answer_warnings, as_given
from costline.workflows.project_names import named_warnings
from costline.workflows.rationing import needs
from costline.workflows.stored_models import StoredModel
from costline.workflows.workspace import Workspace


def drivers(workspace: Workspace, dataset_id: str, target: str) -> Drivers:
    return ranked(workspace.table(dataset_id), target)[1]


def dataset_report(workspace: Workspace, dataset_id: str, target: str | None) -> str:
    # Its libraries are heavy, so it is imported on first use.
    from costline.reports.html.dataset_page import dataset_page

    table, dataset = workspace.table(dataset_id), datasets.load(workspace, dataset_id)
    ranking = None if target is None else ranked(table, target)
    needs.claim_dataset_report(table)
    return dataset_page(dataset, datasets.ancestors(workspace, dataset), table, ranking)


def ranked(table: Table, target: str) -> tuple[Outcome, Drivers]:
    column, rows = table.column(target), most_rows(len(table.names))
    needs.claim_drivers(table, rows)
    outcome = Outcome.of(column, rows)
    ranking = rank_drivers(table, table.names, outcome)
    warnings = named_warnings(ranking.warnings, table.row_names) if ranking.warnings else []
    return outcome, ranking.model_copy(update={"warnings": warnings})


@np.errstate(all="ignore")
def nearest_projects(workspace: Workspace, model_id: str, request: AnalogyRequest) -> Analogies:
    stored = StoredModel.load(workspace, model_id)
    document, model = stored.document, stored.fitted
    if not (document.dataset_id and document.rows):
        message = "This model comes from a published equation, so it has no past projects. Fit one to your own data."
        raise Refusal("invalid_request", message)
    item = one_row(model.terms, request.inputs)
    forecast = Forecaster(model)(item)
    table = workspace.table(document.dataset_id)
    needs.claim_analogies(document)
    items = [
        PastProject(
            row=one.row,
            label=one.label,
            inputs=as_given(model.terms.inputs, one.values),
            actual=model.classes[int(one.actual)] if model.classes else one.actual,
            distance=one.distance,
            adjusted=one.adjusted,
        )
        for one in analogies(model, table, training_rows(document.rows), item, request.count)
    ]
    return Analogies(
        model_id=document.id,
        **vars(model.money or Money()),
        estimate=forecast.estimate.item(),
        items=items,
        warnings=answer_warnings(model, forecast, None, LEVEL),
    )
