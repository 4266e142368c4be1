"""Adds up a column as a spreadsheet might have, and finds whether a figure is the sum of some of its rows."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np

from costline.breakdowns.lines import Line
from costline.data.tables.grid import Floats, Indexes
from costline.progress import stoppable

_SUMMED = ("low", "cost", "high")
# The rounding of many parts excuses no more than this share of their sum.
_MOST_ROUNDING = 0.01

# Gives the value of a line's formula for a field, where each cost is that in a column. NaN if it is not known.
Evaluate = Callable[[Line, str, str], float]


def summed_columns(line: Line) -> list[str]:
    return [column for column in _SUMMED if isinstance(line.figures.get(column), float)]


def half_unit(line: Line, column: str) -> float:
    """Of the last digit that is printed."""
    figure, written = line.figures.get(column), line.row.written(column)
    digits = "".join(filter(str.isdigit, written))
    if not isinstance(figure, float) or not digits.strip("0") or "e" in written:
        return 0.0
    return abs(figure) / float(digits) / 2


class Sums:
    """Of the `leaves`: the elements that are no parents, in the table's order. A part is a place among those."""

    def __init__(self, elements: list[Line], evaluate: Evaluate) -> None:
        self.leaves = leaves = [line for line in elements if not line.children]
        self._rows = [line.row.line for line in leaves]
        # A run of parts may stop at the table's ends, or where another kind of row or a gap breaks it.
        breaks = (two.row.line > one.row.line + 1 or two.above is not one.above for one, two in pairwise(leaves))
        ends = np.flatnonzero([True, *breaks, True])
        self._column = cache(lambda column: _Column(leaves, column, evaluate, ends))

    def count_above(self, line: Line) -> int:
        return bisect_left(self._rows, line.row.line)

    def plain(self, column: str, parts: list[int]) -> float:
        return float(self._column(column).ways[parts, 0].sum()) if parts else 0

    def is_sum_of(self, line: Line, column: str, parts: list[int]) -> bool:
        amounts = self._column(column)
        gaps = amounts.ways[parts].sum(axis=0) - line.figures[column]
        return bool((abs(gaps) <= _slack(line, column, amounts.rounding[parts].sum())).any())

    def is_sum_of_a_run(self, line: Line, column: str, least: int = 1) -> bool:
        """Whether it adds up `least` or more of the rows just above it, of those just below, or all the rows."""
        count, above = len(self.leaves), self.count_above(line)
        below = above + (above < count and self.leaves[above] is line)
        # Each run starts at a place, and goes up (-1) or down.
        runs = [(above, -1), (below, 1)]
        if count >= least and any(self._column(column).has_run(line, *run, least) for run in runs):
            return True
        return count >= least and above == below and self._column(column).has_run(line, 0, 1, count)


def _slack(line: Line, column: str, rounding: Any) -> Any:
    figure = abs(line.figures[column])
    return half_unit(line, column) + np.minimum(rounding, _MOST_ROUNDING * figure) + 1e-9 * figure


class _Column:
    """`ways` is what each leaf adds, in each way that a sheet may count it."""

    def __init__(self, leaves: list[Line], column: str, evaluate: Evaluate, ends: Indexes) -> None:
        every = np.array([_ways(line, column, evaluate) for line in stoppable(leaves)]).T
        self.ways: Floats = np.transpose([*{way.tobytes(): way for way in every}.values()])
        self.rounding = np.array([half_unit(line, column if column in line.figures else "cost") for line in leaves])
        is_known = np.isfinite(self.ways)
        # Any run's sum is the difference of two running sums, which are sorted so that a total can look its own up.
        self._sums, self._unknown = _running(np.where(is_known, self.ways, 0).T), _running(~is_known.T)
        self._rounding, self._column = _running(self.rounding), column
        self._ends = ends[np.argsort(self._sums[:, ends])]
        self._ascending = np.take_along_axis(self._sums, self._ends, axis=1)

    def has_run(self, line: Line, start: int, direction: int, least: int) -> bool:
        reach = _slack(line, self._column, np.inf)
        for sums, unknown, ends, ascending in zip(self._sums, self._unknown, self._ends, self._ascending, strict=True):
            wanted, lost = sums[start] + direction * line.figures[self._column], 1e-14 * abs(sums[start])
            near = ends[
                ascending.searchsorted(wanted - reach - lost) : ascending.searchsorted(wanted + reach + lost, "right")
            ]
            near = near[(direction * (near - start) >= least) & (unknown[near] == unknown[start])]
            slack = _slack(line, self._column, abs(self._rounding[near] - self._rounding[start]))
            if (abs(sums[near] - wanted) <= slack + lost).any():
                return True
        return False


def _running(values: Any) -> Floats:
    """Along the last axis, the sum of all before each place."""
    return np.insert(np.cumsum(values, axis=-1, dtype=float), 0, 0, axis=-1)


def _ways(line: Line, column: str, evaluate: Evaluate) -> list[float]:
    """The first is the plain one: with its own factors, and with the risks."""

    def number(one: Line, field: str, stated: Any) -> float:
        return stated if isinstance(stated, float) else evaluate(one, field, column)

    def factor(one: Line) -> float:
        return prod(number(one, field, one.stated[field]) for field in ("times", "convert") if field in one.stated)

    own, ancestors, times = line.figures.get(column), line.ancestors, factor(line)
    cost = own if isinstance(own, float) else number(line, "cost", line.figures.get("cost"))
    chance = prod(one.stated.get("probability", 1) for one in (line, *ancestors))
    factors = times, 1, times * prod(map(factor, ancestors))
    # A spreadsheet's SUM skips a blank, and the text of a formula.
    costs = cost, own if isinstance(own, float) else 0
    return [one * times * risk for one in costs for times in factors for risk in (1, chance == 1, chance)]
