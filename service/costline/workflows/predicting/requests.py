"""Answers prediction requests from a model held in memory."""

import pickle
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from costline import binding, memory
from costline.columns import Column
from costline.errors import Refusal
from costline.estimation.arrays import Floats
from costline.estimation.model.contributions import contributions
from costline.estimation.model.fitted import FittedModel
from costline.estimation.model.predict import Forecaster
from costline.estimation.terms.design import Input
from costline.limits import Limits
from costline.progress import checkpoint
from costline.schemas.datasets import ReadOptions
from costline.schemas.predictions import PredictionOptions
from costline.storage.records import ModelRecord
from costline.storage.search import Search
from costline.tables import Upload, read_file
from costline.workflows.predicting.answers import (
    answer_fields,
    answer_warnings,
    as_given,
    explanation_fields,
    total_fields,
)
from costline.workflows.predicting.fields import cells_in_a_row, wanted_fields
from costline.workflows.predicting.long_replies import CELLS_IN_A_PIECE, long_reply
from costline.workflows.predicting.queried import input_types
from costline.workflows.predicting.replies import Output, Reply, reply
from costline.workflows.rationing import needs

# Cells of the design and the answer that take a few milliseconds at most.
_QUICK_CELLS = 10_000
_QUICK_TERMS_TO_EXPLAIN = 100
# Python's objects, for each byte of their pickle.
_OBJECT_BYTES = 10


@dataclass(frozen=True)
class ServedModel:
    id: str
    name: str
    forecaster: Forecaster
    nbytes: int
    # The inputs' names, if all of them are numbers.
    numeric_inputs: list[str]

    @classmethod
    def from_record(cls, record: ModelRecord) -> Self:
        model = FittedModel.model_validate_json(record.fitted)
        names = [known.name for known in model.terms.inputs]
        numeric = all(known.type == "number" for known in model.terms.inputs)
        nbytes = _size_in_memory(model)
        return cls(
            record.id,
            Search.in_document(record.document).name or record.id,
            Forecaster(model),
            nbytes,
            names if numeric else [],
        )

    @property
    def model(self) -> FittedModel:
        return self.forecaster.model


class Items(NamedTuple):
    """What a JSON request wants estimates for: one of `rows` and `columns`."""

    rows: Any
    columns: Any
    row_count: int

    @classmethod
    def of(cls, rows: Any, columns: Any) -> Self:
        return cls(rows, columns, _row_count(rows, columns))


def is_quick(served: ServedModel, items: Items, options: PredictionOptions) -> bool:
    """Whether the answer takes too little time and memory to be worth a thread or a claim."""
    if options.total or (options.explain and len(served.model.parameters) > _QUICK_TERMS_TO_EXPLAIN):
        return False
    if items.row_count == 1:
        return True
    return items.row_count * (len(served.model.parameters) + needs.answer_width(served.model, options)) <= _QUICK_CELLS


def answer_quickly(served: ServedModel, items: Items, options: PredictionOptions, limits: Limits) -> Reply:
    fields = wanted_fields(served.model, options, of_a_file=False)
    _check_size(served, items.row_count, options, fields, limits)
    values, weights = _bind(served, items, _lookup(items))
    return _respond(served, values, weights, options, fields, "json", None, items.rows is None, limits)


def answer_json(
    served: ServedModel, items: Items, item_bytes: int, options: PredictionOptions, output: Output, limits: Limits
) -> Reply:
    """Empties `items`, which take `item_bytes` of memory, to make room for the answer."""
    _check_total(served.model, options, output)
    count, by_columns = items.row_count, items.rows is None
    fields = wanted_fields(served.model, options, of_a_file=False)
    _check_size(served, count, options, fields, limits)
    widest = len(items.columns) if by_columns else max(map(len, items.rows))
    limits.check("max_columns", widest, "columns", "Send only the model's inputs.")
    answering = needs.prediction_bytes(served.model, count, options, output, by_columns)
    _claim(served, count, max(item_bytes + needs.binding_bytes(served.model, count), answering))
    values, weights = _bind(served, items, _stoppable(_lookup(items)))
    (items.columns if by_columns else items.rows).clear()
    return _respond(served, values, weights, options, fields, output, None, by_columns, limits)


def answer_file(
    served: ServedModel,
    content: bytes,
    read: ReadOptions,
    options: PredictionOptions,
    output: Output,
    limits: Limits,
) -> Reply:
    model = served.model
    _check_total(model, options, output)
    fields = wanted_fields(model, options, of_a_file=True)
    upload = read_file(content, read, limits, input_types(model))
    count, row_numbers = upload.table.row_count, upload.row_numbers
    _check_size(served, count, options, fields, limits)
    _claim(served, count, upload.table.nbytes + needs.prediction_bytes(model, count, options, output, by_columns=False))
    lookup = _stoppable(binding.in_table(upload.table))
    values = binding.gather(model.terms, lookup, count, row_numbers)
    weights = binding.weights(model.weighting, lookup, row_numbers) if model.weighting else None
    return _respond(served, values, weights, options, fields, output, upload, by_columns=False, limits=limits)


