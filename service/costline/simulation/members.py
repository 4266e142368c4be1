"""Finds the members, between which `correlation` applies: elements, their rows, and inputs that several name."""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from costline.estimation.arrays import Mask
from costline.progress import stoppable
from costline.simulation.breakdown import Breakdown
from costline.simulation.products import multiplied_with
from costline.simulation.values import bits_of


class Owner(NamedTuple):
    """An element or one of its rows, with the sources that nothing else names."""

    place: int
    sources: list[int]
    # The `times` of a sum multiplies several members, so it can be neither a member nor in a pair.
    is_factor_of_sum: bool
    is_member: bool


class SharedPath(NamedTuple):
    """The errors of an anchored curve that several elements use."""

    sources: list[int]
    elements: list[str]
    # As for a shared input: not where it multiplies a member's uncertainty, since that would move the mean.
    is_member: bool


class Members:
    def __init__(self, breakdown: Breakdown) -> None:
        self._breakdown = breakdown
        naming = list(_naming(breakdown))
        named = shared = by_members = 0
        for owner, sources in naming:
            shared |= named & sources
            named |= sources
            by_members |= sources if owner.is_member else 0
        self.owners = [
            owner._replace(sources=[*owner.sources, *bits_of(sources & ~shared)]) for owner, sources in naming
        ]
        self.shared_paths = list(self._assign_paths())
        self.place_of = {source: owner.place for owner in self.owners for source in owner.sources}
        self._shared = shared & by_members
        # The place of each element or row that names distributions, and their bits.
        self.naming = [(owner.place, sources) for owner, sources in naming if sources]

    def _assign_paths(self) -> Iterator[SharedPath]:
        """Gives a curve's paths to the element that alone uses it, and yields those of the other curves."""
        users: dict[range, list[Owner]] = defaultdict(list)
        for owner in self.owners:
            if (model := self._breakdown.parts[owner.place].modelled) and model.shared.paths:
                users[model.shared.paths].append(owner)
        for paths, owners in users.items():
            if len(owners) == 1:
                owners[0].sources.extend(paths)
            else:
                names = sorted(self._breakdown.tree.names[owner.place] for owner in owners)
                # An element's first source is the little of its error that is not on the path.
                yield SharedPath(list(paths), names, all(one.is_member and len(one.sources) == 1 for one in owners))

    def shared_inputs(self, paired: set[int]) -> list[list[int]]:
        """The members among the inputs that several elements name. To correlate a product would move its mean.

        Of inputs that multiply each other, as hours and a rate do, the member is the one in fewer products, or else
        in fewer elements. Those that tie make one member together.
        """
        inputs = [source for source in bits_of(self._shared) if source not in paired]
        if not inputs:
            return []
        count = len(self._breakdown.sources)
        partners = multiplied_with(self._breakdown, inputs)
        owned = {source for owner in self.owners if owner.is_member for source in owner.sources} - paired
        of_members = reduce(or_, (1 << source for source in owned), 0)
        inputs = [source for source in inputs if not partners[source] & of_members]
        multiply = np.zeros((len(inputs), len(inputs)), dtype=bool)
        for row, source in zip(multiply, stoppable(inputs), strict=True):
            row[:] = _as_mask(partners[source], count)[inputs]
        multiply |= multiply.T
        np.fill_diagonal(multiply, False)

        uses = sum(_as_mask(sources, count)[inputs].astype(int) for _, sources in stoppable(self.naming))
        ranks = multiply.sum(axis=1) * (len(self.naming) + 1) + uses
        is_free, found = np.ones(len(inputs), dtype=bool), []
        for first in stoppable(np.argsort(ranks).tolist()):
            if is_free[first]:
                together, is_free[first] = [first], False
                for one in together:
                    tied = np.flatnonzero(multiply[one] & is_free & (ranks == ranks[first]))
                    together += tied.tolist()
                    is_free[multiply[one]] = False
                found.append([inputs[one] for one in together])
        return found


def _naming(breakdown: Breakdown) -> Iterator[tuple[Owner, int]]:
    """Each owner with its model's errors, and the bits of the distributions that it names."""
    for place, part in enumerate(stoppable(breakdown.parts)):
        model, factors = part.modelled, breakdown.named_by(*part.factors).sources
        named = breakdown.named_by(*part.values, *part.factors)
        # An element that reads others already moves with them.
        is_member = not named.elements
        errors = list(range(model.errors.start, model.errors.stop)) if model and model.states_error else []
        if breakdown.tree.children[place]:
            yield Owner(place, [], True, False), factors
        elif model and model.has_separate_rows:
            yield Owner(place, [], True, False), factors
            for row in stoppable(range(model.row_count)):
                sources = breakdown.named_by(*model.values_in(row)).sources
                yield Owner(place, errors[row : row + 1], False, is_member), sources
        else:
            yield Owner(place, errors, False, is_member), named.sources


def _as_mask(bits: int, count: int) -> Mask:
    packed = np.frombuffer(bits.to_bytes(count // 8 + 1, "little"), dtype=np.uint8)
    return np.unpackbits(packed, bitorder="little").astype(bool)
