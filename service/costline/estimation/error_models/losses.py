"""What a fit minimises. A loss says what a residual is, and how much each row weighs."""

from abc import ABC, abstractmethod
from typing import Literal

import numpy as np
from scipy.special import expit

from costline.estimation.arrays import Floats
from costline.estimation.error_models import AnyErrorModel
from costline.estimation.error_models.additive import Additive
from costline.estimation.error_models.binary import Binary
from costline.estimation.error_models.log_ratios import LogRatios
from costline.estimation.error_models.normal import NormalErrors
from costline.estimation.links import LOGIT, Link

LossName = Literal["least_squares", "in_target_units", "gamma_deviance", "percentage_error", "binomial_deviance"]
_TINY_COST = 1e-12


class Loss(ABC):
    """Arrays hold a value for each row, or a stack of such rows. `actual` is in the target's units."""

    name: LossName
    _errors: AnyErrorModel
    # Whether a miss counts as a share of the estimate, so that the estimate must be positive.
    is_relative = False
    # Whether a form that multiplies has a single minimum, so that one start will do.
    has_one_minimum = True
    # Whether the minimum is then scaled until the errors average zero, which costs a degree of freedom.
    removes_bias = False

    @abstractmethod
    def value(self, link: Link, actual: Floats, line: Floats) -> Floats: ...

    @abstractmethod
    def derivatives(self, link: Link, actual: Floats, line: Floats) -> tuple[Floats, Floats]:
        """The first and second derivatives of `value` in the line."""

    def error_model(self, link: Link, actual: Floats, line: Floats, weights: Floats | None, df: float) -> AnyErrorModel:
        """The standard interval of a fit by this loss."""
        return self._errors

    def link(self, form_link: Link) -> Link:
        return form_link

    def works_in_logs(self, link: Link) -> bool:
        """Whether the line is then a median, which a bias factor turns into a mean."""
        return False

    def fits_zeros(self, link: Link) -> bool:
        """Whether the estimate is still the mean where some costs are zero."""
        return False

    def response(self, link: Link, actual: Floats) -> Floats:
        """The target on the scale of the residuals."""
        return actual

    def residuals(self, link: Link, actual: Floats, line: Floats) -> Floats:
        return actual - link.from_line(line)

    def precision(self, link: Link, line: Floats) -> Floats:
        """The inverse of each residual's variance, in units of sigma²."""
        return np.ones_like(line)

    def line_weights(self, link: Link, line: Floats) -> Floats:
        """Each row's weight in iteratively reweighted least squares (IRLS)."""
        return self.precision(link, line) * link.slopes(link.from_line(line))[0] ** 2

    def log_jacobian(self, link: Link, actual: Floats) -> float:
        """The term that turns a log likelihood of the `response` into one of the target, so that all fits compare."""
        return 0.0

    def best_multiple(self, actual: Floats, estimate: Floats, shares: Floats) -> Floats:
        """The factor on the estimates that leaves the least loss, for a loss with several minima."""
        raise NotImplementedError

    def space(self, link: Link, target: str) -> str:
        """What the residuals are of, for a reader. Empty if they are of the target itself."""
        return ""


