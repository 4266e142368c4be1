"""Puts an Arrow column into a grid. Parquet files and frames both come this way."""

from typing import Any

import numpy as np
import polars as pl

from costline.data.tables.formats.damage import refusing_damage
from costline.data.tables.grid import Grid
from costline.data.tables.lexicon import EXACT_INTEGERS, Encoded, Lexicon, encode_numbers
from costline.data.tables.values.numerals import AS_HOURS

_PER_HOUR = {"s": 3600, "ms": 3600e3, "us": 3600e6, "ns": 3600e9}


def holds_cells(arrow_type: Any) -> bool:
    import pyarrow as pa

    held = arrow_type.value_type if pa.types.is_dictionary(arrow_type) else arrow_type
    return not (pa.types.is_nested(held) or "binary" in str(held))


def put_column(grid: Grid, at: int, column: Any) -> None:
    import pyarrow as pa

    with refusing_damage():
        series = _to_polars(column)
    grid.put(at, _encode(series, grid.lexicon))
    if pa.types.is_duration(column.type):
        grid.changed[at, AS_HOURS] += grid.lines[grid.codes[at] > 0].tolist()


def _to_polars(column: Any) -> pl.Series:
    """Casts what polars cannot take: wide decimals, and time zones such as +05:30."""
    import pyarrow as pa

    if pa.types.is_decimal(column.type):
        return pl.Series(column.cast(pa.string()).cast(pa.float64()))
    if pa.types.is_duration(column.type):
        return pl.Series(column.cast(pa.int64()).to_numpy() / _PER_HOUR[column.type.unit])
    return pl.Series(column.cast(pa.date32()) if pa.types.is_timestamp(column.type) else column)


def _encode(series: pl.Series, lexicon: Lexicon) -> Encoded:
    is_float = series.dtype.is_float()
    if series.dtype.is_numeric():
        numbers = np.asarray(series.to_numpy(), dtype=np.float64)
        # An infinity goes on as text so that it is named, and a long identifier so that it keeps its digits.
        if not (np.isinf(numbers) if is_float else abs(numbers) >= EXACT_INTEGERS).any():
            return encode_numbers(numbers)
    if is_float:
        return lexicon.encode_values(series.fill_nan(None).to_list())
    distinct, first_seen = series.unique(maintain_order=True), series.arg_unique()
    place = series.to_physical().replace_strict(series.to_physical().gather(first_seen), range(len(distinct)))
    numbers, places, codes = lexicon.encode_texts(distinct.cast(pl.String))
    return numbers[place], places[place], codes[place]
