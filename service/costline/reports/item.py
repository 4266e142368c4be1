"""The one item that a report or a page was asked to estimate."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from costline.estimation.arrays import Floats
from costline.estimation.fit import Fit
from costline.estimation.prediction.answers import answer_warnings
from costline.estimation.prediction.forecast import Forecast
from costline.estimation.prediction.inputs import in_rows
from costline.estimation.prediction.one_item import item_in_query
from costline.estimation.sample.checks import one_item
from costline.estimation.sample.levels import UNKNOWN_LEVEL


@dataclass(frozen=True)
class Item:
    forecast: Forecast
    warnings: Sequence[str]
    # By input, a label that a pooled category has never seen.
    unlisted_levels: dict[str, str]

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, fit: Fit, inputs: Iterable[tuple[str, Any]]) -> Self:
        """Read, checked and warned of as the one row of a prediction would be."""
        model = fit.model
        row = item_in_query(model, inputs)
        with one_item():
            forecast = fit.forecaster.predict(in_rows([row]))
        codes = zip(model.terms.inputs, forecast.values[:, 0], strict=True)
        unlisted = {
            one.name: str(row[one.name]) for one, code in codes if one.type == "category" and code == UNKNOWN_LEVEL
        }
        # In a report, "row 1" would be taken for the first of the past projects.
        warnings = answer_warnings(model, forecast, name_rows=lambda rows: "this item")
        return cls(forecast, [warning.text for warning in warnings], unlisted)

    @property
    def values(self) -> Floats:
        """A column of the model's inputs."""
        return self.forecast.values

    @property
    def weights(self) -> Floats | None:
        return self.forecast.weights
