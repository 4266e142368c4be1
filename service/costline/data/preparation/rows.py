"""Selects and concatenates a column's rows, leaving its labels and code spellings as an upload would have them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np

from costline.columns import Column
from costline.data.tables.grid import Indexes, Mask
from costline.data.tables.table import Spellings, WholeColumn
from costline.data.tables.values.cells import all_tidied
from costline.data.tables.values.labels import merge_labels
from costline.progress import stoppable


def select_rows(whole: WholeColumn, rows: Indexes) -> WholeColumn:
    """Those rows, in that order. A label or a spelling that none of them has is forgotten."""
    column = replace(whole.column, values=whole.column.values.take(rows))
    if column.type == "category":
        is_used = _is_used(column)
        used = np.flatnonzero(is_used)
        column = _recoded(column, used, np.arange(len(used)), compress(column.labels, is_used.tolist()))
    spellings: Spellings = {}
    if texts := list(whole.spellings):
        spelling_of = np.full(len(whole.column.values), -1)
        for at, old in enumerate(stoppable(whole.spellings.values())):
            spelling_of[old] = at
        spelling_of = spelling_of[rows]
        spelled = np.flatnonzero(spelling_of >= 0)
        for row in stoppable(spelled[np.argsort(spelling_of[spelled], kind="stable")].tolist()):
            spellings.setdefault(texts[spelling_of[row]], []).append(row)
    return replace(whole, column=column, spellings=spellings)


def blank_like(whole: WholeColumn, rows: int) -> WholeColumn:
    return replace(whole, column=Column(whole.column.name, whole.column.type, np.full(rows, np.nan)), spellings={})


def concatenate(first: WholeColumn, second: WholeColumn) -> WholeColumn:
    """The rows of two columns of one type. The name and the unit are the first's."""
    upper, lower = first.column, second.column
    values = np.concatenate([upper.values, lower.values + len(upper.labels)])
    column = with_tidy_labels(Column(upper.name, upper.type, values, upper.labels + lower.labels))
    spelling_of = {text.casefold(): text for text in first.spellings}
    spellings = defaultdict(list, {text: list(rows) for text, rows in first.spellings.items()})
    for text, rows in second.spellings.items():
        spellings[spelling_of.get(text.casefold(), text)] += [row + len(upper.values) for row in rows]
    return replace(first, column=column, spellings=dict(spellings))


def with_tidy_labels(column: Column) -> Column:
    """The labels in use, sorted. The first spelling of each stands for the others, and a blank one is missing."""
    if column.type != "category":
        return column
    used = np.flatnonzero(_is_used(column))
    return _recoded(column, *merge_labels(used, all_tidied([column.labels[code] for code in used.tolist()])))


def codes_of(column: Column) -> Indexes:
    """A missing cell has the code after the last label's."""
    return np.fmin(column.values, len(column.labels)).astype(np.intp)


def _is_used(column: Column) -> Mask:
    """For each label, whether any row has it."""
    return np.bincount(codes_of(column), minlength=len(column.labels))[: len(column.labels)] > 0


def _recoded(column: Column, old: Indexes, new: Indexes, labels: Iterable[str]) -> Column:
    code_for = np.full(len(column.labels) + 1, np.nan)
    code_for[old] = new
    return Column(column.name, "category", code_for[codes_of(column)], tuple(labels))
