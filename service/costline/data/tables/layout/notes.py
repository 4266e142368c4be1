"""Rows under the header that are notes, or the header again."""

import re

import numpy as np

from costline.columns import folded
from costline.data.tables.grid import Grid, is_value
from costline.data.tables.layout.header import NOTE_START, Header
from costline.data.tables.layout.summary_words import summary_word_in
from costline.data.tables.options import HEADER_ROW, KEEP_NOTES, LAST_ROW
from costline.data.tables.values.cells import TEXT
from costline.documents.datasets import SkipReason
from costline.errors import Refusal
from costline.progress import checkpoint

_NOTE_WORDS = re.compile(
    r"(?:sources?|notes?|footnotes?|remarks?|quelle)(?:$| ?\d? ?[-–.(:])|page \d|end of (?:report|data|file|table)"
    r"|©|```|\(?\d+ (?:rows|records)|(?:prepared|generated|exported|printed|updated|compiled) (?:by|on|at|from)\b"
    r"|(?:all )?(?:costs|prices|figures|amounts|values) (?:are|in)\b",
    re.IGNORECASE,
)
_NOTE_MARK = re.compile(r"[*†‡¹²³]|[(\[]\w[)\]] |\w\) |\d\d?\. |# (?!\d)|//")
_MOST_NOTES = 100
_WORDS_IN_SENTENCE = 5


class NoteFinder:
    """The grid runs from the first item on, and has no empty rows."""

    def __init__(self, grid: Grid, header: Header, for_model: bool) -> None:
        self._grid, self._for_model, self._kinds = grid, for_model, grid.kinds
        self._names = [folded(name) for name in header.cells if name]
        self._valued = grid.holds_values

    def find(self) -> dict[int, SkipReason]:
        found: dict[int, SkipReason] = dict.fromkeys(self._footnotes(), "note")
        for row in self._suspect_rows():
            checkpoint()
            if row in found:
                continue
            cells = list(map(folded, self._grid.texts(row)))
            if cells == self._names and (len(cells) > 1 or self._valued.any()):
                found[row] = "repeated_header"
            elif is_value(self._kinds[:, row]).any() or not self._valued.any():
                continue
            elif NOTE_START.match(cells[0]) and self._is_note(row):
                found[row] = "note"
            elif self._starts_another_table(row, cells):
                line = self._grid.lines[row]
                raise Refusal(
                    "unreadable_file",
                    f"A second table may start at {self._grid.row_name(row)}. Set "
                    + LAST_ROW
                    + f" to {line - 1} for the first, "
                    + HEADER_ROW
                    + f" to {line} for the second, or "
                    + KEEP_NOTES
                    + " if they are one.",
                    path=("last_row",),
                    rows=[line],
                )
        return found

    def _suspect_rows(self) -> list[int]:
        """The rows that have words and no values where values belong, or that start as the header or a note does."""
        found = (self._kinds[self._valued & self._grid.has_text] == TEXT).any(axis=0)
        found[found] = ~is_value(self._kinds[:, found]).any(axis=0)
        first = int(self._kinds.any(axis=1).argmax())
        if self._grid.has_text[first]:
            _, cells, place = self._grid.distinct(first)
            opens = [[cell.text.casefold()] == self._names[:1] or bool(NOTE_START.match(cell.text)) for cell in cells]
            found |= np.array(opens)[place]
        return np.flatnonzero(found).tolist()

    def _starts_another_table(self, row: int, cells: list[str]) -> bool:
        if row == 0 or len(cells) < 2 or TEXT not in self._kinds[self._valued, row]:
            return False
        shares_names = len(set(cells).intersection(self._names)) >= 2
        titled = np.count_nonzero(self._kinds[:, row - 1]) == 1 and self._grid.after_gap[row - 1]
        values_follow = is_value(self._kinds[:, row : row + _MOST_NOTES]).any()
        return bool(values_follow and (shares_names or self._grid.after_gap[row] or titled))

    def _footnotes(self) -> range:
        """The last rows that give no item's values, from the first that reads as a note."""
        first = height = self._grid.height
        while first > max(height - _MOST_NOTES, 1) and self._is_prose(first - 1):
            first -= 1
        return range(next(filter(self._is_note, range(first, height)), height), height)

    def _is_prose(self, row: int) -> bool:
        texts, values = self._grid.texts(row), is_value(self._kinds[:, row])
        if not values.any():
            return bool(self._valued.any() or len(texts) == 1)
        if values[self._valued].all():
            return False
        is_detail = len(texts) == 2 and texts[0].endswith(":") and not summary_word_in(texts[0])[0]
        is_numbered = len(texts) == 2 and texts[0].isdigit() and " " in texts[1] and values.sum() == 1
        # Such as 'Source: quotes, 2023', cut at its comma.
        is_cut = _NOTE_WORDS.match(texts[0]) and (":" in texts[0] or self._grid.after_gap[row])
        return bool(is_detail or is_numbered or is_cut)

    def _is_note(self, row: int) -> bool:
        """Whether the row is a note, and not an item with blank values, which a dataset keeps and a model refuses."""
        grid, texts = self._grid, self._grid.texts(row)
        column = int(np.flatnonzero(self._kinds[:, row])[0])
        if _NOTE_WORDS.match(texts[0]) or texts[0].endswith(":"):
            return True
        if self._kinds[column, row] != TEXT or (len(self._names) == 1 and not self._valued.any()):
            return False
        lacks_separators = grid.lengths is not None and grid.lengths[row] == 1 < len(self._names)
        is_apart = grid.after_gap[row] or lacks_separators
        is_marked = bool(_NOTE_MARK.match(texts[0]))
        is_sentence = len(texts) == 1 and len(texts[0].split()) >= _WORDS_IN_SENTENCE
        if is_sentence and texts[0].endswith("."):
            return True
        if self._for_model:
            return bool(is_apart and (is_marked or (is_sentence and (lacks_separators or self._valued[column]))))
        return bool(is_marked or is_apart or (len(texts) == 1 < len(self._names) and self._valued[column]))
