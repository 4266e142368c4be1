"""Seeded folds, each with inner folds for the tuning that is redone inside it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal, Self

import numpy as np

from costline.estimation.arrays import Floats, Ints, Mask, renumbered

_LEAVE_ONE_OUT_UP_TO = 30
_USUAL_FOLDS = 10
INNER_FOLDS = 10
USUAL_BLOCKS = 5


def default_folds(rows: int) -> int | Literal["loo"]:
    return "loo" if rows <= _LEAVE_ONE_OUT_UP_TO else _USUAL_FOLDS


def lots_to_forecast(lots: int, columns: int) -> int:
    """How many of the latest lots are forecast from earlier ones, in a study that reads this many other columns."""
    known = min(max(lots // 3, 4 + columns), max(lots - 2, 3), lots - 1)
    return lots - known


def forward_blocks(first_units: Floats, later: int, count: int, groups: Ints | None) -> Ints:
    """Each lot's block: 0 for those that are only fitted, then up to `count` in order. None splits a group's run."""
    order, known = np.argsort(first_units, kind="stable"), len(first_units) - later
    in_order = np.append(np.zeros(known, dtype=np.intp), 1 + np.arange(later) * count // later)
    if groups is not None:
        starts = np.append(True, np.diff(groups[order]) != 0)
        in_order = in_order[starts][np.cumsum(starts) - 1]
        # The last run is forecast, even if it began among the lots that are only fitted.
        in_order[np.flatnonzero(starts)[-1] :] = max(1, in_order[-1])
    return np.unique(in_order, return_inverse=True)[1][np.argsort(order)]


@dataclass(frozen=True)
class Folds:
    """Each row's outer fold, and its inner fold for nested cross-validation. Both are computed on first use."""

    count: int
    _outer: Callable[[], Ints]
    _inner: Callable[[], Ints]

    @classmethod
    def deal(cls, rows: int, count: int, seed: int, groups: Ints | None, classes: Floats | None) -> Self:
        """Assigns shuffled rows, or whole groups, to the folds in turn."""
        places = cache(partial(_shuffled_positions, rows, seed, groups, classes))

        def inner() -> Ints:
            of_row, of_group = places()
            # Of two groups, one is left to tune on, and only its rows can be split.
            if groups is not None and groups.max() < 2:
                return of_row % INNER_FOLDS
            return (of_group // count + of_group % count) % INNER_FOLDS

        return cls(count, cache(lambda: places()[1] % count), cache(inner))

    @property
    def outer(self) -> Ints:
        return self._outer()

    @property
    def inner(self) -> Ints:
        return self._inner()

    def within(self, training: Mask) -> Self:
        """The inner folds of one fold's training rows, as folds of their own."""
        outer, labels = renumbered(self.inner[training])
        return type(self)(len(labels), lambda: outer, lambda: outer)


def _shuffled_positions(rows: int, seed: int, groups: Ints | None, classes: Floats | None) -> tuple[Ints, Ints]:
    """Each row's position after a shuffle, and its group's. Sorting by class stratifies the folds."""
    random = np.random.default_rng([seed, 1])
    order = random.permutation(rows)
    if classes is not None:
        order = order[np.argsort(classes[order], kind="stable")]
    place = np.empty(rows, dtype=np.intp)
    place[order] = np.arange(rows)
    return place, place if groups is None else random.permutation(groups.max() + 1)[groups]
