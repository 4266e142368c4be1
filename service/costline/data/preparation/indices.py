"""A price index, read from any table that has a row for each year."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from costline.data.preparation.common import numbers_in
from costline.data.preparation.rows import codes_of
from costline.data.tables.grid import Floats, Indexes, Mask
from costline.data.tables.table import Table, WholeColumn
from costline.data.tables.values.dates import parse_year
from costline.errors import Refusal, listing, within
from costline.messages import option
from costline.specs.preparation import PriceIndex

# Past this a number is no year, but perhaps a spreadsheet's count of days.
_LAST_YEAR = 3000


@dataclass(frozen=True)
class IndexSeries:
    """One column of an index. `years` ascend, and may have gaps."""

    name: str
    years: Floats
    levels: Floats
    future_rate: float | None

    def lacks(self, years: Floats) -> Mask:
        is_projected = (years > self.years[-1]) & (years <= _LAST_YEAR) & (self.future_rate is not None)
        return ~(is_projected | (self.years[self._places(years)] == years) | np.isnan(years))

    def at(self, years: Floats, where: str = "", rows: Iterable[int] = ()) -> Floats:
        """A missing year has a missing level. `where` and `rows` tell a refusal's reader what asked for the years."""
        if lacking := np.unique(years[self.lacks(years)]).tolist():
            is_future = any(self.years[-1] < year <= _LAST_YEAR for year in lacking)
            raise Refusal(
                "year_not_in_index",
                f"The index's '{self.name}' has no value for {listing([f'{year:.10g}' for year in lacking])}{where}. "
                f"It runs from {self.years[0]:.0f} to {self.years[-1]:.0f}. Correct the year, or append it to the "
                "index" + (", or give the index a " + option("future_rate") if is_future else "") + ".",
                rows=rows,
            )
        levels = self.levels[self._places(years)]
        if self.future_rate is not None:
            levels *= (1 + self.future_rate) ** np.maximum(years - self.years[-1], 0)
        return np.where(np.isnan(years), np.nan, levels)

    def _places(self, years: Floats) -> Indexes:
        return np.minimum(np.searchsorted(self.years, years), len(self.years) - 1)


def read_index(table: Table, index: PriceIndex) -> tuple[IndexSeries, IndexSeries | None]:
    """The raw series, and the weighted one if it is named. A row with no year, such as TQ, is passed over."""
    with within("year", place="In the index"):
        years = years_in(table.whole(index.year))

    def series(field: str, name: str) -> IndexSeries:
        with within(field, place="In the index"):
            return _series(table, years, name, index.future_rate)

    return series("raw", index.raw), None if index.weighted is None else series("weighted", index.weighted)


def years_in(whole: WholeColumn) -> Floats:
    """The year that each number, date or label such as FY19 falls in. Missing where a label is no year."""
    column = whole.column
    if column.type == "boolean":
        raise Refusal("invalid_request", f"'{column.name}' holds yes or no. Name a column of years or dates.")
    if column.type == "category":
        years = np.array([*map(parse_year, column.labels), np.nan])
        return years[codes_of(column)]
    years = np.floor(column.values)
    # FY19 among plain years was read as missing, but its spelling was kept.
    for text, rows in whole.spellings.items():
        years[rows] = np.fmax(years[rows], parse_year(text))
    return years


def _series(table: Table, years: Floats, name: str, future_rate: float | None) -> IndexSeries:
    column = numbers_in(table, name).column
    known = ~np.isnan(years) & ~np.isnan(column.values)
    distinct, firsts, counts = np.unique(years[known], return_index=True, return_counts=True)
    levels = column.values[known][firsts]
    if not distinct.size:
        raise Refusal("invalid_request", f"No row has both a year, such as 2019 or FY19, and a '{column.name}'.")
    for faulty, fault in (
        (counts > 1, "has several values for {}. Filter the index to one row a year."),
        (levels <= 0, "is zero or negative in {}. Name a column of price levels, and not of yearly rates."),
    ):
        if faulty.any():
            shown = listing([f"{year:.0f}" for year in distinct[faulty]])
            raise Refusal("invalid_request", f"'{column.name}' {fault.format(shown)}")
    return IndexSeries(column.name, distinct, levels, future_rate)
