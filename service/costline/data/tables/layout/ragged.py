"""Lines of a text file with more or fewer cells than the header, whose values may be under the wrong names."""

import re

import numpy as np

from costline.data.tables.grid import Grid, Indexes, Mask, is_value
from costline.data.tables.layout.header import Header
from costline.data.tables.options import PAD_ROWS, SEPARATOR
from costline.data.tables.values.cells import BLANK, TEXT
from costline.documents.common import Notice
from costline.errors import Refusal

_SPLIT_NUMBER = re.compile(r"(?:^|,)[^\w,]*\d{1,3},\d{3}(?:\.\d+)?\)?(?:,|$)")
_ROWS_EXAMINED = 50


def check_lengths(items: Grid, header: Header, separator: str | None, pad_rows: bool) -> list[Notice]:
    """Refuses a line whose values may have shifted, and names those that only lack their last cells."""
    lengths = items.lengths
    if lengths is None or (lengths == header.length).all():
        return []
    commonest = int(np.bincount(lengths).argmax())
    expected = header.length or commonest
    last = max((at for at, name in enumerate(header.names[:expected]) if name), default=expected - 1)
    spills = items.kinds[last + 1 :].any(axis=0)
    # A spare separator is harmless, unless it may have pushed a value into a last cell that was blank.
    longer = lengths > max(expected, commonest)
    if BLANK in items.kinds[last, ~longer]:
        spills |= longer & (items.kinds[last] != BLANK)
    bad = (lengths > expected) & spills
    way_out = 'Put quotes around a cell that holds the separator, as in "1,200", or set ' + SEPARATOR + "."
    short = (lengths <= last) & is_value(items.kinds).any(axis=0)
    lacks_value = short & (lengths <= np.flatnonzero(items.holds_values[: last + 1]).max(initial=-1))
    if not bad.any() and not pad_rows:
        bad = _looks_shifted(items, lengths, short, lacks_value, separator)
        way_out = "Write a separator for each blank cell, or set " + PAD_ROWS + " if the last cells are blank."
    if bad.any():
        row = int(bad.argmax())
        cells = "1 cell" if lengths[row] == 1 else f"{lengths[row]} cells"
        others = f", and {bad.sum() - 1:,} more do not fit" if bad.sum() > 1 else ""
        cause = f"Line {items.lines[row]} has {cells} where the table has {expected}{others}."
        path, rows = (way_out.options[0].name,), items.row_numbers(np.flatnonzero(bad))
        raise Refusal("unreadable_file", f"{cause} " + way_out, path=path, rows=rows)
    if pad_rows or not lacks_value.any():
        return []
    padded = np.flatnonzero(lacks_value)
    message = f"Too few cells, so the last columns are missing, in {items.name_rows(padded, items.row_name)}."
    return [Notice(code="unreadable_cell", message=message, rows=items.row_numbers(padded))]


def _looks_shifted(grid: Grid, lengths: Indexes, short: Mask, lacks_value: Mask, separator: str | None) -> Mask:
    labels = ~grid.holds_values & ~is_value(grid.kinds[:, ~short]).any(axis=1)
    shifted = short & ((grid.kinds[grid.holds_values] == TEXT).any(axis=0) | is_value(grid.kinds[labels]).any(axis=0))
    # An unquoted 1,200 makes a short line look whole.
    full = np.flatnonzero(~lacks_value)[:_ROWS_EXAMINED].tolist()
    if separator == "," and full and all(_SPLIT_NUMBER.search(",".join(grid.texts(row))) for row in full):
        return shifted | lacks_value
    # A download that stopped early may also have lost the last digits of a number.
    shifted[-1] |= lacks_value[-1] and grid.is_cut_off and lacks_value.sum() == 1
    # Where many lines are short, the file's writer leaves out trailing separators.
    if lacks_value.sum() >= max(3, len(lengths) / 10):
        return shifted
    for length in np.unique(lengths[lacks_value]).tolist():
        rows = lacks_value & (lengths == length)
        usual = abs(grid.numbers[length - 1 :, ~lacks_value])
        low = np.fmin.reduce(usual, axis=1, initial=np.inf, keepdims=True) / 2
        high = np.fmax.reduce(usual, axis=1, initial=0, keepdims=True) * 2
        ends = abs(grid.numbers[length - 1, rows])
        fits_column = (ends >= low) & (ends <= high)
        shifted[rows] |= ~fits_column[0] & fits_column[1:].any(axis=0)
    return shifted
