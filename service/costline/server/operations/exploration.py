"""Ranks a dataset's drivers, and writes its report."""

from costline.data.history import History
from costline.data.tables import Table
from costline.documents.exploration import Drivers
from costline.estimation.exploration.drivers import most_rows
from costline.estimation.exploration.ranking_target import RankingTarget
from costline.modelling.drivers import ranked_drivers
from costline.server.operations import datasets
from costline.server.operations.workspace import Workspace
from costline.server.resources import needs


def drivers(workspace: Workspace, dataset_id: str, target: str) -> Drivers:
    return ranked(workspace.table(dataset_id), target)[1]


def dataset_report(workspace: Workspace, dataset_id: str, target: str | None) -> str:
    # Its libraries are heavy, so it is imported on first use.
    from costline.reports.html.dataset_page import dataset_page

    history, table = dataset_to_show(workspace, dataset_id)
    return dataset_page(history, table, None if target is None else ranked(table, target))


def dataset_to_show(workspace: Workspace, dataset_id: str) -> tuple[History, Table]:
    table = workspace.table(dataset_id)
    needs.claim_dataset_report(table)
    return datasets.history(workspace, dataset_id), table


def ranked(table: Table, target: str) -> tuple[RankingTarget, Drivers]:
    needs.claim_drivers(table, most_rows(len(table.names)))
    return ranked_drivers(table, target)
