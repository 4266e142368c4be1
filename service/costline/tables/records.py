"""Parquet and JSON, whose columns come named, to a grid."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from costline.errors import Refusal
from costline.limits import Limits
from costline.tables.damage import refusing_damage
from costline.tables.grid import EXACT_INTEGERS, Encoded, Grid, Lexicon, check_size, encode_numbers
from costline.tables.table import read_parquet_columns

_SCALARS = {str, int, float, bool, type(None)}


def columns_of_rows(rows: Sequence[Mapping[str, Any]], limits: Limits) -> dict[str, list[Any]]:
    names = dict.fromkeys(chain.from_iterable(rows))
    check_size(len(names), len(rows), limits)
    return {name: [row.get(name) for row in rows] for name in names}


def grid_of_columns(columns: Mapping[str, Sequence[Any]], limits: Limits) -> Grid:
    names = list(columns)
    grid = Grid.blank(len(names), len(columns[names[0]]) if names else 0, limits)
    for at, (name, cells) in enumerate(columns.items()):
        if len(cells) != grid.height:
            raise Refusal(
                "invalid_request",
                f"Column {name!r} has {len(cells):,} values but {names[0]!r} has {grid.height:,}. "
                "Write null for a missing cell.",
            )
        if not _SCALARS.issuperset(map(type, cells)):
            row = next(row for row, cell in enumerate(cells, 1) if type(cell) not in _SCALARS)
            raise Refusal(
                "invalid_request",
                f"Row {row} of column {name!r} must be one number, text, true, false or null.",
                rows=[row],
            )
        grid.put(at, grid.lexicon.encode_values(cells))
    return grid


def grid_of_parquet(content: bytes, limits: Limits, choose: Callable[[list[str]], list[int]]) -> tuple[Grid, list[str]]:
    """Only the columns at the positions that `choose` gives are decoded."""
    with refusing_damage():
        names = list(pl.read_parquet_schema(content))
        # The count comes from the footer, so a small file of very many rows is refused before it is decoded.
        height = pl.scan_parquet(content).select(pl.len()).collect().item()
    positions = choose(names)
    grid = Grid.blank(len(positions), height, limits)
    with refusing_damage():
        columns = [_flat(series) for series in read_parquet_columns(content, positions)] if positions else []
    for at, series in enumerate(columns):
        if len(series) != height:
            raise Refusal(
                "unreadable_file", "The file seems damaged: its columns do not have the length that it states."
            )
        grid.put(at, _encode(series, grid.lexicon))
    return grid, [names[at] for at in positions]


def _flat(series: pl.Series) -> pl.Series:
    """As numbers or as text."""
    dtype = series.dtype
    if dtype.is_nested() or isinstance(dtype, pl.Binary):
        raise Refusal(
            "unreadable_file",
            f"Column {series.name!r} holds {type(dtype).__name__} values, not single cells. Leave it out.",
        )
    # polars takes some names for patterns.
    series = series.alias("cells")
    if dtype.is_float() or dtype.is_integer():
        return series
    if isinstance(dtype, pl.Decimal):
        return series.cast(pl.String).cast(pl.Float64)
    if isinstance(dtype, pl.Datetime):
        series = series.dt.date()
    elif isinstance(dtype, pl.Duration):
        series = series.dt.to_string()
    return series.cast(pl.String)


def _encode(series: pl.Series, lexicon: Lexicon) -> Encoded:
    is_float = series.dtype.is_float()
    if series.dtype.is_numeric():
        numbers = np.asarray(series.to_numpy(), dtype=np.float64)
        # An infinity goes on as text so that it is named, and a long identifier so that it keeps its digits.
        if not (np.isinf(numbers) if is_float else abs(numbers) >= EXACT_INTEGERS).any():
            return encode_numbers(numbers)
    if is_float:
        return lexicon.encode_values(series.fill_nan(None).to_list())
    return lexicon.encode_texts(series.cast(pl.String))
