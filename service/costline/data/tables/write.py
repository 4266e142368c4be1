"""Columns of answers as CSV or Parquet."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import polars as pl
from numpy.typing import NDArray

# A spreadsheet runs text that starts like a formula, unless an apostrophe comes first.
_FORMULA_START = r"^(\s*[=+@-]|[\t\r])"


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


def _escape_formulas(series: pl.Series) -> pl.Series:
    return series.str.replace(_FORMULA_START, "'${1}") if series.dtype == pl.String else series
