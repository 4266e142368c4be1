"""A forecast as the fields that a caller asked for, and the warnings on them."""

from collections.abc import Callable, Collection, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from costline.columns import Column
from costline.data.tables import Table
from costline.documents.common import Notice, WarningCode
from costline.errors import Refusal, quoted, row_list
from costline.estimation.arrays import Floats, Ints
from costline.estimation.faults import BY_SIZE, form_code, sole
from costline.estimation.links import IDENTITY
from costline.estimation.model.contributions import Contributions, contributions
from costline.estimation.model.fitted import FittedModel
from costline.estimation.prediction.forecast import Forecast, Forecaster
from costline.estimation.prediction.inputs import Items
from costline.estimation.prediction.screening import Screened
from costline.estimation.terms.design import Input
from costline.estimation.terms.notation import exact
from costline.specs.predictions import LEVEL, Cell, PredictionOptions

# Each value is an array over the rows, or a dict of them.
Fields = dict[str, Any]

_TOO_WIDE = (
    ". This interval has one width for items of every size, so it is too wide for a small one. Let a comparison "
    "choose, or fit with " + BY_SIZE + "."
)


class Answer(NamedTuple):
    fields: Fields
    warnings: list[Notice]
    forecast: Forecast
    # With `explain`: the item that the rows are set against.
    typical_inputs: dict[str, Cell] | None


@np.errstate(all="ignore")
def answer(forecaster: Forecaster, items: Items, options: PredictionOptions, wanted: Collection[str]) -> Answer:
    """`wanted` comes from `wanted_fields`."""
    if options.on_fault == "skip":
        return _answer_sound_rows(forecaster, items, options, wanted)
    return _answer(forecaster.model, forecaster.predict(items), items.row_numbers, options, wanted)


def _answer_sound_rows(
    forecaster: Forecaster, items: Items, options: PredictionOptions, wanted: Collection[str]
) -> Answer:
    """Its `forecast` is of the sound rows only."""
    screened = Screened(forecaster, items, options.explain)
    numbers = np.arange(1, items.count + 1) if items.row_numbers is None else items.row_numbers
    forecast = forecaster.at(screened.values, screened.weights)
    figures = [name for name in wanted if name != "problem"]
    answered = _answer(forecaster.model, forecast, numbers[screened.sound], options, figures)
    fields, warnings = answered.fields, answered.warnings
    if (bad := np.delete(numbers, screened.sound)).size:
        fields = _with_nulls(fields, screened.sound, items.count)
        message = (
            f"There is no estimate for {row_list(bad)}, so a sum of the estimates falls short. 'problem' says why."
        )
        warnings = [Notice(code="row_skipped", message=message, rows=bad[:1000].tolist()), *warnings]
    fields["problem"] = screened.problems
    return answered._replace(fields={name: fields[name] for name in wanted}, warnings=warnings)


def _with_nulls(field: Any, rows: Ints, count: int) -> Any:
    """A field of only those `rows`, or a dict of such fields, as one of all `count` rows."""
    if isinstance(field, dict):
        return {name: _with_nulls(one, rows, count) for name, one in field.items()}
    whole = np.full(count, np.nan if field.dtype.kind == "f" else None)
    whole[rows] = field
    return whole


def _answer(
    model: FittedModel, forecast: Forecast, numbers: Ints | None, options: PredictionOptions, wanted: Collection[str]
) -> Answer:
    fields, typical = _fields(model, forecast, options, wanted), None
    warnings = answer_warnings(model, forecast, numbers, options.level)
    if options.explain:
        explained = contributions(model, forecast.values)
        typical = as_given(model.terms.inputs, explained.typical[:, 0])
        fields |= _explanation(explained)
    return Answer({name: fields[name] for name in wanted}, warnings, forecast, typical)


def flattened(fields: Fields) -> Fields:
    """As a table's columns, in which nothing is nested."""
    percentiles = {f"p{key}": column for key, column in fields.get("percentiles", {}).items()}
    parts = {f"contribution of {name}": column for name, column in fields.get("contributions", {}).items()}
    return {name: column for name, column in fields.items() if not isinstance(column, dict)} | parts | percentiles


def by_rows(fields: Fields) -> list[dict[str, Any]]:
    # A model of no inputs has no contributions, in any number of rows.
    columns: list[Any] = [
        (by_rows(column) or repeat({})) if type(column) is dict else column.tolist() for column in fields.values()
    ]
    return list(map(dict, map(zip, repeat(fields), zip(*columns, strict=False))))


