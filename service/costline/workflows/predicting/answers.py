"""A forecast as the fields that a caller asked for, and the warnings on them."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from costline import memory
from costline.columns import Column
from costline.errors import Refusal, quoted, row_list
from costline.estimation.arrays import Floats, Ints
from costline.estimation.links import IDENTITY
from costline.estimation.model.contributions import Contributions
from costline.estimation.model.fitted import FittedModel
from costline.estimation.model.predict import Forecast
from costline.estimation.terms.design import Input
from costline.estimation.terms.notation import exact
from costline.limits import Limits
from costline.schemas.common import Notice
from costline.schemas.predictions import Cell, PredictionOptions
from costline.simulation.totals import total_of_rows
from costline.tables import Table

# Each value is an array over the rows, or a dict of them.
Answer = dict[str, Any]

# A row's estimate and median, and the centre and scale of its two spreads.
_FORECAST_BYTES = 6 * 8


def answer_fields(
    model: FittedModel, values: Floats, forecast: Forecast, options: PredictionOptions, wanted: Collection[str]
) -> Answer:
    """The fields that are `wanted`, but for an explanation's, and any that come with them at no cost."""
    item, line, estimate = forecast.item, forecast.line if model.has_line_interval else None, forecast.estimate
    tail, unknown = (1 - options.level) / 2, None if line else np.full(len(estimate), np.nan)
    answer: Answer = {"estimate": estimate, "median": forecast.median, "extrapolation": forecast.extrapolation}
    if "lower" in wanted or "upper" in wanted:
        answer["lower"], answer["upper"] = item.between(tail) if item else (unknown, unknown)
    if "mean_lower" in wanted or "mean_upper" in wanted:
        answer["mean_lower"], answer["mean_upper"] = line.between(tail) if line else (unknown, unknown)
    if "percentiles" in wanted:
        answer["percentiles"] = {exact(one): item.at(one / 100) if item else unknown for one in options.percentiles}
    if "family" in wanted:
        answer["family"] = np.full(len(estimate), item and item.link.family, dtype=object)
        if item and item.symmetric is not None:
            answer["family"][item.symmetric] = "t"
    if options.distribution:
        answer["location"], answer["scale"] = (item.location, item.scale) if item else (unknown, unknown)
        answer["df"] = np.full(len(estimate), item.df if item and item.df else np.nan)
    if "class" in wanted:
        answer["class"] = np.array(model.classes, dtype=object)[(estimate >= 0.5).astype(int)]
    if "lot_total" in wanted:
        answer["lot_total"] = estimate * (values[1] - values[0] + 1)
    return answer


def total_fields(
    model: FittedModel, values: Floats, forecast: Forecast, options: PredictionOptions, limits: Limits
) -> dict[str, Any]:
    # The total's own claims do not add to the prediction's, yet the rows and their forecast stay beside it.
    memory.hold(values.nbytes + _FORECAST_BYTES * values.shape[1], "this total", "Total fewer rows.")
    tail = (1 - options.level) / 2
    shares = [tail, 1 - tail, *(one / 100 for one in options.percentiles)]
    summed = total_of_rows(model, values, forecast, shares, limits)
    lower, upper, *rest = summed.quantiles.tolist()
    percentiles = dict(zip(map(exact, options.percentiles), rest, strict=True))
    return {"estimate": summed.estimate, "lower": lower, "upper": upper, "percentiles": percentiles}


def explanation_fields(explained: Contributions) -> Answer:
    if not (np.isfinite(explained.typical_estimate) and np.isfinite(explained.amounts).all()):
        raise Refusal(
            "invalid_request",
            "The typical item is too far from these rows to explain them. If the equation is a published one, "
            "give each of its terms a center or a range.",
        )
    count = explained.amounts.shape[1]
    return {
        "typical_estimate": np.full(count, explained.typical_estimate),
        "combine": np.array([explained.combine], dtype=object).repeat(count),
        "contributions": dict(zip(explained.names, explained.amounts, strict=True)),
    }


def as_given(inputs: Sequence[Input], values: Floats) -> dict[str, Cell]:
    """One item's inputs, as a request would give them."""
    columns = [Column(one.name, one.type, values[[place]], one.levels) for place, one in enumerate(inputs)]
    return Table(columns, 1).rows(0, 1)[0] if columns else {}


def answer_warnings(model: FittedModel, forecast: Forecast, row_numbers: Ints | None, level: float) -> list[Notice]:
    """`row_numbers` says how the caller counts the rows, where that is not from 1."""

    def named(rows: Ints) -> str:
        return row_list(rows + 1 if row_numbers is None else row_numbers[rows])

    warnings, item, tail = [], forecast.item, (1 - level) / 2
    if (unusual := forecast.extrapolation.nonzero()[0]).size:
        out_of_range = forecast.out_of_range[:, unusual]
        places = np.flatnonzero(out_of_range.any(axis=1)).tolist()
        outside = quoted([model.terms.inputs[place].name for place in places])
        verb = "is" if len(places) == 1 else "are"
        causes = [f"{outside} {verb} outside the range that the model has seen"] if places else []
        causes += (
            ["the inputs come in a combination unlike any in the data"] if not out_of_range.any(axis=0).all() else []
        )
        message = (
            f"In {named(unusual)}, {', or '.join(causes)}. The estimate assumes that the same relationship "
            "holds there, and the interval does not cover that risk."
        )
        warnings.append(Notice(code="extrapolation", message=message))
    if not model.signed and (negative := (forecast.estimate < 0).nonzero()[0]).size:
        message = (
            f"The estimate is below zero in {named(negative)}. If this is a cost, the equation does not hold "
            "there: try the power form."
        )
        warnings.append(Notice(code="negative_estimate", message=message))
    elif not model.signed and item and item.link is IDENTITY and (negative := (item.at(tail) < 0).nonzero()[0]).size:
        message = (
            f"The lower bound is below zero in {named(negative)}. This interval has one width for items of every size, "
            'so it is too wide for a small one. Let a comparison choose, or fit with "interval": "by_size".'
        )
        warnings.append(Notice(code="negative_estimate", message=message))
    return warnings
