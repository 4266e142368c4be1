"""Checks each figure on a parent's row or a total's against its parts. None of them is ever added."""

from collections import defaultdict
from collections.abc import Iterator
from math import isnan

from costline.breakdowns.faults import Findings
from costline.breakdowns.lines import Line
from costline.breakdowns.sums import Sums, summed_columns
from costline.progress import stoppable

_FOR_A_PARENT = "If the difference is a cost, give it a row of its own."
_FOR_BOLD_TYPE = (
    "Bold type makes it the sum of the plain rows next to it. "
    "Name it Subtotal if it adds up other rows, or make it plain if it is a cost of its own."
)
_FOR_A_TOTAL = "If this row is no total, give it a code and a name of its own."

# A line, the column in which it is not the sum of its parts, those parts, and the way out.
_Mismatch = tuple[Line, str, list[int], str]


def check_totals(sums: Sums, totals: list[Line], findings: Findings) -> None:
    unchecked = []
    for line, column, parts, way_out in (*_of_parents(sums), *_of_totals(sums, totals)):
        # A part at fault is reported in its own cell.
        if any(sums.leaves[part].row.is_faulty for part in parts):
            continue
        if isnan(plain := sums.plain(column, parts)):
            unchecked.append(line)
            continue
        name = f"'{line.name[:60]}'" if line.name else "This row, which has no name,"
        message = f"{name} says {line.figures[column]:,.10g}, but its parts add up to {plain:,.10g}. {way_out}"
        findings.fault(line.row.cell(column), message)
    if unchecked:
        cells = ", ".join(dict.fromkeys(line.row.cell("cost") for line in unchecked[:20]))
        message = f"Not added, and not checked either, since a model gives some of the parts: {cells}."
        findings.warn("total_row_skipped", message, rows=sorted({one.row.line for one in unchecked}))


def _of_parents(sums: Sums) -> Iterator[_Mismatch]:
    under = defaultdict(list)
    for place, leaf in enumerate(sums.leaves):
        for above in leaf.ancestors:
            under[above].append(place)
    for line, parts in stoppable(under.items()):
        for column in summed_columns(line):
            if not sums.is_sum_of(line, column, parts):
                yield line, column, parts, _FOR_BOLD_TYPE if line.placed_by == "bold" else _FOR_A_PARENT


def _of_totals(sums: Sums, totals: list[Line]) -> Iterator[_Mismatch]:
    """The likely parts are all the rows for a first or a last total, and otherwise those since the total before."""
    count, since = len(sums.leaves), 0
    for line in stoppable(sorted(totals, key=lambda line: line.row.line)):
        above = sums.count_above(line)
        is_grand = above == count and "sub" not in line.name.lower()
        for column in summed_columns(line):
            if not sums.is_sum_of_a_run(line, column):
                yield line, column, [*range(0 if is_grand else since, above)] or [*range(count)], _FOR_A_TOTAL
        since = above
