"""Works out each element's cost in a set of trials, in dependency order."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from costline.columns import Column
from costline.errors import Refusal, within
from costline.estimation.arrays import Floats, pieces
from costline.progress import checkpoint, stoppable
from costline.simulation.breakdown import Breakdown, Event, Step
from costline.simulation.distributions import Quantity, draw
from costline.simulation.sources import Trials
from costline.simulation.values import Value, amounts

_LARGEST_COST = 1e100
# The share by which a cost is lowered, to see what depends on it.
_NUDGE = 1e-5

# For each element, its cost by trial.
Costs = list[Floats]


def evaluate(breakdown: Breakdown, trials: Trials) -> "Evaluation":
    """It overwrites the trials' scores."""
    evaluation = Evaluation(breakdown, trials)
    evaluation.run()
    return evaluation


class Evaluation:
    def __init__(self, breakdown: Breakdown, trials: Trials) -> None:
        self._breakdown, self._tree, self._trials = breakdown, breakdown.tree, trials
        # Each element's own row of scores is reused for its costs, which halves the memory of a large estimate.
        scores, sources = trials.scores, (part.own_source for part in breakdown.parts)
        self.costs = [np.empty(trials.count) if scores is None or own is None else scores[own] for own in sources]
        # By element, how many trials left its model's range.
        self.extrapolated: dict[int, int] = {}
        # The costs before their ancestors' factors. Only a point estimate keeps them once it has run.
        self._as_read = self.costs
        self._inputs: dict[str, Column] = {}
        self._factors: dict[int, Floats] = {}
        # By parent, or None for the whole project: the sum of its children in the last trial.
        self._last_sums: dict[int | None, float] = {}

    @np.errstate(all="ignore")
    def run(self) -> None:
        self.run_steps()
        if self._trials.scores is None:
            self._as_read = [cost.copy() for cost in self.costs]
        for place in stoppable(range(len(self.costs)) if self._factors else ()):
            for above in self._breakdown.factors_between(place, None):
                self.costs[place] *= self._factors[above]

    def run_steps(self) -> None:
        """It leaves each cost without its ancestors' factors."""
        self._run(self._breakdown.steps, self._breakdown.sources.quantities)

    @np.errstate(all="ignore")
    def _run(self, steps: Sequence[Step], quantities: Mapping[int, Quantity]) -> None:
        if self._trials.scores is not None:
            draw(quantities, self._trials.scores)
        for done, step in enumerate(steps):
            kind, name = step
            checkpoint(done / len(steps) if self._trials.seed is not None else None)
            if kind == "factor":
                self._evaluate_factor(self._tree.place[name])
            elif kind == "input":
                self._evaluate_input(name)
            else:
                try:
                    self._evaluate_cost(self._tree.place[name])
                except Refusal as refusal:
                    raise refusal.within(*self._breakdown.path_of(step), place=f"Element '{name}'") from None

    @np.errstate(all="ignore")
    def run_certain_inputs(self) -> None:
        for name, named in stoppable(self._breakdown.named.items()):
            if not any(named):
                self._evaluate_input(name)

    @property
    def total(self) -> Floats:
        return self._sum(None)

    def _sum(self, parent: int | None) -> Floats:
        total = np.zeros(self._trials.count)
        for place in stoppable(self._tree.roots if parent is None else self._tree.children[parent]):
            total += self.costs[place]
        self._last_sums[parent] = total[-1]
        return total

    @np.errstate(all="ignore")
    def in_total(self, place: int) -> Floats:
        """An element's cost with its ancestors' factors, after `run_steps`."""
        return self._read(None, self._tree.names[place]).values

    @cached_property
    def last_trial(self) -> tuple[Costs, dict[str, Column], dict[int, Floats]]:
        """The costs, the inputs and the factors in it, after `run_steps`."""
        inputs = {name: replace(column, values=column.values[-1:]) for name, column in self._inputs.items()}
        return [cost[-1:] for cost in self.costs], inputs, {at: factor[-1:] for at, factor in self._factors.items()}

    def amount(self, value: Value, reader: int | None) -> float:
        """In a point estimate that has run."""
        return float(amounts(value.at(self._trials, partial(self._read, reader))).item())

    def contributions(self, place: int, read: list[int]) -> Floats:
        """How much of an element's point estimate is due to each of the elements that it reads: slope times cost."""
        part = self._breakdown.parts[place]
        if not part.cost:
            return np.zeros(len(read))
        found = (
            self._contributions(place, [part.cost, *part.factors], read[some]) for some in pieces(len(read), len(read))
        )
        return np.concatenate(list(found))

    @np.errstate(all="ignore")
    def _contributions(self, place: int, values: list[Value], read: list[int]) -> Floats:
        # One trial lowers each element, and the last lowers none.
        scales = dict(
            zip((self._tree.names[one] for one in read), 1 - _NUDGE * np.eye(len(read), len(read) + 1), strict=True)
        )
        inputs, all_read = dict[str, Column](), self._breakdown.named_by(*values).elements

        def lowered(reader: int | None, name: str) -> Column:
            column = inputs.get(name) or self._read(reader, name)
            return replace(column, values=column.values * scales[name]) if name in scales else column

        for name, named in stoppable(self._breakdown.named.items()):
            if named.elements and not named.elements & ~all_read:
                inputs[name] = self._breakdown.inputs[name].at(self._trials, partial(lowered, None))
        costs = np.ones(len(read) + 1)
        for value in values:
            costs *= amounts(value.at(self._trials, partial(lowered, place)))
        return np.asarray((costs[-1] - costs[:-1]) / _NUDGE)

    def _evaluate_input(self, name: str) -> None:
        with within("inputs", name, place=f"Input '{name}'"):
            self._inputs[name] = self._breakdown.inputs[name].at(self._trials, partial(self._read, None))

    def _read(self, reader: int | None, name: str) -> Column:
        if name in self._inputs:
            column = self._inputs[name]
            return Column(name, column.type, column.values, column.labels)
        place = self._tree.place[name]
        cost = self._as_read[place]
        for above in self._breakdown.factors_between(place, reader):
            cost = cost * self._factors[above]
        return Column(name, "number", cost)

    def _evaluate_factor(self, place: int) -> None:
        part, factor = self._breakdown.parts[place], np.ones(1)
        for field, value in (("times", part.times), ("convert", part.convert)):
            if value:
                with within("elements", place, field, place=f"Element '{self._tree.names[place]}'"):
                    factor = factor * amounts(value.at(self._trials, partial(self._read, place)))
        self._factors[place] = factor * self._happens(part.event) if part.event else factor

    def _happens(self, event: Event) -> Floats:
        scores = self._trials.scores
        if scores is None:
            return np.array([event.probability if self._trials.averages_events else 0.0])
        happens = (scores[event.source] > event.threshold).astype(float)
        if self._trials.averages_events:
            happens[scores[event.source] == 0] = event.probability
        return happens

    def _evaluate_cost(self, place: int) -> None:
        part, cost, read = self._breakdown.parts[place], self.costs[place], partial(self._read, place)
        if part.cost:
            cost[:] = amounts(part.cost.at(self._trials, read))
        elif part.modelled:
            draws = part.modelled.at(self._trials, read)
            cost[:] = draws.costs
            self.extrapolated[place] = int(np.count_nonzero(draws.extrapolation))
        else:
            cost[:] = self._sum(place)
        if conversion := self._breakdown.conversions[place]:
            cost *= conversion
        if part.has_factor:
            cost *= self._factors[place]
        if not cost.dot(cost) <= _LARGEST_COST**2:
            raise Refusal("invalid_request", "Its cost overflows. Check its units, and narrow its distributions.")


class PartialEvaluation(Evaluation):
    """Runs some steps in other trials. The rest keep the value that they had in the last trial of `whole`."""

    def __init__(self, whole: Evaluation, trials: Trials, steps: Sequence[Step]) -> None:
        self._breakdown, self._tree, self._trials, self.extrapolated = whole._breakdown, whole._tree, trials, {}
        self._before, inputs, factors = whole.last_trial
        self._inputs, self._factors = dict(inputs), dict(factors)
        self.costs = self._as_read = list(self._before)
        # By parent, the children that are among the steps.
        self._changing: dict[int | None, list[int]] = defaultdict(list)
        for place in (self._tree.place[name] for kind, name in steps if kind == "cost"):
            self.costs[place] = np.empty(trials.count)
            self._changing[self._tree.parents[place]].append(place)
        self._last_sums = whole._last_sums
        every = self._breakdown.sources.quantities
        read = (source for step in stoppable(steps) for source in self._breakdown.sources_of(step))
        self._run(steps, {source: every[source] for source in read if source in every})

    def _sum(self, parent: int | None) -> Floats:
        total = np.full(self._trials.count, self._last_sums[parent])
        for place in stoppable(self._changing[parent]):
            total += self.costs[place] - self._before[place]
        return total
