"""Numbers the rows of two tables so that those which agree in some columns get the same number."""

from collections.abc import Iterable

import numpy as np

from costline.data.preparation.rows import codes_of
from costline.data.tables.grid import Floats, Indexes
from costline.data.tables.lexicon import distinct_texts
from costline.data.tables.table import WholeColumn
from costline.data.tables.values.cells import label_keys
from costline.progress import stoppable

NO_KEY = -1


def row_keys(pairs: Iterable[tuple[WholeColumn, WholeColumn]], blanks_match: bool) -> tuple[Indexes, Indexes]:
    """A key for each row of the two tables, less than their total count. A blank has `NO_KEY`, unless blanks match."""
    keys, is_blank, split = np.zeros(1, dtype=np.intp), np.zeros(1, dtype=bool), 0
    for first, second in stoppable(pairs):
        cells, split = _comparable(first, second), len(first.column.values)
        distinct, codes = np.unique(cells, return_inverse=True)
        keys = np.unique(keys * len(distinct) + codes, return_inverse=True)[1] if keys.any() else codes
        is_blank = is_blank | np.isnan(cells)
    if not blanks_match:
        keys = np.where(is_blank, NO_KEY, keys)
    return keys[:split], keys[split:]


def matches_among(wanted: Indexes, offered: Indexes) -> tuple[Indexes, Indexes]:
    """For each wanted key, how many of the offered rows have it, and one such row."""
    size, known = len(wanted) + len(offered) + 1, np.flatnonzero(offered != NO_KEY)
    # NO_KEY reads the spare last entry.
    counts, rows = np.bincount(offered[known], minlength=size), np.zeros(size, dtype=np.intp)
    rows[offered[known]] = known
    return counts[wanted], rows[wanted]


def _comparable(first: WholeColumn, second: WholeColumn) -> Floats:
    """Labels match as they do within a file. So do codes among numbers, such as 4A or 1.10."""
    if not any(one.column.type == "category" or one.spellings for one in (first, second)):
        return np.concatenate([first.column.values, second.column.values])
    upper, lower = first.as_category(), second.as_category()
    _, keys = distinct_texts(label_keys(upper.labels + lower.labels))
    parts = zip(np.split(keys, [len(upper.labels)]), (upper, lower), strict=True)
    return np.concatenate([np.append(own, np.nan)[codes_of(column)] for own, column in parts])
