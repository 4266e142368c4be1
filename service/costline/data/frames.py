"""pandas, polars and pyarrow frames to a table, and answers back to the caller's kind of frame."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from costline.columns import Column, ColumnType
from costline.data.tables import Table, Upload, column_from_cells
from costline.data.tables.building import Wanted
from costline.data.tables.formats.arrow import holds_cells
from costline.data.tables.formats.json_rows import SCALARS
from costline.data.tables.read import read_arrays
from costline.data.tables.table import WholeColumn
from costline.data.tables.write import series_of
from costline.limits import Limits
from costline.specs.reading import ReadOptions

Cell = str | int | float | bool | None
# By column, a rating's levels, lowest first.
Ratings = Mapping[str, list[Cell]]


def is_frame(value: object) -> bool:
    return isinstance(value, pl.DataFrame | pa.Table | pa.RecordBatch) or is_pandas(value, "DataFrame")


def is_pandas(value: object, kind: str) -> bool:
    # pandas is no dependency, and whoever holds one of its objects has imported it.
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def as_cell(value: Any) -> Cell:
    """As JSON would give it. Every kind of missing value is None, and anything unknown is text."""
    if type(value) is str:
        return value
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[D]")
    value = value.item() if isinstance(value, np.generic) else value
    if ("pandas" in sys.modules and value is sys.modules["pandas"].NA) or (
        isinstance(value, float | date) and value != value
    ):
        return None
    if isinstance(value, datetime):
        return value.date().isoformat()
    return value if type(value) in SCALARS else str(value)


def names_of(frame: Any) -> list[Any]:
    return list(frame.column_names if isinstance(frame, pa.Table | pa.RecordBatch) else frame.columns)


def is_column(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)


def as_row(row: Mapping[Any, Any]) -> dict[str, Cell]:
    return {str(name): as_cell(value) for name, value in row.items()}


def as_columns(columns: Mapping[Any, Any]) -> dict[str, list[Cell]]:
    def cells(column: Any) -> list[Cell]:
        is_numeric = isinstance(column, np.ndarray) and column.dtype.kind in "biuf" and not np.isnan(column).any()
        return column.tolist() if is_numeric else list(map(as_cell, column))

    return {str(name): cells(column) for name, column in columns.items()}


def read_inputs(frame: Any, limits: Limits, wanted: Wanted, options: ReadOptions | None = None) -> Upload:
    """Each column is typed by the rules for a Parquet file. With `wanted`, only those columns are read."""
    names, columns = list(map(str, names_of(frame))), _columns_of(frame)
    return read_arrays(names, lambda at: _array(columns[at]), len(frame), options or ReadOptions(), limits, wanted)


def plain_numbers(frame: Any, wanted: Mapping[str, ColumnType]) -> Table | None:
    """The wanted columns without a copy, where each is there once by its exact name and holds only numbers."""
    names = names_of(frame)
    if not len(frame) or any(kind != "number" or names.count(name) != 1 for name, kind in wanted.items()):
        return None
    arrays = {name: np.asarray(frame[name]) for name in wanted}
    if any(array.dtype.kind not in "iuf" for array in arrays.values()):
        return None
    columns = [Column(name, "number", array.astype(float, copy=False).view()) for name, array in arrays.items()]
    return Table(columns, len(frame))


def read_frame(frame: Any, options: ReadOptions, limits: Limits) -> tuple[Upload, Ratings]:
    """A categorical column stays one, even of numbers. An index that is more than a count names the rows."""
    upload = read_inputs(frame, limits, None, options)
    table, ratings = upload.table, {}
    for name, levels in zip(upload.table.names, _categories(frame), strict=True):
        if levels is not None:
            table = table.with_columns(WholeColumn(table.column(name, as_category=True)))
            ratings[name] = levels
    if is_pandas(frame, "DataFrame") and _names_the_rows(frame.index, table):
        table = _labelled_by_index(table, frame.index)
    return replace(upload, table=table), {name: levels for name, levels in ratings.items() if len(levels) > 1}


def frame_like(frame: Any, columns: Mapping[str, Any], rows: Any = None) -> Any:
    """Of the same kind, and of polars for what is no frame. It has the index of those `rows`, counted from 0."""
    if is_pandas(frame, "DataFrame"):
        # Fields may share an array, which a frame's columns must not.
        owners = [id(values if values.base is None else values.base) for values in columns.values()]
        own = {
            name: one.copy() if owners.count(owner) > 1 else one
            for (name, one), owner in zip(columns.items(), owners, strict=True)
        }
        return sys.modules["pandas"].DataFrame(own, index=None if rows is None else frame.index[rows], copy=False)
    made = pl.DataFrame({name: series_of(values) for name, values in columns.items()})
    return made.to_arrow() if isinstance(frame, pa.Table | pa.RecordBatch) else made


def side_by_side(frame: Any, names: Mapping[Any, Any], answer: Any) -> Any:
    """The frame's columns under their new `names`, and then those of an `answer` that `frame_like` made for it."""
    if is_pandas(frame, "DataFrame"):
        own = frame.set_axis([names[name] for name in frame.columns], axis=1)
        return sys.modules["pandas"].concat([own, answer], axis=1)
    if isinstance(frame, pl.DataFrame):
        return frame.rename(dict(names)).hstack(answer)
    own_names = [names[name] for name in frame.column_names]
    return pa.table([*frame.columns, *answer.columns], names=[*own_names, *answer.column_names])


