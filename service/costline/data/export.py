"""A whole table as a file for a spreadsheet or another program."""

import re

import numpy as np
import polars as pl

from costline.data.tables.stored import to_series
from costline.data.tables.table import Table, WholeColumn
from costline.data.tables.values.conventions import CODE_NAME
from costline.data.tables.write import WRITERS, WrittenFormat
from costline.progress import stoppable

# 007, 4A, 1.2.1, 10E2, or more digits than a double has.
_NO_AMOUNT = re.compile(r"0\d[\d.]*|\d+[A-Z]\d*|\d+(\.\d+){2,}|\d{16,}")
# Three places are left out, since 1.200 may be read back as twelve hundred.
_PADDED = re.compile(r"\d+\.\d0")
_MOST_SECTIONS, _EXACT_INTEGERS = 100, 2**53


def export(table: Table, format: WrittenFormat) -> bytes:
    return WRITERS[format]({one.column.name: _cells(one, format) for one in stoppable(table.wholes())})


def _cells(whole: WholeColumn, format: WrittenFormat) -> pl.Series:
    if holds_codes(whole):
        return to_series(whole.as_category(), as_text=True)
    series, values = to_series(whole.column, as_text=True), whole.column.values
    if format != "csv" or whole.column.type != "number":
        return series
    if not ((values % 1 > 0) | (abs(values) > _EXACT_INTEGERS)).any():
        return series.cast(pl.Int64)
    for text in filter(_PADDED.fullmatch, whole.spellings):
        series = series.cast(pl.String).scatter(whole.spellings[text], text)
    return series


def holds_codes(whole: WholeColumn) -> bool:
    """Whether its numbers must be written as text to keep their meaning. An amount such as 12.50 need not be."""
    if not whole.spellings or whole.marks or whole.money.unit or whole.money.base_year:
        return False
    if CODE_NAME.search(whole.column.name) or any(map(_NO_AMOUNT.fullmatch, whole.spellings)):
        return True
    # Section 1.10 stands beside 1.9, where amounts would have 1.90.
    padded = [row for text in filter(_PADDED.fullmatch, whole.spellings) for row in whole.spellings[text]]
    others = np.delete(whole.column.values, padded)
    has_one_place = ((others % 1 > 0) & (others.round(1) == others)).any()
    return bool(padded and has_one_place and not (others >= _MOST_SECTIONS).any())
