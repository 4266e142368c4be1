"""Builds the copula that a request's `correlation` and `correlations` describe."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from math import hypot

from costline.errors import Refusal, within
from costline.estimation.arrays import Floats
from costline.progress import stoppable
from costline.simulation.breakdown import Breakdown
from costline.simulation.correlation import Combined, Copula, Group
from costline.simulation.members import Members, Owner
from costline.simulation.values import RandomValue
from costline.specs.estimates import EstimateSpec


class Correlations:
    def __init__(self, request: EstimateSpec, breakdown: Breakdown, members: Members) -> None:
        self._common, self._breakdown, self._members = request.correlation, breakdown, members
        self._owners: dict[str, list[Owner]] = defaultdict(list)
        for owner in members.owners:
            if owner.sources and not owner.is_factor_of_sum:
                self._owners[breakdown.tree.names[owner.place]].append(owner)
        self._inputs = {name: one.source for name, one in breakdown.inputs.items() if isinstance(one, RandomValue)}
        self.pairs: dict[tuple[str, str], float] = {}
        for place, pair in enumerate(stoppable(request.correlations)):
            with within("correlations", place):
                self._add_pair(self._uncertain(pair.between[0]), self._uncertain(pair.between[1]), pair.value)
        self._paired = {self._inputs[name]: name for pair in self.pairs for name in pair if name in self._inputs}

    def _uncertain(self, name: str) -> str:
        if not self._breakdown.parser.knows(name):
            raise Refusal("invalid_correlation", f"A correlation names '{name}', which is no input or element.")
        found = self._breakdown.parser.meaning(name)
        if found not in self._owners and found not in self._inputs:
            raise Refusal(
                "invalid_correlation",
                f"'{found}' has no uncertainty of its own to correlate. Name an element that has a model or a range "
                "of its own, or an input that is a distribution.",
            )
        return found

    def _add_pair(self, one: str, other: str, value: float) -> None:
        said = f"The correlation between '{one}' and '{other}'"
        if one == other or (one in self._inputs) != (other in self._inputs):
            raise Refusal("invalid_correlation", f"{said} must name two elements, or two inputs.")
        if self.pairs.setdefault((other, one) if (other, one) in self.pairs else (one, other), value) != value:
            raise Refusal("invalid_correlation", f"{said} is given twice, with different values.")

    def copula(self, slopes: Floats) -> Copula:
        """`slopes` say how each source moves the cost of its element, or the total where several share it."""
        if standing_in := self._inputs_that_are_their_elements():
            # Where that cannot hold beside the common correlation, the pair still holds between the inputs alone.
            with suppress(Refusal):
                return self._copula(slopes, standing_in)
        return self._copula(slopes, {})

    def _inputs_that_are_their_elements(self) -> dict[str, str]:
        """To pair two inputs that are each an element's only uncertainty is to pair those elements."""
        elements = {
            self._paired[owner.sources[0]]: name
            for name, (owner, *others) in self._owners.items()
            if owner.is_member and not others and len(owner.sources) == 1 and owner.sources[0] in self._paired
        }
        while lone := {name for pair in stoppable(self.pairs) if _has_one_in(pair, elements) for name in pair}:
            elements = {name: element for name, element in elements.items() if name not in lone}
        return elements

    def _copula(self, slopes: Floats, standing_in: dict[str, str]) -> Copula:
        apart = {source for source, name in self._paired.items() if name not in standing_in}
        groups = {self._paired[source]: Group(self._paired[source], [{source: 1.0}], False) for source in apart}
        in_pairs = {standing_in.get(name, name) for pair in self.pairs for name in pair}
        shared, carried = self._members.shared_inputs(apart) if self._common else [], dict[str, list[int]]()
        for path in self._members.shared_paths:
            # To pair an element is to pair the path that it lies on.
            if paired := [name for name in path.elements if name in in_pairs]:
                carried[paired[0]] = path.sources
            elif path.is_member:
                shared.append(path.sources)
        for name, owners in stoppable(self._owners.items()):
            named = ([*owner.sources, *carried.get(name, ())] for owner in owners)
            owned = (own for sources in named if (own := [one for one in sources if one not in apart]))
            scores = [_combined(own, slopes) for own in owned if name in in_pairs or slopes[own].any()]
            if name in in_pairs and not scores:
                message = f"'{name}' is uncertain only through inputs that are paired too. Pair one or the other."
                raise Refusal("invalid_correlation", message, path=("correlations",))
            groups[name] = Group(name, scores, owners[0].is_member)
        of_inputs = Group("", [_combined(sources, slopes) for sources in shared if slopes[sources].any()], True)

        place, pairs = {name: at for at, name in enumerate(groups)}, dict[tuple[int, int], float]()
        for (one, other), value in self.pairs.items():
            if one in standing_in:
                # An element's score rises with its cost, which its input may lower.
                value *= -1 if (slopes[self._inputs[one]] < 0) != (slopes[self._inputs[other]] < 0) else 1
            first, second = place[standing_in.get(one, one)], place[standing_in.get(other, other)]
            if pairs.setdefault((second, first) if (second, first) in pairs else (first, second), value) != value:
                raise Refusal("invalid_correlation", f"The correlation of '{one}' and '{other}' is given twice.")
        return Copula(self._common, [*groups.values(), of_inputs], pairs)


def _has_one_in(pair: tuple[str, str], names: Iterable[str]) -> bool:
    return (pair[0] in names) != (pair[1] in names)


def _combined(sources: list[int], slopes: Floats) -> Combined:
    weights = slopes[sources].tolist()
    if not (length := hypot(*weights)):
        return {sources[0]: 1.0}
    return {source: weight / length for source, weight in zip(sources, weights, strict=True) if weight}
