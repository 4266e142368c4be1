"""Parses a request's inputs and elements, and evaluates them in dependency order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtri

from costline.columns import Column, folded
from costline.errors import FieldPath, Refusal, within
from costline.estimation.arrays import Floats
from costline.estimation.prediction.forecast import NamedModel
from costline.limits import Limits
from costline.progress import checkpoint, stoppable
from costline.simulation.distributions import draw
from costline.simulation.model_draws import ModelSources, sources_of_models
from costline.simulation.modelled import ModelledElement
from costline.simulation.sampling import Costs
from costline.simulation.sources import Identity, Source, Trials
from costline.simulation.tree import Tree
from costline.simulation.values import RandomValue, Value, ValueParser, amounts, names_read
from costline.specs.estimates import Element, EstimateRequest

_LARGEST_COST = 1e100


class Event(NamedTuple):
    source: int
    # It happens in the trials whose score is above this.
    threshold: float
    probability: float


class Named(NamedTuple):
    """The sources and the elements that a value names, itself or through inputs. Each set is an integer's bits."""

    sources: int = 0
    elements: int = 0


@dataclass(frozen=True)
class ParsedElement:
    """An element, ready to evaluate. With neither `cost` nor `modelled`, it sums its children."""

    cost: Value | None
    modelled: ModelledElement | None
    times: Value | None
    convert: Value | None
    event: Event | None

    @property
    def values(self) -> list[Value]:
        """Its cost, or its model's inputs."""
        if self.modelled:
            return [value for row in self.modelled.values for value in row]
        return [self.cost] if self.cost else []

    @property
    def factors(self) -> list[Value]:
        return [value for value in (self.times, self.convert) if value]

    @property
    def own_source(self) -> int | None:
        """A source that only this element's cost reads: its distribution, or its model's first error."""
        if self.modelled:
            return int(self.modelled.errors.start)
        return self.cost.source if isinstance(self.cost, RandomValue) else None

    @property
    def has_factor(self) -> bool:
        return bool(self.times or self.convert or self.event)


class Step(NamedTuple):
    """One node of the dependency graph. An element's `factor` is its `times`, `convert` and event's 0 or 1."""

    kind: Literal["input", "factor", "cost"]
    name: str


class Breakdown:
    def __init__(self, request: EstimateRequest, models: Mapping[str, NamedModel], limits: Limits) -> None:
        """`models` is keyed by the elements' `model` field."""
        self.parser = ValueParser(list(request.inputs), [element.name for element in request.elements], limits)
        self.sources, self.tree = self.parser.sources, Tree(request.elements)
        self.inputs: dict[str, Value] = {}
        for name, stated in stoppable(request.inputs.items()):
            with within("inputs", name, place=f"Input '{name}'"):
                self.inputs[name] = self.parser.value(stated, Source(name, "input", ("input", folded(name))))
        shared = sources_of_models(self.sources, models)
        self.parts: list[ParsedElement] = []
        for place, element in enumerate(stoppable(request.elements)):
            with within("elements", place, place=f"Element '{element.name}'"):
                self.parts.append(self._part(element, self.tree.identities[place], models, shared))
        # By element, what brings its money to the estimate's base year. The ledger fills it in.
        self.conversions: list[float | None] = [None] * len(self.parts)
        self.steps = self._in_dependency_order()
        self._named: dict[str, Named] = {}
        for kind, name in stoppable(self.steps):
            if kind == "input":
                self._named[name] = self.named_by(self.inputs[name])

    def _part(
        self, element: Element, identity: Identity, models: Mapping[str, NamedModel], shared: Mapping[str, ModelSources]
    ) -> ParsedElement:
        def value(field: Literal["cost", "times", "convert"]) -> Value | None:
            if (stated := getattr(element, field)) is None:
                return None
            with within(field):
                return self.parser.value(stated, Source(element.name, field, (field, *identity)))

        cost, times, convert, modelled = value("cost"), value("times"), value("convert"), None
        if element.model is not None:
            modelled = ModelledElement.of(element, identity, models[element.model], shared[element.model], self.parser)
        return ParsedElement(cost, modelled, times, convert, self._event(element, identity))

    def _event(self, element: Element, identity: Identity) -> Event | None:
        if element.probability is None or element.probability == 1:
            return None
        threshold = float(-ndtri(element.probability))
        # The covariance of a score with its passing the threshold is the normal density there.
        density = np.exp(-(threshold**2) / 2) / np.sqrt(2 * np.pi)
        source = self.sources.add(Source(element.name, "event", ("event", *identity), -10, 10, density))
        return Event(source, threshold, element.probability)

    def named_by(self, *values: Value) -> Named:
        sources = elements = 0
        for value in values:
            sources |= 1 << value.source if isinstance(value, RandomValue) else 0
        for name in names_read(*values):
            named = self._named[name] if name in self.inputs else Named(0, 1 << self.tree.place[name])
            sources, elements = sources | named.sources, elements | named.elements
        return Named(sources, elements)

    def outermost_risks(self) -> list[int]:
        """The risk events that stand under no other."""
        risks = {place for place, part in enumerate(self.parts) if part.event}
        return [place for place in sorted(risks) if risks.isdisjoint(self.tree.ancestors[place])]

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
            graph.add(Step("cost", name), *self._steps_needed_for(names_read(*part.values), place), *children)
            if part.has_factor:
                graph.add(Step("cost", name), Step("factor", name))
                graph.add(Step("factor", name), *self._steps_needed_for(names_read(*part.factors), place))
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
        part = self.parts[place]
        if step.kind == "factor":
            return ("elements", place, "times" if part.times or not part.convert else "convert")
        return ("elements", place, "cost") if part.cost else ("elements", place)

    def evaluate(self, trials: Trials) -> tuple[Costs, dict[int, int]]:
        """The costs, and by element how many trials left its model's range. It overwrites the trials' scores."""
        evaluation = Evaluation(self, trials)
        evaluation.run()
        return evaluation.costs, evaluation.extrapolated

    def total(self, costs: Costs) -> Floats:
        total = np.zeros(len(costs[0]))
        for root in stoppable(self.tree.roots):
            total += costs[root]
        return total


class Evaluation:
    def __init__(self, breakdown: Breakdown, trials: Trials) -> None:
        self._breakdown, self._tree, self._trials = breakdown, breakdown.tree, trials
        # Each element's own row of scores is reused for its costs, which halves the memory of a large estimate.
        scores, sources = trials.scores, (part.own_source for part in breakdown.parts)
        self.costs = [np.empty(trials.count) if scores is None or own is None else scores[own] for own in sources]
        self.extrapolated: dict[int, int] = {}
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
                continue
            with within(*self._breakdown.path_of(step), place=f"{'Input' if kind == 'input' else 'Element'} '{name}'"):
                if kind == "input":
                    self._inputs[name] = self._breakdown.inputs[name].at(self._trials, partial(self._read, None))
                else:
                    self._evaluate_cost(self._tree.place[name])
        for place in stoppable(range(len(self.costs)) if self._factors else ()):
            for above in self._breakdown.factors_between(place, None):
                self.costs[place] *= self._factors[above]

    def _read(self, reader: int | None, name: str) -> Column:
        if name in self._inputs:
            column = self._inputs[name]
            return Column(name, column.type, column.values, column.labels)
        place = self._tree.place[name]
        cost = self.costs[place]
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
