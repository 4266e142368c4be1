"""A file's cells as arrays, in any format."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xlsxwriter.utility import xl_col_to_name

from costline.data.tables.lexicon import AMBIGUOUS, EMPTY, FIRST_TEXT, PLAIN, Encoded, Lexicon
from costline.data.tables.size import Allowance
from costline.data.tables.values.cells import (
    BLANK,
    BOOLEAN,
    DATE,
    NUMBER,
    TEXT,
    Cell,
    number_text,
)
from costline.errors import listing
from costline.progress import TableSize, checkpoint

# Stands in for a formula with no saved value, and is read as a spreadsheet's own errors are.
UNCALCULATED = "#NOT_CALCULATED!"

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indexes = NDArray[np.intp]

_ROWS_DESCRIBED, _ROWS_NUMBERED = 20, 1_000


@dataclass(frozen=True)
class Grid:
    """Arrays are indexed by column, then row."""

    numbers: NDArray[np.float64]  # of plain cells, taking any mark as decimal
    places: NDArray[np.int8]  # digits written after a point; negated after a comma
    codes: NDArray[np.int32]
    lines: Indexes  # each row's line or sheet row, from 1
    after_gap: Mask  # whether an empty row sets each row apart from the one above
    lexicon: Lexicon = field(default_factory=Lexicon)
    lengths: Indexes | None = None  # how many cells each line of a text file had
    is_cut_off: bool = False  # whether a text file stops in the middle of a line
    sheet: str | None = None  # its name, in a workbook
    first_column: int = 0  # the sheet's column, from 0, at which the grid starts
    # The lines whose value is not simply what the file holds there, by column and by what was done.
    changed: dict[tuple[int, str], list[int]] = field(default_factory=lambda: defaultdict(list))
    # Whether its rows are just those of a dataset. The answers to a file of items are numbered by its lines instead.
    is_the_table: bool = False

    @classmethod
    def blank(cls, size: TableSize, allowance: Allowance) -> "Grid":
        allowance.admit(size)
        shape, height = (size.columns, size.rows), size.rows
        cells = np.full(shape, np.nan), np.zeros(shape, np.int8), np.zeros(shape, np.int32)
        grid = cls(*cells, lines=np.arange(1, height + 1), after_gap=np.zeros(height, bool))
        grid.lexicon.table_size = size
        return grid

    def put(self, where: Any, encoded: Encoded, shape: tuple[int, ...] = (-1,)) -> None:
        numbers, places, codes = encoded
        self.numbers[where] = numbers.reshape(shape)
        self.places[where] = places.reshape(shape)
        self.codes[where] = codes.reshape(shape)

    @property
    def width(self) -> int:
        return self.codes.shape[0]

    @property
    def height(self) -> int:
        return self.codes.shape[1]

    @cached_property
    def has_text(self) -> Mask:
        """For each column."""
        return self.codes.max(axis=1, initial=0) >= FIRST_TEXT

    @cached_property
    def kinds(self) -> NDArray[np.int8]:
        kinds = (self.codes != EMPTY).view(np.int8)
        by_code = np.array(self.lexicon.kinds, np.int8)
        for column in np.flatnonzero(self.has_text):
            kinds[column] = by_code[self.codes[column]]
        return kinds

    @cached_property
    def holds_values(self) -> Mask:
        """For each column: whether it is one of numbers, dates or booleans."""
        valued = self.kinds.max(axis=1, initial=BLANK) != BLANK
        kinds = self.kinds[self.has_text]
        valued[self.has_text] = 2 * is_value(kinds).sum(axis=1) > (kinds == TEXT).sum(axis=1)
        return valued

    def take(self, rows: Indexes) -> "Grid":
        if len(rows) == self.height:
            return self
        return replace(
            self,
            numbers=take_rows(self.numbers, rows),
            places=take_rows(self.places, rows),
            codes=take_rows(self.codes, rows),
            lines=self.lines[rows],
            after_gap=self.after_gap[rows],
            lengths=None if self.lengths is None else self.lengths[rows],
        )

    def with_empty_rows(self, lines: Indexes) -> "Grid":
        """With an empty row at each of these lines, which it lacks."""
        places = np.searchsorted(self.lines, lines)
        return replace(
            self,
            numbers=np.insert(self.numbers, places, np.nan, axis=1),
            places=np.insert(self.places, places, 0, axis=1),
            codes=np.insert(self.codes, places, EMPTY, axis=1),
            lines=np.insert(self.lines, places, lines),
            after_gap=np.zeros(self.height + len(lines), bool),
            lengths=None if self.lengths is None else np.insert(self.lengths, places, self.lengths[0]),
        )

    def as_table(self) -> "Grid":
        """Unlike `replace`, a copy keeps what has been cached."""
        table = copy(self)
        object.__setattr__(table, "is_the_table", True)
        return table

    def without_empty_rows(self) -> "Grid":
        """Moves the rows up within this grid's own arrays, which may be too large to copy. Use only the result."""
        rows = np.flatnonzero(self.codes.any(axis=0))
        after_gap = np.diff(rows, prepend=rows[:1]) > 1
        # In a file that is double-spaced throughout, a gap means nothing.
        if len(rows) > 3 and after_gap[-3:].all() and after_gap.mean() > 0.6:
            after_gap[:] = False
        if rows.size and rows[-1] >= len(rows):
            for column in (*self.numbers, *self.places, *self.codes):
                column[: len(rows)] = column[rows]
        lengths = None if self.lengths is None else self.lengths[rows]
        return replace(self.take(np.arange(len(rows))), lines=self.lines[rows], after_gap=after_gap, lengths=lengths)

    def distinct(self, column: int) -> tuple[list[int], list[Cell], Indexes]:
        """A column's codes, their cells, and each row's place among them."""
        checkpoint()
        codes, place = np.unique(self.codes[column], return_inverse=True)
        cells = [self.lexicon.cells[code] for code in codes.tolist()]
        return codes.tolist(), cells, place

    def text(self, column: int, row: int) -> str:
        code = self.codes[column, row]
        if code not in (PLAIN, AMBIGUOUS):
            return self.lexicon.cells[code].text
        return plain_text(float(self.numbers[column, row]), int(self.places[column, row]))

    def texts(self, row: int) -> list[str]:
        """The text of a row's filled cells."""
        return [self.text(column, row) for column in np.flatnonzero(self.codes[:, row]).tolist()]

    def row_name(self, row: int) -> str:
        """A plain "row" is always one of the table's, as every later message counts them."""
        if self.lengths is None and self.sheet is None:
            return f"row {row + 1 if self.is_the_table else self.lines[row]}"
        return self._in_table(row, f"{'sheet row' if self.lengths is None else 'line'} {self.lines[row]}")

    def _in_table(self, row: int, in_file: str) -> str:
        return f"row {row + 1} ({in_file})" if self.is_the_table else in_file

    def cell(self, column: int, row: int) -> str | None:
        """`D7` in a text file, and `Costs!D7` in a workbook. Cells of JSON, Parquet and frames have no address."""
        if self.sheet is not None:
            return f"{self.sheet}!{self._address(column, row)}"
        return None if self.lengths is None else self._address(column, row)

    def _address(self, column: int, row: int) -> str:
        return f"{xl_col_to_name(self.first_column + column)}{self.lines[row]}"

    def row_numbers(self, rows: Sequence[int] | Indexes) -> tuple[int, ...]:
        """Their lines in the file, for a warning or a refusal to carry."""
        return tuple(self.lines[np.asarray(rows[:_ROWS_NUMBERED])].tolist())

    def quote(self, column: int, row: int) -> str:
        where = self.row_name(row) if self.sheet is None else self._in_table(row, f"cell {self._address(column, row)}")
        return f"'{self.text(column, row)[:40]}' in {where}"

    def quote_row(self, row: int) -> str:
        words = [self.text(column, row) for column in np.flatnonzero(self.kinds[:, row] == TEXT)[:2]]
        quoted = f"'{', '.join(words or self.texts(row))[:60]}'"
        return f"{quoted} in {self.row_name(row)}" if self.is_the_table else f"{self.row_name(row)} ({quoted})"

    def name_rows(self, rows: Sequence[int] | Indexes, describe: Callable[[int], str]) -> str:
        """For a message: the first rows in full, and the rest by their numbers."""
        rest = np.asarray(rows[_ROWS_DESCRIBED:], dtype=np.intp)
        named = [
            *map(describe, rows[:_ROWS_DESCRIBED]),
            *(rest + 1 if self.is_the_table else self.lines[rest]).tolist(),
        ]
        return listing(named, _ROWS_NUMBERED)


def is_value(kinds: NDArray[np.int8]) -> Mask:
    return (kinds == NUMBER) | (kinds == DATE) | (kinds == BOOLEAN)


def plain_text(number: float, places: int) -> str:
    text = f"{number:.{abs(places)}f}" if 0 < abs(places) < 10 else number_text(number)
    return text.replace(".", ",") if places < 0 else text


def take_rows(cells: NDArray[Any], rows: Indexes) -> NDArray[Any]:
    """A view, when the rows have no gaps."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
        return cells[:, rows[0] : rows[-1] + 1]
    return cells.take(rows, axis=1)
