"""Finds the row of column names, among titles, group names and units."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from costline.columns import folded
from costline.data.tables.grid import Floats, Grid, Mask, is_value
from costline.data.tables.lexicon import EMPTY, FIRST_TEXT
from costline.data.tables.options import HEADER_ROW
from costline.data.tables.values.cells import BLANK, DASH, DATE, NUMBER, TEXT, unescaped, without_invisibles
from costline.data.tables.values.numerals import CURRENCY, MEASURES
from costline.documents.datasets import SkipReason
from costline.errors import Refusal
from costline.specs.reading import ReadOptions

_ROWS_EXAMINED, _MOST_TITLES, _LONGEST_UNIT = 200, 30, 30
_SCALE = r"[kmb]|mm|mn|bn|'?000'?s?|thousands?|millions?|billions?"
_UNIT_WORD = rf"{CURRENCY}|{MEASURES}|{_SCALE}|%|#|percent|dollars|euros|count|no\.|[bcft]y ?(?:\d\d){{0,2}}|per|in"
_UNIT = re.compile(rf"[(\[]?(?:(?:{_UNIT_WORD})[ /·-]*){{1,4}}[)\]]?|[dmy]+[-/.][dmy]+[-/.][dmy]+", re.I)
_NAMES_NO_ITEM = re.compile(r"units?:?|text|name|date|[(\[].*[)\]]", re.IGNORECASE)
NOTE_START = re.compile(r"(?:sources?|notes?|footnotes?|remarks?|quelle|n\.?b\.?) ?\d? ?:|#(?: |$)|//|```", re.I)


@dataclass(frozen=True)
class Header:
    """Rows are the grid's. A name or a group is empty where the file gives none."""

    row: int | None
    cells: list[str]
    names: list[str]  # the cells, with a blank taking the name above it
    groups: list[str]
    length: int = 0  # how many cells its line of a text file had
    first_item: int = 0
    skipped: dict[int, SkipReason] = field(default_factory=dict)
    # The rows, down to this one, that were taken for titles or names but look like items.
    possible_items: list[int] = field(default_factory=list)
    units: list[str] = field(default_factory=list)  # by column


def find_header(grid: Grid, options: ReadOptions, wanted: Iterable[str]) -> Header:
    """The grid has no empty rows."""
    groups, start = [""] * grid.width, 0
    if options.header_row == 0:
        return Header(None, groups, groups, groups)
    if options.header_row:
        start = int(np.searchsorted(grid.lines, options.header_row))
        if start == grid.height or grid.lines[start] != options.header_row:
            message = HEADER_ROW + f" is {options.header_row}, but that row is empty."
            raise Refusal("unreadable_file", message, path=("header_row",), rows=[options.header_row])
    top = _TopRows(grid.take(np.arange(start, min(start + _ROWS_EXAMINED, grid.height))))
    wanted = set(map(folded, wanted))
    row = 0 if options.header_row else top.header_row(wanted)
    possible_items = [] if options.header_row or wanted else top.possible_items(row)
    if row in possible_items and (rival := top.other_header_above(row)) is not None:
        raise Refusal(
            "unreadable_file",
            f"The values in {grid.quote_row(row)} may be an item's, or column names. Set "
            + HEADER_ROW
            + f" to {grid.lines[rival]} if the names are there, to {grid.lines[row]} if these are the names, "
            "or to 0 if there are none.",
            path=("header_row",),
            rows=[grid.lines[row]],
        )
    names = cells = _cells_as_written(grid, start + row)
    skipped: dict[int, SkipReason] = dict.fromkeys(range(start + row), "title")
    if row and top.is_group_row(row - 1):
        skipped[start + row - 1] = "group_names"
        above = _cells_as_written(grid, start + row - 1)
        names = [name or group for name, group in zip(cells, above, strict=True)]
        groups = _spread(above)
    groups = _headings_of_repeats(grid, start + row, names) or groups
    first = row + 1
    while not options.keep_notes and first + 1 < top.grid.height and top.is_units_row(first, bool(wanted)):
        skipped[start + first] = "units"
        first += 1
    length = 0 if grid.lengths is None else int(grid.lengths[start + row])
    units = [_unit_in(grid, column, range(start + row + 1, start + first)) for column in range(grid.width)]
    return Header(start + row, cells, names, groups, length, start + first, skipped, possible_items, units)


