"""Ranks a dataset's drivers, and writes its report."""

from costline.data.tables import Table
from costline.documents.exploration import Drivers
from costline.estimation.exploration.drivers import most_rows, rank_drivers
from costline.estimation.exploration.ranking_target import RankingTarget
from costline.modelling.project_names import named_warnings
from costline.server.operations import datasets
from costline.server.operations.workspace import Workspace
from costline.server.resources import needs


def drivers(workspace: Workspace, dataset_id: str, target: str) -> Drivers:
    return ranked(workspace.table(dataset_id), target)[1]


def dataset_report(workspace: Workspace, dataset_id: str, target: str | None) -> str:
    # Its libraries are heavy, so it is imported on first use.
    from costline.reports.html.dataset_page import dataset_page

    table = workspace.table(dataset_id)
    ranking = None if target is None else ranked(table, target)
    needs.claim_dataset_report(table)
    return dataset_page(datasets.history(workspace, dataset_id), table, ranking)


def ranked(table: Table, target: str) -> tuple[RankingTarget, Drivers]:
    column, rows = table.column(target), most_rows(len(table.names))
    needs.claim_drivers(table, rows)
    outcome = RankingTarget.of(column, rows)
    ranking = rank_drivers(table, table.names, outcome)
    warnings = named_warnings(ranking.warnings, table.row_names) if ranking.warnings else []
    return outcome, ranking.model_copy(update={"warnings": warnings})