def _size_in_memory(model: FittedModel) -> int:
    """Pickling finds every array wherever it is kept, and copies none of them."""
    arrays: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(model, protocol=5, buffer_callback=arrays.append)
    return _OBJECT_BYTES * len(rest) + sum(array.raw().nbytes for array in arrays)


def _row_count(rows: Any, columns: Any) -> int:
    if columns is None and isinstance(rows, list) and {dict}.issuperset(map(type, rows)):
        return len(rows)
    if rows is None and isinstance(columns, dict) and {list}.issuperset(map(type, columns.values())):
        lengths = {len(cells): name for name, cells in columns.items()}
        if len(lengths) > 1:
            said = ", ".join(f"'{name[:100]}' has {length}" for length, name in list(lengths.items())[:5])
            raise Refusal("invalid_request", f"The columns must be equally long: {said}.")
        return next(iter(lengths), 0)
    raise Refusal("invalid_request", 'Give either "rows", a list of objects, or "columns", an object of lists.')


def _check_size(
    served: ServedModel, count: int, options: PredictionOptions, fields: tuple[str, ...], limits: Limits
) -> None:
    if not count:
        raise Refusal("invalid_request", "There are no rows to predict. Give at least one.")
    if count == 1:
        return
    model = served.model
    limits.check("max_prediction_rows", count, "rows to predict", "Send them in batches.")
    limits.check("max_cells", count * len(model.parameters), "cells in the design", "Send rows in batches.")
    cells = count * cells_in_a_row(model, options, fields)
    less = "do without explain" if options.explain else "ask for fewer percentiles"
    limits.check("max_answer_cells", cells, "cells in the answer", f"Send rows in batches, or {less}.")


def _check_total(model: FittedModel, options: PredictionOptions, output: Output) -> None:
    if options.total and output != "json":
        raise Refusal(
            "invalid_request",
            "A table has no place for `total`: as one more row, it would be added up with the rest. "
            "Ask for it with `Accept: application/json`.",
        )
    if options.total and model.classes:
        raise Refusal("invalid_request", "This model estimates a chance, and not an amount, so it has no `total`.")


def _claim(served: ServedModel, count: int, nbytes: int) -> None:
    # The cache may let go of the model while this request cannot.
    memory.claim(served.nbytes + nbytes, f"predicting {count:,} rows", needs.FEWER_ROWS)


def _lookup(items: Items) -> binding.Lookup:
    return binding.in_columns(items.columns) if items.rows is None else binding.in_rows(items.rows)


def _stoppable(lookup: binding.Lookup) -> binding.Lookup:
    def look_up(known: Input) -> Column | None:
        checkpoint()
        return lookup(known)

    return look_up


def _bind(served: ServedModel, items: Items, lookup: binding.Lookup) -> tuple[Floats, Floats | None]:
    """The inputs by rows, and the rows' weights."""
    model = served.model
    values = binding.plain_numbers(served.numeric_inputs, items.rows) if items.rows and served.numeric_inputs else None
    if values is None:
        values = binding.gather(model.terms, lookup, items.row_count)
    return values, binding.weights(model.weighting, lookup, None) if model.weighting else None


@np.errstate(all="ignore")
def _respond(
    served: ServedModel,
    values: Floats,
    weights: Floats | None,
    options: PredictionOptions,
    fields: tuple[str, ...],
    output: Output,
    upload: Upload | None,
    by_columns: bool,
    limits: Limits,
) -> Reply:
    model = served.model
    row_numbers = upload.row_numbers if upload else None
    forecast = served.forecaster(values, weights, row_numbers)
    heading: dict[str, Any] = {"model_id": served.id, "level": options.level}
    if model.money:
        heading |= vars(model.money)
    if options.total:
        heading["total"] = total_fields(model, values, forecast, options, limits)
    answer = answer_fields(model, values, forecast, options, fields)
    warnings = answer_warnings(model, forecast, row_numbers, options.level)
    if options.explain:
        explained = contributions(model, values)
        heading["typical_inputs"] = as_given(model.terms.inputs, explained.typical[:, 0])
        answer |= explanation_fields(explained)
    answer = {name: answer[name] for name in fields}
    if (count := values.shape[1]) > 1:
        checkpoint()
        cells = count * (cells_in_a_row(model, options, fields) + bool(upload))
        if output == "json" and not by_columns and cells > CELLS_IN_A_PIECE:
            return long_reply(heading, answer, count, warnings, upload)
    return reply(heading, answer, warnings, output, by_columns, upload)
