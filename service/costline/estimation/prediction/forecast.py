"""Estimates, intervals and the extrapolation flag, from a fitted model alone."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from costline.estimation.arrays import Floats, Ints, Mask, squared_lengths
from costline.estimation.error_models.spread import Spread
from costline.estimation.model.fitted import FittedModel
from costline.estimation.prediction.inputs import Items, gather, plain_numbers, weights
from costline.estimation.sample.checks import Fault, checked_design, refuse_rows
from costline.estimation.sample.levels import UNKNOWN_LEVEL

# Keeps a training row inside its own model's region, whatever the rounding.
REGION_SLACK = 1 + 1e-7


@dataclass(slots=True)
class Forecast:
    """`item` is the distribution of a new item and `line` that of the line. A model may have neither."""

    # The inputs by rows, and the rows' weights.
    values: Floats
    weights: Floats | None
    estimate: Floats
    median: Floats
    item: Spread | None
    line: Spread | None
    # Inputs by rows.
    out_of_range: Mask
    extrapolation: Mask


class Forecaster:
    """A model with what it needs for each prediction worked out once."""

    def __init__(self, model: FittedModel) -> None:
        self.model = model
        inputs, region = model.valid_inputs, model.region
        self._lowest = np.array([-np.inf if known.min is None else known.min for known in inputs])[:, None]
        self._highest = np.array([np.inf if known.max is None else known.max for known in inputs])[:, None]
        self._unseen = {index: known.unseen for index, known in enumerate(inputs) if known.unseen}
        new_levels = model.uncertainty.new_levels
        self._new_levels = {index: new_levels[known.name] for index, known in enumerate(inputs) if known.pooled}
        self._ceilings = model.form.ceilings(model.terms)
        same_root = region is not None and np.array_equal(region.root, model.uncertainty.root)
        self._variance_is_leverage = same_root and not self._ceilings
        self._numeric_inputs = [known.name for known in inputs] if all(one.type == "number" for one in inputs) else []

    def predict(self, items: Items) -> Forecast:
        """Every prediction of a caller's rows comes this way."""
        model = self.model
        values = plain_numbers(self._numeric_inputs, items.rows) if items.rows and self._numeric_inputs else None
        if values is None:
            values = gather(model.terms, items)
        row_weights = weights(model.weighting, items) if model.weighting else None
        if items.release:
            items.release()
        return self.at(values, row_weights, items.row_numbers)

    def at(self, values: Floats, weights: Floats | None = None, row_numbers: Ints | None = None) -> Forecast:
        """For inputs that are already arrays, such as the points of a chart."""
        model = self.model
        design = checked_design(model.terms, values, row_numbers)
        line = model.line(design)
        estimate = model.estimate(design, line)
        variance = model.line_variance(design)
        if not math.isfinite(estimate.dot(variance)):
            refuse_rows([overflow_fault(estimate, variance)], row_numbers)
        out_of_range = (values < self._lowest) | (values > self._highest)
        for index, unseen in self._unseen.items():
            out_of_range[index] = np.isin(values[index], unseen)
        for index, of_a_new_level in self._new_levels.items():
            out_of_range[index] = values[index] == UNKNOWN_LEVEL
            variance = variance + of_a_new_level * out_of_range[index]
        extrapolation = np.logical_or.reduce(out_of_range)
        if region := model.region:
            leverage = variance if self._variance_is_leverage else squared_lengths(self._capped(design.x), region.root)
            extrapolation = extrapolation | (leverage > region.limit * REGION_SLACK)
        if model.floor is not None:
            extrapolation = extrapolation | (line < model.floor)
        if not model.has_interval:
            return Forecast(
                values, weights, estimate, model.link.from_line(line), None, None, out_of_range, extrapolation
            )
        item, mean = model.errors.spreads(model.row_values(design, line, estimate, variance, weights))
        return Forecast(values, weights, estimate, item.median, item, mean, out_of_range, extrapolation)

    def _capped(self, x: Floats) -> Floats:
        x = x.copy() if self._ceilings else x
        for term, ceiling in self._ceilings.items():
            x[:, term] = np.minimum(x[:, term], ceiling)
        return x


def overflow_fault(estimate: Floats, variance: Floats) -> Fault:
    endless = ~(np.isfinite(estimate) & np.isfinite(variance))
    return Fault("invalid_request", endless, "The estimate overflows in ", ". Check the inputs' units.")


class NamedModel(NamedTuple):
    """A model with what it is called: `key` tells it from others, and `name` is for people."""

    key: str
    name: str
    forecaster: Forecaster
