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


def default_folds(rows: int) -> int | Literal["loo"]:
    return "loo" if rows <= _LEAVE_ONE_OUT_UP_TO else _USUAL_FOLDS


@dataclass(frozen=True)
class Folds:
    """Each row's fold, and its inner fold within any other fold's training rows. They are dealt when first read."""

    count: int
    _labels: Callable[[], tuple[Ints, Ints]]

    @classmethod
    def deal(cls, rows: int, count: int, seed: int, groups: Ints | None, classes: Floats | None) -> Self:
        return cls(count, cache(partial(_dealt, rows, count, seed, groups, classes)))

    @property
    def outer(self) -> Ints:
        return self._labels()[0]

    @property
    def inner(self) -> Ints:
        return self._labels()[1]

    def within(self, training: Mask) -> Self:
        """The inner folds of one fold's training rows, as folds of their own."""
        outer, labels = renumbered(self.inner[training])
        return type(self)(len(labels), lambda: (outer, outer))


def _dealt(rows: int, count: int, seed: int, groups: Ints | None, classes: Floats | None) -> tuple[Ints, Ints]:
    """Deal shuffled rows, or whole groups, like cards. Two classes are dealt one after the other."""
    random = np.random.default_rng([seed, 1])
    order = random.permutation(rows)
    if classes is not None:
        order = order[np.argsort(classes[order], kind="stable")]
    place = np.empty(rows, dtype=np.intp)
    place[order] = np.arange(rows)
    if groups is None:
        return place % count, _inner(place, count)
    group_place = random.permutation(groups.max() + 1)[groups]
    # Of two groups, one is left to tune on, and only its rows can be split.
    return group_place % count, _inner(group_place, count) if groups.max() >= 2 else place % INNER_FOLDS


def _inner(place: Ints, count: int) -> Ints:
    return (place // count + place % count) % INNER_FOLDS
