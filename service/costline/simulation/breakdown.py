"""Parses a request's inputs and elements, and evaluates them in dependency order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtri

from costline.columns import Column
from costline.errors import FieldPath, Refusal, within
from costline.estimation.arrays import Floats
from costline.estimation.prediction.forecast import NamedModel
from costline.limits import Limits
from costline.progress import checkpoint, stoppable
from costline.simulation.distributions import draw
from costline.simulation.model_draws import ModelSources
from costline.simulation.modelled import ModelledElement
from costline.simulation.sources import Source, Trials
from costline.simulation.tree import Tree
from costline.simulation.values import RandomValue, Value, ValueParser, amounts, names_read
from costline.specs.estimates import Element, EstimateRequest

_LARGEST_COST = 1e100

# Elements by trials: one array, or an array for each element.
Costs = Floats | list[Floats]


class Event(NamedTuple):
    source: int
    # It happens in the trials whose score is above this.
    threshold: float


@dataclass(frozen=True)
class ParsedElement:
    """An element, ready to evaluate. With neither `cost` nor `modelled`, it sums its children."""

    cost: Value | None
    modelled: ModelledElement | None
    conversion: float | None
    times: Value | None
    event: Event | None

    @property
    def reads(self) -> list[str]:
        """The names that its cost reads, before `times`."""
        return names_read(self.cost, *(value for row in self.modelled.values for value in row) if self.modelled else ())

    @property
    def own_source(self) -> int | None:
        """The source of uncertainty that only this element uses: its cost's distribution, or its model's error."""
        if self.modelled:
            return self.modelled.error
        return self.cost.source if isinstance(self.cost, RandomValue) else None

    @property
    def has_factor(self) -> bool:
        return self.times is not None or self.event is not None


class Step(NamedTuple):
    """One node of the dependency graph. An element's `factor` is its `times` multiplied by its event's 0 or 1."""

    kind: Literal["input", "factor", "cost"]
    name: str


class Breakdown:
    def __init__(
        self,
        request: EstimateRequest,
        models: Mapping[str, NamedModel],
        conversions: Mapping[str, float],
        limits: Limits,
    ) -> None:
        """`models` is keyed by the elements' `model` field, and `conversions` by each model's `key`."""
        self.parser = ValueParser(list(request.inputs), [element.name for element in request.elements], limits)
        self.sources, self.tree = self.parser.sources, Tree(request.elements)
        self.inputs: dict[str, Value] = {}
        for name, stated in stoppable(request.inputs.items()):
            with within("inputs", name, place=f"Input '{name}'"):
                self.inputs[name] = self.parser.value(stated, Source(name, "input"))
        by_key = {named.key: named for named in models.values()}
        self._model_sources = {
            key: ModelSources.added_to(self.sources, named.forecaster.model, named.name)
            for key, named in by_key.items()
        }
        self.parts: list[ParsedElement] = []
        for place, element in enumerate(stoppable(request.elements)):
            with within("elements", place, place=f"Element '{element.name}'"):
                self.parts.append(self._part(element, models, conversions))
        self.steps = self._in_dependency_order()

    def _part(
        self, element: Element, models: Mapping[str, NamedModel], conversions: Mapping[str, float]
    ) -> ParsedElement:
        name, value = element.name, self.parser.value
        with within("cost"):
            cost = None if element.cost is None else value(element.cost, Source(name, "cost"))
        with within("times"):
            times = None if element.times is None else value(element.times, Source(name, "times"))
        if element.model is None:
            return ParsedElement(cost, None, None, times, self._event(element))
        named = models[element.model]
        modelled = ModelledElement.of(element, named, self._model_sources[named.key], self.parser)
        return ParsedElement(None, modelled, conversions.get(named.key), times, self._event(element))

    def _event(self, element: Element) -> Event | None:
        if element.probability is None or element.probability == 1:
            return None
        threshold = float(-ndtri(element.probability))
        # The covariance of a score with its passing the threshold is the normal density there.
        density = np.exp(-(threshold**2) / 2) / np.sqrt(2 * np.pi)
        return Event(self.sources.add(Source(element.name, "event", -10, 10, density)), threshold)

    def factors_between(self, place: int, reader: int | None) -> list[int]:
        """The ancestors whose factors apply when `reader`'s formula reads the element at `place`.

        A shared ancestor is left out, since its factor will multiply the formula's result anyway.
        """
        return [one for one in self.tree.unshared_ancestors(place, reader) if self.parts[one].has_factor]

    def _steps_needed_for(self, names: list[str], reader: int | None) -> Iterator[Step]:
        for name in dict.fromkeys(names):
            if name in self.inputs:
                yield Step("input", name)
            else:
                yield Step("cost", name)
                between = self.factors_between(self.tree.place[name], reader)
                yield from (Step("factor", self.tree.names[one]) for one in between)

    def _in_dependency_order(self) -> list[Step]:
        graph = TopologicalSorter[Step]()
        for name, value in self.inputs.items():
            graph.add(Step("input", name), *self._steps_needed_for(names_read(value), None))
        for place, (name, part) in enumerate(zip(self.tree.names, stoppable(self.parts), strict=True)):
            children = (Step("cost", self.tree.names[child]) for child in self.tree.children[place])
            graph.add(Step("cost", name), *self._steps_needed_for(part.reads, place), *children)
            if part.has_factor:
                graph.add(Step("cost", name), Step("factor", name))
                graph.add(Step("factor", name), *self._steps_needed_for(names_read(part.times), place))
        try:
            return list(graph.static_order())
        except CycleError as error:
            names = list(dict.fromkeys(step.name for step in reversed(error.args[1])))
            circle = ", which needs ".join(f"'{name}'" for name in [*names[1:], names[0]])
            raise Refusal(
                "circular_reference",
                f"'{names[0]}' needs {circle}. A factor cannot stand under the element that it is a factor of.",
                path=self.path_of(error.args[1][0]),
            ) from None

    def path_of(self, step: Step) -> FieldPath:
        """The field of the request that a step works out. For a model or a sum, that is the whole element."""
        if step.kind == "input":
            return ("inputs", step.name)
        place = self.tree.place[step.name]
        field = ["times"] if step.kind == "factor" else ["cost"] if self.parts[place].cost else []
        return ("elements", place, *field)

    def allocate_costs(self, trials: Trials) -> Costs:
        """Reuses each element's own row of scores for its costs, which halves the memory of a large estimate."""
        scores, sources = trials.scores, (part.own_source for part in self.parts)
        return [np.empty(trials.count) if scores is None or own is None else scores[own] for own in sources]

    def evaluate(self, trials: Trials, costs: Costs) -> dict[int, int]:
        """Fills `costs`, elements by trials, and overwrites the trials' scores.

        Gives, by element, how many trials left its model's range.
        """
        return _Evaluation(self, trials, costs).run()

    def total(self, costs: Costs) -> Floats:
        total = np.zeros(len(costs[0]))
        for root in stoppable(self.tree.roots):
            total += costs[root]
        return total


