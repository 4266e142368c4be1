"""Writes cells. Text is always written as text, so a name that starts with = is never a formula."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import date
from io import BytesIO
from math import isfinite
from typing import Any

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from costline.progress import checkpoint
from costline.reports.listings import Listing
from costline.reports.wording import Share, Value, clipped

# A cell holds 32,767 UTF-16 units, and a character may take two.
LONGEST_TEXT = 16_000
# Spreadsheets disagree about the days before this one.
_FIRST_DAY = date(1900, 3, 1)
_LINE_HEIGHT, _TALLEST_ROW = 15, 400
_INDENTED = {"align": "left", "indent": 1}
_ENTRY = {"bg_color": "#FFF8DC", "border": 1, "border_color": "#C9B97A", "align": "right"}
# Only the display is rounded.
_AMOUNT = {"num_format": "[>=1000]#,##0;[>=1]0.000;General", "align": "right"}
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14, "font_color": "#1F5C8B"},
    "heading": {"text_wrap": True, "bold": True, "bottom": 1, "bg_color": "#E3EDF5", **_INDENTED},
    "figure heading": {"text_wrap": True, "bold": True, "bottom": 1, "bg_color": "#E3EDF5", "align": "right"},
    "text": _INDENTED,
    "note": {"font_color": "#5A6773", **_INDENTED},
    "paragraph": {"text_wrap": True, **_INDENTED},
    "alert": {"font_color": "#B3261E", "bold": True, **_INDENTED},
    "share": {"num_format": "0.0%"},
    "decimals": {"num_format": "#,##0.000000"},
    "thousands": {"num_format": "#,##0"},
    "scientific": {"num_format": "0.0000E+00"},
    "date": {"num_format": "yyyy-mm-dd"},
    "figure": {"align": "right"},
    "amount": _AMOUNT,
    "result": _AMOUNT | {"bold": True},
    "equation": {"text_wrap": True, "bold": True, "bg_color": "#EEF4F9", **_INDENTED},
    "number entry": _ENTRY,
    "share entry": _ENTRY | {"num_format": "0.0#%"},
    # As text, so that WBS 1.10 does not turn into 1.1.
    "text entry": _ENTRY | {"num_format": "@"},
    "name entry": _ENTRY | {"num_format": "@", **_INDENTED},
    "date entry": _ENTRY | {"num_format": "[>3000]yyyy-mm-dd;General"},
}


@dataclass(frozen=True)
class Formula:
    """`value` is what it gives for the inputs as saved, for viewers that do not calculate."""

    text: str
    value: float | str | bool


Cell = Value | Formula


class Book:
    def __init__(self) -> None:
        self._file = BytesIO()
        self.native = Workbook(self._file, {"in_memory": True})
        self.styles = {name: self.native.add_format(style | {"valign": "top"}) for name, style in _STYLES.items()}

    def content(self) -> bytes:
        self.native.close()
        return self._file.getvalue()


class Sheet:
    """Filled from the top down. `row` is the next free one, from 0. The last width serves the columns after it."""

    def __init__(self, book: Book, name: str, *widths: int) -> None:
        self._book, self._name, self._widths, self.row = book, name, widths, 0
        self.native = book.native.add_worksheet(name)
        for column, width in enumerate(widths):
            self.native.set_column(column, column + (12 if column == len(widths) - 1 else 0), width)
        self.native.hide_gridlines(2)
        self.native.set_landscape()
        self.native.fit_to_pages(1, 0)

    def address(self, row: int, column: int, to: tuple[int, int] | None = None) -> str:
        corners = [(row, column), *([to] if to else [])]
        return f"{self._name}!" + ":".join(xl_rowcol_to_cell(*corner, True, True) for corner in corners)

    def define(self, name: str, row: int, column: int) -> None:
        self._book.native.define_name(name, f"={self.address(row, column)}")

    def put(self, row: int, column: int, cell: Cell, style: str = "") -> None:
        self.put_as(row, column, cell, self._book.styles.get(style))

    def put_as(self, row: int, column: int, cell: Cell, cell_format: Any) -> None:
        """`cell_format` is an XlsxWriter format of this book, or None."""
        styles = self._book.styles
        if isinstance(cell, int | float) and isfinite(cell):
            self.native.write_number(row, column, cell, cell_format)
        elif isinstance(cell, Formula):
            value = cell.value.item() if isinstance(cell.value, np.generic) else cell.value
            self.native.write_formula(row, column, cell.text, cell_format, value)
        elif isinstance(cell, date) and cell >= _FIRST_DAY:
            self.native.write_datetime(row, column, cell, cell_format or styles["date"])
        elif cell and isinstance(cell, str | date):
            self.native.write_string(row, column, cell_text(str(cell)), cell_format or styles["text"])
        elif cell_format:
            self.native.write_blank(row, column, None, cell_format)

    def add(self, *cells: Cell, style: str = "") -> int:
        """Write a row, and return its number."""
        checkpoint()
        for column, cell in enumerate(cells):
            self.put(self.row, column, cell, style)
        if style == "paragraph":
            self._fit(cells)
        self.row += 1
        return self.row - 1

    def headings(self, *titles: str, figures: Container[int]) -> int:
        """`figures` are the columns that hold numbers, which stand to the right."""
        for column, title in enumerate(titles):
            self.put(self.row, column, title, "figure heading" if column in figures else "heading")
        self._fit(titles)
        return self.add()

    def _width(self, column: int) -> int:
        return self._widths[min(column, len(self._widths) - 1)]

    def _fit(self, cells: Sequence[Cell]) -> None:
        """Heighten the next row for text that wraps in its cells, which not every viewer does by itself."""
        texts = ((column, cell) for column, cell in enumerate(cells) if isinstance(cell, str))
        self.make_room(self.row, max((_lines(text, self._width(column)) for column, text in texts), default=1))

    def make_room(self, row: int, lines: int) -> None:
        if lines > 1:
            self.native.set_row(row, min(_LINE_HEIGHT * lines, _TALLEST_ROW))

    def skip(self) -> None:
        self.row += 1

    def paragraph(self, text: str, first: int = 0, last: int = 3, style: str = "paragraph") -> None:
        """Text that wraps across several columns. A merged row does not grow by itself."""
        self.native.merge_range(self.row, first, self.row, last, "", self._book.styles[style])
        self.make_room(self.row, _lines(text, sum(map(self._width, range(first, last + 1)))))
        self.put(self.row, first, text, style)
        self.row += 1

    def listing(self, listing: Listing) -> None:
        if not listing.rows:
            return
        self.add(listing.title, style="title")
        if listing.note:
            self.paragraph(listing.note, last=6)
        numeric = listing.numeric
        if listing.headings:
            self.headings(*listing.headings, figures=np.flatnonzero(numeric).tolist())
        for row in listing.rows:
            if listing.headings or numeric[1]:
                for column, cell in enumerate(row):
                    self.put(self.row, column, cell, style_for(cell))
                self._fit(row)
                self.row += 1
            else:
                self.put(self.row, 0, row[0], "paragraph")
                self.paragraph(str(row[1]), 1, 6)
        self.skip()


def _lines(text: str, width: int) -> int:
    """A line ends at a space, so it holds a little less than its width."""
    return sum(1 + len(line) // int(0.9 * width) for line in text.split("\n"))


def style_for(cell: Value) -> str:
    """Only the display is rounded."""
    if isinstance(cell, Share):
        return "share"
    if isinstance(cell, float) and cell:
        return "decimals" if 0.01 <= abs(cell) < 1e5 else "thousands" if 1e5 <= abs(cell) < 1e11 else "scientific"
    return "paragraph" if isinstance(cell, str) else "figure"


def cell_text(text: str) -> str:
    return clipped(text, LONGEST_TEXT)
