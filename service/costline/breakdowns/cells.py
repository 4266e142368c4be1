"""Reads the cells of one row as the fields that their columns stand for. A cell at fault is noted, and gives None."""

import re
from collections.abc import Mapping
from functools import cached_property
from math import isnan
from typing import Any

from costline.breakdowns import notation
from costline.breakdowns.faults import Findings
from costline.breakdowns.layout import Kind
from costline.breakdowns.looks import Look
from costline.breakdowns.tables import Table
from costline.data.tables.grid import UNCALCULATED
from costline.data.tables.lexicon import FIRST_TEXT, PLAIN
from costline.data.tables.values.cells import (
    BLANK,
    BOOLEAN,
    DASH,
    ERROR,
    NUMBER,
    PLACEHOLDER,
    Cell,
    unescaped,
    without_invisibles,
)
from costline.data.tables.values.numerals import SCALED, parse_numeral
from costline.errors import ErrorCode
from costline.progress import checkpoint

FISCAL_YEAR = re.compile(r"[bcf]y ?'?(\d\d|\d{4})", re.IGNORECASE)
_PERCENTILE = re.compile(r"p ?(\d+(\.\d+)?(e-\d+)?)", re.IGNORECASE)
_NOT_APPLICABLE = re.compile(r"n[./]?a\.?|none|not applicable", re.IGNORECASE)
_UNITS_OF_A_COUNT = ("yr", "yrs", "year", "years", SCALED)
# As in POSIX, 69 is 1969.
_FIRST_YEAR_OF_LAST_CENTURY = 69


class Unreadable(Exception):
    """Says what is wrong with a cell, in words that follow its quoted text."""


