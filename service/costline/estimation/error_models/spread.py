"""The distribution of each row's cost."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from costline.estimation.arrays import Floats, Mask
from costline.estimation.links import Link

# Past this score a chance of zero makes no difference, and the normal's tail would soon underflow.
FAR_SCORE = 30


@lru_cache(maxsize=1024)
def quantile(probability: float, df: float | None) -> float:
    """The quantile of Student's t, or of the normal if `df` is None."""
    return float(ndtri(probability) if df is None else stdtrit(df, probability))


@dataclass(slots=True)
class Spread:
    """location + scale * T(df) for each row, on the scale of `link`."""

    link: Link
    location: Floats
    scale: Floats
    df: float | None
    # Rows that stay in the target's own units, since their estimate is not positive.
    symmetric: Mask | None = None
    # Each row's chance of costing nothing. `location` and `scale` are then those of its cost when it has one.
    zero: Floats | None = None

    def at(self, probability: float) -> Floats:
        return self.in_target_units(self.location + quantile(probability, self.df) * self.scale)

    def between(self, tail: float) -> tuple[Floats, Floats]:
        """The interval that leaves this probability on each side."""
        reach = quantile(tail, self.df) * self.scale
        return self.in_target_units(self.location + reach), self.in_target_units(self.location - reach)

    @property
    def median(self) -> Floats:
        return self.in_target_units(self.location)

    def in_target_units(self, value: Floats, rows: slice = slice(None)) -> Floats:
        """`value` has a last axis of these rows."""
        if self.zero is not None:
            value = self._among_positive_costs(value, rows, self.zero[rows])
        target = self.link.from_line(value)
        return target if self.symmetric is None else np.where(self.symmetric[rows], value, target)

    def _among_positive_costs(self, value: Floats, rows: slice, zero: Floats) -> Floats:
        """The lowest scores go to -inf, the log of zero, and the rest are stretched over the whole distribution."""
        location, scale = self.location[rows], self.scale[rows]
        score = (value - location) / scale
        above = np.minimum(ndtr(-np.minimum(score, FAR_SCORE)) / (1 - zero), 1)
        return np.where(score > FAR_SCORE, value, location - scale * ndtri(above))

    def among_all_costs(self, scores: Floats) -> Floats:
        """The inverse of that stretch, for scores. A cost of zero stands in the middle of the zeros."""
        if self.zero is None:
            return scores
        stretched = -ndtri(ndtr(-np.minimum(scores, FAR_SCORE)) * (1 - self.zero))
        return np.where(scores > FAR_SCORE, scores, np.where(scores == -np.inf, ndtri(self.zero / 2), stretched))
