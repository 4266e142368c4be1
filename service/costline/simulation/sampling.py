"""Draws the trials so that few of them give a steady answer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from costline.estimation.arrays import BLOCK, Floats, Ints, pieces
from costline.simulation.correlation import Copula
from costline.simulation.sources import Identity, Source, Trials, hash_of
from costline.threads import in_threads

# Ranking is the dearest step. Past this many scores only the events, which need it, are ranked.
_MOST_SCORES_RANKED = 2_000_000
# Scores are ranked to this precision, so that the order of a sum cannot break a tie another way.
_STEPS_IN_A_SCORE = 2.0**30


class Sample(NamedTuple):
    trials: Trials
    # The trials, from the lowest total to the highest, as a straight line through the scores would have them.
    expected_order: Ints


def sample(sources: Sequence[Source], copula: Copula, slope: Floats, count: int, seed: int) -> Sample:
    """A Latin hypercube of the sources, stratified again along the direction in which the total rises.

    A source's scores follow from the seed and its identity, so estimates that share an uncertainty share its draws.
    """
    strata, scores = midpoints(count), np.empty((len(sources), count))
    blocks = [range(len(sources))[rows] for rows in pieces(len(sources), count, BLOCK)]

    shuffler = _Shuffler(strata, seed)

    def fill(block: range) -> None:
        for source in block:
            shuffler.shuffled(sources[source].identity, out=scores[source])

    in_threads(fill, blocks)
    copula.correlate(scores, shuffler.shuffled(("common",), out=np.empty(count)))

    weights, loadings = _direction_of_total(copula, slope)
    linear = np.einsum("s,st->t", weights, scores)
    order, correction = ascending_order(linear), -linear
    correction[order] += strata
    # Ranking would break the ties that make a correlation perfect.
    ranks_all = scores.size <= _MOST_SCORES_RANKED and not copula.is_singular

    def stratify(block: range) -> None:
        for source in block:
            row = scores[source]
            row += loadings[source] * correction
            if ranks_all or sources[source].kind == "event":
                row[ascending_order(row)] = strata

    in_threads(stratify, blocks)
    return Sample(Trials(scores, seed), order)


class _Shuffler:
    """Gives each identity its own order of the strata.

    It composes three random permutations, each rotated by a hash of the identity. That is several times quicker than
    a shuffle, and two identities' orders are as good as independent unless all three rotations agree.
    """

    def __init__(self, strata: Floats, seed: int) -> None:
        generator, self._count, self._seed = np.random.default_rng(seed), len(strata), seed
        # Each is repeated, so that a slice is a rotation.
        self._strata = np.tile(generator.permutation(strata), 2)
        self._orders = [np.tile(generator.permutation(self._count), 2) for _ in range(2)]

    def shuffled(self, identity: Identity, out: Floats) -> Floats:
        count, number = self._count, hash_of(self._seed, identity)
        first, second, third = (number // count**digit % count for digit in range(3))
        order = self._orders[0][first:].take(self._orders[1][second : second + count], mode="clip")
        return self._strata[third:].take(order, out=out, mode="clip")


def midpoints(count: int) -> Floats:
    """The normal scores in the middle of `count` equally likely strata."""
    return np.asarray(ndtri((np.arange(count) + 0.5) / count))


def ascending_order(scores: Floats) -> Ints:
    """A stable `argsort`. Sorting integers that carry their own place is several times quicker."""
    bits = len(scores).bit_length()
    keys = np.rint(scores * _STEPS_IN_A_SCORE).astype(np.intp)
    keys <<= bits
    keys |= np.arange(len(scores))
    keys.sort()
    keys &= (1 << bits) - 1
    return keys


def _direction_of_total(copula: Copula, slope: Floats) -> tuple[Floats, Floats]:
    """The weights that sum the scores to one standard normal, and each score's correlation with that sum."""
    gradient = slope / (np.abs(slope).max(initial=0) or 1)
    covariances = copula.times(gradient)
    variance = float(np.sum(gradient * covariances))
    scale = variance**-0.5 if variance > 1e-6 else 0
    return gradient * scale, covariances * scale
