"""Finds what moves the total, by trying each source of uncertainty alone with the rest at their medians."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from costline.estimation.arrays import Floats, pieces
from costline.progress import stoppable
from costline.simulation.breakdown import Breakdown, Step
from costline.simulation.distributions import FARTHEST_SCORE
from costline.simulation.evaluation import Evaluation, PartialEvaluation
from costline.simulation.sources import Source, Trials

NUMBERS_TRIED_AT_ONCE = 16_000_000
_MOVES_AT_ONCE = 512

# Takes scores and the sources that they move. Gives the total, and a way to get an element's cost.
Evaluate = Callable[[Floats, Sequence[int]], tuple[Floats, Callable[[int], Floats]]]


class Swings(NamedTuple):
    """What happens when each source alone leaves its median."""

    # The change in the total.
    low: Floats
    high: Floats
    # The change for each unit of its score: in the total, and in the element that owns it.
    slope: Floats
    own_slope: Floats


def swings(sources: Sequence[Source], evaluate: Evaluate, owners: Mapping[int, int], width: int) -> Swings:
    """`width` is how many numbers a trial holds. Inputs are also tried at their ends, so no refusal is left to luck."""
    moves = []
    for index, source in enumerate(sources):
        ends = (-FARTHEST_SCORE, FARTHEST_SCORE) if source.kind == "input" else ()
        tried = (source.low, source.high, *ends) if source.low < source.high else ()
        moves += [(index, turn, score) for turn, score in enumerate(tried)]
    in_total, in_owner = np.zeros((2, 4, len(sources)))
    width += len(sources)
    for part in pieces(len(moves), width, min(NUMBERS_TRIED_AT_ONCE, _MOVES_AT_ONCE * width)):
        moved, turns, places = zip(*moves[part], strict=True)
        # The last trial has every source at its median.
        scores = np.zeros((len(sources), len(moved) + 1))
        scores[moved, range(len(moved))] = places
        totals, cost_of = evaluate(scores, moved)
        in_total[turns, moved] = totals[:-1] - totals[-1]
        owned = (cost_of(owners[source]) if source in owners else totals for source in moved)
        in_owner[turns, moved] = [cost[trial] - cost[-1] for trial, cost in enumerate(owned)]

    def slopes(changes: Floats) -> Floats:
        # A cost that is flat in the middle of an input's range may still rise towards an end.
        middle = (changes[1] - changes[0]) * [source.per_swing for source in sources]
        return np.where(middle != 0, middle, (changes[3] - changes[2]) / (2 * FARTHEST_SCORE))

    return Swings(in_total[0], in_total[1], slopes(in_total), slopes(in_owner))


def swings_of_project(breakdown: Breakdown, owners: Mapping[int, int], averages_events: bool) -> Swings:
    """`owners` gives the element of each source that only one element names."""
    moved = swings(breakdown.sources, _Evaluator(breakdown, averages_events), owners, len(breakdown.parts))
    for part in breakdown.parts:
        # An element's rows were moved together, by their first source.
        if (model := part.modelled) and model.has_separate_rows and model.states_error:
            for slopes in (moved.slope, moved.own_slope):
                slopes[model.errors] = slopes[model.errors.start] * model.at_point.error_weights()[:, 0]
    return moved


class _Evaluator:
    """Only the first moves evaluate every step. Were all to, the time would grow as the square of the elements."""

    def __init__(self, breakdown: Breakdown, averages_events: bool) -> None:
        self._breakdown, self._averages_events = breakdown, averages_events
        self._first: Evaluation | None = None

    def __call__(self, scores: Floats, moved: Sequence[int]) -> tuple[Floats, Callable[[int], Floats]]:
        trials = Trials(scores, averages_events=self._averages_events)
        if self._first is None:
            self._first = evaluation = Evaluation(self._breakdown, trials)
            evaluation.run_steps()
        else:
            evaluation = PartialEvaluation(self._first, trials, self._steps_reached_by(moved))
        return evaluation.total, evaluation.in_total

    @cached_property
    def _readers(self) -> dict[Step | int, list[int]]:
        """For a step or a source, the places of the steps that read it."""
        readers: dict[Step | int, list[int]] = defaultdict(list)
        for place, step in enumerate(stoppable(self._breakdown.steps)):
            reads: list[Step | int] = [*self._breakdown.needs[step], *self._breakdown.sources_of(step)]
            for read in reads:
                readers[read].append(place)
        return readers

    def _steps_reached_by(self, moved: Sequence[int]) -> list[Step]:
        steps, reached, waiting = self._breakdown.steps, set[int](), list[Step | int](set(moved))
        for read in stoppable(waiting):
            found = [place for place in self._readers.get(read, ()) if place not in reached]
            reached.update(found)
            waiting += [steps[place] for place in found]
        return [steps[place] for place in sorted(reached)]
