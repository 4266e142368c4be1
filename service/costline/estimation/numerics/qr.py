"""Weighted least squares by the triangular factor of the centred columns, refined to full precision."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dtpqrt, dtrtri

from costline.estimation.arrays import BLOCK, Floats, Ints, Mask, blocks, pieces, ratio, scattered, summed, times_upper
from costline.estimation.numerics import double_double as dd

# A column is dependent when the others reproduce it to this share of its size, near a spreadsheet's rounding.
_DEPENDENT = 1e-13
_MOST_REFINEMENTS = 12
# Cross-products square the condition number. Up to this one, that leaves as many digits as QR's own rounding.
WELL_CONDITIONED = 2.5
# Past this, columns may be dependent, and only Householder's QR can say.
_MOST_TO_WHITEN = 1e4
_ROWS_SAMPLED, _ROWS_SAMPLED_A_TERM = 1_000, 30
# The squares in a shorter column lose digits.
_UNDERFLOWS = 1e-140


class Refined(NamedTuple):
    """A solution to about 30 digits, and its residuals."""

    parameters: list[Fraction]
    residuals: Floats


@dataclass(frozen=True)
class Decomposition:
    """`r` is the triangular factor of sqrt(weights) * [1, x - center, y - level]. No intercept, no centring."""

    r: Floats
    center: Floats
    level: float
    intercept: bool

    @classmethod
    def of(
        cls,
        x: Floats,
        y: Floats,
        weights: Floats | None,
        intercept: bool,
        means: Floats | None = None,
        products_up_to: float = WELL_CONDITIONED,
    ) -> Self:
        """`x` is rows by terms. `r` has terms + 2 rows and columns. The terms' `means` save working them out.

        Many rows take Cholesky's factor of cross-products whose condition number proves to be within `products_up_to`.
        That is several times quicker than Householder's QR, which all else takes.
        """
        rows, terms = x.shape
        share = np.full(rows, 1 / rows) if weights is None else weights / weights.sum()
        center, level = np.zeros(terms), 0.0
        if intercept:
            center, level = share @ x if means is None else means, float(share @ y)
        table = _Table(x, y, weights, intercept, center, level)
        r = table.cholesky(products_up_to) if x.size > BLOCK and rows > _ROWS_SAMPLED_A_TERM * terms else None
        return cls(table.householder() if r is None else r, center, level, intercept)

    @cached_property
    def lengths(self) -> Floats:
        """The centred columns' norms."""
        return np.linalg.norm(self.r[1:-1, 1:-1], axis=0)

    @cached_property
    def _sizes(self) -> Floats:
        """The columns' lengths before centring, which is what their rounding errors scale with."""
        return np.hypot(self.lengths, self.center * self.r[0, 0])

    @cached_property
    def inverse(self) -> Floats:
        """The covariance's root for the level and the slopes. It is not finite where rank is lost."""
        square = self.r[:-1, :-1].copy(order="F")
        square[0, 0] = square[0, 0] or 1.0
        inverse, singular = dtrtri(square, overwrite_c=True)
        inverse[0] *= self.intercept
        return np.full_like(inverse, np.inf) if singular else inverse

    @cached_property
    def root(self) -> Floats:
        """(X'WX)^-1 = root @ root.T, for the intercept and the slopes."""
        return uncentred(self.inverse, self.center)

    @cached_property
    def inflation(self) -> Floats:
        """Each term's variance inflation factor."""
        return np.sum((self.inverse[1:] * self.lengths[:, None]) ** 2, axis=1)

    @cached_property
    def condition(self) -> float:
        """Near the condition number of the centred, scaled columns."""
        return float(np.sqrt(self.inflation.max(initial=1)))

    @cached_property
    def has_full_rank(self) -> bool:
        return bool((np.linalg.norm(self.inverse[1:] * self._sizes[:, None], axis=1) < 1 / _DEPENDENT).all())

    def dependent(self) -> Ints:
        """The terms that take part in a dependence."""
        scaled = ratio(self.r[1:-1, 1:-1], self._sizes, self._sizes > 0)
        _, values, vectors = np.linalg.svd(scaled)
        null = np.abs(vectors[values <= max(_DEPENDENT, values[-1])]) * np.linalg.norm(scaled, axis=0)
        return np.flatnonzero((null >= 1e-6 * null.max(axis=1, keepdims=True)).any(axis=0))

    def independent(self, among: Mask | bool = True) -> Ints:
        """The terms that are linearly independent of those before them."""
        columns = ratio(self.r[1:-1, 1:-1], self._sizes, (self._sizes > 0) & among)
        basis, kept = np.zeros_like(columns), list[int]()
        for index, column in enumerate(columns.T):
            known = basis[: len(kept)]
            rest = column - (known @ column) @ known
            rest -= (known @ rest) @ known
            if (length := np.linalg.norm(rest)) > 10 * _DEPENDENT:
                basis[len(kept)] = rest / length
                kept.append(index)
        return np.array(kept, dtype=np.intp)

    def _centred_solution(self) -> Floats:
        solution = self.inverse @ self.r[:-1, -1]
        solution[0] += self.level
        return solution

    def solution(self) -> Floats:
        return uncentred(self._centred_solution(), self.center)

    def refined(self, x: dd.Pair, y: Floats, weights: Floats | None) -> Refined:
        """Iterative refinement. `x` is rows by terms, as a high and a low part.

        Residuals and their cross-products are both carried in double-double, so each pass gains
        16 - log10(condition) digits even when the residuals are large.
        """
        solution = (self._centred_solution(), np.zeros(len(self.center) + 1))
        previous = np.inf
        for _ in range(_MOST_REFINEMENTS):
            residuals, gradient = self._residuals(x, y, weights, solution)
            pull = self.inverse.T @ gradient
            step = self.inverse @ pull
            solution = dd.add(solution, (step, 0 * step))
            size = np.linalg.norm(pull)
            if size <= 1e-22 * np.linalg.norm(self.r[:, -1]) / self.condition or size > previous / 4:
                break
            previous = float(size)
        level, *slopes = (Fraction(high) + Fraction(low) for high, low in zip(*solution, strict=True))
        shift = sum(slope * Fraction(center) for slope, center in zip(slopes, self.center, strict=True))
        return Refined([level - shift, *slopes], residuals)

    def _residuals(self, x: dd.Pair, y: Floats, weights: Floats | None, solution: dd.Pair) -> tuple[Floats, Floats]:
        residuals, width = np.empty(len(y)), len(self.center) + 1
        gradient = (np.zeros(width), np.zeros(width))
        for rows in pieces(len(y), width, BLOCK // 8):
            high, low = np.zeros((2, width, rows.stop - rows.start))
            high[0] = self.intercept
            high[1:], low[1:] = dd.exact_sum(x[0][rows].T, -self.center[:, None])
            low[1:] += x[1][rows].T
            fitted = dd.total(dd.multiply((high, low), (-solution[0][:, None], -solution[1][:, None])), axis=0)
            residual = dd.add(fitted, (y[rows], 0 * y[rows]))
            residuals[rows] = residual[0]
            if weights is not None:
                residual = dd.multiply(residual, (weights[rows], 0 * weights[rows]))
            gradient = dd.add(gradient, dd.total(dd.multiply((high, low), residual), axis=1))
        return residuals, gradient[0]


@dataclass(frozen=True)
class _Table:
    """sqrt(weights) * [1, x - center, y - level], which is only ever made a block of rows at a time."""

    x: Floats
    y: Floats
    weights: Floats | None
    intercept: bool
    center: Floats
    level: float

    @property
    def _width(self) -> int:
        return len(self.center) + 2

    def _block(self, rows: slice | Ints) -> Floats:
        y = self.y[rows]
        block = np.empty((len(y), self._width), order="F")
        block[:, 0], block[:, -1] = self.intercept, y - self.level
        np.subtract(self.x[rows], self.center, out=block[:, 1:-1])
        if self.weights is not None:
            block *= np.sqrt(self.weights[rows, None])
        return block

    def _products(self, whitener: Floats | None, part: slice) -> Floats:
        products = np.zeros((self._width, self._width))
        for rows in blocks(part.stop - part.start, self._width):
            columns = self._block(slice(part.start + rows.start, part.start + rows.stop)).T
            columns = columns if whitener is None else times_upper(columns, whitener)
            products += columns @ columns.T
        return products

    def _factor(self, products: Floats) -> tuple[Floats, float]:
        """The Cholesky factor, and an estimate of the condition number: infinite or NaN if it fails."""
        products[0, 0] += not self.intercept
        (r, failed), lengths = dpotrf(products), np.sqrt(products.diagonal())
        if failed or lengths.min() < _UNDERFLOWS:
            return r, np.inf
        return r, float(np.linalg.norm(dtrtri(r[:-1, :-1])[0] * lengths[:-1, None], axis=1).max())

    def householder(self) -> Floats:
        r = np.zeros((self._width, self._width), order="F")
        for rows in pieces(len(self.y), min(self._width, 256), BLOCK):
            r = dtpqrt(0, min(self._width, 16), r, self._block(rows), overwrite_a=True, overwrite_b=True)[0]
        return r

    def cholesky(self, most_condition: float) -> Floats | None:
        """Correlated columns are first divided by a rough factor, which all but undoes their correlation.

        A sample of the rows gives that factor. Where it misleads, as with a rare level, the first pass gives another.
        """
        rows, width = len(self.y), self._width
        sample = self._block(scattered(rows, max(_ROWS_SAMPLED, _ROWS_SAMPLED_A_TERM * width // 2)))
        r, condition = self._factor(sample.T @ sample)
        for _ in range(2):
            rough = r if most_condition < condition <= _MOST_TO_WHITEN else None
            whitener = None if rough is None else dtrtri(rough)[0]
            r, condition = self._factor(summed(partial(self._products, whitener), rows, width, width**2))
            r = r if rough is None else r @ rough
            if condition <= most_condition:
                r[0] *= self.intercept
                return r
            if not condition <= _MOST_TO_WHITEN:
                break
        return None


def uncentred(parameters: Floats, center: Floats) -> Floats:
    """Turn a level at `center` into an intercept, in a parameter vector or the rows of a root."""
    moved = parameters.copy()
    moved[0] -= center @ parameters[1:]
    return moved
