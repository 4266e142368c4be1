"""Numbers the rows of two tables so that those which agree in some columns get the same number."""

from collections.abc import Iterable

import numpy as np

from costline.data.preparation.rows import codes_of
from costline.data.tables.grid import Indexes
from costline.data.tables.lexicon import distinct_texts
from costline.data.tables.table import WholeColumn
from costline.data.tables.values.cells import label_keys
from costline.progress import stoppable

NO_KEY = -1
_BLANK = 0


def row_keys(pairs: Iterable[tuple[WholeColumn, WholeColumn]], blanks_match: bool) -> tuple[Indexes, Indexes]:
    """A key for each row of the two tables, at most their total count. A blank has `NO_KEY`, unless blanks match."""
    keys, is_blank, split = np.zeros(1, dtype=np.intp), np.zeros(1, dtype=bool), 0
    for first, second in stoppable(pairs):
        codes, split = _codes(first, second), len(first.column.values)
        keys = np.unique(keys * (codes.max(initial=0) + 1) + codes, return_inverse=True)[1] if keys.any() else codes
        is_blank = is_blank | (codes == _BLANK)
    if not blanks_match:
        keys = np.where(is_blank, NO_KEY, keys)
    return keys[:split], keys[split:]


def matches_among(wanted: Indexes, offered: Indexes) -> tuple[Indexes, Indexes]:
    """For each wanted key, how many of the offered rows have it, and one such row."""
    size, known = len(wanted) + len(offered) + 2, np.flatnonzero(offered != NO_KEY)
    # NO_KEY reads the spare last entry.
    counts, rows = np.bincount(offered[known], minlength=size), np.zeros(size, dtype=np.intp)
    rows[offered[known]] = known
    return counts[wanted], rows[wanted]


def _codes(first: WholeColumn, second: WholeColumn) -> Indexes:
    """Equal cells get one code, from 1. Labels, and codes such as 4A or 1.10, match as they do within a file."""
    if not any(one.column.type == "category" or one.spellings for one in (first, second)):
        cells = np.concatenate([first.column.values, second.column.values])
        return np.where(np.isnan(cells), _BLANK, np.unique(cells, return_inverse=True)[1] + 1)
    upper, lower = first.as_category(), second.as_category()
    _, keys = distinct_texts(label_keys(upper.labels + lower.labels))
    parts = zip(np.split(keys.astype(np.intp) + 1, [len(upper.labels)]), (upper, lower), strict=True)
    return np.concatenate([np.append(own, _BLANK)[codes_of(column)] for own, column in parts])
