"""Generalised least squares for lots whose level wanders: a random walk averaged over each lot, plus noise.

The differences between neighbouring lots have a tridiagonal covariance, so the work is linear in the number of lots.
Time is counted in typical lots, and variances in units of sigma², the variance of one typical lot's difference.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg.lapack import dpbtrf, dtbtrs

from costline.estimation.arrays import Floats

# The latest changes of lot size that say how lots are growing, and the most growth that is taken to go on.
_RECENT_CHANGES = 5
_MOST_GROWTH = np.log(1.3)
# A lot's typical size is the median of this many, so two odd lots in a row do not set it.
_NEIGHBOURS = 5
# However much of a miss lasts, a lot smaller than its neighbours is noisier than they are.
_SMALL_LOT_NOISE = 0.5


def wander_of(lasting: float) -> float:
    """The walk's variance for each typical lot. Two neighbouring averages of a walk differ by 2/3 of that."""
    return 1.5 * lasting


def noise_of(lasting: float) -> float:
    return (1 - lasting) / 2


@dataclass(frozen=True)
class Schedule:
    """How long each lot took, and each gap between lots, in typical lots of its time."""

    typical_sizes: Floats
    # The log of the ratio of one lot's size to the last, lately.
    growth: float
    durations: Floats
    gaps: Floats
    # How many typical lots each is worth as evidence.
    weights: Floats

    @classmethod
    def of(cls, lots: Floats, weights: Floats | float) -> Self:
        """`lots` are in order, and `weights` average 1."""
        first, last = lots
        sizes = last - first + 1
        logs = np.log(sizes)
        growth = min(max(float(_middle(np.diff(logs[-_RECENT_CHANGES - 1 :]))), 0), _MOST_GROWTH)
        trend = growth * np.arange(len(logs))
        typical = np.exp(trend + _running_median(logs - trend))
        gaps = (first[1:] - last[:-1] - 1) / np.sqrt(typical[1:] * typical[:-1])
        return cls(typical, growth, sizes / typical, gaps, weights * sizes / typical)

    def noise(self, lasting: float) -> Floats:
        return noise_of(lasting) / self.weights + _SMALL_LOT_NOISE * np.maximum(1 / self.weights - 1, 0)


def _middle(values: Floats) -> Floats:
    """The median along the last axis. On a few values, `np.median` takes five times as long."""
    ordered, count = np.sort(values), values.shape[-1]
    return np.asarray(ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2


def _running_median(values: Floats) -> Floats:
    """The last few share one window. The first few stand for themselves, since production starts with small lots."""
    width = min(_NEIGHBOURS, len(values))
    medians = _middle(sliding_window_view(values, width))
    return np.concatenate([values[: (width - 1) // 2], medians, medians[-1:].repeat(width // 2)])


class Whitened(NamedTuple):
    """A table's differences from lot to lot, made independent."""

    rows: Floats
    # Half the log determinant of the differences' covariance.
    log_scale: float
    # Each column's value at the end of the last lot, without that lot's noise, and the variance of that.
    at_end: Floats
    end_variance: float


def whitened(table: Floats, schedule: Schedule, lasting: float) -> Whitened:
    """`table` is lots by columns. `lasting` is the share of a difference that is the walk's."""
    walk, noise = wander_of(lasting) * schedule.durations, schedule.noise(lasting)
    # The variance of a lot's miss from the level at one of its ends, and its covariance with that from the other.
    own, shared = walk / 3 + noise, noise - walk / 6
    bands = np.array([own[:-1] + own[1:] + wander_of(lasting) * schedule.gaps, -shared[1:]])
    factor = dpbtrf(bands, lower=1)[0]
    rows = dtbtrs(factor, table[1:] - table[:-1], uplo="L")[0]
    gain = shared[-1] / factor[0, -1]
    return Whitened(rows, float(np.log(factor[0]).sum()), table[-1] - gain * rows[-1], float(own[-1] - gain**2))
