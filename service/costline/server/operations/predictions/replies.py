"""An answer in the shape and format that its caller asked for."""

from typing import Any, NamedTuple

import numpy as np
import orjson
import polars as pl

from costline.data.tables import Upload, write_csv, write_parquet
from costline.data.tables.write import series_of
from costline.documents.common import Notice
from costline.estimation.prediction.answers import Fields, by_rows, flattened
from costline.server.schemas.predictions import Output


class Reply(NamedTuple):
    content: bytes
    # The warnings that the content's format has no room for.
    unsaid: list[Notice]


def reply(
    heading: dict[str, Any],
    answer: Fields,
    warnings: list[Notice],
    output: Output,
    by_columns: bool,
    upload: Upload | None,
) -> Reply:
    """`heading` holds the fields that come before the answer in JSON. `upload` is the file that is answered, if any."""
    rows = {"row": upload.row_numbers} if upload else {}
    if upload:
        warnings = upload.warnings + warnings
    if output != "json":
        columns = {name: series_of(values) for name, values in (flattened(answer) | rows).items()}
        if upload and not upload.is_item.all():
            # A line of blanks for each row that is no item lets the answer be pasted beside its input.
            places = pl.Series(upload.is_item.cumsum() - 1).set(pl.Series(~upload.is_item), None)
            columns = {name: series.gather(places) for name, series in columns.items()}
        return Reply((write_csv if output == "csv" else write_parquet)(columns), warnings)
    answer |= rows
    shape, content = ("columns", answer) if by_columns else ("predictions", by_rows(answer))
    said = [warning.model_dump() for warning in warnings]
    body = {**heading, shape: content, "warnings": said}
    return Reply(orjson.dumps(body, default=np.ndarray.tolist, option=orjson.OPT_SERIALIZE_NUMPY), [])
