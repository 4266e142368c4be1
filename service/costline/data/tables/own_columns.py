"""A caller's columns as they gave them, to be handed back: 007 and 1.10 keep their spelling, and text stays text."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import chain
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
import orjson
import polars as pl
from numpy.typing import NDArray
from python_calamine import CellError

from costline.data.tables.formats.json_rows import SCALARS
from costline.data.tables.grid import Floats, Grid, plain_text
from costline.data.tables.lexicon import AMBIGUOUS, EXACT_INTEGERS, MANY_PLACES, PLAIN
from costline.data.tables.table import Table
from costline.data.tables.values.cells import number_text, text_of, unescaped
from costline.data.tables.write import WrittenFormat
from costline.progress import checkpoint

# Python's own objects, with None for a blank.
Cells = NDArray[np.object_]

_LEAST_WITHOUT_EXPONENT = 1e-4


class OwnColumns(NamedTuple):
    """The names are known before the cells are made, so that their number can be checked first."""

    names: list[str]
    read: Callable[[], Iterable[Cells]]
    # The memory that the source takes meanwhile.
    nbytes: int = 0


def as_cells(values: Iterable[Any]) -> Cells:
    checkpoint()
    return np.fromiter(values, dtype=object)


def of_rows(rows: Sequence[Mapping[str, Any]]) -> OwnColumns:
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    return OwnColumns(names, lambda: (as_cells(row.get(name) for row in rows) for name in names))


def of_columns(columns: Mapping[str, Sequence[Any]]) -> OwnColumns:
    return OwnColumns(list(columns), lambda: map(as_cells, columns.values()))


def of_table(table: Table) -> OwnColumns:
    def cells(name: str) -> Cells:
        column = table.column(name, as_category=bool(table.whole(name).spellings))
        return as_cells(row[name] for row in Table([column], table.row_count).rows(0, table.row_count))

    return OwnColumns(table.names, lambda: map(cells, table.names))


def written_cells(grid: Grid, at: int, values: Floats) -> Cells:
    """A text file's column, whose `values` are as they were read. It has numbers only if none loses its spelling."""
    codes, cells, place = grid.distinct(at)
    column = as_cells(unescaped(grid.lexicon.raw[code]) or None for code in codes)[place]
    plain = np.flatnonzero((grid.codes[at] == PLAIN) | (grid.codes[at] == AMBIGUOUS))
    numbers, places = grid.numbers[at, plain], grid.places[at, plain]
    shortest = _number_texts(pl.Series(numbers))
    decimals = (shortest.str.len_bytes() - shortest.str.find(".", literal=True) - 1).fill_null(0).to_numpy()
    others = np.flatnonzero((places != 0) & (places != decimals))
    texts = shortest.clone().scatter(others, list(map(plain_text, numbers[others].tolist(), places[others].tolist())))
    is_exact = texts.equals(shortest) and (numbers == values[plain]).all() and -MANY_PLACES not in places
    if plain.size and is_exact and not any(cell.text.replace(".", "").isdigit() for cell in cells):
        is_whole = (numbers % 1 == 0) & (abs(numbers) < EXACT_INTEGERS)
        column[plain[~is_whole]], column[plain[is_whole]] = numbers[~is_whole], numbers[is_whole].astype(np.int64)
    else:
        column[plain] = texts.to_numpy()
    return column


def sheet_cells(grid: Grid, columns: Iterable[int], rows: Sequence[Sequence[Any]]) -> Iterator[Cells]:
    """`rows` are the whole sheet's, from A1. The grid has the cells that they lack, such as merged ones."""
    items = [rows[line - 1] if line <= len(rows) else () for line in grid.lines.tolist()]
    for at in columns:
        place = grid.first_column + at
        cells = as_cells(_plain(row[place]) if place < len(row) else None for row in items)
        for row in np.flatnonzero(grid.codes[at]).tolist():
            if cells[row] is None:
                cells[row] = (
                    _plain(float(grid.numbers[at, row])) if grid.codes[at, row] == PLAIN else grid.text(at, row)
                )
        yield cells


def arrow_cells(column: Any) -> Cells:
    """The rows of a dictionary share its texts."""
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        whole = column.combine_chunks()
        labels = as_cells([*map(_plain, whole.dictionary.to_pylist()), None])
        return labels[whole.indices.cast(pa.int64()).fill_null(-1).to_numpy()]
    is_time = pa.types.is_timestamp(column.type) or pa.types.is_time(column.type)
    return as_cells(map(_plain, (column.cast(pa.string()) if is_time else column).to_pylist()))


def _plain(cell: Any) -> Any:
    """A number, a text, true or false, a date, or None."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < EXACT_INTEGERS else cell if cell == cell else None
    if type(cell) in SCALARS or type(cell) is date:
        return None if cell == "" else cell
    return text_of(cell) if isinstance(cell, CellError | timedelta) else str(cell)


def series_for(cells: Cells, format: WrittenFormat) -> pl.Series:
    """A sheet's cells each have a type. Parquet has one for a column, so a mixed one is text, as all of CSV is."""
    checkpoint()
    values = cells.tolist()
    kinds = set(map(type, values)) - {NoneType}
    has_long_integers = int in kinds and any(abs(cell) >= EXACT_INTEGERS for cell in values if type(cell) is int)
    if has_long_integers or not kinds <= {str, int, float}:
        values = [_text(cell) if _needs_text(cell) else cell for cell in values]
        kinds = set(map(type, values)) - {NoneType}
    if format == "xlsx":
        return pl.Series(values=values, dtype=pl.Object)
    if kinds == {str} or (format == "parquet" and len(kinds) == 1):
        return pl.Series(values=values)
    if kinds and kinds <= {int, float}:
        numbers = pl.Series(values=values, dtype=pl.Float64, strict=False)
        return numbers if format == "parquet" else _number_texts(numbers)
    return pl.Series(values=[None if cell is None else _text(cell) for cell in values], dtype=pl.String)


def _number_texts(numbers: pl.Series) -> pl.Series:
    """The `number_text` of each. polars agrees with it, except about exponents and what is not a number."""
    texts = numbers.cast(pl.String).str.strip_suffix(".0")
    others = (~numbers.abs().is_between(_LEAST_WITHOUT_EXPONENT, EXACT_INTEGERS)).arg_true()
    return texts.scatter(others, list(map(number_text, numbers.gather(others))))


def _needs_text(cell: Any) -> bool:
    """A long identifier would lose its last digits."""
    return isinstance(cell, list | dict) or (type(cell) is int and abs(cell) >= EXACT_INTEGERS)


def _text(cell: Any) -> str:
    return orjson.dumps(cell).decode() if isinstance(cell, list | dict) else text_of(cell)
