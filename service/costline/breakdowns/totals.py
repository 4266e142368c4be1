"""Checks each figure on a parent's row or a total's against its parts. None of them is ever added."""

from collections.abc import Callable
from itertools import pairwise
from math import isnan, prod
from typing import Any

import numpy as np

from costline.breakdowns.faults import Findings
from costline.breakdowns.lines import Line
from costline.data.tables.grid import Floats
from costline.progress import stoppable

SUMMED = ("low", "cost", "high")
# The rounding of many parts excuses no more than this share of their sum.
_MOST_ROUNDING = 0.01

# Gives the value of a line's formula for a field, where each cost is that in a column. NaN if it is not known.
Evaluate = Callable[[Line, str, str], float]


class Sums:
    """What each element that is no parent adds to a column, in each way that a sheet may count it."""

    def __init__(self, leaves: list[Line], evaluate: Evaluate) -> None:
        self.leaves, self._evaluate = leaves, evaluate
        self._by_column: dict[str, tuple[Floats, Floats]] = {}

    def _ways(self, line: Line, column: str) -> list[float]:
        """The first is the plain one: with its own factors, and with the risks."""

        def number(one: Line, field: str, stated: Any) -> float:
            return stated if isinstance(stated, float) else self._evaluate(one, field, column)

        def factor(one: Line) -> float:
            return prod(number(one, field, one.stated[field]) for field in ("times", "convert") if field in one.stated)

        own = line.figures.get(column)
        cost = own if isinstance(own, float) else number(line, "cost", line.figures.get("cost"))
        chance = prod(one.stated.get("probability", 1) for one in (line, *line.ancestors))
        factors = factor(line), 1, factor(line) * prod(map(factor, line.ancestors))
        # A spreadsheet's SUM skips a blank, and the text of a formula.
        costs = cost, own if isinstance(own, float) else 0
        return [one * times * risk for one in costs for times in factors for risk in (1, chance == 1, chance)]

    def _arrays(self, column: str) -> tuple[Floats, Floats]:
        if column not in self._by_column:
            ways = np.array([self._ways(line, column) for line in stoppable(self.leaves)]).reshape(len(self.leaves), -1)
            rounding = [half_unit(line, column if column in line.figures else "cost") for line in self.leaves]
            self._by_column[column] = ways, np.array(rounding)
        return self._by_column[column]

    def plain(self, column: str, parts: Any) -> float:
        return float(self._arrays(column)[0][parts, 0].sum())

    def agreeing(self, line: Line, column: str, parts: Any, counts: Any) -> Any:
        """For each count, whether the line's figure is the sum of that many of the first `parts`."""
        ways, rounding = (array[parts].cumsum(axis=0)[np.asarray(counts) - 1] for array in self._arrays(column))
        figure = line.figures[column]
        slack = half_unit(line, column) + np.minimum(rounding, _MOST_ROUNDING * abs(figure)) + 1e-9 * abs(figure)
        return (abs(ways - figure) <= slack[:, None]).any(axis=1)


def half_unit(line: Line, column: str) -> float:
    """Of the last digit that is printed."""
    figure, digits = line.figures.get(column), "".join(filter(str.isdigit, line.row.written(column)))
    if not isinstance(figure, float) or not digits.strip("0") or "e" in line.row.written(column):
        return 0.0
    return abs(figure) / float(digits) / 2


def summed_columns(line: Line) -> list[str]:
    return [column for column in SUMMED if isinstance(line.figures.get(column), float)]


class TotalChecker:
    def __init__(self, elements: list[Line], totals: list[Line], evaluate: Evaluate, findings: Findings) -> None:
        self._totals, self._findings = totals, findings
        self._leaves = [line for line in elements if not line.children]
        self._sums = Sums(self._leaves, evaluate)
        self._unchecked: list[Line] = []

    def check_parents(self) -> None:
        under: dict[Line, list[int]] = {}
        for place, leaf in enumerate(self._leaves):
            for above in leaf.ancestors:
                under.setdefault(above, []).append(place)
        for line, parts in stoppable(under.items()):
            for column in summed_columns(line):
                if not self._sums.agreeing(line, column, parts, [len(parts)])[0]:
                    self._refuse(line, column, parts, "If the difference is a cost, give it a row of its own.")

    def check_totals(self) -> None:
        for line in stoppable(self._totals):
            for column in summed_columns(line):
                if not self.adds_up(line, column):
                    parts = self._likely_parts(line)
                    self._refuse(line, column, parts, "If this row is no total, give it a code and a name of its own.")
        if self._unchecked and not self._findings.has_faults:
            cells = ", ".join(dict.fromkeys(line.row.cell("cost") for line in self._unchecked[:20]))
            message = f"Not added, and not checked either, since a model gives some of the parts: {cells}."
            self._findings.warn("total_row_skipped", message, rows=sorted({one.row.line for one in self._unchecked}))

    def adds_up(self, line: Line, column: str, least: int = 1) -> bool:
        """Whether it is the sum of a run of the rows just above, of those just below, or of them all."""
        count = len(self._leaves)
        before = sum(leaf.row.line < line.row.line for leaf in self._leaves)
        runs = np.arange(before)[::-1], np.arange(before, count), np.arange(count)
        for parts in runs:
            ends = self._ends(parts)
            if (
                len(parts) >= least
                and self._sums.agreeing(line, column, parts, [end for end in ends if end >= least]).any()
            ):
                return True
        return False

    def _ends(self, parts: Any) -> list[int]:
        """The lengths at which a run may stop: at the table's end, or where another kind of row or a gap breaks it."""
        lines = np.array([self._leaves[part].row.line for part in parts])
        parents = [self._leaves[part].above for part in parts]
        breaks = (abs(np.diff(lines)) > 1) | np.array([one is not other for one, other in pairwise(parents)], bool)
        return [*(np.flatnonzero(breaks) + 1).tolist(), len(parts)]

    def _likely_parts(self, line: Line) -> list[int]:
        """For a message: all of them for the first row or the last, and otherwise those since the last total."""
        totals = [one.row.line for one in self._totals if one.row.line < line.row.line]
        is_last = all(leaf.row.line < line.row.line for leaf in self._leaves)
        since = 0 if is_last and "sub" not in line.name.lower() else max(totals, default=0)
        above = [at for at, leaf in enumerate(self._leaves) if since < leaf.row.line < line.row.line]
        return above or list(range(len(self._leaves)))

    def _refuse(self, line: Line, column: str, parts: list[int], way_out: str) -> None:
        # A part at fault is reported in its own cell.
        if any(self._leaves[part].row.is_faulty for part in parts):
            return
        if isnan(plain := self._sums.plain(column, parts) if parts else 0):
            self._unchecked.append(line)
            return
        name = f"'{line.name[:60]}'" if line.name else "This row, which has no name,"
        message = f"{name} says {line.figures[column]:,.10g}, but its parts add up to {plain:,.10g}. {way_out}"
        self._findings.fault(line.row.cell(column), message)
