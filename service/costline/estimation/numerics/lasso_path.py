"""Exact lasso and elastic net paths, followed for many training sets in step (Efron et al. 2004).

Slopes b solve xy - (gram + l2) b = pull * sign(b) on the active terms, where pull is l1 / 2. They are
straight in the pull between events, and at each event one term enters or leaves.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from costline.estimation.arrays import Floats, Ints, Mask
from costline.estimation.numerics.gram import NEGLIGIBLE, Summary
from costline.progress import checkpoint

OnGrowth = Callable[[int], None]

_EMPTY = -1
_SLOTS_AT_A_TIME = 8


def follow(
    summary: Summary, pulls: Floats, l2: Floats, most_active: int, on_growth: OnGrowth = lambda elements: None
) -> Floats:
    """Slopes as sets by `l2` by `pulls` by terms. Each set has its own descending pulls.

    A path ends early, in NaN, where it would need more than `most_active` terms. `on_growth` is told how many
    elements the paths need, as that grows.
    """
    paths = _Paths(summary, l2, most_active, on_growth)
    grid = np.repeat(pulls, len(l2), axis=0)
    # The last term stands for an empty slot.
    slopes = np.zeros((*grid.shape, summary.xy.shape[1] + 1))
    waiting, end = grid < paths.pull[:, None], grid[:, -1]
    running = waiting[:, -1].copy()
    for _ in range(100 + 20 * most_active):
        if not running.any():
            break
        checkpoint()
        direction, change = paths.direction()
        distance, term, leaves, slot = paths.next_event(direction, change)
        left = paths.pull - end
        arrives = distance >= left
        distance = np.minimum(distance, left) * running
        floor = np.where(arrives & running, -1, paths.pull - distance)
        path, point = np.nonzero(waiting & (grid >= floor[:, None]))
        there = paths.slopes[path] + (paths.pull[path] - grid[path, point])[:, None] * direction[path]
        slopes[path[:, None], point[:, None], paths.terms[path]] = there
        waiting[path, point] = False
        paths.advance(distance, direction, change)
        running &= ~arrives & (leaves | (paths.active < most_active))
        paths.switch(term, slot, running & ~leaves, running & leaves)
    slopes[waiting] = np.nan
    return slopes.reshape(len(pulls), len(l2), *slopes.shape[1:])[..., :-1]


class _Paths:
    """One row per set and l2. Active terms sit in slots, which hold their slopes and the inverse of gram + l2."""

    def __init__(self, summary: Summary, l2: Floats, most_active: int, on_growth: OnGrowth) -> None:
        self._summary, self._shape, self._most_active = summary, (len(summary.xy), len(l2)), most_active
        self._on_growth, count = on_growth, len(summary.xy) * len(l2)
        self._each = np.arange(count)
        self._usable = np.repeat(summary.usable, len(l2), axis=0)
        self._may_enter = self._usable.copy()
        self._correlation = np.repeat(summary.xy, len(l2), axis=0)
        self._diagonal = (summary.diagonal[:, None] + l2[:, None]).reshape(count, -1)
        self.pull = np.abs(self._correlation).max(axis=1)
        self.active = np.zeros(count, dtype=np.intp)
        self.terms: Ints = np.zeros((count, 0), dtype=np.intp)
        self.slopes: Floats = np.zeros((count, 0))
        self._signs: Floats = np.zeros((count, 0))
        self._inverse: Floats = np.zeros((count, 0, 0))
        self._compacts: Floats = np.zeros((count, 0, self._compact(self.active).shape[1]))
        self._add_slots()

    def _add_slots(self) -> None:
        count, slots = len(self._each), min(self._signs.shape[1] + _SLOTS_AT_A_TIME, self._most_active)
        # Each array stands for a moment beside its larger copy, or its update.
        self._on_growth(2 * count * slots * (slots + self._compacts.shape[2]))
        self.terms = _padded(self.terms, (count, slots), _EMPTY)
        self.slopes, self._signs = _padded(self.slopes, (count, slots)), _padded(self._signs, (count, slots))
        self._inverse = _padded(self._inverse, (count, slots, slots))
        self._compacts = _padded(self._compacts, (count, slots, self._compacts.shape[2]))

    def _compact(self, term: Ints) -> Floats:
        return self._summary.compact(term.reshape(self._shape)).reshape(len(term), -1)

    def direction(self) -> tuple[Floats, Floats]:
        """As the pull falls: how the slots' slopes rise, and how the other terms' correlations fall."""
        direction = np.matvec(self._inverse, self._signs)
        change = self._summary.expanded(np.vecmat(direction, self._compacts).reshape(*self._shape, -1))
        return direction, change.reshape(len(direction), -1)

    def next_event(self, direction: Floats, change: Floats) -> tuple[Floats, Ints, Mask, Ints]:
        """How far the pull can fall, which term would then enter, whether one leaves instead, and the slot."""
        pull = self.pull[:, None]
        # Speeds, not distances, so that nothing is divided by a closing rate of zero.
        speed = _speed(1 - 1e-10 - change, pull - self._correlation)
        np.maximum(speed, _speed(1 - 1e-10 + change, pull + self._correlation), out=speed)
        speed *= self._may_enter
        shrinking = _speed(-self._signs * direction, self._signs * self.slopes)
        term, slot = speed.argmax(axis=1), shrinking.argmax(axis=1)
        enter_speed, leave_speed = np.maximum(speed[self._each, term], 1e-300), shrinking[self._each, slot]
        return 1 / np.maximum(enter_speed, leave_speed), term, leave_speed > enter_speed, slot

    def advance(self, distance: Floats, direction: Floats, change: Floats) -> None:
        self.slopes += distance[:, None] * direction
        change *= distance[:, None]
        self._correlation -= change
        self.pull = self.pull - distance

    def switch(self, term: Ints, leaving: Ints, enters: Mask, leaves: Mask) -> None:
        """Both events change the inverse by one outer product."""
        if self.active.max(initial=0, where=enters) == self._signs.shape[1]:
            self._add_slots()
        compact, own = self._compact(term), self._diagonal[self._each, term]
        # The inverse is zero in empty slots, so what they last held counts for nothing.
        shared = self._summary.entries(self._compacts, term, compact)
        vector = np.matvec(self._inverse, shared)
        pivot = own - np.vecdot(shared, vector)
        self._may_enter[self._each, term] &= ~enters
        # A term that the active ones already span adds nothing. It may try again after one of them leaves.
        enters = enters & (pivot > 10 * NEGLIGIBLE * own)
        joined, left = enters.nonzero()[0], leaves.nonzero()[0]
        place, vacant = (joined, self.terms.argmin(axis=1)[joined]), (left, leaving[left])
        vector[place] = -1
        if left.size:
            vector[left] = self._inverse[vacant]
            pivot[left] = -vector[vacant]
        self._inverse += np.einsum("ni,nj->nij", vector / np.where(enters | leaves, pivot, np.inf)[:, None], vector)
        self.terms[place], self._compacts[place] = term[joined], compact[joined]
        self._signs[place] = np.copysign(1, self._correlation[self._each, term][joined])
        self.active += enters
        if left.size:
            self._vacate(*vacant)

    def _vacate(self, paths: Ints, slot: Ints) -> None:
        # An active term's correlation is not followed, since it is the pull.
        self._correlation[paths, self.terms[paths, slot]] = self._signs[paths, slot] * self.pull[paths]
        self._inverse[paths, slot] = self._inverse[paths, :, slot] = 0
        self._signs[paths, slot] = self.slopes[paths, slot] = 0
        self.terms[paths, slot] = _EMPTY
        self.active[paths] -= 1
        self._may_enter[paths] = self._usable[paths]
        row, kept = np.nonzero(self._signs[paths])
        self._may_enter[paths[row], self.terms[paths[row], kept]] = False


def _speed(rate: Floats, room: Floats) -> Floats:
    """Overwrites both."""
    return np.divide(rate, np.maximum(room, 1e-300, out=room), out=rate)


def _padded(array: NDArray[Any], shape: tuple[int, ...], fill: int = 0) -> NDArray[Any]:
    larger = np.full(shape, fill, dtype=array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger
