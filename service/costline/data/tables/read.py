"""The one way in for uploads and prediction files: picks the reader for a file, JSON or a frame."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from costline.columns import Names
from costline.data.tables.building import TableBuilder, Upload, Wanted
from costline.data.tables.formats.arrow import put_column
from costline.data.tables.formats.delimited import read_delimited
from costline.data.tables.formats.json_rows import columns_of_rows, grid_of_columns
from costline.data.tables.formats.parquet import grid_of_parquet, parquet_columns
from costline.data.tables.formats.spreadsheet import read_workbook, typed_rows, workbook_format
from costline.data.tables.grid import Grid, is_value
from costline.data.tables.layout.names import distinct_names, wanted_names
from costline.data.tables.lexicon import encode_numbers
from costline.data.tables.options import SHEET
from costline.data.tables.own_columns import OwnColumns, arrow_cells
from costline.data.tables.size import Allowance
from costline.documents.common import Notice
from costline.documents.datasets import Reading
from costline.errors import quoted
from costline.limits import Limits
from costline.progress import TableSize
from costline.specs.reading import ReadOptions

_NO_OPTIONS = ReadOptions()


@np.errstate(all="ignore")
def read_file(
    content: bytes,
    options: ReadOptions,
    limits: Limits,
    wanted: Wanted = None,
    *,
    echo: bool = False,
    keep_blanks: bool = False,
) -> Upload:
    """`wanted` gives a model's inputs and their types. Then only they are read, under those names.

    `echo` asks for `Upload.own`. With `keep_blanks`, an empty line in a single column is an item, and no fault.
    """
    limits.check("max_body_bytes", len(content), "bytes", "Send only the rows and columns that you need.")
    allowance = Allowance(limits, len(content))
    if content.startswith(b"PAR1") and b"\0" in content:
        grid, names = grid_of_parquet(content, allowance, lambda names: _positions(names, wanted))
        upload = TableBuilder(Reading(format="parquet"), options, limits, wanted).from_records(grid, names)
        return replace(upload, own=_own_of_parquet(content, allowance)) if echo else upload
    if format := workbook_format(content):
        grid, sheets, others = read_workbook(content, format, options.sheet, allowance, partial(_holds_table, wanted))
        builder = TableBuilder(Reading(format=format, sheet=grid.sheet, sheets=sheets), options, limits, wanted)
        if others:
            message = f"Only sheet '{grid.sheet}' was read, not {quoted(others, 100)}. To read another, set " + SHEET
            builder.warnings.append(Notice(code="other_sheets", message=message + "."))
        return builder.from_sheet(grid, echo, keep_blanks, partial(typed_rows, content, format, grid.sheet, allowance))
    grid, encoding, separator = read_delimited(content, options, allowance)
    reading = Reading(format="csv", encoding=encoding, separator=separator)
    return TableBuilder(reading, options, limits, wanted).from_sheet(grid, echo, keep_blanks)


def _own_of_parquet(content: bytes, allowance: Allowance) -> OwnColumns:
    size, written, columns = parquet_columns(content, allowance, lambda names: _positions(names, None))
    allowance.admit(size)
    names, _ = distinct_names(written, [""] * len(written), range(len(written)))
    return OwnColumns(list(names.values()), lambda: map(arrow_cells, columns), 4 * size.unpacked_bytes)


def read_rows(rows: Sequence[Mapping[str, Any]], limits: Limits, options: ReadOptions = _NO_OPTIONS) -> Upload:
    return read_columns(columns_of_rows(rows, limits), limits, options)


@np.errstate(all="ignore")
def read_columns(columns: Mapping[str, Sequence[Any]], limits: Limits, options: ReadOptions = _NO_OPTIONS) -> Upload:
    grid = grid_of_columns(columns, limits)
    return TableBuilder(Reading(format="json"), options, limits, None).from_records(grid, list(columns))


@np.errstate(all="ignore")
def read_arrays(
    names: list[str], array_at: Callable[[int], Any], count: int, options: ReadOptions, limits: Limits, wanted: Wanted
) -> Upload:
    """A frame's columns, each an Arrow array, a list of cells, or a numpy array of doubles with no infinity."""
    chosen = _positions(names, wanted)
    grid = Grid.blank(TableSize(len(chosen), count), Allowance(limits))
    for at, array in enumerate(map(array_at, chosen)):
        if isinstance(array, list):
            grid.put(at, grid.lexicon.encode_values(array))
        elif isinstance(array, np.ndarray):
            grid.put(at, encode_numbers(array))
        else:
            put_column(grid, at, array)
    return TableBuilder(Reading(format="frame"), options, limits, wanted).from_records(
        grid, [names[at] for at in chosen]
    )


def _positions(names: list[str], wanted: Wanted) -> list[int]:
    return list(range(len(names)) if wanted is None else wanted_names(dict(enumerate(names)), names, wanted))


def _holds_table(wanted: Wanted, grid: Grid) -> bool:
    if wanted:
        texts = Names(cell.text for cell in grid.lexicon.cells)
        return all(texts.matches(name) for name in wanted)
    values = is_value(grid.kinds)
    return bool(values.sum(axis=1).max(initial=0) >= 3 or (values.sum(axis=0) >= 2).sum() >= 2)
