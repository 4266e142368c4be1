"""Parametrisations of a + b * exp(c·x) for Newton's method, each with its grid of starting points."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from costline.estimation.arrays import Floats, ratio
from costline.estimation.numerics.surface import Goal, Sets, Surface, gradient_and_hessian


class _TriadSurface(Surface, ABC):
    """The search for starting points, which the parametrisations share."""

    leading = 2
    # The grid: logs of how much the power term changes between the middle of the data and its edge.
    reaches: Floats

    @abstractmethod
    def _encode(self, level: Floats, scale: Floats, exponents: Floats) -> Floats:
        """The parameters of level + scale * (exp(exponents·x) - 1)."""

    def starts(self, goal: Goal, sets: Sets) -> Iterator[Floats]:
        """The best rising and falling exponents on the grid, along the directions of two simpler fits."""
        free, terms = sets.free[:, 1:], self.basis[1:]
        logged = self.regress(goal.log_actual, sets.shares, free)
        weights = sets.shares * np.exp(-2 * logged @ self.basis) if goal.loss.is_relative else sets.shares
        weights = weights / weights.sum(axis=1, keepdims=True)
        # With one term there is only one direction.
        fits = [logged, self.regress(goal.actual, weights, free)] if len(terms) > 1 else [logged]
        for fit in fits:
            direction = fit[:, 1:] / np.abs(fit[:, 1:] @ terms * (sets.shares > 0)).max(axis=1, keepdims=True)
            for sign in (1, -1):
                grid = [self._start_at(sign * reach * direction, goal, weights) for reach in self.reaches]
                yield self.best(grid, goal, sets)

    def _start_at(self, exponents: Floats, goal: Goal, weights: Floats) -> Floats:
        """Given the exponents, the level and the scale follow by least squares."""
        exponents = np.clip(exponents, self.low[2:], self.high[2:])
        rise = np.expm1((exponents @ self.basis[1:] + self.offset) * (weights > 0))
        typical = np.vecdot(weights, rise)
        rise -= typical[:, None]
        scale = (weights * rise) @ goal.actual / np.vecdot(weights, rise**2)
        return self._encode(weights @ goal.actual - scale * typical, scale, exponents)


class GentleTriad(_TriadSurface):
    """level + (exp(bend * d·x) - 1) / bend, over (level, bend, d).

    That stays well behaved where c nears 0 and a and b run off in opposite directions.
    """

    reaches = np.geomspace(0.05, 4, 11)

    def _encode(self, level: Floats, scale: Floats, exponents: Floats) -> Floats:
        return np.column_stack([level, 1 / scale, scale[:, None] * exponents])

    def line(self, parameters: Floats) -> Floats:
        index = parameters[:, 2:] @ self.basis[1:]
        return parameters[:, :1] + index * _growth(parameters[:, 1:2] * index)

    def derivatives(self, parameters: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        x, bend = self.basis[1:], parameters[:, 1:2]
        index = parameters[:, 2:] @ x
        z = bend * index
        rise, small = np.exp(z), np.abs(z) < 0.01
        # The first two derivatives of `_growth`, by their series where the quotients would cancel.
        once = np.where(small, 1 / 2 + z * (1 / 3 + z * (1 / 8 + z * (1 / 30 + z / 144))), (rise - _growth(z)) / z)
        twice = np.where(small, 1 / 3 + z * (1 / 4 + z / 10), (rise - 2 * once) / z)
        jacobian = np.concatenate([np.ones_like(z)[:, None], (index**2 * once)[:, None], rise[:, None] * x], axis=1)
        gradient, hessian = gradient_and_hessian(jacobian, first, second)
        mixed, among_terms = gradient_and_hessian(x, first * index * rise, first * bend * rise)
        hessian[:, 1, 1] += np.vecdot(first, index**3 * twice)
        hessian[:, 1, 2:] += mixed
        hessian[:, 2:, 1] += mixed
        hessian[:, 2:, 2:] += among_terms
        return gradient, hessian

    def natural(self, parameters: Floats) -> Floats:
        level, bend = parameters[:, 0], parameters[:, 1]
        exponents = bend[:, None] * parameters[:, 2:] / self.deviation
        return np.column_stack([level - 1 / bend, np.exp(-exponents @ self.center) / bend, exponents])


def _growth(z: Floats) -> Floats:
    """(exp(z) - 1) / z."""
    return ratio(np.expm1(z), z, z != 0) + (z == 0)


class SteepTriad(_TriadSurface):
    """Over (a, the signed log of b, c): for exponents so large that b is all but zero."""

    reaches = np.geomspace(5.5, 30, 6)
    # Keeps the log of b's size positive, so that it can carry b's sign.
    _LIFT = 100

    def _encode(self, level: Floats, scale: Floats, exponents: Floats) -> Floats:
        return np.column_stack([level - scale, np.sign(scale) * (np.log(np.abs(scale)) + self._LIFT), exponents])

    def _power_term(self, parameters: Floats, index: Floats) -> Floats:
        scale = parameters[:, 1:2]
        return np.sign(scale) * np.exp(np.abs(scale) - self._LIFT + index)

    def line(self, parameters: Floats) -> Floats:
        return parameters[:, :1] + self._power_term(parameters, parameters[:, 2:] @ self.basis[1:] + self.offset)

    def derivatives(self, parameters: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        term = self.line(parameters * (np.arange(parameters.shape[1]) > 0))
        inner = np.repeat(self.basis[None], len(parameters), axis=0)
        inner[:, 0] = np.sign(parameters[:, 1:2])
        jacobian = np.hstack([np.ones_like(term)[:, None], term[:, None] * inner])
        gradient, hessian = gradient_and_hessian(jacobian, first, second)
        hessian[:, 1:, 1:] += gradient_and_hessian(inner, first, first * term)[1]
        return gradient, hessian

    def natural(self, parameters: Floats) -> Floats:
        exponents = parameters[:, 2:] / self.deviation
        at_zero = self._power_term(parameters, -exponents @ self.center[:, None] - self.mean_offset)
        return np.column_stack([parameters[:, 0], at_zero, exponents])


class RestrictedTriad(SteepTriad):
    """The exponents are parameters of their own, so they can be fixed or bounded. It searches gentle ones too."""

    reaches = np.append(GentleTriad.reaches, SteepTriad.reaches)
