"""Columns as CSV, xlsx or Parquet. Text stays text: a spreadsheet never runs it as a formula."""

from collections.abc import Callable, Container, Mapping, Sequence
from datetime import date
from io import BytesIO
from itertools import chain
from math import isfinite
from tempfile import TemporaryDirectory
from textwrap import wrap
from typing import Any, Literal

import polars as pl
from numpy.typing import NDArray
from xlsxwriter import Workbook

from costline.errors import Refusal
from costline.progress import stoppable

WrittenFormat = Literal["csv", "xlsx", "parquet"]

# A spreadsheet runs text that starts like a formula, unless an apostrophe comes first.
_FORMULA_START, _NEGATIVE = r"^(\s*[=+@-]|[\t\r])", r"^-[0-9.]+(e[+-]?[0-9]+)?$"
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 2**20, 2**14, 32_767
_LINE_CHARACTERS, _MOST_LINES_IN_A_NOTE = 140, 6
# Spreadsheets disagree about the days before this one.
_FIRST_DAY = date(1900, 3, 1)


def series_of(values: NDArray[Any]) -> pl.Series:
    return pl.Series(values=values.tolist() if values.dtype == object else values, strict=False, nan_to_null=True)


def write_csv(columns: Mapping[str, pl.Series]) -> bytes:
    names = _escape_formulas(pl.Series(list(columns), dtype=pl.String))
    pl.DataFrame(dict(zip(names, map(_escape_formulas, columns.values()), strict=True))).write_csv(file := BytesIO())
    return file.getvalue()


def write_parquet(columns: Mapping[str, pl.Series]) -> bytes:
    """Uncompressed, since doubles hardly shrink."""
    pl.DataFrame(columns).write_parquet(file := BytesIO(), compression="uncompressed", statistics=False)
    return file.getvalue()


def write_xlsx(
    columns: Mapping[str, pl.Series], notes: Sequence[str] = (), marked: Container[int] = (), notes_first: bool = False
) -> bytes:
    """`notes` go on a second sheet or, with `notes_first`, above the table. The `marked` rows, from 0, are red."""
    frame, file = pl.DataFrame(columns), BytesIO()
    lines = [line for note in notes for line in wrap(note, _LINE_CHARACTERS, max_lines=_MOST_LINES_IN_A_NOTE)]
    top = len(lines) + 1 if notes_first else 0
    if top + frame.height >= _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
        raise Refusal("too_large", "The table is larger than a sheet can be. Ask for CSV or Parquet.")
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "use_zip64": True}
    with TemporaryDirectory() as folder, Workbook(file, options | {"tmpdir": folder}) as book:
        sheet = book.add_worksheet("Data")
        if lines:
            of_notes = sheet if notes_first else book.add_worksheet("Notes")
            for row, line in enumerate(lines):
                _write_cell(of_notes, row, 0, line)
        if not top:
            sheet.freeze_panes(1, 0)
        sheet.set_column(0, frame.width - 1, 16)
        sheet.set_row(top, None, book.add_format({"bold": True}))
        red = book.add_format({"bg_color": "#FBE3E0", "font_color": "#B3261E"})
        for row, cells in enumerate(stoppable(chain([frame.columns], frame.iter_rows())), top):
            if row - top - 1 in marked:
                sheet.set_row(row, None, red)
            for column, cell in enumerate(cells):
                _write_cell(sheet, row, column, cell)
    return file.getvalue()


WRITERS: dict[WrittenFormat, Callable[[Mapping[str, pl.Series]], bytes]]
WRITERS = {"csv": write_csv, "xlsx": write_xlsx, "parquet": write_parquet}


class _EveryDigit(float):
    """XlsxWriter formats a number to 16 digits, and a double may need 17."""

    def __format__(self, _: str) -> str:
        return repr(self)


def _write_cell(sheet: Any, row: int, column: int, cell: object) -> None:
    if isinstance(cell, float) and isfinite(cell):
        sheet.write_number(row, column, _EveryDigit(cell))
    elif isinstance(cell, int) or (isinstance(cell, date) and cell >= _FIRST_DAY):
        sheet.write(row, column, cell)
    elif len(text := "" if cell is None else str(cell)) > _CELL_CHARACTERS:
        raise Refusal("too_large", f"A text in row {row + 1} is longer than a cell can be. Ask for CSV or Parquet.")
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take it for its own XML.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, column, text)


def _escape_formulas(series: pl.Series) -> pl.Series:
    if series.dtype != pl.String:
        return series
    return series.zip_with(series.str.contains(_NEGATIVE), series.str.replace(_FORMULA_START, "'${1}"))
