"""A price index as a level for each year, from levels or rates by the year, the quarter or the month."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from costline.data.preparation import index_checks, index_layouts
from costline.data.preparation.index_layouts import Published
from costline.data.preparation.periods import CALENDAR, FISCAL, SPLIT, Periods
from costline.data.tables.grid import Floats, Indexes, Mask
from costline.data.tables.table import Table
from costline.documents.common import Notice
from costline.errors import Refusal, listing, within
from costline.messages import option
from costline.specs.preparation import PriceIndex

# Past this a number is no year, but perhaps a spreadsheet's count of days.
_LAST_YEAR = 3000
# Even a ship's budget is, on average, spent sooner than this.
_YEARS_OF_OUTLAY = 5


@dataclass(frozen=True)
class IndexSeries:
    """Price levels by year. `years` ascend, and may have gaps."""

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


@dataclass(frozen=True)
class Index:
    raw: IndexSeries
    weighted: IndexSeries | None
    warnings: list[Notice]
    has_fiscal_years: bool
    # Whether they are labelled as 2020-21 is.
    has_split_years: bool


@dataclass(frozen=True)
class _Yearly:
    years: Floats
    means: Floats
    is_averaged: bool
    is_fiscal: bool
    # Such as "2025 (3 of 12)".
    partial_years: list[str]


@np.errstate(all="ignore")
def read_index(table: Table, index: PriceIndex) -> Index:
    """A row with no year, such as TQ or a line of description, is passed over."""
    with within("year", place="In the index"):
        if index.year is None:
            periods = index_layouts.periods_of_columns(table)
            find = partial(index_layouts.along_a_row, table, periods)
        else:
            periods = index_layouts.periods_of_rows(table, index.year)
            find = partial(index_layouts.down_a_column, table, periods)
    with within("raw" if index.rates is None else "rates", place="In the index"):
        published = find(index.series)
        raw, yearly = _from_levels(published, index) if index.rates is None else _from_rates(published, index)
    warnings, weighted = _partial_years(raw.name, yearly), None
    if index.rates is not None and yearly.is_averaged:
        message = (
            f"The index's '{raw.name}' has several rates a year, which were averaged. That is right only if each is "
            "growth over twelve months. Price levels are more exact."
        )
        warnings.append(Notice(code="value_changed", message=message))
    if index.weighted is not None:
        with within("weighted", place="In the index"):
            weighted, own = _from_levels(find(index.weighted), index, is_weighted=True)
            _check_same_base(raw, weighted)
        warnings += _partial_years(weighted.name, own) if own.partial_years != yearly.partial_years else []
    if index.fiscal_start not in (None, 1) and not yearly.is_fiscal:
        warnings.append(wrong_calendar(raw.name))
    return Index(raw, weighted, warnings, yearly.is_fiscal, periods.any_named(SPLIT))


def wrong_calendar(series: str) -> Notice:
    message = (
        f"Fiscal years were looked up in '{series}', whose years are taken to be calendar years. Use an index of "
        "fiscal years, labelled such as FY22, or one by month or quarter with " + option("fiscal_start") + "."
    )
    return Notice(code="wrong_calendar", message=message)


def _from_levels(published: Published, index: PriceIndex, is_weighted: bool = False) -> tuple[IndexSeries, _Yearly]:
    # Tables hold a zero for a year that is yet to come.
    yearly = _by_year(published, published.values != 0, index.fiscal_start)
    index_checks.check_levels(published, yearly.years, yearly.means, is_weighted)
    return IndexSeries(published.name, yearly.years, yearly.means, index.future_rate), yearly


def _from_rates(published: Published, index: PriceIndex) -> tuple[IndexSeries, _Yearly]:
    """Rates cannot be compounded across a missing year, so only their longest unbroken run is used."""
    yearly = _by_year(published, True, index.fiscal_start)
    if yearly.is_averaged:
        index_checks.check_yearly_growth(published)
    shares = index_checks.rates_as_shares(published, yearly.means, index.rates_in)
    runs = np.split(np.arange(len(shares)), np.flatnonzero(np.diff(yearly.years) > 1) + 1)
    run = max(reversed(runs), key=len)
    years = np.append(yearly.years[run[0]] - 1, yearly.years[run])
    levels = np.cumprod(np.append(1, 1 + shares[run]))
    return IndexSeries(published.name, years, levels, index.future_rate if run is runs[-1] else None), yearly


def _by_year(published: Published, is_usable: Mask | bool, fiscal_start: int | None) -> _Yearly:
    is_dated = ~np.isnan(published.periods.years)
    periods, values = published.periods.take(is_dated), np.where(is_usable, published.values, np.nan)[is_dated]
    if np.isnan(values).all():
        raise Refusal("invalid_request", f"No row has both a year, such as 2019 or FY19, and a '{published.name}'.")
    lengths = _lengths(periods)
    is_shifted = _can_be_shifted(periods, lengths, fiscal_start)
    years = periods.in_years_from(fiscal_start) if is_shifted.any() else periods.years
    # Where years, quarters and months share a column, fiscal years are made of the parts.
    kept = ~np.isnan(values) & (is_shifted if (is_shifted & (lengths < 12) & ~np.isnan(values)).any() else True)
    distinct, places = np.unique(years[kept], return_inverse=True)
    # Each year is read from one kind of label: its own if it has one, or else the longest.
    longest = np.zeros(len(distinct))
    np.maximum.at(longest, places, periods.lengths[kept])
    rows = np.flatnonzero(kept)[periods.lengths[kept] == longest[places]]
    places, starts = np.searchsorted(distinct, years[rows]), periods.starts[rows]
    dates, counts = np.unique(years[rows] + 1j * starts, return_counts=True)
    if (counts > 1).any():
        shown = listing([f"{year:.0f}" for year in np.unique(dates.real[counts > 1])])
        message = f"'{published.name}' has several values for {shown}. Filter the index to one row for each date."
        raise Refusal("invalid_request", message)
    counts = np.bincount(places)
    found = np.bincount(np.unique(places + 1j * np.floor(starts)).real.astype(np.intp))
    expected = np.rint(np.bincount(places, 12 / lengths[rows]) / counts)
    partial_years = [
        f"{distinct[at]:.0f} ({found[at]} of {expected[at]:.0f})" for at in np.flatnonzero(found < expected)
    ]
    is_fiscal = bool(is_shifted[rows].any()) or periods.any_named(FISCAL, SPLIT)
    means = np.bincount(places, values[rows]) / counts
    return _Yearly(distinct, means, bool((counts > 1).any()), is_fiscal, partial_years)


def _lengths(periods: Periods) -> Floats:
    """In months. A date stands for as many as lie between it and the nearest other."""
    is_date, lengths = periods.lengths == 0, periods.lengths.copy()
    months, places = np.unique((12 * periods.years + np.floor(periods.starts))[is_date], return_inverse=True)
    gaps = np.diff(months, prepend=-np.inf, append=np.inf)
    lengths[is_date] = np.minimum(np.minimum(gaps[:-1], gaps[1:]), 12)[places]
    return lengths


def _can_be_shifted(periods: Periods, lengths: Floats, fiscal_start: int | None) -> Mask:
    """The rows that can be put in fiscal years: parts of a year, and years dated by their first or last month."""
    if fiscal_start is None or fiscal_start == 1:
        return np.zeros(len(lengths), dtype=bool)
    is_at_an_end = (periods.lengths == 0) & np.isin(np.floor(periods.starts) + 1, [fiscal_start - 1, fiscal_start])
    return (periods.namings == CALENDAR) & ((lengths < 12) | is_at_an_end)


def _partial_years(name: str, yearly: _Yearly) -> list[Notice]:
    message = (
        f"The index's '{name}' lacks some months or quarters of {listing(yearly.partial_years, 30)}. "
        "Such a year is the average of those that it has."
    )
    return [Notice(code="partial_year", message=message)] if yearly.partial_years else []


def _check_same_base(raw: IndexSeries, weighted: IndexSeries) -> None:
    """A weighted level averages the raw ones of the few years in which a budget is spent, so it lies near them."""
    _, in_raw, in_weighted = np.intersect1d(raw.years, weighted.years, return_indices=True)
    if not in_raw.size:
        return
    ratio = float(np.median(weighted.levels[in_weighted] / raw.levels[in_raw]))
    growth = np.median(np.diff(np.log(raw.levels)) / np.diff(raw.years)) if len(raw.years) > 1 else 0.05
    drift = float(np.exp(_YEARS_OF_OUTLAY * growth))
    if not 0.95 * min(drift, 1) <= ratio <= 1.1 * max(drift, 1):
        raise Refusal(
            "invalid_request",
            f"'{weighted.name}' is typically {ratio:.3g} times '{raw.name}', so it is not that index weighted by "
            "outlays. Name two columns on one base, or leave " + option("weighted") + " out.",
        )
