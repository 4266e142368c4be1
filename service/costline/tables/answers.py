"""Columns of answers as CSV or Parquet."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import polars as pl
from numpy.typing import NDArray

Answers = Mapping[str, NDArray[Any] | list[Any]]

# A spreadsheet runs text that starts like a formula, unless an apostrophe comes first.
_FORMULA_START = r"^(\s*[=+@-]|[\t\r])"
# A row group is held in memory twice while it is written.
_GROUP_ROWS = 16_384


def write_csv(columns: Answers) -> bytes:
    names = _inert(pl.Series(list(columns), dtype=pl.String))
    series = map(_inert, map(_series, columns.values()))
    file = BytesIO()
    pl.DataFrame(dict(zip(names, series, strict=True))).write_csv(file)
    return file.getvalue()


def write_parquet(columns: Answers) -> bytes:
    return parquet_bytes([_series(values).alias(name) for name, values in columns.items()])


def parquet_bytes(series: list[pl.Series], metadata: dict[str, str] | None = None) -> bytes:
    """Uncompressed, since doubles hardly shrink."""
    # Each row group repeats all of a column's labels.
    labels = (len(one.dtype.categories) for one in series if isinstance(one.dtype, pl.Enum))
    group_rows = max(_GROUP_ROWS, 4 * max(labels, default=0))
    file = BytesIO()
    pl.DataFrame(series).write_parquet(
        file, compression="uncompressed", statistics=False, row_group_size=group_rows, metadata=metadata
    )
    return file.getvalue()


def _series(values: NDArray[Any] | list[Any]) -> pl.Series:
    if not isinstance(values, list) and values.dtype == object:
        values = values.tolist()
    series = pl.Series(values=values, strict=False, nan_to_null=True)
    return series.fill_nan(None) if isinstance(values, list) and series.dtype.is_float() else series


def _inert(series: pl.Series) -> pl.Series:
    return series.str.replace(_FORMULA_START, "'${1}") if series.dtype == pl.String else series