class _Evaluation:
    def __init__(self, breakdown: Breakdown, trials: Trials, costs: Costs) -> None:
        self._breakdown, self._tree, self._trials, self._costs = breakdown, breakdown.tree, trials, costs
        self._inputs: dict[str, Column] = {}
        self._factors: dict[int, Floats] = {}
        self._extrapolated: dict[int, int] = {}

    @np.errstate(all="ignore")
    def run(self) -> dict[int, int]:
        if self._trials.scores is not None:
            draw(self._breakdown.sources.quantities, self._trials.scores)
        steps = self._breakdown.steps
        for done, step in enumerate(steps):
            kind, name = step
            checkpoint(done / len(steps) if self._trials.noise else None)
            with within(*self._breakdown.path_of(step), place=f"{'Input' if kind == 'input' else 'Element'} '{name}'"):
                if kind == "input":
                    self._inputs[name] = self._breakdown.inputs[name].at(self._trials, partial(self._read, None))
                else:
                    (self._evaluate_factor if kind == "factor" else self._evaluate_cost)(self._tree.place[name])
        for place in stoppable(range(len(self._costs)) if self._factors else ()):
            for above in self._breakdown.factors_between(place, None):
                self._costs[place] *= self._factors[above]
        return self._extrapolated

    def _read(self, reader: int | None, name: str) -> Column:
        if name in self._inputs:
            column = self._inputs[name]
            return Column(name, column.type, column.values, column.labels)
        place = self._tree.place[name]
        cost = self._costs[place]
        for above in self._breakdown.factors_between(place, reader):
            cost = cost * self._factors[above]
        return Column(name, "number", cost)

    def _evaluate_factor(self, place: int) -> None:
        part, scores = self._breakdown.parts[place], self._trials.scores
        factor = amounts(part.times.at(self._trials, partial(self._read, place))) if part.times else np.ones(1)
        if part.event:
            factor = factor * (False if scores is None else scores[part.event.source] > part.event.threshold)
        self._factors[place] = factor

    def _evaluate_cost(self, place: int) -> None:
        part, cost, read = self._breakdown.parts[place], self._costs[place], partial(self._read, place)
        if part.cost:
            cost[:] = amounts(part.cost.at(self._trials, read))
        elif part.modelled:
            draws = part.modelled.at(self._trials, read)
            np.multiply(draws.costs, part.conversion or 1, out=cost)
            self._extrapolated[place] = int(np.count_nonzero(draws.extrapolation))
        else:
            cost[:] = sum(self._costs[child] for child in stoppable(self._tree.children[place]))
        if part.has_factor:
            cost *= self._factors[place]
        if not cost.dot(cost) <= _LARGEST_COST**2:
            raise Refusal("invalid_request", "Its cost overflows. Check its units, and narrow its distributions.")
