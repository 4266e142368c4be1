"""Checks each figure on a parent's row or a total's against its parts. None of them is ever added."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from math import isnan, nan, prod
from typing import Any

import numpy as np

from costline.breakdowns.faults import Findings
from costline.breakdowns.lines import Line
from costline.data.tables.grid import Floats
from costline.progress import stoppable
from costline.specs.outline import code_key

SUMMED = ("low", "cost", "high")
# The rounding of many parts excuses no more than this share of their sum.
_MOST_ROUNDING = 0.01
# Where so many of a flat list's rows fall into groups that add up, it is no coincidence.
_SHARE_IN_GROUPS, _LEAST_IN_GROUPS, _MOST_PARTS = 0.6, 4, 200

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
            rounding = [_half_unit(line, column if column in line.figures else "cost") for line in self.leaves]
            self._by_column[column] = ways, np.array(rounding)
        return self._by_column[column]

    def plain(self, column: str, parts: Any) -> float:
        return float(self._arrays(column)[0][parts, 0].sum())

    def agreeing(self, line: Line, column: str, parts: Any, counts: Any) -> Any:
        """For each count, whether the line's figure is the sum of that many of the first `parts`."""
        ways, rounding = (array[parts].cumsum(axis=0)[np.asarray(counts) - 1] for array in self._arrays(column))
        figure = line.figures[column]
        slack = _half_unit(line, column) + np.minimum(rounding, _MOST_ROUNDING * abs(figure)) + 1e-9 * abs(figure)
        return (abs(ways - figure) <= slack[:, None]).any(axis=1)


def _half_unit(line: Line, column: str) -> float:
    """Of the last digit that is printed."""
    figure, digits = line.figures.get(column), "".join(filter(str.isdigit, line.row.written(column)))
    if not isinstance(figure, float) or not digits.strip("0") or "e" in line.row.written(column):
        return 0.0
    return abs(figure) / float(digits) / 2


def _columns(line: Line) -> list[str]:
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
            for column in _columns(line):
                if not self._sums.agreeing(line, column, parts, [len(parts)])[0]:
                    self._refuse(line, column, parts, "If the difference is a cost, give it a row of its own.")

    def check_totals(self) -> None:
        for line in stoppable(self._totals):
            for column in _columns(line):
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


def find_totals(lines: list[Line], findings: Findings) -> list[Line]:
    """The rows that only add up others: by their words or, where those leave it open, by their figures."""
    checker = TotalChecker([line for line in lines if not line.may_be_total], [], lambda *_: nan, findings)
    totals = []
    for line in stoppable([line for line in lines if line.may_be_total]):
        columns = _columns(line)
        if line.says_total or (columns and all(checker.adds_up(line, column, least=2) for column in columns)):
            totals.append(line)
        else:
            message = f"'{line.name}' is counted as an element. If it is a total, it disagrees with its parts."
            findings.warn("possible_total", message, rows=[line.row.line])
    if lines[0].row.table.has("parent") or lines[0].row.table.options.keep_totals:
        return totals
    known = set(totals)
    leaves = [line for line in lines if not line.children and line not in known]
    if any(line.children for line in lines):
        return totals + _whole_project(leaves)
    _refuse_hidden_parents(leaves, findings)
    return totals


def _whole_project(leaves: list[Line]) -> list[Line]:
    """A first or last row outside the outline may be the project's own, with its total."""
    costs = [line.figures.get("cost") for line in leaves]
    whole = sum(cost for cost in costs if isinstance(cost, float))
    for line, cost in ((leaves[0], costs[0]), (leaves[-1], costs[-1])) if len(leaves) > 2 else ():
        is_sum = isinstance(cost, float) and abs(whole - 2 * cost) <= _half_unit(line, "cost")
        is_numbered_zero = line.code and code_key(line.code) == "0" and cost is None
        if not line.above and (is_numbered_zero or (is_sum and code_key(line.code or "0") == "0")):
            return [line]
    return []


def _refuse_hidden_parents(leaves: list[Line], findings: Findings) -> None:
    """Bold type and a cell's own indentation are not read, so a flat list may hide parents beside their parts."""
    groups = max(_groups(leaves), _groups(leaves[::-1]), key=lambda found: sum(map(len, found.values())))
    grouped = {line for parent, parts in groups.items() for line in (parent, *parts)}
    is_proven = len(grouped) >= max(_LEAST_IN_GROUPS, _SHARE_IN_GROUPS * len(leaves))
    for line, parts in groups.items():
        rows = sorted(one.row.line for one in parts)
        said = f"'{line.name[:60]}' is the sum of rows {rows[0]} to {rows[-1]}"
        if is_proven and not line.code:
            way_out = "Add a column WBS or Level, which says whether it is their parent."
            findings.fault(line.row.cell("cost"), f"{said}, so they may be counted twice. {way_out}")
        elif is_proven or len(leaves) == len(grouped) or len(parts) > 2:
            message = f"{said}, and is added to them. If it is their parent, say so with codes such as 1 and 1.1."
            findings.warn("possible_total", message, rows=[line.row.line])


def _groups(lines: list[Line]) -> Mapping[Line, list[Line]]:
    """Each line whose cost is that of two or more just before it, with those. A group then counts as one line."""
    groups: dict[Line, list[Line]] = {}
    tops: list[Line] = []
    for line in stoppable([line for line in lines if isinstance(line.figures.get("cost"), float)]):
        sums = np.cumsum([one.figures["cost"] for one in tops[: -_MOST_PARTS - 1 : -1]])
        cost = line.figures["cost"]
        if cost and (found := np.flatnonzero(abs(sums[1:] - cost) <= _half_unit(line, "cost"))).size:
            count = int(found[0]) + 2
            groups[line], tops = tops[-count:], tops[:-count]
        tops.append(line)
    return groups
