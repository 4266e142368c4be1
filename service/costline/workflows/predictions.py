"""Answers prediction requests from a model held in memory."""

from dataclasses import dataclass
from itertools import repeat
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import orjson

from costline.errors import Refusal, quoted, row_list
from costline.estimation.arrays import Floats
from costline.estimation.equation import exact
from costline.estimation.model import FittedModel
from costline.estimation.prediction import Forecast, Forecaster
from costline.limits import Limits
from costline.schemas.common import Notice
from costline.schemas.datasets import ReadOptions
from costline.schemas.predictions import PredictionOptions
from costline.storage.records import ModelRecord
from costline.tables import read_file, write_csv, write_parquet
from costline.workflows import prediction_inputs as inputs

Output = Literal["json", "csv", "parquet"]
# Each value is an array over the rows, or a dict of them.
Answer = dict[str, Any]

_DEFAULTS = PredictionOptions()


class Reply(NamedTuple):
    content: bytes
    # The warnings that the content's format has no room for.
    unsaid: list[Notice]


@dataclass(frozen=True)
class ServedModel:
    id: str
    forecaster: Forecaster
    nbytes: int
    # The inputs' names, if all of them are numbers.
    numeric_inputs: list[str]

    @classmethod
    def from_record(cls, record: ModelRecord) -> Self:
        model = FittedModel.model_validate_json(record.fitted)
        names = [known.name for known in model.terms.inputs]
        numeric = all(known.type == "number" for known in model.terms.inputs)
        return cls(record.id, Forecaster(model), 4 * len(record.fitted), names if numeric else [])

    @property
    def model(self) -> FittedModel:
        return self.forecaster.model


def answer_json(served: ServedModel, body: dict[str, Any], output: Output, limits: Limits) -> Reply:
    rows, columns = body.pop("rows", None), body.pop("columns", None)
    options = PredictionOptions.model_validate(body) if body else _DEFAULTS
    count = _row_count(rows, columns)
    _check_size(served, count, limits)
    lookup = inputs.in_columns(columns) if rows is None else inputs.in_rows(rows)
    values = inputs.plain_numbers(served.numeric_inputs, rows) if rows and served.numeric_inputs else None
    if values is None:
        values = inputs.gather(served.model.terms, lookup, count)
    return _respond(served, values, lookup, options, output, [], by_columns=rows is None)


def answer_file(
    served: ServedModel,
    content: bytes,
    read: ReadOptions,
    options: PredictionOptions,
    output: Output,
    limits: Limits,
) -> Reply:
    model = served.model
    wanted = {known.name: known.type for known in model.terms.inputs}
    if model.weighting:
        wanted.setdefault(model.weighting.column, "number")
    upload = read_file(content, read, limits, wanted)
    _check_size(served, upload.table.row_count, limits)
    lookup = inputs.in_table(upload.table)
    values = inputs.gather(model.terms, lookup, upload.table.row_count)
    return _respond(served, values, lookup, options, output, upload.warnings, by_columns=False)


def _row_count(rows: Any, columns: Any) -> int:
    if columns is None and isinstance(rows, list) and {dict}.issuperset(map(type, rows)):
        return len(rows)
    if rows is None and isinstance(columns, dict) and {list}.issuperset(map(type, columns.values())):
        lengths = {len(cells): name for name, cells in columns.items()}
        if len(lengths) > 1:
            said = ", ".join(f"'{name}' has {length}" for length, name in list(lengths.items())[:5])
            raise Refusal("invalid_request", f"The columns must be equally long: {said}.")
        return next(iter(lengths), 0)
    raise Refusal("invalid_request", 'Give either "rows", a list of objects, or "columns", an object of lists.')


def _check_size(served: ServedModel, count: int, limits: Limits) -> None:
    if not count:
        raise Refusal("invalid_request", "There are no rows to predict. Give at least one.")
    limits.check("max_prediction_rows", count, "rows to predict", "Send them in batches.")
    limits.check("max_cells", count * len(served.model.parameters), "cells in the design", "Send rows in batches.")


