"""A model's rows with their residuals, for the charts. A large dataset is sampled."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from costline.estimation.arrays import Floats, Ints, scattered
from costline.estimation.fit import Fit
from costline.estimation.results.observations import Observations
from costline.estimation.results.residuals import Residuals

_MOST_ROWS = 500_000
_MOST_CELLS = 11_000_000
# A row's leverage costs the square of the number of terms.
_MOST_PRODUCTS = 3_000_000_000
# A unit curve sums each lot's first units one by one.
_MOST_LOTS = 20_000
_ROUNDING = 1e-11
MOST_POINTS = 600
_EXTREMES = 10


@dataclass(frozen=True)
class Examined:
    train: Observations
    test: Observations
    residuals: Residuals

    @classmethod
    def of(cls, fit: Fit) -> Self | None:
        model, statistics = fit.model, fit.document.statistics
        if fit.table is None or statistics.df is None:
            return None
        width = len(model.parameters)
        most = _MOST_LOTS if model.terms.has_lots else _MOST_ROWS
        most = min(most, _MOST_CELLS // width, _MOST_PRODUCTS // width**2)
        train, test = (
            Observations.of(model, fit.table, rows[scattered(len(rows), most)]) for rows in (fit.train, fit.test)
        )
        # Rows less degrees of freedom must stay the number of parameters, which Cook's distance divides by.
        residuals = train.residuals(statistics.df - (len(fit.train) - len(train.actual)))
        sigma = 1.0 if statistics.sigma is None else statistics.sigma
        # A sample's residuals are standardised by the sigma of the whole fit.
        return cls(train, test, replace(residuals, known_variance=sigma**2))

    @property
    def is_perfect(self) -> bool:
        """A perfect fit's residuals are only rounding error, so charts of them would show false patterns."""
        actual = self.train.actual
        return bool(np.abs(actual - self.train.estimate).max() <= _ROUNDING * np.abs(actual).max())


def thinned(*measures: Floats, most: int = MOST_POINTS) -> Ints:
    """The points to draw: a random sample, and the highest and lowest few on each measure."""
    count = len(measures[0])
    if count <= most:
        return np.arange(count)
    ends = [largest(sign * measure, _EXTREMES) for measure in measures for sign in (1, -1)]
    return np.unique(np.concatenate([scattered(count, most - _EXTREMES * len(ends)), *ends]))


def largest(measure: Floats, count: int) -> Ints:
    """Positions, largest first. Undefined values are passed over."""
    top = np.argpartition(-measure, count)[:count] if len(measure) > count else np.arange(len(measure))
    top = top[np.argsort(-measure[top], kind="stable")]
    return top[~np.isnan(measure[top])]