def _spread(headings: list[str]) -> list[str]:
    """A heading covers the columns up to the next one."""
    spread = headings.copy()
    for at in range(1, len(spread)):
        spread[at] = spread[at] or spread[at - 1]
    return spread


def _headings_of_repeats(grid: Grid, header: int, names: list[str]) -> list[str] | None:
    """The nearest headings that tell repeated names apart, or the first of several rows: bidders over addresses."""
    uses, found = Counter(filter(None, names)), None
    repeats = [at for at, name in enumerate(names) if uses[name] > 1]
    for row in range(header if repeats else 0)[::-1][:_MOST_TITLES]:
        headings = _spread(["", *_cells_as_written(grid, row)[1:]])
        is_telling = len({(headings[at], names[at]) for at in repeats if headings[at]}) == len(repeats)
        if found and not (is_telling and all(headings[at][-1] != ":" for at in repeats)):
            break
        found = headings if is_telling else None
    return found


def _unit_in(grid: Grid, column: int, rows: range) -> str:
    return " ".join(
        grid.text(column, row).strip("()[]") for row in rows if grid.kinds[column, row] not in (BLANK, DASH)
    )


def _cells_as_written(grid: Grid, row: int) -> list[str]:
    return [
        unescaped(without_invisibles(grid.lexicon.raw[code]).strip()) if code >= FIRST_TEXT else grid.text(column, row)
        for column, code in enumerate(grid.codes[:, row].tolist())
    ]


