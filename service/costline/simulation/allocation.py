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
    reach = np.partition(distances, count)[count]
    # Most of the trials may tie at that distance, as when no risk happens in them.
    at_reach = np.flatnonzero((np.abs(distances - reach) <= rounding) & (distances > rounding))[:count]
    near = np.union1d(np.flatnonzero(distances <= max(reach - 2 * rounding, rounding)), at_reach)
    near = near[np.argsort(totals[near])]
    gaps = np.diff(totals[near])
    jumps = np.flatnonzero(gaps > gaps.sum() / 3) + 1
    return next(side for side in np.split(near, jumps) if totals[side[-1]] >= budget - rounding)


def allocate(near: Floats, by_covariance: Floats, budget: float, rounding: float, alike: Sequence[int]) -> Floats:
    """`near` is the elements that make up the total, by the trials near the budget. `alike` numbers their kinds.

    The covariance rule has little noise, and is exact for normal costs. It stands unless those trials contradict it.
    """
    least, most = near.min(axis=1), near.max(axis=1)
    distances = np.abs(near.sum(axis=0) - budget)
    if distances.max() <= rounding:
        amounts, weights = near.mean(axis=1), most - least
    else:
        amounts, weights = np.clip(by_covariance, least, most), np.zeros(len(near))
        # A risk may switch on within the wider window, where no straight line can follow it.
        nearest = (
            distances <= np.sort(distances)[min(len(distances) - 1, max(len(distances) // 5, _FEWEST_TRIALS_NEAR))]
        )
        for window in (near, near[:, nearest]):
            local, error, variances = _local_line(window, budget, rounding)
            # What no trial in the window shows may still happen in about one of that many.
            error += (most - least) / window.shape[1] * (variances <= rounding**2)
            amounts = np.where(np.abs(local - amounts) > _TOLERATED * error, local, amounts)
            weights = variances + weights / 100
    amounts = _summing_to(budget, np.clip(amounts, least, most), weights, least, most)
    # Measured from the least of its kind, so that a certain cost stays exact.
    lowest = np.full(max(alike) + 1, np.inf)
    np.minimum.at(lowest, alike, amounts)
    floors = lowest.take(alike)
    return np.asarray(floors + np.bincount(alike, amounts - floors).take(alike) / np.bincount(alike).take(alike))


def _local_line(window: Floats, budget: float, rounding: float) -> tuple[Floats, Floats, Floats]:
    """Each element's line against the total, at the budget. Also its standard error, and the element's variance."""
    count, means = window.shape[1], window.mean(axis=1)
    deviations = window - means[:, None]
    totals, gap = deviations.sum(axis=0), budget - means.sum()
    variances, spread = np.einsum("et,et->e", deviations, deviations) / count, float(totals @ totals) / count
    if spread <= rounding**2:
        return means, np.sqrt(variances / count), variances
    slopes = deviations @ totals / (count * spread)
    unexplained = np.maximum(variances - slopes**2 * spread, 0)
    return means + slopes * gap, np.sqrt(unexplained * (1 + gap**2 / spread) / count), variances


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
