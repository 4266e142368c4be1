"""Finds the rows that only add up others, and refuses those that seem to without saying so."""

import re
from math import gcd, nan

import numpy as np

from costline.breakdowns.faults import Findings
from costline.breakdowns.lines import Line, without
from costline.breakdowns.sums import Sums, half_unit, summed_columns
from costline.columns import folded
from costline.progress import stoppable
from costline.specs.outline import code_key

# Where so many of a flat list's rows fall into groups that add up, it is no coincidence.
_SHARE_IN_GROUPS, _LEAST_IN_GROUPS, _MOST_PARTS = 0.6, 4, 1_000
# How many such sums a list would hold by luck. Under the first a row is refused, and under the second it is named.
_NO_COINCIDENCE, _UNLIKELY = 0.01, 0.5
_WAY_OUT = "Give codes: 1 and 1.1 if it is their parent, or 1, 2 and 3 if not. Or name it Subtotal."


def find_totals(lines: list[Line], findings: Findings) -> list[Line]:
    """The rows that only add up others: by their words or, where those leave it open, by their figures."""
    sums = Sums([line for line in lines if not line.may_be_total], lambda *_: nan)
    totals = []
    for line in stoppable([line for line in lines if line.may_be_total]):
        columns = summed_columns(line)
        if line.says_total or (columns and all(sums.is_sum_of_a_run(line, column, least=2) for column in columns)):
            totals.append(line)
        else:
            message = f"'{line.name}' is counted as an element. If it is a total, it disagrees with its parts."
            findings.warn("possible_total", message, rows=[line.row.line])
    if lines[0].row.table.has("parent") or lines[0].row.table.options.keep_totals:
        return totals
    leaves = without([line for line in lines if not line.children], set(totals))
    if parents := {folded(line.name) for line in lines if line.children}:
        # A parent's name may come again under its parts, with their sum.
        totals += [line for line in leaves if not (line.code or line.above) and folded(line.name) in parents]
        totals += _whole_project(without(leaves, set(totals)))
    leaves = without(leaves, set(totals))
    _refuse_hidden_totals(leaves, findings)
    _refuse_prominent_totals(leaves, findings)
    return totals


def _whole_project(leaves: list[Line]) -> list[Line]:
    """A first or last row outside the outline may be the project's own, with its total."""
    costs = [line.figures.get("cost") for line in leaves]
    whole = sum(cost for cost in costs if isinstance(cost, float))
    for line, cost in ((leaves[0], costs[0]), (leaves[-1], costs[-1])) if len(leaves) > 2 else ():
        is_sum = isinstance(cost, float) and abs(whole - 2 * cost) <= half_unit(line, "cost")
        is_numbered_zero = line.code and code_key(line.code) == "0" and cost is None
        if not line.above and (is_numbered_zero or (is_sum and code_key(line.code or "0") == "0")):
            return [line]
    return []


def _refuse_hidden_totals(leaves: list[Line], findings: Findings) -> None:
    """A parent may pass for a part, as in a CSV that has lost its bold type, or with codes such as A and A1."""
    above, below = _groups(leaves[::-1]), _groups(leaves)
    likelier = max(above, below, key=lambda groups: sum(map(len, groups.values())))
    grouped = {line for parent, parts in likelier.items() for line in (parent, *parts)}
    is_proven = len(grouped) >= max(_LEAST_IN_GROUPS, _SHARE_IN_GROUPS * len(leaves))
    for groups in above, below:
        is_sure_pattern = groups is likelier and is_proven
        is_likely_pattern = is_sure_pattern or (groups is likelier and len(grouped) == len(leaves))
        for line, parts in groups.items():
            rows = sorted(one.row.line for one in parts)
            said = f"'{line.name[:60]}' is the sum of rows {rows[0]} to {rows[-1]}"
            coincidences = _chance_of_a_sum(line, parts) * len(leaves)
            if _stands_out(line, parts) or (not line.code and (is_sure_pattern or coincidences < _NO_COINCIDENCE)):
                findings.fault(line.row.cell("cost"), f"{said}, so they may be counted twice. {_WAY_OUT}")
            elif is_likely_pattern or (not line.code and coincidences < _UNLIKELY):
                message = f"{said}, and is added to them. If it is their parent, say so with codes such as 1 and 1.1."
                findings.warn("possible_total", message, rows=[line.row.line])


