"""Ranks a table's columns as drivers of a target."""

from costline.data.tables import Table
from costline.documents.exploration import Drivers
from costline.errors import within
from costline.estimation.exploration.drivers import most_rows, rank_drivers
from costline.estimation.exploration.ranking_target import RankingTarget
from costline.modelling.project_names import named_warnings


def ranked_drivers(table: Table, target: str) -> tuple[RankingTarget, Drivers]:
    with within("target"):
        ranked_on = RankingTarget.of(table.column(target), most_rows(len(table.names)))
    ranking = rank_drivers(table, ranked_on)
    warnings = named_warnings(ranking.warnings, table.row_names) if ranking.warnings else []
    return ranked_on, ranking.model_copy(update={"warnings": warnings})
