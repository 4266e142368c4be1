"""Finds each line's parent: by the column Parent or by codes, or else by Level, by indentation or by bold type."""

from collections import Counter
from math import isclose

from costline.breakdowns.lines import Line
from costline.columns import folded
from costline.errors import quoted
from costline.progress import stoppable
from costline.specs.outline import Outline

# One stray space is no indentation.
_LEAST_INDENT = 2


def link(lines: list[Line]) -> None:
    table = lines[0].row.table
    _link_by_reference(lines)
    if any(line.above for line in lines):
        for line in lines:
            line.placed_by = "reference" if line.code or table.has("parent") else None
        # Parts with no code may be indented under an element that has one.
        _link_by_depth({line: line.row.indentation for line in lines}, _LEAST_INDENT)
    elif table.has("level"):
        _link_by_depth(_levels(lines))
        for line in lines:
            line.placed_by = "reference"
    else:
        _link_by_looks(lines)
    for line in lines:
        if line.above:
            line.above.children.append(line)


def _link_by_reference(lines: list[Line]) -> None:
    outline = Outline(lines)
    for place, line in enumerate(stoppable(lines)):
        found = outline.parents_of(place)
        if line.parent is not None and len(found) != 1:
            labels = quoted([outline.labels[one] for one in found])
            fault = f"could mean {labels}. Give its code" if found else "is no element"
            line.row.fault(line.row.cell("parent"), f"The parent '{line.parent[:60]}' {fault}.")
        line.above = lines[found[0]] if found else None


def _levels(lines: list[Line]) -> dict[Line, int]:
    levels = {line: level for line in lines if (level := line.row.read("level")) is not None}
    for line in lines:
        if line not in levels and line.has_cost and not line.may_be_total:
            line.row.fault(line.row.cell("level"), f"'{line.name[:60]}' has no level.", "missing_value")
    return levels


def _link_by_looks(lines: list[Line]) -> None:
    _link_by_depth({line: line.row.indentation for line in lines}, _LEAST_INDENT)
    # Bold type on totals alone says nothing of the other rows.
    elements = [line for line in lines if not line.says_total]
    if not any(line.above and not line.above.says_total for line in lines) and any(one.row.is_bold for one in elements):
        _link_by_depth({line: int(not line.row.is_bold) for line in lines})
        for line in elements if any(line.above for line in elements) else ():
            line.placed_by = "bold"


def _link_by_depth(depths: dict[Line, int], step: int = 1) -> None:
    """Each line that has no place yet goes under the nearest that is a `step` less deep."""
    lines, open_lines, linked = list(depths), list[Line](), {}
    for line in reversed(lines) if _has_parents_below(depths) else lines:
        while open_lines and depths[open_lines[-1]] > depths[line] - step:
            open_lines.pop()
        if open_lines and not line.placed_by:
            line.above = linked[line] = open_lines[-1]
        # A total under its parts is not the parent of the next group.
        if not line.says_total or line is lines[0]:
            open_lines.append(line)
    if linked and not any(line.code for line in lines) and len({folded(line.name) for line in lines}) < len(lines):
        _number_in_outline(lines)
    for line, above in linked.items():
        line.parent = above.code or above.name


def _has_parents_below(depths: dict[Line, int]) -> bool:
    """Whether the table opens with parts, and the first line to be less deep than the one before it is their sum."""
    if not depths or next(iter(depths.values())) == min(depths.values()):
        return False
    whole, previous = 0.0, min(depths.values())
    for line, depth in depths.items():
        figure = line.figures.get("cost")
        cost = figure if isinstance(figure, float) else 0
        if depth < previous:
            return bool(cost) and not line.says_total and isclose(cost, whole, rel_tol=0.01)
        whole, previous = cost + (whole if depth == previous else 0), depth
    return False


def _number_in_outline(lines: list[Line]) -> None:
    """Names may repeat only if codes differ."""
    counts, parents = Counter[Line | None](), {line.above for line in lines}
    for line in sorted(lines, key=lambda line: len(line.ancestors)):
        if not line.says_total and (line.has_cost or line in parents):
            counts[line.above] += 1
            line.code = (f"{line.above.code}." if line.above and line.above.code else "") + str(counts[line.above])