def _columns_of(frame: Any) -> list[Any]:
    if isinstance(frame, pl.DataFrame):
        return frame.get_columns()
    return [column for _, column in frame.items()] if is_pandas(frame, "DataFrame") else frame.columns


def _array(column: Any) -> Any:
    """A column as `read_arrays` takes it."""
    if isinstance(column, pl.Series):
        array = None if column.dtype == pl.Object else column.to_arrow()
    elif is_pandas(column, "Series"):
        if column.dtype == np.float64 and not np.isinf(numbers := column.to_numpy()).any():
            return numbers
        # Python objects may be of mixed kinds, as where a spreadsheet has "n/a" among numbers.
        is_plain = column.dtype.kind in "biufmM" and not is_pandas(column.dtype, "SparseDtype")
        array = pa.array(column, from_pandas=True) if is_plain else None
    else:
        array = column
    if array is not None and holds_cells(array.type):
        return array
    return list(map(as_cell, column.to_list() if array is None else array.to_pylist()))


def _categories(frame: Any) -> list[list[Cell] | None]:
    """For each column: None if it is not categorical, and no levels if it has no order."""
    if is_pandas(frame, "DataFrame"):
        return [
            list(map(as_cell, dtype.categories if dtype.ordered else ()))
            if is_pandas(dtype, "CategoricalDtype")
            else None
            for dtype in frame.dtypes
        ]
    if isinstance(frame, pl.DataFrame):
        # An Enum lists its labels in some order, whether or not that means anything.
        return [[] if isinstance(dtype, pl.Categorical | pl.Enum) else None for dtype in frame.dtypes]
    return [_arrow_levels(column) if pa.types.is_dictionary(column.type) else None for column in frame.columns]


def _arrow_levels(column: Any) -> list[Cell]:
    levels = pa.chunked_array(column).combine_chunks().dictionary if column.type.ordered else ()
    return [as_cell(level.as_py()) for level in levels]


def _names_the_rows(index: Any, table: Table) -> bool:
    """Unnamed integers may be what a filter left of a count, so they give way to a column of names."""
    if index.name is not None or index.dtype.kind not in "iu":
        return True
    return table.label is None and not np.array_equal(index, np.arange(len(index)))


def _labelled_by_index(table: Table, index: Any) -> Table:
    name = " / ".join(str(part) for part in index.names if part is not None) or "index"
    # `set_index(drop=False)` leaves a column of the same name, which may be a predictor.
    while table.has(name):
        name += " (index)"
    cells = [" / ".join(map(str, one)) if isinstance(one, tuple) else as_cell(one) for one in index]
    names = column_from_cells(name, cells, "category")
    return table.with_columns(WholeColumn(names)).labelled_by(name)