def _fields(model: FittedModel, forecast: Forecast, options: PredictionOptions, wanted: Collection[str]) -> Fields:
    """The fields that are `wanted`, but for an explanation's, and any that come with them at no cost."""
    item, line, estimate = forecast.item, forecast.line if model.has_line_interval else None, forecast.estimate
    tail, unknown = (1 - options.level) / 2, None if line else np.full(len(estimate), np.nan)
    fields: Fields = {"estimate": estimate, "median": forecast.median, "extrapolation": forecast.extrapolation}
    if "lower" in wanted or "upper" in wanted:
        fields["lower"], fields["upper"] = item.between(tail) if item else (unknown, unknown)
    if "mean_lower" in wanted or "mean_upper" in wanted:
        fields["mean_lower"], fields["mean_upper"] = line.between(tail) if line else (unknown, unknown)
    if "percentiles" in wanted:
        fields["percentiles"] = {exact(one): item.at(one / 100) if item else unknown for one in options.percentiles}
    if "family" in wanted:
        # No family has a chance of exactly zero.
        family = item.link.family if item and item.zero is None else None
        fields["family"] = np.full(len(estimate), family, dtype=object)
        if item and item.symmetric is not None:
            fields["family"][item.symmetric] = "t"
    if options.distribution:
        fields["location"], fields["scale"] = (item.location, item.scale) if item else (unknown, unknown)
        fields["df"] = np.full(len(estimate), item.df if item and item.df else np.nan)
    if "class" in wanted:
        fields["class"] = np.array(model.classes, dtype=object)[(estimate >= 0.5).astype(int)]
    if "lot_total" in wanted:
        fields["lot_total"] = estimate * (forecast.values[1] - forecast.values[0] + 1)
    return fields


def _explanation(explained: Contributions) -> Fields:
    if not (np.isfinite(explained.typical_estimate) and np.isfinite(explained.amounts).all()):
        raise Refusal(
            "invalid_request",
            "The typical item is too far from these rows to explain them. If the equation is a published one, "
            "give each of its terms a center or a range.",
            path=("explain",),
        )
    count = explained.amounts.shape[1]
    return {
        "typical_estimate": np.full(count, explained.typical_estimate),
        "combine": np.array([explained.combine], dtype=object).repeat(count),
        "contributions": dict(zip(explained.names, explained.amounts, strict=True)),
    }


def as_given(inputs: Sequence[Input], values: Floats) -> dict[str, Cell]:
    """One item's inputs, as a request would give them."""
    places = {one.name: (place, one) for place, one in enumerate(inputs)}
    columns = [Column(one.name, one.type, values[[place]], one.levels) for place, one in places.values()]
    return Table(columns, 1).rows(0, 1)[0] if columns else {}


def answer_warnings(
    model: FittedModel,
    forecast: Forecast,
    row_numbers: Ints | None = None,
    level: float = LEVEL,
    name_rows: Callable[[Ints], str] = row_list,
) -> list[Notice]:
    """`row_numbers` says how the caller counts the rows, where that is not from 1."""

    def notice(code: WarningCode, before: str, rows: Ints, after: str, column: str | None = None) -> Notice:
        numbers = rows + 1 if row_numbers is None else row_numbers[rows]
        message = before + name_rows(numbers) + after
        return Notice(code=code, message=message, column=column, rows=numbers[:1000].tolist())

    warnings, item, tail = [], forecast.item, (1 - level) / 2
    if (unusual := forecast.extrapolation.nonzero()[0]).size:
        out_of_range = forecast.out_of_range[:, unusual]
        places = np.flatnonzero(out_of_range.any(axis=1)).tolist()
        outside = list(dict.fromkeys(model.terms.inputs[place].name for place in places))
        verb = "is" if len(outside) == 1 else "are"
        causes = [f"{quoted(outside)} {verb} outside the range that the model has seen"] if places else []
        causes += (
            ["the inputs come in a combination unlike any in the data"] if not out_of_range.any(axis=0).all() else []
        )
        after = (
            f", {', or '.join(causes)}. The estimate assumes that the same relationship "
            "holds there, and the interval does not cover that risk."
        )
        warnings.append(notice("extrapolation", "In ", unusual, after, sole(outside) if len(causes) == 1 else None))
    if not model.signed and (negative := (forecast.estimate < 0).nonzero()[0]).size:
        after = ". If this is a cost, the equation does not hold there: try the " + form_code("power") + " form."
        warnings.append(notice("negative_estimate", "The estimate is below zero in ", negative, after))
    elif not model.signed and item and item.link is IDENTITY and (negative := (item.at(tail) < 0).nonzero()[0]).size:
        warnings.append(notice("negative_estimate", "The lower bound is below zero in ", negative, _TOO_WIDE))
    return warnings
