"""The distribution of each row's cost."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtri, stdtrit

from costline.estimation.arrays import Floats, Mask
from costline.estimation.links import Link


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
        target = self.link.from_line(value)
        return target if self.symmetric is None else np.where(self.symmetric[rows], value, target)
