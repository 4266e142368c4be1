"""The items that a Python caller wants estimates for, and the answer in the same shape."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from costline.data import frames
from costline.data.tables import read_file
from costline.data.tables.own_columns import OwnColumns, of_table, series_for
from costline.dataset import Data, Dataset
from costline.documents.common import Notice
from costline.errors import Refusal
from costline.estimation.fit import Fit
from costline.estimation.prediction.answers import Fields, by_rows
from costline.estimation.prediction.echo import echoed_names
from costline.estimation.prediction.inputs import Items, in_columns, in_rows, in_table, in_upload
from costline.estimation.prediction.one_item import input_types
from costline.limits import Limits
from costline.modelling.scoring import items_in_table, require_same_money
from costline.specs.predictions import PredictionOptions
from costline.specs.reading import ReadOptions


class ReadItems(NamedTuple):
    items: Items
    warnings: list[Notice]
    # For a file that is to be echoed.
    own: OwnColumns | None = None


def items_of(items: Data, fit: Fit, limits: Limits, options: PredictionOptions) -> ReadItems:
    if _is_one_item(items):
        return ReadItems(in_rows([frames.as_row(items)]), [])
    if isinstance(items, Mapping) and all(map(frames.is_column, items.values())):
        return ReadItems(in_columns(frames.as_columns(items)), [])
    if isinstance(items, list) and all(isinstance(row, Mapping) for row in items):
        return ReadItems(in_rows(list(map(frames.as_row, items))), [])
    if isinstance(items, Dataset):
        inputs = [known.name for known in fit.model.terms.inputs if items.table.has(known.name)]
        warnings = require_same_money(fit.document, items.table, inputs)
        return ReadItems(items_in_table(items.table, np.arange(items.row_count), fit.model), warnings)
    if frames.is_frame(items):
        if table := frames.plain_numbers(items, input_types(fit.model)):
            return ReadItems(in_table(table), [])
        upload = frames.read_inputs(items, limits, input_types(fit.model))
        return ReadItems(in_upload(upload), upload.warnings)
    if isinstance(items, str | PathLike):
        content, skips = Path(items).read_bytes(), options.on_fault == "skip"
        upload = read_file(content, ReadOptions(), limits, input_types(fit.model), echo=options.echo, keep_blanks=skips)
        return ReadItems(in_upload(upload), upload.warnings, upload.own)
    raise Refusal(
        "invalid_request",
        "Inputs are found by name, so give a frame, a dict for one item, a list of such dicts, or a dict of columns.",
    )


def answer_like(items: Data, columns: Fields, read: Items) -> Any:
    if isinstance(items, list) or _is_one_item(items):
        rows = list(map(frames.as_row, by_rows(columns)))
        return rows if isinstance(items, list) else rows[0]
    if isinstance(items, Mapping):
        return columns
    # Without the file's own row numbers, a skipped total would shift the rest.
    lines = {"row": read.row_numbers} if isinstance(items, str | PathLike) else {}
    return frames.frame_like(items, columns | lines, slice(None))


def beside_own(items: Data, answer: Any, fields: Fields, read: ReadItems) -> Any:
    """The caller's own columns, and then those of the `answer` that `answer_like` gave."""

    def renamed(names: Iterable[Any]) -> dict[Any, Any]:
        distinct = list(dict.fromkeys(names))
        echoed = echoed_names(list(map(str, distinct)), fields, of_a_file=read.own is not None)
        return {name: name if new == str(name) else new for name, new in zip(distinct, echoed, strict=True)}

    if isinstance(items, list):
        names = renamed(name for row in items for name in row)
        return [
            {names[name]: cell for name, cell in row.items()} | ours for row, ours in zip(items, answer, strict=True)
        ]
    if isinstance(items, Mapping) or _is_one_item(items):
        given = dict(items.items())
        return dict(zip(renamed(given).values(), given.values(), strict=True)) | answer
    if own := of_table(items.table) if isinstance(items, Dataset) else read.own:
        items = pl.DataFrame(
            {name: series_for(cells, "parquet") for name, cells in zip(own.names, own.read(), strict=True)}
        )
    return frames.side_by_side(items, renamed(frames.names_of(items)), answer)


def _is_one_item(items: Data) -> bool:
    return frames.is_pandas(items, "Series") or (
        isinstance(items, Mapping) and not any(map(frames.is_column, items.values()))
    )