@np.errstate(all="ignore")
def _respond(
    served: ServedModel,
    values: Floats,
    lookup: inputs.Lookup,
    options: PredictionOptions,
    output: Output,
    notices: list[Notice],
    by_columns: bool,
) -> Reply:
    model = served.model
    forecast = served.forecaster(values, inputs.weights(model.weighting, lookup) if model.weighting else None)
    answer = _answer(model, values, forecast, options)
    warnings = notices + _warnings(model, forecast)
    if output != "json":
        percentiles = {f"p{key}": column for key, column in answer.pop("percentiles", {}).items()}
        return Reply((write_csv if output == "csv" else write_parquet)(answer | percentiles), warnings)
    shape, content = ("columns", answer) if by_columns else ("predictions", _by_rows(answer))
    body = {"model_id": served.id, "level": options.level, shape: content, "warnings": list(map(vars, warnings))}
    return Reply(orjson.dumps(body, default=np.ndarray.tolist, option=orjson.OPT_SERIALIZE_NUMPY), [])


def _answer(model: FittedModel, values: Floats, forecast: Forecast, options: PredictionOptions) -> Answer:
    item, line, estimate = forecast.item, forecast.line, forecast.estimate
    tail, unknown = (1 - options.level) / 2, None if item else np.full(len(estimate), np.nan)
    answer: Answer = {"estimate": estimate, "median": forecast.median}
    answer["lower"], answer["upper"] = item.between(tail) if item else (unknown, unknown)
    answer["mean_lower"], answer["mean_upper"] = line.between(tail) if line else (unknown, unknown)
    answer["extrapolation"] = forecast.extrapolation
    if options.percentiles:
        answer["percentiles"] = {exact(one): item.at(one / 100) if item else unknown for one in options.percentiles}
    if options.distribution:
        answer["family"] = np.full(len(estimate), item and item.family, dtype=object)
        if item and item.symmetric is not None:
            answer["family"][item.symmetric] = "t"
        answer["location"], answer["scale"] = (item.location, item.scale) if item else (unknown, unknown)
        answer["df"] = np.full(len(estimate), item.df if item and item.df else np.nan)
    if model.classes:
        answer["class"] = np.array(model.classes, dtype=object)[(estimate >= 0.5).astype(int)]
    if model.terms.has_lots:
        answer["lot_total"] = estimate * (values[1] - values[0] + 1)
    return answer


def _by_rows(answer: Answer) -> list[dict[str, Any]]:
    columns = [_by_rows(column) if type(column) is dict else column.tolist() for column in answer.values()]
    return list(map(dict, map(zip, repeat(answer), zip(*columns, strict=False))))


def _warnings(model: FittedModel, forecast: Forecast) -> list[Notice]:
    warnings = []
    if (unusual := forecast.extrapolation.nonzero()[0]).size:
        places, rows = (set(indexes.tolist()) for indexes in forecast.out_of_range.nonzero())
        outside = quoted([model.terms.inputs[place].name for place in sorted(places)])
        causes = [f"{outside} is outside the range that the model has seen"] if places else []
        causes += ["the inputs come in a combination unlike any in the data"] if len(rows) < len(unusual) else []
        message = (
            f"In {row_list(unusual + 1)}, {', or '.join(causes)}. The estimate assumes that the same relationship "
            "holds there, and the interval does not cover that risk."
        )
        warnings.append(Notice(code="extrapolation", message=message))
    if not model.signed and (negative := (forecast.estimate < 0).nonzero()[0]).size:
        message = (
            f"The estimate is below zero in {row_list(negative + 1)}. If this is a cost, the equation does not hold "
            "there: try the power form."
        )
        warnings.append(Notice(code="negative_estimate", message=message))
    return warnings
