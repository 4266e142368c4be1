"""Renders a dataset's report: its columns, what drives a target, and how the columns move together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from costline.columns import Column
from costline.data.history import History
from costline.data.identifiers import is_identifier
from costline.data.tables import Table
from costline.documents.common import Money
from costline.documents.datasets import ColumnSummary, DatasetDocument
from costline.documents.exploration import Driver, Drivers
from costline.estimation.arrays import Floats, Ints, scattered
from costline.estimation.exploration.correlations import rank_correlations
from costline.estimation.exploration.drivers import in_rows
from costline.estimation.exploration.ranking_target import RankingTarget
from costline.progress import stoppable
from costline.reports.html.charts.canvas import Chart
from costline.reports.html.charts.distribution import Distribution
from costline.reports.html.charts.scatter import ScatterData, can_be_drawn, scatter
from costline.reports.html.templating import TEMPLATES
from costline.reports.lineage import lineage
from costline.reports.wording import clipped, money_text, two_places, with_money

_MOST_COLUMNS = 100
_MOST_DRIVERS = 30
_MOST_CORRELATED = 14
_MOST_CHARTS = 6
_FEWEST_HEIGHTS = 5
_ROWS_CORRELATED = 20_000


@np.errstate(all="ignore")
def dataset_page(
    history: History,
    source: Table,
    ranked: tuple[RankingTarget, Drivers] | None,
) -> str:
    """`ranked` is given where the report is about a target."""
    dataset = history.document
    explored = Explored(dataset, source, *(ranked or (None, None)))
    return TEMPLATES.get_template("dataset.html").render(
        dataset=dataset,
        explored=explored,
        ranking=explored.ranking,
        steps=lineage(history),
    )


@dataclass(frozen=True)
class Explored:
    dataset: DatasetDocument
    source: Table
    outcome: RankingTarget | None
    ranking: Drivers | None

    @cached_property
    def columns(self) -> list[tuple[ColumnSummary, str, Distribution]]:
        """Each column's summary, unit and distribution."""
        return [
            (summary, money_text(self._money[summary.name]), Distribution.of(self.source.column(summary.name)))
            for summary in stoppable(self.dataset.columns[:_MOST_COLUMNS])
        ]

    @cached_property
    def usable(self) -> list[Driver]:
        """The drivers that have a score and no warning, best first."""
        return [one for one in self.ranking.items if one.form and not one.warnings] if self.ranking else []

    @property
    def drivers(self) -> list[Driver]:
        return self.usable[:_MOST_DRIVERS]

    @cached_property
    def doubtful(self) -> list[Driver]:
        return [one for one in self.ranking.items if one.warnings] if self.ranking else []

    @cached_property
    def correlated(self) -> list[Column]:
        """The target and its best drivers; or without one, the first columns that measure something."""
        names = [self.outcome.name, *(one.column for one in self.usable)] if self.outcome else list(self._money)
        found: list[Column] = []
        for name in stoppable(names):
            column = self.source.column(name)
            if column.type == "category" or name == self.source.label:
                continue
            column = in_rows(column, self._sample)
            varies = np.fmin.reduce(column.values, initial=np.inf) < np.fmax.reduce(column.values, initial=-np.inf)
            if varies and (
                self.outcome or not is_identifier(column, numbered_rows=self.source.whole(name).numbers_rows)
            ):
                found.append(column)
            if len(found) == _MOST_CORRELATED:
                break
        return found

    @cached_property
    def correlations(self) -> Floats:
        return rank_correlations(self.correlated)

    @cached_property
    def charts(self) -> list[Chart]:
        return list(self._against_the_target(self.outcome) if self.outcome else self._closest_pairs())

    def _against_the_target(self, outcome: RankingTarget) -> Iterator[Chart]:
        target = in_rows(self.source.column(outcome.name), outcome.rows)
        for driver in self.usable[:_MOST_CHARTS]:
            column = in_rows(self.source.column(driver.column), outcome.rows)
            caption = f"Held-out R² {two_places(driver.r2)}."
            if can_be_drawn(column):
                yield scatter(self._scatter_data(column, target, outcome.rows), clipped(column.name, 60), caption)

    def _closest_pairs(self) -> Iterator[Chart]:
        """No column is drawn more than twice, so that a family of near copies does not take every chart."""
        columns, drawn = self.correlated, np.zeros(len(self.correlated))
        strengths = np.nan_to_num(np.abs(np.triu(self.correlations, 1)))
        distinct = [len(np.unique(column.values)) for column in columns]
        for place in np.argsort(-strengths, axis=None, kind="stable")[: np.count_nonzero(strengths)].tolist():
            # A switch or a count reads best along the bottom, and two of them would hide most rows behind a few points.
            pair = sorted(divmod(place, len(columns)), key=distinct.__getitem__)
            x, y = (columns[one] for one in pair)
            has_room = drawn[pair].max() < 2 and drawn.sum() < 2 * _MOST_CHARTS
            if has_room and distinct[pair[1]] >= _FEWEST_HEIGHTS and can_be_drawn(x) and can_be_drawn(y):
                drawn[pair] += 1
                title = f"{clipped(y.name, 30)} against {clipped(x.name, 30)}"
                caption = f"Rank correlation {two_places(self.correlations.flat[place])}."
                yield scatter(self._scatter_data(x, y, self._sample), title, caption)

    def _scatter_data(self, x: Column, y: Column, rows: Ints) -> ScatterData:
        x, y = (replace(one, name=with_money(one.name, self._money[one.name])) for one in (x, y))
        return ScatterData(x, y, rows, self._name_of)

    def _name_of(self, row: int) -> str:
        names = self.source.row_names
        return (names[row] if names else None) or f"row {row + 1:,}"

    @cached_property
    def _sample(self) -> Ints:
        return scattered(self.source.row_count, _ROWS_CORRELATED)

    @cached_property
    def _money(self) -> dict[str, Money]:
        return {one.name: Money(unit=one.unit, base_year=one.base_year) for one in self.dataset.columns}
