"""Reads one new cell of a stored column, as it would have been read in that column's file."""

from collections.abc import Sequence
from math import isnan

import numpy as np

from costline.columns import Column
from costline.data.tables.options import NULL
from costline.data.tables.read import read_columns
from costline.data.tables.table import WholeColumn
from costline.data.tables.values.cells import (
    BLANK,
    DASH,
    DATE,
    NUMBER,
    PLACEHOLDER,
    TEXT,
    Cell,
    number_text,
    parse_cell,
    text_of,
)
from costline.data.tables.values.known_types import column_from_cells
from costline.documents.datasets import Reading
from costline.errors import Refusal
from costline.limits import Limits
from costline.progress import stoppable
from costline.specs.preparation import CellValue
from costline.specs.reading import ReadOptions

_EXAMPLES = {"number": "a plain number", "date": "a date such as 2024-01-31", "boolean": "true or false"}


def read_correction(value: CellValue, target: WholeColumn, reading: Reading) -> tuple[WholeColumn, int]:
    """A short column of the same type, and the row in it that holds the value. What cannot be read is refused."""
    name, type = target.column.name, target.column.type
    cell = parse_cell(text_of(value))
    if type == "category" and isinstance(value, float) and reading.decimal == ",":
        # Like the other cells, should the column turn out to hold numbers.
        value = cell.text.replace(".", ",")
    if type == "category" or cell.kind == BLANK:
        return WholeColumn(column_from_cells(name, [value], type)), 0
    is_text = isinstance(value, str)
    if is_text and cell.kind == NUMBER and reading.decimal is None and abs(cell.first - cell.second) > 0:
        either = " or ".join(map(_beyond_doubt, (cell.first, cell.second)))
        raise Refusal("ambiguous_number", f"'{cell.text}' can be read in two ways. Write {either}.")
    cells = [*_sample_cells(cell, target), value]
    try:
        read = _read_column(name, cells, reading if is_text else None)
    except Refusal as refusal:
        if refusal.code != "ambiguous_number":
            raise
        # Its own message counts the sample cells, and offers options that only a file has.
        raise Refusal(refusal.code, f"'{cell.text[:100]}' can be read in two ways. Give {_EXAMPLES[type]}.") from None
    if is_text and "%" in target.marks and not cell.unit and abs(read.column.values[-1]) > 1:
        message = f"The column '{name}' is written with %. Write {cell.text[:100]}% if that is what you mean."
        raise Refusal("invalid_request", message)
    is_foreign = bool(cell.currency) and any(_is_currency(mark) and mark != cell.currency for mark in target.marks)
    if is_foreign or read.column.type != type or isnan(read.column.values[-1]):
        written = f", written with {' and '.join(target.marks)}" if target.marks else ""
        raise Refusal(
            "invalid_request",
            f"'{cell.text[:100]}' cannot be read in the {type} column '{name}'{written}. "
            f"Give {_EXAMPLES[type]}, or " + NULL + " to empty the cell.",
        )
    return read, len(cells) - 1


def _read_column(name: str, cells: Sequence[CellValue], reading: Reading | None) -> WholeColumn:
    conventions = reading.model_dump(include={"decimal", "date_order"}) if reading else {}
    options = ReadOptions.model_validate({"keep_totals": True, **conventions})
    return read_columns({name: cells}, Limits(max_rows=len(cells)), options).table.wholes()[0]


def _beyond_doubt(number: float) -> str:
    """Three digits after a point could be thousands, and four cannot."""
    text = number_text(number)
    return text + "0" * (len(text.partition(".")[2]) == 3)


def read_labels(column: Column, reading: Reading) -> WholeColumn | None:
    """Its labels as a column of numbers or of dates. None unless all are, apart from placeholders such as n/a."""
    kinds = set()
    for label in stoppable(column.labels):
        kinds.add(parse_cell(label).kind)
        if TEXT in kinds:
            return None
    if kinds - {PLACEHOLDER, DASH} not in ({NUMBER}, {DATE}):
        return None
    try:
        read = _read_column(column.name, column.labels, reading)
    except Refusal:
        return None
    unread = (column.labels[at] for at in np.flatnonzero(np.isnan(read.column.values)).tolist())
    is_whole = all(parse_cell(label).kind in (PLACEHOLDER, DASH) for label in unread)
    return read if is_whole and read.column.type != "category" else None


def _sample_cells(cell: Cell, target: WholeColumn) -> list[CellValue]:
    """Two cells to read the new one beside. The column's least and greatest sizes decide whether 12% or $5M fits."""
    if target.column.type != "number":
        return [True, False] if target.column.type == "boolean" else ["2000-01-13", "2000-01-14"]
    sizes = abs(target.column.values)
    sizes = sizes[sizes > 0]
    if cell.unit in target.marks or not sizes.size:
        return [0, 0]
    return [float(np.min(sizes)), float(np.max(sizes))]


def _is_currency(mark: str) -> bool:
    return parse_cell(f"{mark}1").currency == mark
