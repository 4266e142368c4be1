"""Whether a row's numbers are the sum or the mean of other rows, and how seldom chance would make them so.

Amounts are indexed by column, then row, and a blank is zero.
"""

import numpy as np

from costline.data.tables.grid import Floats, Indexes, Mask
from costline.progress import checkpoint

_TOLERANCE, _IN_PROPORTION, _SMALL_COUNT = 0.01, 0.03, 3
_NEAR, _NEAR_MISS_DIGITS = 0.4, 2
_PLACE_VALUES = 10.0 ** np.arange(12, -10, -1)
_GROSS_OVER_NET = 5
_MATCHES_AT_ONCE = 50_000


def agreement(own: Floats, expected: Floats, one_part: Floats, roundings: Floats | float) -> tuple[Floats, Floats]:
    """How well each row's `own` numbers match the `expected` ones: the digits that agree, and the share of columns.

    Three digits agree by chance once in 1,000. The arrays are (columns, candidate rows).
    `one_part` is one of the rows summed, and shows how finely they are written.
    """
    size, miss = abs(own), abs(own - expected)
    agrees = (own != 0) & (miss <= _TOLERANCE * size)
    step = np.ones(own.shape)
    step[agrees] = _last_digit(own[agrees])
    # The parts may have been rounded for display after they were added.
    agrees &= miss <= np.minimum(step, 1) * roundings / 2 + 1e-9 * size
    step[agrees] = np.minimum(step[agrees], _last_digit(one_part[agrees]))
    digits = np.where(agrees, np.log10(size / (step + 2 * miss)), np.nan)
    # Proportional columns, such as a count and its price, are not independent evidence, so only the weakest counts.
    portions = np.where(agrees, one_part / own, np.nan)
    in_proportion = np.fmin.reduce(portions) >= (1 - _IN_PROPORTION) * np.fmax.reduce(portions)
    digits = np.where(in_proportion, np.fmin.reduce(digits), np.nansum(digits, axis=0))
    share = agrees.sum(axis=0) / np.maximum(np.count_nonzero(own, axis=0), 1)
    # A rate or a year is far below its column's sum. But a near miss suggests that the match is chance.
    comes_near = (~agrees & (miss < _NEAR * abs(expected))).any(axis=0)
    return digits - _NEAR_MISS_DIGITS * (comes_near & (share <= 0.5)), share


class SumMatches:
    """Parallel arrays of matches: `row`, one of those `tried`, equals the sum of the adjacent rows `start:stop`."""

    def __init__(self, amounts: Floats, tried: Indexes, is_cued: Mask) -> None:
        running = np.cumulative_sum(amounts, axis=1, include_initial=True)
        rows, far = _candidate_runs(amounts, running, tried, is_cued[tried])
        is_above = far < rows
        start, stop = np.where(is_above, far, rows + 1), np.where(is_above, rows, far)
        digits, share = np.zeros((2, len(rows)))
        for first in range(0, len(rows), _MATCHES_AT_ONCE):
            checkpoint()
            some = slice(first, first + _MATCHES_AT_ONCE)
            sums = running[:, stop[some]] - running[:, start[some]]
            roundings = (stop[some] - start[some] + 1) * (stop[some] - start[some] > 1)
            digits[some], share[some] = agreement(amounts[:, rows[some]], sums, amounts[:, start[some]], roundings)
        # One number that repeats its neighbour's means nothing.
        holds = np.where(stop - start > 1, share > 0, share == 1)
        self.row, self.start, self.stop, self.is_above = rows[holds], start[holds], stop[holds], is_above[holds]
        self.digits, self.share, self.length = digits[holds], share[holds], (stop - start)[holds]


