"""Which row names the columns, among titles, group names and units."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from costline.columns import folded
from costline.errors import Refusal
from costline.schemas.datasets import ReadOptions, SkipReason
from costline.tables.cells import BLANK, BOOLEAN, DASH, DATE, NUMBER, PLACEHOLDER, TEXT, visible
from costline.tables.grid import FIRST_TEXT, Grid
from costline.tables.numerals import CURRENCY, MEASURES

_ROWS_EXAMINED = 200
_SCALE = r"[kmb]|mm|mn|bn|'?000'?s?|thousands?|millions?|billions?"
_UNIT_WORD = (
    rf"{CURRENCY}|{MEASURES}|{_SCALE}|%|#|percent|dollars|euros|count|no\.|[bcft]y ?(?:\d\d){{0,2}}|per"
)
_UNIT = re.compile(rf"[(\[].*[)\]]|(?:(?:{_UNIT_WORD})[ /·-]*){{1,4}}|[dmy]+[-/.][dmy]+[-/.][dmy]+", re.I)
NOTE_START = re.compile(
    r"(?:sources?|notes?|footnotes?|remarks?|quelle|n\.?b\.?) ?\d? ?:|#(?: |$)|//|```", re.I
)


@dataclass(frozen=True)
class Header:
    """Rows are the grid's. A name or a group is empty where the file gives none."""

    row: int | None
    names: list[str]
    groups: list[str]
    first_item: int
    skipped: dict[int, SkipReason]


def find_header(grid: Grid, options: ReadOptions, wanted: Iterable[str]) -> Header:
    """The grid has no empty rows."""
    if options.header_row == 0:
        return Header(None, [""] * grid.width, [""] * grid.width, 0, {})
    start = 0
    if options.header_row:
        start = int(np.searchsorted(grid.lines, options.header_row))
        if start == grid.height or grid.lines[start] != options.header_row:
            raise Refusal("unreadable_file", f"'header_row' is {options.header_row}, but that row is empty.")
    top = _Top(grid.take(np.arange(start, min(start + _ROWS_EXAMINED, grid.height))))
    row = 0 if options.header_row else top.naming(wanted)
    if row is None:
        row = top.likeliest_header()
    names, groups = _written(grid, start + row), [""] * grid.width
    skipped: dict[int, SkipReason] = dict.fromkeys(range(start + row), "title")
    if row and top.is_group_row(row - 1):
        skipped[start + row - 1] = "group_names"
        above = _written(grid, start + row - 1)
        names = [name or group for name, group in zip(names, above, strict=True)]
        for column, group in enumerate(above):
            groups[column] = group or groups[column - 1]
    first = row + 1
    while not options.keep_notes and first < top.grid.height and top.is_units_row(first, row):
        skipped[start + first] = "units"
        first += 1
    return Header(start + row, names, groups, start + first, skipped)


def _written(grid: Grid, row: int) -> list[str]:
    return [
        visible(grid.lexicon.raw[code]).strip() if code >= FIRST_TEXT else grid.text(column, row)
        for column, code in enumerate(grid.codes[:, row].tolist())
    ]


