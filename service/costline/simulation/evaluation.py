"""Works out each element's cost in a set of trials, in dependency order."""

from dataclasses import replace
from functools import partial

import numpy as np

from costline.columns import Column
from costline.errors import Refusal, within
from costline.estimation.arrays import Floats, pieces
from costline.progress import checkpoint, stoppable
from costline.simulation.breakdown import Breakdown, Event
from costline.simulation.distributions import draw
from costline.simulation.sources import Trials
from costline.simulation.values import Value, amounts

_LARGEST_COST = 1e100
# The share by which a cost is lowered, to see what depends on it.
_NUDGE = 1e-5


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

    @np.errstate(all="ignore")
    def run(self) -> None:
        if self._trials.scores is not None:
            draw(self._breakdown.sources.quantities, self._trials.scores)
        steps = self._breakdown.steps
        for done, step in enumerate(steps):
            kind, name = step
            checkpoint(done / len(steps) if self._trials.seed is not None else None)
            if kind == "factor":
                self._evaluate_factor(self._tree.place[name])
            elif kind == "input":
                self._evaluate_input(name)
            else:
                with within(*self._breakdown.path_of(step), place=f"Element '{name}'"):
                    self._evaluate_cost(self._tree.place[name])
        if self._trials.scores is None:
            self._as_read = [cost.copy() for cost in self.costs]
        for place in stoppable(range(len(self.costs)) if self._factors else ()):
            for above in self._breakdown.factors_between(place, None):
                self.costs[place] *= self._factors[above]

    @np.errstate(all="ignore")
    def run_certain_inputs(self) -> None:
        for name, named in stoppable(self._breakdown.named.items()):
            if not any(named):
                self._evaluate_input(name)

    @property
    def total(self) -> Floats:
        total = np.zeros(self._trials.count)
        for root in stoppable(self._tree.roots):
            total += self.costs[root]
        return total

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
            cost[:] = sum(self.costs[child] for child in stoppable(self._tree.children[place]))
        if conversion := self._breakdown.conversions[place]:
            cost *= conversion
        if part.has_factor:
            cost *= self._factors[place]
        if not cost.dot(cost) <= _LARGEST_COST**2:
            raise Refusal("invalid_request", "Its cost overflows. Check its units, and narrow its distributions.")
