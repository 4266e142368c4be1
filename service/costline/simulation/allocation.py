"""Shares the budget among the elements: each gets what it costs, on average, when the total is at the budget."""

from collections.abc import Sequence

import numpy as np

from costline.estimation.arrays import Floats, Ints

_FEWEST_TRIALS_NEAR, _MOST_TRIALS_NEAR = 10, 1_000
MOST_TRIALS_AT = 5_000
# How far the covariance rule may be from what the trials near the budget show, in their standard errors.
_TOLERATED = 4


def trials_near(totals: Floats, budget: float, rounding: float) -> Ints:
    """The trials at the budget. Where there are few, the nearest, up to any jump in the S-curve."""
    distances = np.abs(totals - budget)
    if len(exact := np.flatnonzero(distances <= rounding)) >= _FEWEST_TRIALS_NEAR:
        return exact[:MOST_TRIALS_AT]
    count = max(_FEWEST_TRIALS_NEAR, min(_MOST_TRIALS_NEAR, len(totals) // 10))
    near = np.flatnonzero(distances <= np.partition(distances, count)[count] + rounding)
    near = near[np.argsort(totals[near])]
    gaps = np.diff(totals[near])
    jumps = np.flatnonzero(gaps > gaps.sum() / 3) + 1
    return next(side for side in np.split(near, jumps) if totals[side[-1]] >= budget - rounding)


def allocate(near: Floats, by_covariance: Floats, budget: float, alike: Sequence[int]) -> Floats:
    """`near` is the elements that make up the total, by the trials near the budget. `alike` numbers their kinds.

    The covariance rule has little noise, and is exact for normal costs. It stands unless those trials contradict it.
    """
    least, most, count = near.min(axis=1), near.max(axis=1), near.shape[1]
    means = near.mean(axis=1)
    near -= means[:, None]
    totals, gap = near.sum(axis=0), budget - means.sum()
    variances, spread = np.einsum("et,et->e", near, near) / count, float(totals @ totals) / count
    if spread <= (1e-12 * np.abs(means).max()) ** 2:
        amounts = means
    else:
        slopes = near @ totals / (count * spread)
        local = means + slopes * gap
        error = np.sqrt(np.maximum(variances - slopes**2 * spread, 0) * (1 + gap**2 / spread) / count)
        amounts = np.clip(by_covariance, least, most)
        amounts = np.where(np.abs(local - amounts) > _TOLERATED * error, local, amounts)
    amounts = _summing_to(budget, np.clip(amounts, least, most), variances, least, most)
    # Measured from the least of its kind, so that a certain cost stays exact.
    lowest = np.full(max(alike) + 1, np.inf)
    np.minimum.at(lowest, alike, amounts)
    floors = lowest.take(alike)
    return np.asarray(floors + np.bincount(alike, amounts - floors).take(alike) / np.bincount(alike).take(alike))


def _summing_to(budget: float, amounts: Floats, weights: Floats, least: Floats, most: Floats) -> Floats:
    """Spreads what is left by `weights`. What an element has no room for goes to the others."""
    while True:
        left = budget - amounts.sum()
        open_weights = weights * (amounts < most if left > 0 else amounts > least)
        if not open_weights.any():
            return amounts
        wanted = amounts + left * (open_weights / open_weights.sum())
        amounts = np.clip(wanted, least, most)
        if np.array_equal(amounts, wanted):
            return amounts
        weights = weights * (amounts == wanted)
