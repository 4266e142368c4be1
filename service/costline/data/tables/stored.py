"""A table as it is stored."""

from io import BytesIO
from typing import IO, Any

import orjson
import polars as pl

from costline.columns import Column
from costline.data.tables.table import Table, WholeColumn
from costline.data.tables.values.dates import to_days, to_years
from costline.documents.common import Money

_METADATA_KEY = "costline"
# Version 2 stores a column with very many labels as plain text, and not as an Enum.
_FIRST_VERSION, _VERSION = 1, 2
# A row group is held in memory twice while it is written.
_GROUP_ROWS = 16_384
# The fields of `WholeColumn` that the metadata holds by column. An older file lacks some.
_FACTS = {
    "spellings": dict,
    "marks": tuple,
    "made_from": tuple,
    "file_unit": str,
    "numbers_rows": bool,
    "source_year": int,
}


def to_bytes(table: Table) -> bytes:
    write(table, file := BytesIO())
    return file.getvalue()


def write(table: Table, file: IO[bytes]) -> None:
    """Ordinary Parquet that any tool can open. Its metadata adds the version and what Parquet has no place for."""
    wholes = table.wholes()
    columns = [one.column for one in wholes]

    def by_column(fact: str) -> dict[str, Any]:
        return {one.column.name: getattr(one, fact) for one in wholes if getattr(one, fact)}

    # An Enum of so many labels takes several times as long to write as their text.
    as_text = {one.name: one.labels for one in columns if len(one.labels) > max(_GROUP_ROWS, table.row_count / 2)}
    about: dict[str, Any] = {"version": _VERSION, "labels": as_text} if as_text else {"version": _FIRST_VERSION}
    about |= {"rows": table.row_count, "names": table.names} | {fact: by_column(fact) for fact in _FACTS}
    about |= {"label": table.chosen_label, "money": {name: one.model_dump() for name, one in table.money.items()}}
    series = [to_series(one, one.name in as_text) for one in columns]
    # Each row group repeats all of an Enum's labels.
    group_rows = max(_GROUP_ROWS, *(4 * len(one.labels) for one in columns if one.name not in as_text), 0)
    metadata = {_METADATA_KEY: orjson.dumps(about).decode()}
    pl.DataFrame(series).write_parquet(
        file, compression="uncompressed", statistics=False, row_group_size=group_rows, metadata=metadata
    )


def from_bytes(data: bytes) -> Table:
    about = orjson.loads(pl.read_parquet_metadata(BytesIO(data))[_METADATA_KEY])
    if about["version"] not in (_FIRST_VERSION, _VERSION):
        raise ValueError(f"A table stored in format {about['version']} needs a newer Costline")
    series = pl.scan_parquet(data).collect().get_columns()
    wholes = []
    for one in series:
        facts = {fact: kind(about.get(fact, {}).get(one.name, kind())) for fact, kind in _FACTS.items()}
        column = _from_series(one, about.get("labels", {}).get(one.name))
        wholes.append(WholeColumn(column, money=Money(**about.get("money", {}).get(one.name, {})), **facts))
    return Table(wholes, about["rows"], label=about.get("label"))


def to_series(column: Column, as_text: bool) -> pl.Series:
    if column.type == "date":
        return pl.Series(column.name, to_days(column.values))
    series = pl.Series(column.name, column.values, nan_to_null=True)
    if column.type == "category":
        # Given to a Series as its dtype, an Enum is hashed label by label, several times over.
        labels = pl.Series(column.labels, dtype=pl.String)
        return (labels if as_text else labels.cast(pl.Enum(labels))).gather(series.cast(pl.UInt32)).alias(column.name)
    return series.cast(pl.Boolean) if column.type == "boolean" else series


def _from_series(series: pl.Series, labels_of_text: list[str] | None) -> Column:
    if labels_of_text:
        series = series.cast(pl.Enum(labels_of_text))
    dtype = series.dtype
    if isinstance(dtype, pl.Float64):
        return Column(series.name, "number", series.to_numpy())
    if isinstance(dtype, pl.Date):
        return Column(series.name, "date", to_years(series.to_numpy()))
    values = series.alias("codes").to_physical().cast(pl.Float64).to_numpy()
    if isinstance(dtype, pl.Enum):
        return Column(series.name, "category", values, tuple(dtype.categories))
    return Column(series.name, "boolean", values)
