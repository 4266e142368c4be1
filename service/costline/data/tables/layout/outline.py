"""The parents in a breakdown structure or a chart of accounts, found by their codes."""

import re
from collections import defaultdict
from itertools import pairwise

import numpy as np

from costline.data.tables.grid import Floats, Grid
from costline.data.tables.layout.arithmetic import agreement
from costline.data.tables.values.conventions import CODE_NAME
from costline.progress import checkpoint

# 1.2.1, 211, A1010 or 03 30 00, perhaps with the item's name after it.
_CODE = re.compile(r"(?:[A-Z]{1,3}[-.]?)?\d[\dA-Z]*(?:[-. ]\d[\dA-Z]*)*|[A-Z](?![\w-])")
_NO_DIGIT = re.compile(r"\D")
_COLUMNS_TRIED, _ROWS_TRIED, _MOST_ROWS = 3, 30, 200_000
_DIGITS_OF_PROOF = 1.3


def find_parents(grid: Grid, names: list[str], amounts: Floats, columns: list[int]) -> tuple[list[int], list[int]]:
    """The parents that sum their children, and those that do not. `amounts` are the grid's `columns`."""
    unproven: list[int] = []
    for column in range(min(grid.width, _COLUMNS_TRIED) if grid.height <= _MOST_ROWS else 0):
        codes = [_code(grid.text(column, row)) for row in range(min(grid.height, _ROWS_TRIED))]
        # Codes run mostly in order, and unlike serial numbers and years they do more than count up by one.
        if sum(upper < lower for upper, lower in pairwise(codes)) < 0.6 * (len(codes) - 1):
            continue
        if all(lower <= upper + 1 for upper, lower in pairwise(int("0" + _NO_DIGIT.sub("", one)) for one in codes)):
            continue
        first, others = list(map(_stem, codes)), amounts[[at != column for at in columns]]
        # Parents come before their children, or after them.
        for step in (1, -1):
            if not others.size or not any(len(rows) > 1 for rows in _children(first, step).values()):
                continue
            stems = [_stem(_code(grid.text(column, row))) for row in range(grid.height)]
            children = _children(stems, step)
            parents = [row for row in children if others[:, row].any()]
            summing = _parents_that_add_up(others, children, parents)
            # Where few parents add up, the codes may be serial numbers or versions.
            if summing and 2 * len(summing) >= len(parents):
                return summing, sorted({*parents} - {*summing})
            if CODE_NAME.search(names[column]) and any("." in stem for stem in first):
                unproven += parents
    return [], unproven


def _code(text: str) -> str:
    return found[0] if (found := _CODE.match(text[:40])) else ""


def _stem(code: str) -> str:
    """What the codes of its children start with: 1.0 stands for 1, and 2100 for 21."""
    return re.sub(r"(\.0+)+$", "", code) if "." in code else code.rstrip("0 -")


def _is_under(child: str, parent: str) -> bool:
    """1.10 is not under 1.1, but 211 is under 21."""
    has_levels = "." in parent and parent[-1].isdigit()
    return child.startswith(parent + "." if has_levels and child[-1].isdigit() else parent) and child != parent


def _children(stems: list[str], step: int) -> dict[int, list[int]]:
    """Each parent's rows, one level down, with every parent ahead of its own children."""
    children = defaultdict(list)
    ancestors: list[int] = []
    for row in range(len(stems))[::step]:
        if stems[row]:
            while ancestors and not _is_under(stems[row], stems[ancestors[-1]]):
                ancestors.pop()
            if ancestors:
                children[ancestors[-1]].append(row)
            ancestors.append(row)
    return children


def _parents_that_add_up(amounts: Floats, children: dict[int, list[int]], parents: list[int]) -> list[int]:
    rolled_up, sums = amounts.copy(), np.zeros(amounts.shape)
    for parent, rows in reversed(children.items()):
        checkpoint()
        sums[:, parent] = rolled_up[:, rows].sum(axis=1)
        # A heading with no amount of its own passes on its children's.
        rolled_up[:, parent] = np.where(amounts[:, parent] == 0, sums[:, parent], amounts[:, parent])
    counts = np.array([len(children[parent]) for parent in parents])
    firsts = [children[parent][0] for parent in parents]
    digits, share = agreement(amounts[:, parents], sums[:, parents], amounts[:, firsts], counts + 1)
    adds_up = (share > 0.5) | (digits > 2 * _DIGITS_OF_PROOF)
    # Matching a single amount proves nothing: an index's year 2020 nearly equals 2021.
    parts = np.array([np.count_nonzero(rolled_up[:, children[parent]].any(axis=0)) for parent in parents])
    return np.array(parents)[adds_up].tolist() if digits[adds_up & (parts > 1)].sum() > _DIGITS_OF_PROOF else []
