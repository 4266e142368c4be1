"""The errors of an anchored learning curve, which go along a path from lot to lot.

Variances are in units of sigma². A stretch of units is given by its `ends`: the unit before its first, and its last.
"""

from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import roots_sh_jacobi

from costline.estimation.arrays import Floats, ratio
from costline.estimation.error_models.error_model import ErrorModel, RowValues, SheetFormulas, SheetSpread
from costline.estimation.error_models.normal import NormalErrors
from costline.estimation.error_models.spread import Spread
from costline.estimation.frozen import Frozen
from costline.estimation.links import Link

# A lot shorter than this share of a typical one is taken to be no noisier.
SHORTEST = 0.5
# A walk's average over a lot has the variance ∫ 2(1 - s) time(s) ds, where s is the share of the lot's cost so far.
SHARES, _weights = roots_sh_jacobi(3, 2, 1)
SHARE_WEIGHTS = _weights / _weights.sum()
# A path is drawn as its averages between these times: finely for the next lots, then ever more coarsely.
_TIMES = np.append(np.arange(0, 8, SHORTEST), 8 * 1.3 ** np.arange(17))
PATH_SCORES = len(_TIMES) - 1
_BEYOND_ANY_UNIT = 1e13


class Path(Frozen):
    """A level that wanders from the unit `start` on, and noise about it. Time is counted in typical lots."""

    start: float
    # A typical lot has `lot_size` units at the start, and `growth` more for each unit since.
    lot_size: float
    growth: float
    # The level's variance at the start, what each lot adds to that, and one lot's noise.
    level: float
    wander: float
    noise: float
    # The cost of the first u units grows as u to this power.
    power: float

    def time(self, units: Floats) -> Floats:
        return np.log1p(self.growth * np.maximum(units - self.start, 0) / self.lot_size) / self.growth

    def unit_at(self, times: Floats) -> Floats:
        return np.minimum(self.start + self.lot_size * np.expm1(self.growth * times) / self.growth, _BEYOND_ANY_UNIT)

    def variance(self, ends: Floats, weights: Floats | float) -> Floats:
        """Of the average error of each stretch of units."""
        (before, through), (began, ended) = ends**self.power, self.time(ends)
        times = self.time((before + SHARES[:, None] * (through - before)) ** (1 / self.power))
        noise = self.noise / (weights * np.maximum(ended - began, SHORTEST))
        return np.asarray(self.level + self.wander * (SHARE_WEIGHTS @ times) + noise)

    def directions(self, ends: Floats) -> Floats:
        """Rows by scores: how far each of the path's independent scores moves a stretch's average error."""
        before, through = (ends**self.power)[:, :, None]
        spent = ratio(np.clip(self._edges, before, through) - before, through - before, through > before)
        return np.diff(spent) @ self._root

    @cached_property
    def _edges(self) -> Floats:
        return np.asarray(np.append(self.unit_at(_TIMES[:-1]), _BEYOND_ANY_UNIT) ** self.power)

    @cached_property
    def _root(self) -> Floats:
        lengths = np.diff(_TIMES)
        middles = _TIMES[:-1] + lengths / 2
        # A path with no noise and no wander has a singular covariance.
        own = self.noise / lengths - self.wander * lengths / 6 + 1e-10 * (1 + self.level)
        covariance = self.level + self.wander * np.minimum.outer(middles, middles) + np.diag(own)
        return np.asarray(np.linalg.cholesky(covariance), dtype=float)


class Wandering(ErrorModel):
    """Normal errors in logs. Each lot's variance comes from the model's paths, and is passed in as its weight."""

    kind: Literal["wandering"] = "wandering"
    assumes_even_scatter = False

    def spreads(self, at: RowValues) -> tuple[Spread, Spread]:
        return NormalErrors().spreads(at)

    def sheet_formulas(self, link: Link) -> SheetFormulas:
        item = SheetSpread("fitted_line", "sigma*SQRT(line_variance+path_variance)")
        return SheetFormulas(item, NormalErrors().sheet_formulas(link).line, link.sheet_from_line)
