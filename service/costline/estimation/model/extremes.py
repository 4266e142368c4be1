"""Rounds the figures of a model that come from a single project, so that a saved model gives no cost away.

The floor is half the cheapest cost. The smallest and largest held-out estimates, beside the model's own for the same
items, give those projects' misses.
"""

from math import floor, log10

import numpy as np

from costline.estimation.arrays import Floats
from costline.estimation.error_models.by_size import BySize
from costline.estimation.model.fitted import FittedModel

# The preferred numbers of the R10 series, each about a quarter above the last.
_STEPS = (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8, 10)
_SLACK = 1e-9


def with_rounded_extremes(model: FittedModel) -> FittedModel:
    """The model itself, if they are round already."""
    rounded = model
    if model.floor is not None:
        least = float(model.link.from_line(np.array(model.floor)))
        if (below := _round_numbers_about(least)[0]) < least * (1 - _SLACK):
            rounded = rounded.model_copy(update={"floor": float(model.link.to_line(np.array(below)))})
    if isinstance(errors := model.errors, BySize):
        ends = {
            "smallest": _round_numbers_about(errors.smallest)[0],
            "largest": _round_numbers_about(errors.largest)[1],
        }
        if ends != {"smallest": errors.smallest, "largest": errors.largest}:
            rounded = rounded.model_copy(update={"errors": errors.model_copy(update=ends)})
    return rounded


def rounded_down(values: Floats) -> Floats:
    distinct, places = np.unique(values, return_inverse=True)
    below = np.array([_round_numbers_about(one)[0] for one in distinct.tolist()])
    return below[places].reshape(np.shape(values))


def _round_numbers_about(value: float) -> tuple[float, float]:
    if not 1e-300 < value < 1e300:
        return value, value
    near = [float(f"{step}e{floor(log10(value))}") for step in _STEPS]
    below = max(one for one in near if one <= value * (1 + _SLACK))
    return below, min(one for one in near if one >= value * (1 - _SLACK))
