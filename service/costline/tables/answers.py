"""Columns of answers as CSV or Parquet."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import polars as pl
from numpy.typing import NDArray

Answers = Mapping[str, NDArray[Any] | list[Any]]

# A spreadsheet runs text that starts like a formula, unless an apostrophe comes first.
_FORMULA_START = r"^(\s*[=+@-]|[\t\r])"


def write_csv(columns: Answers) -> bytes:
    series = [_series(name, values) for name, values in columns.items()]
    names = _inert(pl.Series(list(columns), dtype=pl.String))
    frame = pl.DataFrame(
        {
            name: _inert(one) if one.dtype == pl.String else one
            for name, one in zip(names, series, strict=True)
        }
    )
    file = BytesIO()
    frame.write_csv(file)
    return file.getvalue()


def write_parquet(columns: Answers) -> bytes:
    return parquet_bytes([_series(name, values) for name, values in columns.items()])


def parquet_bytes(series: list[pl.Series], metadata: dict[str, str] | None = None) -> bytes:
    """Uncompressed, since doubles hardly shrink."""
    file = BytesIO()
    pl.DataFrame(series).write_parquet(file, compression="uncompressed", statistics=False, metadata=metadata)
    return file.getvalue()


def _series(name: str, values: NDArray[Any] | list[Any]) -> pl.Series:
    if not isinstance(values, list) and values.dtype == object:
        values = values.tolist()
    series = pl.Series(name, values, strict=False, nan_to_null=True)
    return series.fill_nan(None) if isinstance(values, list) and series.dtype.is_float() else series


def _inert(texts: pl.Series) -> pl.Series:
    return texts.str.replace(_FORMULA_START, "'${1}")