def _candidate_runs(amounts: Floats, running: Floats, rows: Indexes, is_cued: Mask) -> tuple[Indexes, Indexes]:
    """Pairs of a row and the far end of a run, above or below it, that sums to the row's number in some column."""
    has_negatives, places = amounts.min() < 0, running.shape[1]

    def in_column(column: int) -> Indexes:
        checkpoint()
        own, sums = amounts[column, rows], running[column]
        targets = np.stack([sums[rows] - own, sums[rows + 1] + own])
        far = _nearest(sums, targets)
        found = abs(sums[far] - targets) <= _TOLERANCE * abs(own)
        found &= (abs(own) > _SMALL_COUNT) | (own % 1 != 0)
        found &= np.stack([far[0] < rows, far[1] > rows + 1])
        if has_negatives:
            # Numbers of both signs add up to anything somewhere, so a run that mostly cancels needs another reason.
            gross = np.cumulative_sum(abs(amounts[column]), include_initial=True)
            parts = abs(gross[far] - gross[[rows, rows + 1]])
            is_all_the_rest = abs(far - rows) >= amounts.shape[1] - 1
            found &= (parts <= _GROSS_OVER_NET * abs(own)) | is_cued | is_all_the_rest
        return np.asarray((rows * places + far)[found])

    return np.divmod(np.unique(np.concatenate([*map(in_column, range(len(amounts)))])), places)


def _nearest(values: Floats, targets: Floats) -> Indexes:
    """The place of the value that is nearest to each target."""
    # The quicker sort leaves equal values in an order that depends on the processor.
    order = np.argsort(values)
    ordered = values[order]
    if (ordered[:-1] == ordered[1:]).any():
        order = np.argsort(values, kind="stable")
    return order[np.searchsorted((ordered[:-1] + ordered[1:]) / 2, targets)]


def best_non_overlapping(starts: Indexes, stops: Indexes, weights: Floats) -> list[int]:
    """Weighted interval scheduling: the spans of most weight that do not overlap."""
    order = np.argsort(stops)
    ended_before = np.searchsorted(stops[order], starts[order], side="right").tolist()
    best, chosen, count = [0.0], [], len(order)
    for weight, earlier in zip(weights[order].tolist(), ended_before, strict=True):
        best.append(max(best[-1], best[earlier] + weight))
    while count:
        is_taken = best[count] > best[count - 1]
        chosen += [order[count - 1]] if is_taken else []
        count = ended_before[count - 1] if is_taken else count - 1
    return chosen


def are_means(amounts: Floats, rows: Indexes, is_item: Mask) -> Mask:
    """Whether each row is the mean of all the items, or of those in the group above it."""
    items, stop = amounts[:, is_item], np.cumsum(is_item)[rows]
    edges = np.union1d(np.cumsum(is_item)[~is_item], [0])
    group_start = edges[np.maximum(np.searchsorted(edges, stop) - 1, 0)]
    running, filled = (np.cumulative_sum(one, axis=1, include_initial=True) for one in (items, items != 0))
    own, found = amounts[:, rows], np.zeros(len(rows), bool)
    for start, end in (group_start, stop), (np.zeros_like(stop), np.full_like(stop, items.shape[1])):
        # A blank is no part of a mean, but a zero is.
        for count in filled[:, end] - filled[:, start], end - start:
            digits, share = agreement(own, (running[:, end] - running[:, start]) / count, items[:, start], 1)
            found |= (end - start > 1) & (digits >= np.where(share > 0.5, 1.5, 3))
    return found


def is_statistic(row: Floats, items: Floats) -> bool:
    """Whether most of the row's numbers are one and the same statistic of the items."""
    row, items = row[row != 0], items[row != 0]
    if not row.size or items.shape[1] < 3:
        return False
    spreads = [items.var(axis=1, ddof=ddof) ** power for ddof in (0, 1) for power in (1, 0.5)]
    statistics = np.array([*np.percentile(items, [0, 50, 100], axis=1), np.count_nonzero(items, axis=1), *spreads])
    return bool((np.isclose(statistics, row, rtol=_TOLERANCE / 2, atol=0).mean(axis=1) > 0.5).any())


def _last_digit(values: Floats) -> Floats:
    """The place value of each number's last digit that is not zero: 100 for 1200, 0.01 for 1.25."""
    scaled = abs(values)[:, None] / _PLACE_VALUES
    whole = abs(scaled - np.rint(scaled)) <= scaled * 1e-13
    whole[:, -1] = True
    return _PLACE_VALUES[whole.argmax(axis=1)]