class _Top:
    """The first rows, and which columns hold values in them: numbers, dates or booleans."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.filled = grid.kinds != BLANK
        self.values = (grid.kinds >= NUMBER) & (grid.kinds <= BOOLEAN)
        self.texts = grid.kinds == TEXT
        self.counts = self.filled.sum(axis=0)
        value_counts = self.values.sum(axis=1)
        # Titles and headers put a few texts in any column.
        self.valued = (value_counts > 0) & (2 * value_counts + 4 >= self.texts.sum(axis=1))
        self.span = int(np.sort(self.counts)[grid.height * 3 // 4])
        self.words_over_values = self.texts[self.valued].sum(axis=0)
        self.values_in_place = self.values[self.valued].sum(axis=0)

    def naming(self, wanted: Iterable[str]) -> int | None:
        """The first row with the most of the wanted names."""
        names = set(map(folded, wanted))
        best, most = None, 0
        for row in np.flatnonzero(self.texts.any(axis=0) | (np.arange(self.grid.height) == 0)).tolist():
            if most == len(names):
                break
            found = len(names.intersection(map(folded, self.grid.texts(row))))
            if found > most:
                best, most = row, found
        return best

    def likeliest_header(self) -> int:
        row = self._past_titles()
        while row + 2 < self.grid.height and self._names_columns_better(row + 1):
            row += 1
        if self.values_in_place[row] and not self._is_header_like(row) and not self.words_over_values[row]:
            raise Refusal(
                "unreadable_file",
                f"No row of column names was found: {self.grid.row_name(row)} holds values. Add one, set "
                f"'header_row' to {self.grid.lines[row]} if those are the names, or to 0 if there are none.",
            )
        return row

    def _past_titles(self) -> int:
        """Past rows too narrow to be the header, and export details such as 'Rows: 32'."""
        # A header may leave its corner blank, as over a data frame's index.
        corner = ~self.filled[0] & self.filled[min(1, self.grid.width - 1)]
        wide = 2 * (self.counts + corner) > self.span
        if self.span == 1:
            wide &= self.counts == self.counts[:3].max()
        rows = [row for row in np.flatnonzero(wide).tolist() if not self._is_comment(row)] or [0]
        for row in rows[:30]:
            after_gap = row > 0 and self.grid.lines[row] > self.grid.lines[row - 1] + 1
            if (
                row + 1 < self.grid.height
                and (self.counts[row] > 2 or after_gap)
                and self._is_header_like(row)
            ):
                is_table_above = self.values[:, :row].sum() > 2 and self.counts[row] <= 2
                return rows[0] if is_table_above or not self.texts[0, rows[0] : row].all() else row
            if self.counts[row] > 2:
                break
        return rows[0]

    def _is_comment(self, row: int) -> bool:
        first = self.grid.text(int(self.filled[:, row].argmax()), row)
        if first == "#" or (first.startswith("#") and self.counts[row] >= max(self.span, 2)):
            return False
        return bool(NOTE_START.match(first)) or (first.endswith(":") and self.counts[row] <= 2 < self.span)

    def _is_header_like(self, row: int) -> bool:
        return bool(self.words_over_values[row] > self.values_in_place[row]) or self._is_periods(row)

    def _is_periods(self, row: int) -> bool:
        """Years, dates or lot numbers in order, which the next row is not."""
        steps = [self._counts_up(one) for one in range(row, min(row + 2, self.grid.height))]
        return steps == [True, False]

    def _counts_up(self, row: int) -> bool:
        dated = self.grid.codes[self.grid.kinds[:, row] == DATE, row]
        if len(dated) >= 2 and len(dated) == self.values_in_place[row]:
            return True
        numbers = self.grid.numbers[self.values[:, row], row]
        if len(numbers) < 2 or not (numbers % 1 == 0).all():
            return False
        steps = np.diff(numbers)
        if ((numbers >= 1900) & (numbers <= 2100)).all():
            return bool((steps > 0).all() or (steps < 0).all())
        return len(numbers) > 2 and numbers[0] == 1 and bool((steps == 1).all())

    def _names_columns_better(self, row: int) -> bool:
        """Than the row above, which then holds group names or a title."""
        above = row - 1
        above_is_whole = not (self.filled[:, row] & ~self.filled[:, above]).any()
        above_is_whole &= len(set(self.grid.texts(above))) == self.counts[above]
        if not self._is_header_like(row) or self.grid.texts(row) == self.grid.texts(above):
            return False
        if not above_is_whole:
            return not self._has_units(row) or self.counts[row] > self.counts[above]
        is_whole = len(set(self.grid.texts(row))) == self.counts[above]
        all_words = self.words_over_values[row] == self.valued.sum() > 1
        return bool(is_whole and all_words and not self._has_units(row))

    def is_group_row(self, row: int) -> bool:
        adjacent = self.grid.lines[row] + 1 == self.grid.lines[row + 1]
        first_column = self.filled[:, row + 1 :].any(axis=1).argmax()
        is_title = self.counts[row] == 1 and self.filled[first_column, row]
        return bool(adjacent and not is_title and not self._is_comment(row))

    def is_units_row(self, row: int, header: int) -> bool:
        if self.values_in_place[row] or row + 1 == self.grid.height:
            return False
        if self._has_units(row):
            return True
        # Words over every column of values, with nothing to name an item.
        unlabelled = (self.filled[:, header] & ~self.valued).any() and not self.filled[
            ~self.valued, row
        ].any()
        return bool(unlabelled and self.words_over_values[row])

    def _has_units(self, row: int) -> bool:
        kinds = self.grid.kinds[:, row]
        columns = np.flatnonzero(self.valued & self.filled[:, row] & (kinds != DASH) & (kinds != PLACEHOLDER))
        texts = [self.grid.text(column, row) for column in columns.tolist()]
        units = sum(len(text) < 30 and bool(_UNIT.fullmatch(text)) for text in texts)
        return 2 * units >= max(len(texts), 1)