def _chance_of_a_sum(line: Line, parts: list[Line]) -> float:
    """Roughly the chance that a row equals a run of others by luck: the step of their figures, over the mean part."""
    step = 2 * half_unit(line, "cost")
    steps = [round(abs(one.figures["cost"]) / step) for one in parts] if step else []
    return gcd(*steps) * len(steps) / sum(steps) if any(steps) else 1


def _refuse_prominent_totals(leaves: list[Line], findings: Findings) -> None:
    """A row with no parts that is bolder or less indented than its neighbour may be a subtotal of another level."""
    sums, doubtful = Sums(leaves, lambda *_: nan), []
    for at, line in enumerate(stoppable(leaves)):
        is_bold_parent = line.placed_by == "bold" and line.row.is_bold
        if not is_bold_parent and not any(_outranks(line, other) for other in leaves[max(at - 1, 0) : at + 2]):
            continue
        if not (columns := summed_columns(line)):
            continue
        least = 1 if is_bold_parent else 2
        if all(line.figures[column] and sums.is_sum_of_a_run(line, column, least) for column in columns):
            said = f"'{line.name[:60]}' looks like a subtotal, and is the sum of rows next to it, which may be counted"
            findings.fault(
                line.row.cell(*columns), f"{said} twice. Name it Subtotal, or give its parts codes under its own."
            )
        elif (line.row.is_bold and not line.above) or sums.is_sum_of_a_run(line, columns[0]):
            doubtful.append(line)
    if doubtful:
        grid = doubtful[0].row.table.grid
        named = grid.name_rows([line.row.index for line in doubtful], grid.quote_row)
        message = f"Looks like a subtotal, but has no parts, and so is added as an element: {named}."
        findings.warn("possible_total", message, rows=[line.row.line for line in doubtful])


def _outranks(line: Line, other: Line) -> bool:
    if line.placed_by == other.placed_by == "reference":
        return False
    return line.row.is_bold > other.row.is_bold or line.row.indentation + 1 < other.row.indentation


def _stands_out(line: Line, parts: list[Line]) -> bool:
    """Whether its code is of another kind than theirs, or the start of theirs."""
    shapes = {re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", code_key(one.code or ""))) for one in (line, *parts)}
    return len(shapes) > 1 or all(line.code and (one.code or "").startswith(line.code) for one in parts)


def _groups(lines: list[Line]) -> dict[Line, list[Line]]:
    """Each line whose cost is that of two or more just before it, with those. A group then counts as one line."""
    groups: dict[Line, list[Line]] = {}
    # The lines that are in no group yet, and the sum of all before each.
    tops, running = list[Line](), np.zeros(len(lines) + 1)
    for line in stoppable([line for line in lines if isinstance(line.figures.get("cost"), float)]):
        if (cost := line.figures["cost"]) and len(tops) > 1:
            whole = running[len(tops)]
            sums = whole - running[max(len(tops) - _MOST_PARTS, 0) : len(tops) - 1][::-1]
            found = np.flatnonzero(abs(sums - cost) <= half_unit(line, "cost") + 1e-14 * abs(whole))
            parts = tops[-int(found[0]) - 2 :] if found.size else []
            if parts and _may_be_parts(parts, line):
                groups[line] = parts
                del tops[-len(parts) :]
        running[len(tops) + 1] = running[len(tops)] + cost
        tops.append(line)
    return groups


def _may_be_parts(parts: list[Line], line: Line) -> bool:
    if line.above:
        return bool(line.code) and not any(one.code or one.above for one in parts)
    # With a code of its own, it is not the total of another parent's parts.
    return not (line.code and any(one.above for one in parts))
