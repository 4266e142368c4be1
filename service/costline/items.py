"""The items that a Python caller wants estimates for, and the answer in the same shape."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from costline.data import frames
from costline.data.tables import read_file
from costline.dataset import Data, Dataset
from costline.documents.common import Notice
from costline.errors import Refusal
from costline.estimation.fit import Fit
from costline.estimation.prediction.answers import Fields, by_rows
from costline.estimation.prediction.inputs import Items, in_columns, in_rows, in_table
from costline.estimation.prediction.one_item import input_types
from costline.limits import Limits
from costline.modelling.scoring import items_in_table, require_same_money
from costline.specs.reading import ReadOptions


def items_of(items: Data, fit: Fit, limits: Limits) -> tuple[Items, list[Notice]]:
    """With the warnings from reading them."""
    if _is_one_item(items):
        return in_rows([frames.as_row(items)]), []
    if isinstance(items, Mapping) and all(map(frames.is_column, items.values())):
        return in_columns(frames.as_columns(items)), []
    if isinstance(items, list) and all(isinstance(row, Mapping) for row in items):
        return in_rows(list(map(frames.as_row, items))), []
    if isinstance(items, Dataset):
        inputs = [known.name for known in fit.model.terms.inputs if items.table.has(known.name)]
        return items_in_table(items.table, np.arange(items.row_count), fit.model), require_same_money(
            fit.document, items.table, inputs
        )
    if frames.is_frame(items):
        if table := frames.plain_numbers(items, input_types(fit.model)):
            return in_table(table), []
        upload = frames.read_inputs(items, limits, input_types(fit.model))
        return in_table(upload.table), upload.warnings
    if isinstance(items, str | PathLike):
        upload = read_file(Path(items).read_bytes(), ReadOptions(), limits, input_types(fit.model))
        return in_table(upload.table, upload.row_numbers), upload.warnings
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


def _is_one_item(items: Data) -> bool:
    return frames.is_pandas(items, "Series") or (
        isinstance(items, Mapping) and not any(map(frames.is_column, items.values()))
    )
