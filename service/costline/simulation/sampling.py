"""Draws the trials so that few of them give a steady answer, and finds what moves the total."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import ndtri

from costline import progress
from costline.estimation.arrays import BLOCK, Floats, pieces
from costline.simulation.correlation import Copula
from costline.simulation.distributions import FARTHEST_SCORE
from costline.simulation.sources import Source, Trials
from costline.threads import THREADS, in_threads

# Batches are independent, so their differences show the simulation's own error.
BATCHES = 10
NUMBERS_TRIED_AT_ONCE = 16_000_000
# Up to this many trials are worked in one group, since every group costs a pass through the elements.
_FEW_TRIALS = 20_000

Result = TypeVar("Result")
TotalOf = Callable[[Trials], Floats]


class Swings(NamedTuple):
    """The change in the total when each source alone leaves its median."""

    low: Floats
    high: Floats


def swings(sources: Sequence[Source], total_of: TotalOf, width: int) -> Swings:
    """`width` is how many numbers a trial holds. Inputs are also tried at their ends, so no refusal is left to luck."""
    moves, firsts = list[tuple[int, float]](), []
    for index, source in enumerate(sources):
        firsts.append(len(moves))
        ends = (-FARTHEST_SCORE, FARTHEST_SCORE) if source.kind == "input" else ()
        moves += [(index, score) for score in (source.low, source.high, *ends)]
    changes = np.empty(len(moves))
    for part in pieces(len(moves), width + len(sources), NUMBERS_TRIED_AT_ONCE):
        moved, places = zip(*moves[part], strict=True)
        # The last trial has every source at its median.
        scores = np.zeros((len(sources), len(moved) + 1))
        scores[moved, range(len(moved))] = places
        totals = total_of(Trials(scores))
        changes[part] = totals[:-1] - totals[-1]
    return Swings(changes[firsts], changes[1:][firsts])


def batch_edges(trials: int) -> list[int]:
    return [trials * batch // BATCHES for batch in range(BATCHES + 1)]


def trials_at_once(trials: int) -> int:
    return trials if trials <= _FEW_TRIALS else trials * THREADS // BATCHES


class Sampler:
    """A Latin hypercube of the sources, stratified again along the direction in which the total rises."""

    def __init__(self, sources: Sequence[Source], copula: Copula, moved: Swings) -> None:
        self._copula = copula
        gradient = (moved.high - moved.low) * [source.per_swing for source in sources]
        gradient /= np.abs(gradient).max(initial=0) or 1
        covariances = copula.times(gradient)
        variance = float(np.sum(gradient * covariances))
        # The scores weighted by the gradient are one standard normal, and each score has this correlation with it.
        scale = variance**-0.5 if variance > 1e-6 else 0
        self._gradient, self._loadings = gradient * scale, covariances * scale

    def run(self, trials: int, seed: int, work: Callable[[Trials, slice], Result]) -> list[Result]:
        """Calls `work` with groups of trials, and their places among all of them. Each batch has its own seed."""
        batches = [slice(*ends) for ends in pairwise(batch_edges(trials))]

        def work_on(group: list[slice]) -> Result:
            first, end = group[0].start, group[-1].stop
            scores = np.empty((len(self._gradient), end - first))

            def fill(batch: slice) -> None:
                scores[:, batch.start - first : batch.stop - first] = self._scores(batch, seed)

            in_threads(fill, group)
            with progress.step(first, trials, span=end - first):
                return work(Trials(scores, np.random.default_rng([seed, first, 1])), slice(first, end))

        if trials > _FEW_TRIALS:
            return in_threads(work_on, [[batch] for batch in batches])
        return [work_on(batches)]

    def _scores(self, batch: slice, seed: int) -> Floats:
        generator, count = np.random.default_rng([seed, batch.start]), batch.stop - batch.start
        # The last row stands in for the weighted sum of the others.
        strata = np.empty((len(self._gradient) + 1, count))
        strata[:] = ndtri((np.arange(count) + generator.uniform(1e-9, 1 - 1e-9, count)) / count)
        for rows in pieces(len(strata), count):
            generator.permuted(strata[rows], axis=1, out=strata[rows])
        scores, wanted = strata[:-1], strata[-1]
        self._copula.correlate(scores)
        correction = wanted - np.einsum("s,st->t", self._gradient, scores)
        for rows in pieces(len(scores), count, BLOCK):
            scores[rows] += np.outer(self._loadings[rows], correction)
        return scores