class Row:
    def __init__(self, table: Table, row: int, findings: Findings, long_texts: Mapping[str, str]) -> None:
        checkpoint()
        self.table, self.index, self._findings, self._long_texts = table, row, findings, long_texts
        self._grid = grid = table.grid
        self._kinds, self._codes = grid.kinds[:, row].tolist(), grid.codes[:, row].tolist()
        self.line, self.is_faulty, self.faulty_cells = int(grid.lines[row]), False, set[str]()

    def _filled(self, field: str) -> list[int]:
        return [at for at in self.table.columns.get(field, ()) if self._kinds[at] != BLANK]

    def column(self, field: str) -> int | None:
        return next(iter(self._filled(field) or self.table.columns.get(field, [])), None)

    def cell(self, *fields: str) -> str:
        """That of the first field to have a column, or else the row's first."""
        return self.cell_at(next((at for at in map(self.column, fields) if at is not None), 0))

    def cell_at(self, column: int) -> str:
        return self._grid.cell(column, self.index) or ""

    def fault(self, cell: str, message: str, code: ErrorCode = "invalid_request") -> None:
        self.is_faulty = True
        self.faulty_cells.add(cell)
        self._findings.fault(cell, message, code)

    def has(self, field: str) -> bool:
        return bool(self._filled(field))

    def raw(self, column: int) -> str:
        """With the spaces around it."""
        checkpoint()
        if self._codes[column] < FIRST_TEXT:
            return self._grid.text(column, self.index) if self._codes[column] else ""
        return without_invisibles(self._grid.lexicon.raw[self._codes[column]])

    def _look(self, field: str) -> Look:
        column = self.column(field)
        return (
            Look()
            if column is None
            else self.table.looks.get((self.line - 1, self._grid.first_column + column), Look())
        )

    @cached_property
    def is_bold(self) -> bool:
        """Its name is, or its cost."""
        return any(self._look(field).is_bold for field in ("name", "cost") if self.has(field))

    @cached_property
    def indentation(self) -> int:
        """Of its name, in spaces."""
        field = "name" if self.table.has("name") else "code"
        name = self.raw(self.column(field) or 0).expandtabs()
        return len(name) - len(name.lstrip()) + 2 * self._look(field).indent

    def written(self, field: str) -> str:
        return "" if (column := self.column(field)) is None else self.raw(column).strip()

    def parsed(self, field: str) -> Cell:
        """What was written around a number, such as its currency."""
        column = self.column(field)
        return self._grid.lexicon.cells[0 if column is None else self._codes[column]]

    def read(self, field: str, kind: Kind | None = None) -> Any:
        """None where it is blank."""
        if not (columns := self._filled(field)):
            return None
        first, *others = (self.read_at(at, kind or self.table.layout.by_field[field].kind) for at in columns)
        if any(other != first for other in others):
            names = " and ".join(f"'{self.table.header.names[at]}'" for at in columns)
            self.fault(self.cell_at(columns[-1]), f"The columns {names} mean the same, and differ here. Rename one.")
        return first

    def read_at(self, column: int, kind: Kind) -> Any:
        text = unescaped(self.raw(column).strip())
        try:
            return self._read(column, kind, text) if text else None
        except Unreadable as error:
            said = "This formula" if text == UNCALCULATED else f"'{text[:60]}'"
            self.fault(self.cell_at(column), f"{said} {error}", "unreadable_file")
            return None

    def _read(self, column: int, kind: Kind, text: str) -> Any:
        found = self._kinds[column]
        if text == UNCALCULATED:
            raise Unreadable("has no saved value. Open the file in a spreadsheet program, recalculate it, and save it.")
        if found == ERROR:
            raise Unreadable("is a spreadsheet's error. Mend its formula.")
        exact = self._long_texts.get(text) or notation.unquoted(text)
        if exact is not None and kind in ("text", "value", "year"):
            return exact
        if found == DASH:
            cell, dash = self._grid.lexicon.cells[self._codes[column]], self.table.options.dash
            is_zero = dash == "zero" or (cell.is_accounting_dash and dash is None)
            return 0.0 if is_zero and column in self.table.columns.get("cost", ()) else None
        if kind == "text":
            return text
        if kind == "list":
            return _listed(text)
        if found == PLACEHOLDER:
            if _NOT_APPLICABLE.fullmatch(text):
                return None
            raise Unreadable("is no figure. Give one, however rough.")
        if kind == "flag":
            return self._flag(column, text)
        return self._number(column, kind, text) if found == NUMBER else _from_words(kind, text)

    def _flag(self, column: int, text: str) -> bool:
        if self._kinds[column] == BOOLEAN:
            return bool(self._grid.lexicon.cells[self._codes[column]].first)
        if text.lower() not in ("x", "y", "1", "n", "0"):
            raise Unreadable("should be yes or no.")
        return text.lower() in "xy1"

    def _number(self, column: int, kind: Kind, text: str) -> float | int | None:
        values, unit = self.table.values, self._grid.lexicon.cells[self._codes[column]].unit
        assert values is not None
        has_no_mark = self._codes[column] == PLAIN and not self._grid.places[column, self.index]
        if not has_no_mark and not text.isdigit() and (doubt := values.doubts.get((column, NUMBER))):
            self.is_faulty = True
            self.faulty_cells.add(self.cell_at(column))
            self._findings.add(doubt.refusal(self.table.header.names[column], NUMBER))
            return None
        number = float(values.cells[column, self.index])
        if isnan(number):
            raise Unreadable("has another decimal mark than the rest of the file.")
        if kind in ("value", "number"):
            return number
        if unit not in ("", *(("%",) if kind in ("share", "percentile") else _UNITS_OF_A_COUNT)):
            raise Unreadable("is in a unit that this column does not take.")
        if kind == "percentile":
            if 0 < number <= 1 and not unit:
                raise Unreadable("could be a share or a percentile. Write a percentile as P10.")
            return round(100 * number, 10) if unit else number
        if kind == "share":
            return number if unit else self._bare_share(column, number)
        if number % 1:
            raise Unreadable("should be a whole number.")
        # A float cannot hold every seed.
        return int(text) if text.isascii() and text.isdigit() else int(number)

    def _bare_share(self, column: int, number: float) -> float:
        heading = self.table.headings[column]
        if heading.remark.lower() not in ("%", "percent"):
            if number > 1 and heading.column.field == "probability":
                raise Unreadable(f"is no probability. Write {number:g}% or {number / 100:g}, if that is meant.")
            return number
        # A workbook stores 30% as 0.3, so there a column that stays within 1 holds shares.
        if self._grid.sheet is not None and not (self._grid.numbers[column] > 1).any():
            return number
        if 0 < number <= 1:
            raise Unreadable(f"could be {number:g}% or {100 * number:g}%. Write it with its % sign.")
        return number / 100


def _from_words(kind: Kind, text: str) -> Any:
    if kind == "percentile" and (percentile := _PERCENTILE.fullmatch(text)):
        return float(percentile[1])
    if kind == "year":
        return year_in(text) or text
    if kind != "value":
        raise Unreadable("is not a number.")
    if call := notation.CALL.fullmatch(text):
        try:
            return notation.from_call(call)
        except ValueError:
            example = f"{call[1].lower()}({', '.join(notation.FIELDS[call[1].lower()])})"
            raise Unreadable(f"should be {example}, with a plain number for each.") from None
    if notation.RANGE.fullmatch(text):
        raise Unreadable("could be a range or arithmetic. Use the columns Low and High, or write the result.")
    return {"true": True, "false": False}.get(text.lower(), text)


def year_in(text: str) -> int | None:
    """FY27 is 2027."""
    if not (found := FISCAL_YEAR.fullmatch(text)):
        return None
    year = int(found[1])
    return year if year > 99 else year + (1900 if year >= _FIRST_YEAR_OF_LAST_CENTURY else 2000)


def _listed(text: str) -> list[float] | str:
    """Numbers, or else the one word that stands for them."""
    if not any(map(str.isdigit, text)):
        return text.lower().replace(" ", "_")
    numerals = [parse_numeral(item.lstrip("Pp").replace(",", ".")) for item in notation.items_of(text)]
    numbers = [numeral[0] for numeral in numerals if numeral and not isnan(numeral[0])]
    if len(numbers) < len(numerals):
        raise Unreadable("should be numbers with semicolons between them.")
    return numbers