class _TopRows:
    """The first rows, and which columns hold values in them: numbers, dates or booleans."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.filled, self.values, self.texts = grid.kinds != BLANK, is_value(grid.kinds), grid.kinds == TEXT
        self.counts = self.filled.sum(axis=0)
        value_counts = self.values.sum(axis=1)
        # Titles and headers put a few texts in any column.
        self.valued = (value_counts > 0) & (2 * value_counts + 4 >= self.texts.sum(axis=1))
        # Many lines of titles can outnumber the items.
        with_values = self.counts[self.values.any(axis=0)]
        typical = np.sort(with_values)[len(with_values) // 2] if with_values.size else 0
        # How many cells a typical row fills.
        self.span = int(max(np.sort(self.counts)[grid.height * 3 // 4], typical))
        # For each row, the words and the values that it has in the columns of values.
        self.words_over_values = self.texts[self.valued].sum(axis=0)
        self.values_in_place = self.values[self.valued].sum(axis=0)

    def header_row(self, wanted: set[str]) -> int:
        row = self._row_naming_inputs(wanted)
        if row is not None:
            return row
        row = self._past_titles()
        if row and self._gives_units_of_names_above(row):
            return row - 1
        while self._is_above_header(row):
            row += 1
        if self.values_in_place[row] and not self.words_over_values[row] and not self._is_periods(row):
            # A header that names too few of the columns is still the header.
            if row and self.words_over_values[row - 1] > 1:
                return row - 1
            raise Refusal(
                "unreadable_file",
                f"No row of column names was found: {self.grid.row_name(row)} holds values. Add one, set "
                + HEADER_ROW
                + f" to {self.grid.lines[row]} if those are the names, or to 0 if there are none.",
                path=("header_row",),
                rows=[self.grid.lines[row]],
            )
        return row

    def _gives_units_of_names_above(self, row: int) -> bool:
        """Whether it starts with 'Unit', under a blank corner and a name of its own for each other column."""
        names = {self.grid.text(column, row - 1) for column in np.flatnonzero(self.filled[:, row]).tolist()}
        return (
            folded(self.grid.text(0, row)) == "unit" and not self.filled[0, row - 1] and len(names) == self.counts[row]
        )

    def _row_naming_inputs(self, wanted: set[str]) -> int | None:
        """The first row that names the most of a model's inputs. If it starts a header of two rows, the second."""
        rows = [0, *np.flatnonzero(self.texts.any(axis=0)).tolist()] if wanted else []
        best, most = None, 0
        for row in rows:
            if most < len(wanted) and (found := len(wanted.intersection(map(folded, self.grid.texts(row))))) > most:
                best, most = row, found
        if best is None or not self._is_above_header(best):
            return best
        columns = [at for at in range(self.grid.width) if folded(self.grid.text(at, best)) in wanted]
        upper, lower = self.grid.codes[columns, best], self.grid.codes[columns, best + 1]
        return best + int(((lower == upper) | (lower == 0)).all() and self.words_over_values[best + 1] > 1)

    def _past_titles(self) -> int:
        """The first row after the titles: rows too narrow to be the header, and details such as 'Rows, 32'."""
        # A header may leave its corner blank, as over a data frame's index.
        corner = ~self.filled[0] & self.filled[min(1, self.grid.width - 1)]
        wide = (2 * (self.counts + corner) > self.span) & (self.counts >= min(self.counts[:3].max(), 2))
        wide[0] |= self.span <= 2 and corner[0] and not self.words_over_values[1:2].any()
        candidates = (row for row in np.flatnonzero(wide).tolist() if not self._is_comment(row))
        first = next(candidates, 0)
        if self.counts[first] > 2 and self.valued.any() and self.texts[self.valued, first].all():
            return first
        starts_table = self.words_over_values[first] and NUMBER in self.grid.kinds[self.valued, first + 1 : first + 2]
        for row in islice(candidates, _MOST_TITLES):
            if row + 1 == self.grid.height or not self._is_header_like(row):
                continue
            is_widest = self.counts[row] >= max(self.span, self.counts[first:row].max() + 1)
            is_set_apart = self.grid.after_gap[row] and not starts_table and self.counts[first] <= 2
            if (is_widest and self.values[:, first:row].sum() <= row - first) or is_set_apart:
                return row
        return first

    def _is_comment(self, row: int) -> bool:
        first = self.grid.text(int(self.filled[:, row].argmax()), row)
        if first == "#" or (first.startswith("#") and self.counts[row] >= max(self.span, 2)):
            return False
        is_detail = first.endswith(":") and self.counts[row] <= 2 and not self.grid.texts(row)[-1].endswith(":")
        return bool(NOTE_START.match(first) or is_detail)

    def _is_header_like(self, row: int) -> bool:
        mostly_words = self.words_over_values[row] > self.values_in_place[row]
        return bool(mostly_words or (not self.values[0, row] and self._is_periods(row)))

    def _is_periods(self, row: int) -> bool:
        """Whether the row, unlike the next, holds years, dates or lot numbers in order, which can name columns."""
        series = self._series_in(row)
        return series is not None and row + 1 < self.grid.height and series != self._series_in(row + 1)

    def _series_in(self, row: int) -> str | None:
        if np.count_nonzero(self.grid.kinds[:, row] == DATE) == self.values_in_place[row] >= 2:
            return "dates"
        numbers = self.grid.numbers[self.values[:, row], row]
        if len(numbers) < 2:
            return None
        steps = np.diff(numbers)
        if _are_years(numbers).all():
            return "years" if (steps > 0).all() or (steps < 0).all() else None
        counts_from_one = len(numbers) > 2 and numbers[0] == 1 and (steps == 1).all()
        return "lots" if counts_from_one and not self.values[0, row] else None

    def _is_above_header(self, row: int) -> bool:
        """Whether the next row is the true header. Not if this one gives each column of values its own name."""
        below = row + 1
        if below + 1 >= self.grid.height or not self._is_header_like(below):
            return False
        if self.values_in_place[row] and not self.words_over_values[row]:
            return not self._is_periods(row)
        columns = np.flatnonzero(self.valued & self.filled[:, below]).tolist()
        names = [self.grid.text(column, row) for column in columns if column or not self.values[0, below]]
        if (all(names) and len(set(names)) == len(names)) or self.grid.texts(row) == self.grid.texts(below):
            return False
        return not self._count_units(below) or self.counts[below] > self.counts[row]

    def possible_items(self, header: int) -> list[int]:
        """Those of the header and the rows above it that look like items. A title may have one value: 'Rows, 32'."""
        above = np.flatnonzero(self.values_in_place[:header] > 1).tolist()
        return list(filter(self._may_be_an_item, [*above, header]))

    def _may_be_an_item(self, row: int) -> bool:
        """Whether it has a label and values, as the rows under it do."""
        if not self.values_in_place[row] or (not row and self.words_over_values[row]):
            return False
        labels = self.grid.codes[~self.valued, row]
        # Under a name that spans two rows, the cell is blank or has that name again.
        is_own = (labels != EMPTY) & (labels != (self.grid.codes[~self.valued, row - 1] if row else EMPTY))
        return bool(is_own.any() or not self.texts[~self.valued, row + 1 :].any()) and not self._is_calendar(row)

    def _is_calendar(self, row: int) -> bool:
        """Whether the row holds dates or consecutive years, over columns that mostly hold something else."""
        kinds, numbers = self.grid.kinds[self.values[:, row], row:], self.grid.numbers[self.values[:, row], row:]
        is_time = kinds == DATE
        if not is_time[:, 0].all() and (abs(np.diff(numbers[:, 0])) == 1).all():
            is_time = _are_years(numbers)
        return bool(is_time[:, 0].all() and 2 * is_time[:, 1:].sum() < is_value(kinds[:, 1:]).sum())

    def other_header_above(self, row: int) -> int | None:
        """The first row with more cells than a title or an export's detail has."""
        for above in range(row):
            is_heading = above == row - 1 and self.is_group_row(above)
            if self.counts[above] > (1 if is_heading else 2) and not self._is_comment(above):
                return above
        return None

    def is_group_row(self, row: int) -> bool:
        first_column = self.filled[:, row + 1 :].any(axis=1).argmax()
        is_title = self.texts[first_column, row] and self.counts[row] == 1 + self.values[:, row].any()
        return not (self.grid.after_gap[row + 1] or is_title or self._is_comment(row))

    def is_units_row(self, row: int, for_model: bool) -> bool:
        """A row of units has no values, and either gives known units or has no label that could name an item."""
        if self.values_in_place[row]:
            return False
        labels = [self.grid.text(at, row) for at in np.flatnonzero(~self.valued & self.texts[:, row]).tolist()]
        units = self._count_units(row)
        if not all(_is_unit(label) or _NAMES_NO_ITEM.fullmatch(label) for label in labels):
            return units > 1 and not for_model
        has_label_column = (self.texts[:, row + 1] & ~self.valued).any()
        only_dashes = np.count_nonzero(self.grid.kinds[:, row] == DASH) == self.counts[row]
        in_brackets = all(map(_NAMES_NO_ITEM.fullmatch, self.grid.texts(row)))
        other_words = self.words_over_values[row] and not for_model and (has_label_column or in_brackets)
        return bool(units or other_words or (only_dashes and has_label_column))

    def _count_units(self, row: int) -> int:
        """The row's units over columns of values. 0 unless they are at least half of its words there."""
        columns = np.flatnonzero(self.valued & self.texts[:, row]).tolist()
        units = sum(_is_unit(self.grid.text(column, row)) for column in columns)
        return units if 2 * units >= len(columns) else 0


def _are_years(numbers: Floats) -> Mask:
    return (numbers >= 1900) & (numbers <= 2100) & (numbers % 1 == 0)


def _is_unit(text: str) -> bool:
    return len(text) < _LONGEST_UNIT and bool(_UNIT.fullmatch(text))
