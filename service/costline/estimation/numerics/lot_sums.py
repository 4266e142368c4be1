"""The average cost of a lot on a learning curve, relative to the first unit.

`lots` is 2 by rows: each lot's first unit F and last unit L. `exponent` has a last axis of one, against the rows. It
may be complex, for exact derivatives.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from costline.estimation.arrays import Floats

# These units are summed one by one. From there on, Euler-Maclaurin is exact to rounding.
_EARLY_UNITS = np.arange(1.0, 25)
_BERNOULLI_OVER_FACTORIAL = (1 / 12, -1 / 720, 1 / 30240, -1 / 1209600)


def log_cumulative_average(exponent: NDArray[Any], lots: Floats) -> Floats:
    """ln((L^s - (F-1)^s) / (L - F + 1)), for s = exponent + 1."""
    first, last = lots
    # Written so that a short lot that comes late does not cancel.
    before = np.log1p(-np.where(first > 1, (last - first + 1) / last, 0))
    share = np.where(first > 1, -np.expm1((exponent + 1) * before), 1)
    return (exponent + 1) * np.log(last) + np.log(share / (last - first + 1))


def log_unit_average(exponent: NDArray[Any], lots: Floats) -> Floats:
    """ln(the mean of u^exponent, for u from F to L)."""
    first, last = lots
    start = np.maximum(first, _EARLY_UNITS[-1] + 1)
    logs = exponent * np.log(start)
    sums = _sum_over_first(exponent, start, np.maximum(last, start))
    if (early := np.flatnonzero(first < start)).size:
        inside = (first[early] <= _EARLY_UNITS[:, None]) & (last[early] >= _EARLY_UNITS[:, None])
        tail = np.where(last[early] >= start[early], sums[..., early] * np.exp(logs[..., early]), 0)
        sums[..., early], logs[..., early] = np.exp(exponent * np.log(_EARLY_UNITS)) @ inside + tail, 0
    return logs + np.log(sums * (1 / (last - first + 1)))


def _sum_over_first(exponent: Floats, start: Floats, end: Floats) -> Floats:
    """The sum of (u / start)^exponent."""
    rise = np.where(exponent == -1, 1e-30, exponent + 1)
    growth = np.expm1(rise * np.log1p((end - start) / start))
    at_end = (1 + growth) * (start / end)
    return (
        growth * start * (1 / rise) + at_end * (0.5 + _correction(exponent, end)) + 0.5 - _correction(exponent, start)
    )


def _correction(exponent: Floats, unit: Floats) -> Floats:
    """Euler-Maclaurin's odd derivatives of u^exponent at one end of a lot, over its value there, by Horner's rule."""
    inverse_square, total = 1 / unit**2, _BERNOULLI_OVER_FACTORIAL[-1] * np.ones(1)
    for order, weight in zip((5, 3, 1), _BERNOULLI_OVER_FACTORIAL[-2::-1], strict=True):
        total = weight + total * ((exponent - order) * (exponent - order - 1)) * inverse_square
    return total * exponent * (1 / unit)