def _chained(link: Link, estimate: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """The chain rule: from derivatives in the estimate to derivatives in the line."""
    slope, bend = link.slopes(estimate)
    return first * slope, second * slope * slope + first * bend


class LeastSquares(Loss):
    """Squared errors on the line's own scale."""

    name = "least_squares"
    _errors = NormalErrors()

    def value(self, link: Link, actual: Floats, line: Floats) -> Floats:
        return self.residuals(link, actual, line) ** 2 / 2

    def derivatives(self, link: Link, actual: Floats, line: Floats) -> tuple[Floats, Floats]:
        return -self.residuals(link, actual, line), np.ones_like(line)

    def works_in_logs(self, link: Link) -> bool:
        return link.multiplies

    def fits_zeros(self, link: Link) -> bool:
        return link.keeps_mean_with_zeros

    def response(self, link: Link, actual: Floats) -> Floats:
        return link.to_line(actual)

    def residuals(self, link: Link, actual: Floats, line: Floats) -> Floats:
        return link.to_line(actual) - line

    def line_weights(self, link: Link, line: Floats) -> Floats:
        return np.ones_like(line)

    def log_jacobian(self, link: Link, actual: Floats) -> float:
        return -float(np.sum(np.log(link.slopes(actual)[0])))

    def space(self, link: Link, target: str) -> str:
        return link.scale_name and f"the {link.scale_name} of {target}"


class InTargetUnits(Loss):
    """Squared errors in the target's units: nonlinear least squares."""

    name = "in_target_units"
    _errors = Additive()
    has_one_minimum = False

    def value(self, link: Link, actual: Floats, line: Floats) -> Floats:
        return self.residuals(link, actual, line) ** 2 / 2

    def derivatives(self, link: Link, actual: Floats, line: Floats) -> tuple[Floats, Floats]:
        estimate = link.from_line(line)
        return _chained(link, estimate, estimate - actual, np.ones_like(line))

    def best_multiple(self, actual: Floats, estimate: Floats, shares: Floats) -> Floats:
        return np.vecdot(actual * estimate, shares) / np.vecdot(estimate**2, shares)


class _Relative(Loss):
    """A function of the ratio of actual to estimate."""

    is_relative = True

    @abstractmethod
    def _of_ratio(self, ratio: Floats) -> Floats: ...

    @abstractmethod
    def _in_log_estimate(self, ratio: Floats) -> tuple[Floats, Floats]:
        """The loss's first two derivatives in the log of the estimate."""

    def value(self, link: Link, actual: Floats, line: Floats) -> Floats:
        estimate = link.from_line(line)
        return self._of_ratio(actual / np.where(estimate > 0, estimate, np.nan))

    def derivatives(self, link: Link, actual: Floats, line: Floats) -> tuple[Floats, Floats]:
        estimate = link.from_line(line)
        first, second = self._in_log_estimate(actual / estimate)
        if link.multiplies:
            return first, second
        return _chained(link, estimate, first / estimate, (second - first) / estimate**2)

    def error_model(self, link: Link, actual: Floats, line: Floats, weights: Floats | None, df: float) -> AnyErrorModel:
        return LogRatios.of(actual, link.from_line(line), weights, df)

    def precision(self, link: Link, line: Floats) -> Floats:
        return link.from_line(line) ** -2

    def line_weights(self, link: Link, line: Floats) -> Floats:
        return np.ones_like(line) * link.relative_slope(link.from_line(line)) ** 2

    def space(self, link: Link, target: str) -> str:
        return "errors relative to the estimate"


class GammaDeviance(_Relative):
    """MUPE: reweighting by 1/f² settles exactly where this is stationary."""

    name = "gamma_deviance"

    def fits_zeros(self, link: Link) -> bool:
        return link.multiplies

    def value(self, link: Link, actual: Floats, line: Floats) -> Floats:
        # A zero's deviance is infinite, but only by a constant. A tiny cost in its place leaves the same minimum.
        return super().value(link, np.where(actual == 0, _TINY_COST, actual), line)

    def _of_ratio(self, ratio: Floats) -> Floats:
        # Far below 1, ratio - 1 has lost the ratio's digits.
        return (ratio - 1) - np.where(ratio > 1e-3, np.log1p(ratio - 1), np.log(ratio))

    def _in_log_estimate(self, ratio: Floats) -> tuple[Floats, Floats]:
        return 1 - ratio, ratio


class PercentageError(_Relative):
    """ZMPE: the least squared percentage error, scaled to zero bias. Both minimise the CV of actual / estimate."""

    name = "percentage_error"
    has_one_minimum = False
    removes_bias = True

    def _of_ratio(self, ratio: Floats) -> Floats:
        return (ratio - 1) ** 2 / 2

    def _in_log_estimate(self, ratio: Floats) -> tuple[Floats, Floats]:
        return (1 - ratio) * ratio, (2 * ratio - 1) * ratio

    def best_multiple(self, actual: Floats, estimate: Floats, shares: Floats) -> Floats:
        return np.vecdot((actual / estimate) ** 2, shares) / np.vecdot(actual / estimate, shares)


class BinomialDeviance(Loss):
    """Logistic regression. `actual` is 0 or 1."""

    name = "binomial_deviance"
    _errors = Binary()

    def link(self, form_link: Link) -> Link:
        return LOGIT

    def value(self, link: Link, actual: Floats, line: Floats) -> Floats:
        margin = (2 * actual - 1) * line
        return np.log1p(np.exp(-np.abs(margin))) - np.minimum(margin, 0)

    def derivatives(self, link: Link, actual: Floats, line: Floats) -> tuple[Floats, Floats]:
        # Written in the odds of the less likely class, which keep their digits when a probability nears 1.
        sign = 2 * actual - 1
        odds = np.exp(-np.abs(line))
        likelier = 1 / (1 + odds)
        wrong = np.where(sign * line > 0, odds, 1) * likelier
        return -sign * wrong, odds * likelier**2

    def precision(self, link: Link, line: Floats) -> Floats:
        return 1 / np.maximum(self.line_weights(link, line), 1e-300)

    def line_weights(self, link: Link, line: Floats) -> Floats:
        return expit(line) * expit(-line)


LEAST_SQUARES, IN_TARGET_UNITS, BINOMIAL_DEVIANCE = LeastSquares(), InTargetUnits(), BinomialDeviance()
GAMMA_DEVIANCE, PERCENTAGE_ERROR = GammaDeviance(), PercentageError()
LOSSES: dict[LossName, Loss] = {
    loss.name: loss for loss in (LEAST_SQUARES, IN_TARGET_UNITS, GAMMA_DEVIANCE, PERCENTAGE_ERROR, BINOMIAL_DEVIANCE)
}
