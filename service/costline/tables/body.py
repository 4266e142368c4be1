"""Rows under the header that are not items, and rows that do not line up with it."""

import re

import numpy as np
from numpy.typing import NDArray

from costline.columns import folded
from costline.errors import Refusal
from costline.schemas.datasets import ReadOptions, SkipReason
from costline.tables.cells import BLANK, BOOLEAN, NUMBER, TEXT
from costline.tables.grid import Grid
from costline.tables.header import NOTE_START, Header

_FOOTNOTE = re.compile(
    r"[*†‡¹²³]|[(\[]\w[)\]] |\w\) |(?:sources?|notes?|footnotes?)\b|©|page \d|end of |\(?\d+ (?:rows|records)"
    r"|(?:prepared|generated|exported|printed|updated|compiled) (?:by|on|at|from)\b"
    r"|(?:all )?(?:costs|prices|figures|amounts|values) (?:are|in)\b",
    re.IGNORECASE,
)
_MOST_NOTES = 100
_WORDS_IN_SENTENCE = 5


class Body:
    """The rows from the first item on. The grid has no empty rows."""

    def __init__(self, grid: Grid, header: Header, options: ReadOptions, inputs: list[int] | None) -> None:
        self.grid = grid.take(np.arange(header.first_item, grid.height))
        self._options, self._inputs = options, inputs
        self._header_cells = [] if header.row is None else list(map(folded, grid.texts(header.row)))
        self._header_length = 0 if header.row is None or grid.lengths is None else grid.lengths[header.row]
        self._named = np.array([bool(name) for name in header.names]) | (header.row is None)
        self._after_gap = np.diff(grid.lines, prepend=0)[header.first_item :] > 1
        kinds = self.grid.kinds
        self._filled, self._texts = kinds != BLANK, kinds == TEXT
        self._values = (kinds >= NUMBER) & (kinds <= BOOLEAN)
        self._valued = _count(self._values) > _count(self._texts)

    def other_rows(self) -> dict[int, SkipReason]:
        """Notes and repeated headers."""
        if self._options.keep_notes:
            return {}
        found: dict[int, SkipReason] = dict.fromkeys(self._footnotes(), "note")
        words = self._texts[self._valued].sum(axis=0, dtype=np.int16)
        valueless = ~self._values.any(axis=0) & self._texts.any(axis=0)
        codes = self.grid.codes[int(self._named.argmax())]
        openers = [
            code
            for code in np.unique(codes).tolist()
            if folded(self.grid.lexicon.cells[code].text) in self._header_cells[:1]
        ]
        for row in np.flatnonzero(valueless | (words > 0) | np.isin(codes, openers)).tolist():
            if row in found:
                continue
            cells = list(map(folded, self.grid.texts(row)))
            if cells == self._header_cells and (len(cells) > 1 or self._valued.any()):
                found[row] = "repeated_header"
            elif valueless[row] and self._valued.any() and NOTE_START.match(cells[0]):
                found[row] = "note"
            elif self._starts_another_table(row, cells, int(words[row])):
                raise Refusal(
                    "unreadable_file",
                    f"Another table seems to start at {self.grid.row_name(row)}. Set 'last_row' to "
                    f"{self.grid.lines[row] - 1} for the first, or 'header_row' to {self.grid.lines[row]} "
                    "for the second, or 'keep_notes' if it is all one table.",
                )
        return found

    def _starts_another_table(self, row: int, cells: list[str], words: int) -> bool:
        if row == 0 or len(cells) < 2 or self._values[:, row].any() or not self._values[:, row:].any():
            return False
        shares_names = len(set(cells).intersection(self._header_cells)) >= 2
        titled = self._filled[:, row - 1].sum() == 1 and self._after_gap[row - 1]
        return bool(words and (shares_names or self._after_gap[row] or titled))

    def _footnotes(self) -> list[int]:
        """The last rows, for as long as they are notes."""
        rows = list(range(max(self.grid.height - _MOST_NOTES, 1), self.grid.height))
        sparse = []
        while rows and (self._may_be_note(rows[-1])):
            sparse.append(rows.pop())
        # What follows a note is a note, and so is whatever is set off from the table.
        for at, row in enumerate(reversed(sparse)):
            if self._is_note(row):
                return sparse[: len(sparse) - at]
        return []

    def _may_be_note(self, row: int) -> bool:
        filled = np.flatnonzero(self._filled[:, row])
        first = self.grid.text(filled[0], row)
        if NOTE_START.match(first) and not first.startswith("#") and not self._is_full(row):
            return True
        if not self._texts[filled[0], row]:
            return False
        if not self._values[:, row].any():
            return (
                len(filled) == 1
                or bool(self._valued.any() and not self._filled[self._valued, row].any())
                or (bool(_FOOTNOTE.match(first)) and bool(self._valued.any()))
            )
        return len(filled) == 2 and first.endswith(":")

    def _is_full(self, row: int) -> bool:
        return bool(self._valued.any() and self._values[self._valued, row].all())

    def _is_note(self, row: int) -> bool:
        column = int(self._filled[:, row].argmax())
        text = self.grid.text(column, row)
        if NOTE_START.match(text) or text.endswith(":"):
            return True
        if self._named.sum() == 1 and not self._valued.any():
            return False
        sentence = len(text.split()) >= _WORDS_IN_SENTENCE
        if self._inputs is not None:
            # An item with blank inputs must reach the model, which refuses it.
            return bool(_FOOTNOTE.match(text) or (sentence and self._after_gap[row]))
        unseparated = self.grid.lengths is not None and self.grid.lengths[row] == 1 < self._header_length
        misplaced = self._valued[column] and self._named.sum() > 1
        return bool(_FOOTNOTE.match(text) or sentence or self._after_gap[row] or unseparated or misplaced)

    def check_lengths(self, rows: NDArray[np.intp]) -> None:
        """A line with a cell too many or too few has its values under the wrong names."""
        if self.grid.lengths is None or not rows.size:
            return
        lengths = self.grid.lengths[rows]
        expected = self._header_length or int(np.bincount(lengths).argmax())
        if (lengths == expected).all():
            return
        last = int(np.flatnonzero(self._named[:expected]).max(initial=0))
        too_long = lengths > expected
        spills = self._filled[last + 1 :, rows].any(axis=0)
        # A spare separator is harmless, unless it may have pushed a value into a last cell that was blank.
        ends_filled = self._filled[last, rows]
        if not too_long.all() and not ends_filled[~too_long].all():
            spills |= ends_filled
        bad = too_long & spills
        way_out = "Put quotes around a cell that holds the separator, as in \"1,200\", or set 'separator'."
        if not bad.any() and not self._options.pad_rows:
            # Only labels can be left off the end without doubt about which cell is missing.
            needed = np.flatnonzero(self._valued[: last + 1]).max(initial=-1) + 1
            shifted = self._texts[self._valued][:, rows].any(axis=0) & (lengths <= last)
            bad = ((lengths < needed) | shifted) & (
                self._values[:, rows].any(axis=0) | (self._inputs is not None)
            )
            way_out = "Write a separator for each blank cell, or set 'pad_rows' if the last cells are blank."
        if bad.any():
            at = int(bad.argmax())
            others = f" (and {bad.sum() - 1:,} more lines do not fit)" if bad.sum() > 1 else ""
            raise Refusal(
                "unreadable_file",
                f"The table has {expected} columns but {self.grid.row_name(rows[at])} has "
                f"{lengths[at]}{others}. {way_out}",
            )


def _count(cells: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.fromiter(map(np.count_nonzero, cells), np.intp, len(cells))
