"""A line over standardised terms, with the derivatives and the starting points that Newton's method needs.

Parameters are stacked, sets by parameters, and a line is sets by rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from costline.estimation.arrays import BLOCK, Floats, Ints, Mask, pieces
from costline.estimation.error_models.losses import Loss
from costline.estimation.links import Link

# An outlying predictor can hide a better minimum at these multiples of the log-space slopes.
_STEEPER = (-2, -0.7, 2, 3, 5, 8, 13)


@dataclass(frozen=True)
class Sets:
    """Training sets: `shares` of the loss (sets by rows), and which parameters are `free` (sets by parameters)."""

    shares: Floats
    free: Mask
    # How many directions each set's data determine, and whether that leaves a residual degree of freedom.
    rank: Ints
    has_residual_df: Mask
    # Each term's standard deviation in each set.
    deviation: Floats

    def __len__(self) -> int:
        return len(self.shares)

    def take(self, rows: Ints | slice) -> "Sets":
        return Sets(
            self.shares[rows], self.free[rows], self.rank[rows], self.has_residual_df[rows], self.deviation[rows]
        )


@dataclass(frozen=True)
class Restrictions:
    """The sum of the fixed terms in each row, and the least and the most for each free term's coefficient."""

    offset: Floats | None = None
    bounds: tuple[Floats, Floats] | None = None

    def divided(self, by: float) -> "Restrictions":
        offset = None if self.offset is None else self.offset / by
        return Restrictions(offset, self.bounds and (self.bounds[0] / by, self.bounds[1] / by))


UNRESTRICTED = Restrictions()


@dataclass(frozen=True)
class Goal:
    """The objective to minimise: a loss, a link and the actuals."""

    loss: Loss
    link: Link
    actual: Floats

    def total(self, line: Floats, shares: Floats) -> Floats:
        """Each set's loss: infinite where it is undefined."""
        total = np.vecdot(np.where(shares > 0, self.loss.value(self.link, self.actual, line), 0), shares)
        return np.where(np.isnan(total), np.inf, total)

    @property
    def log_actual(self) -> Floats:
        """For starting values, so a target that is not positive counts as the least that is."""
        return np.log(np.maximum(self.actual, self.actual.min(initial=1, where=self.actual > 0)))


def gradient_and_hessian(jacobian: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """J·first and J·diag(second)·Jᵀ. J is parameters by rows, for all sets or for each; the others sets by rows."""
    hessian = np.zeros((len(first), jacobian.shape[-2], jacobian.shape[-2]))
    for rows in pieces(first.shape[1], min(hessian[..., 0].size, 256), BLOCK):
        hessian += (jacobian[..., rows] * second[:, None, rows]) @ jacobian[..., rows].mT
    return np.matvec(jacobian, first), hessian


class Surface:
    """A line that is straight in its parameters: the intercept, then one for each column of `x`."""

    # How many parameters come before those of the terms.
    leading = 1

    def __init__(self, x: Floats, shares: Floats, intercept: bool, restrictions: Restrictions = UNRESTRICTED) -> None:
        self.intercept = intercept
        self.center = shares @ x * intercept
        self.basis = np.ones((x.shape[1] + 1, len(x)))
        np.subtract(x.T, self.center[:, None], out=self.basis[1:])
        self.deviation = np.sqrt(np.einsum("pn,pn,n->p", self.basis[1:], self.basis[1:], shares))
        self.basis[1:] /= self.deviation[:, None]
        offset = restrictions.offset
        self.mean_offset = 0.0 if offset is None else float(shares @ offset) * intercept
        self.offset: Floats | float = 0.0 if offset is None else offset - self.mean_offset
        self.low, self.high = np.full((2, self.leading + x.shape[1]), np.inf) * [[-1], [1]]
        if restrictions.bounds:
            self.low[self.leading :], self.high[self.leading :] = np.multiply(restrictions.bounds, self.deviation)

    def clipped(self, parameters: Floats) -> Floats:
        return np.minimum(np.maximum(parameters, self.low), self.high)

    def line(self, parameters: Floats) -> Floats:
        return parameters @ self.basis + self.offset

    def derivatives(self, parameters: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        """The loss's gradient and Hessian, from each row's derivatives in the line."""
        return gradient_and_hessian(self.basis, first, second)

    def natural(self, parameters: Floats) -> Floats:
        """From the standardised parameters of the search to those that a fitted model holds."""
        slopes = parameters[:, 1:] / self.deviation
        return np.column_stack([parameters[:, 0] - self.mean_offset - slopes @ self.center, slopes])

    def regress(self, y: Floats, weights: Floats, free: Mask) -> Floats:
        """Weighted least squares on the terms."""
        moment, gram = gradient_and_hessian(self.basis, weights * y, weights)
        gram *= free[:, None] & free[..., None]
        return np.matvec(np.linalg.pinv(np.nan_to_num(gram), hermitian=True, rtol=1e-12), moment) * free

    def best(self, starts: list[Floats], goal: Goal, sets: Sets) -> Floats:
        """For each set, the start with the least loss."""
        losses = [goal.total(self.line(start), sets.shares) for start in starts]
        return np.stack(starts)[np.argmin(losses, axis=0), np.arange(len(sets))]

    def starts(self, goal: Goal, sets: Sets) -> Iterator[Floats]:
        """Starting points from simpler fits, so that the user need give none."""
        starts = self._log_starts(goal, sets) if goal.link.multiplies else self._plain_starts(goal, sets)
        return map(self.clipped, starts)

    def _plain_starts(self, goal: Goal, sets: Sets) -> Iterator[Floats]:
        yield self.regress(goal.actual - self.offset, sets.shares, sets.free)
        if goal.loss.is_relative:
            yield self.regress(goal.actual - self.offset, sets.shares / goal.actual**2, sets.free)
            # Percentage errors need a positive line: the flattest that is allowed, raised until it is.
            flattest = self.clipped(self.regress(np.ones_like(goal.actual), sets.shares, sets.free))
            flattest[:, 0] += self.intercept * np.maximum(1 - self.line(flattest).min(axis=1), 0)
            yield flattest

    def _log_starts(self, goal: Goal, sets: Sets) -> Iterator[Floats]:
        logs = goal.log_actual
        logged = self.regress(logs - self.offset, sets.shares, sets.free)
        yield logged
        if not goal.loss.has_one_minimum:
            yield self.regress(logs - self.offset, sets.shares * np.exp(2 * logs), sets.free)
            if self.intercept:
                yield self.best([self._steeper(logged, by, goal, sets) for by in _STEEPER], goal, sets)

    def _steeper(self, fit: Floats, by: float, goal: Goal, sets: Sets) -> Floats:
        """Starting points with the slopes multiplied, and the intercept refitted to each."""
        start = self.clipped(fit * by)
        start[:, 0] = 0
        estimate = np.where(sets.shares > 0, np.exp(self.line(start)), 1)
        start[:, 0] = np.log(goal.loss.best_multiple(goal.actual, estimate, sets.shares))
        return start
