"""Parses a request's inputs and elements, and puts them in dependency order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtri

from costline.columns import folded
from costline.errors import FieldPath, Refusal, within
from costline.estimation.prediction.forecast import NamedModel
from costline.limits import Limits
from costline.progress import stoppable
from costline.simulation.model_draws import ModelSources, sources_of_models
from costline.simulation.modelled import ModelledElement
from costline.simulation.sources import Identity, Source
from costline.simulation.tree import Tree
from costline.simulation.values import RandomValue, Value, ValueParser, names_read
from costline.specs.estimates import Element, EstimateSpec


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
    # The first year of its own `spend`.
    start: Value | None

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
    def __init__(self, request: EstimateSpec, models: Mapping[str, NamedModel], limits: Limits) -> None:
        """`models` is keyed by the elements' `model` field."""
        self.tree = Tree(request.elements)
        # The request's, under the names that tell them apart.
        self.elements = [
            one if one.name == name else one.model_copy(update={"name": name})
            for one, name in zip(request.elements, self.tree.names, strict=True)
        ]
        self.parser = ValueParser(list(request.inputs), self.tree.outline, limits)
        self.sources = self.parser.sources
        self.inputs: dict[str, Value] = {}
        for name, stated in stoppable(request.inputs.items()):
            with within("inputs", name, place=f"Input '{name}'"):
                self.inputs[name] = self.parser.value(stated, Source(name, "input", ("input", folded(name))))
        shared = sources_of_models(self.sources, models)
        self.parts: list[ParsedElement] = []
        for place, element in enumerate(stoppable(self.elements)):
            with within("elements", place, place=f"Element '{element.name}'"):
                self.parts.append(self._part(element, self.tree.identities[place], models, shared))
        # By element, what brings its money to the estimate's base year. The ledger and the schedule fill it in.
        self.conversions: list[float | None] = [None] * len(self.parts)
        # The steps that each one reads.
        self.needs = dict(self._dependencies())
        self.steps = self._in_dependency_order()
        # By input, in dependency order.
        self.named: dict[str, Named] = {}
        for kind, name in stoppable(self.steps):
            if kind == "input":
                self.named[name] = self.named_by(self.inputs[name])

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
        start = None
        if element.spend:
            with within("spend", "start"):
                start = self.parser.value(element.spend.start, Source(element.name, None, ()))
        return ParsedElement(cost, modelled, times, convert, self._event(element, identity), start)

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
            named = self.named[name] if name in self.inputs else Named(0, 1 << self.tree.place[name])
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

    def _dependencies(self) -> Iterator[tuple[Step, list[Step]]]:
        for name, value in self.inputs.items():
            yield Step("input", name), [*self._steps_needed_for(names_read(value), None)]
        for place, (name, part) in enumerate(zip(self.tree.names, stoppable(self.parts), strict=True)):
            children = (Step("cost", self.tree.names[child]) for child in self.tree.children[place])
            factor = [Step("factor", name)] if part.has_factor else []
            yield Step("cost", name), [*self._steps_needed_for(names_read(*part.values), place), *children, *factor]
            if factor:
                yield factor[0], [*self._steps_needed_for(names_read(*part.factors), place)]

    def _in_dependency_order(self) -> list[Step]:
        try:
            return list(TopologicalSorter(self.needs).static_order())
        except CycleError as error:
            names = list(dict.fromkeys(step.name for step in reversed(error.args[1])))
            circle = ", which needs ".join(f"'{name}'" for name in [*names[1:], names[0]])
            raise Refusal(
                "circular_reference",
                f"'{names[0]}' needs {circle}. A factor cannot stand under the element that it is a factor of.",
                path=self.path_of(error.args[1][0]),
            ) from None

    def sources_of(self, step: Step) -> list[int]:
        """Those that it reads itself, and not through another step."""
        if step.kind == "input":
            return _drawn_sources([self.inputs[step.name]])
        part = self.parts[self.tree.place[step.name]]
        if step.kind == "factor":
            return _drawn_sources(part.factors) + ([part.event.source] if part.event else [])
        spans = (part.modelled.shared.scores, part.modelled.errors) if part.modelled else ()
        return _drawn_sources(part.values) + [source for span in spans for source in range(span.start, span.stop)]

    def path_of(self, step: Step) -> FieldPath:
        """The field of the request that a step works out. For a model or a sum, that is the whole element."""
        if step.kind == "input":
            return ("inputs", step.name)
        place = self.tree.place[step.name]
        part = self.parts[place]
        if step.kind == "factor":
            return ("elements", place, "times" if part.times or not part.convert else "convert")
        return ("elements", place, "cost") if part.cost else ("elements", place)


def _drawn_sources(values: list[Value]) -> list[int]:
    return [value.source for value in values if isinstance(value, RandomValue)]
