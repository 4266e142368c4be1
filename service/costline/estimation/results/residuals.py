"""Each training row's residual and influence, in the space where the model was fitted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from costline.estimation.arrays import Floats
from costline.estimation.error_models.losses import Loss
from costline.estimation.links import Link

# A row with leverage this near 1 is fitted exactly whatever its value, so its residual says nothing.
_OWN_PARAMETER = 1 - 1e-9
_ROUNDING = 1e-11
# Past this leverage, a row that is left out is estimated from the other terms, and not from none.
_MOST_LEVERAGE_LEFT_OUT = 0.8


@dataclass(frozen=True)
class Residuals:
    """`raw` is on the scale of the loss. `line_variance` is the model's own, in units of sigma²."""

    loss: Loss
    link: Link
    line: Floats
    raw: Floats
    weights: Floats | None
    line_variance: Floats
    df: float
    # Sigma², where it is not to be estimated from these rows.
    known_variance: float | None = None

    def _weighted(self, own: Floats) -> Floats:
        return own if self.weights is None else own * self.weights

    @cached_property
    def precision(self) -> Floats:
        """The inverse of each raw residual's variance, in units of sigma²."""
        return self._weighted(self.loss.precision(self.link, self.line))

    @cached_property
    def scaled(self) -> Floats:
        return self.raw * np.sqrt(self.precision)

    @cached_property
    def rss(self) -> float:
        return float(self.scaled @ self.scaled)

    @property
    def variance(self) -> float:
        return self.rss / self.df if self.known_variance is None else self.known_variance

    @cached_property
    def leverage(self) -> Floats:
        return np.minimum(self.line_variance * self._weighted(self.loss.line_weights(self.link, self.line)), 1)

    @cached_property
    def inflation_when_left_out(self) -> Floats:
        """By how much the variance of each row's line, and of its miss, would grow: 1 / (1 - leverage)."""
        return 1 / (1 - np.minimum(self.leverage, _MOST_LEVERAGE_LEFT_OUT))

    @property
    def line_variance_when_left_out(self) -> Floats:
        return self.line_variance * self.inflation_when_left_out

    @cached_property
    def slack(self) -> Floats:
        """1 - leverage, or NaN for a row that the fit passes through by construction."""
        return np.where(self.leverage < _OWN_PARAMETER, 1 - self.leverage, np.nan)

    @cached_property
    def standardized(self) -> Floats:
        return self.scaled / np.sqrt(self.variance * self.slack)

    @property
    def studentized(self) -> Floats:
        """Externally studentized: divided by the sigma that the other rows give."""
        if self.known_variance is not None:
            return self.standardized
        rest = self.df - self.standardized**2
        return self.standardized * np.sqrt((self.df - 1 if self.df > 1 else np.nan) / rest)

    @cached_property
    def scatter_trend(self) -> float:
        """Koenker's test of whether the scatter grows with the line, as a normal score. An exact fit has no scatter."""
        if self.rss <= _ROUNDING**2 * float(self.precision @ self.line**2):
            return 0.0
        noise, line = self.scaled**2 / self.variance, self.line - self.line.mean()
        noise -= noise.mean()
        return float(np.sqrt(len(line)) * (noise @ line) / np.linalg.norm(noise) / np.linalg.norm(line))

    @property
    def cooks_distance(self) -> Floats:
        parameters = len(self.raw) - self.df
        return self.standardized**2 * self.leverage / (self.slack * parameters)
