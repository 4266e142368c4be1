"""A project's estimate while it is being built. It travels in the form, so nothing is stored until it is saved."""

from collections.abc import Iterator
from functools import cached_property

from pydantic import Field

from costline.columns import folded
from costline.specs.common import Request
from costline.specs.estimates import Element, Value
from costline.specs.outline import Outline
from costline.specs.preparation import NewName


class Draft(Request):
    """An element is identified by its `place` in the list. Each change gives a new draft."""

    inputs: dict[NewName, Value] = Field({})
    elements: list[Element] = Field([])

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.elements)

    @property
    def labels(self) -> list[str]:
        return self.outline.labels

    @cached_property
    def parents(self) -> list[int | None]:
        return [next(iter(self.outline.parents_of(place)), None) for place in range(len(self.elements))]

    def place_of(self, label: str | None) -> int | None:
        """A field loses a name's outer spaces and its line breaks, so those do not count."""
        return next((place for place, one in enumerate(self.labels) if label and folded(one) == folded(label)), None)

    def input_named(self, name: str | None) -> str | None:
        return next((one for one in self.inputs if name and folded(one) == folded(name)), None)

    def parent_of(self, place: int) -> str | None:
        """The label of its parent, whether it names one or its code implies one."""
        found = self.outline.parents_of(place)
        return self.labels[found[0]] if len(found) == 1 else self.elements[place].parent

    def parts_of(self, place: int | None) -> list[int]:
        return [part for part, parent in enumerate(self.parents) if parent == place]

    def possible_parents(self, place: int | None) -> list[str]:
        """The labels of the sums, except the element itself and its descendants."""
        below = set() if place is None else {one for _, one in self._walk([place])}
        sums = (at for _, at in self.in_order() if self.elements[at].model is None and self.elements[at].cost is None)
        return [self.labels[at] for at in sums if at not in below]

    def with_elements(self, elements: list[Element]) -> "Draft":
        return Draft.model_construct(inputs=self.inputs, elements=elements)

    def with_inputs(self, inputs: dict[str, Value]) -> "Draft":
        return Draft.model_construct(inputs=inputs, elements=self.elements)

    def with_element(self, place: int | None, new: Element) -> "Draft":
        """Replaces the element at `place`, whose parts stay under it. With no place, it is added last."""
        if place is None:
            return self.with_elements([*self.elements, new])
        if (new.parent, new.code) == (self.parent_of(place), self.elements[place].code):
            new = new.model_copy(update={"parent": self.elements[place].parent})
        changed = self.with_elements([new if at == place else one for at, one in enumerate(self.elements)])
        strayed = [part for part in self.parts_of(place) if changed.outline.parents_of(part) != [place]]
        return changed._with_parent(strayed, changed.labels[place])

    def without_element(self, place: int) -> "Draft":
        """Its parts move up a level."""
        above = self.parents[place]
        moved = self._with_parent(self.parts_of(place), None if above is None else self.labels[above])
        return self.with_elements([one for at, one in enumerate(moved.elements) if at != place])

    def with_input(self, old_name: str | None, name: str, value: Value) -> "Draft":
        kept = {name if key == old_name else key: old for key, old in self.inputs.items()}
        return self.with_inputs(kept | {name: value})

    def without_input(self, name: str) -> "Draft":
        return self.with_inputs({key: value for key, value in self.inputs.items() if key != name})

    @cached_property
    def neighbours(self) -> dict[tuple[int, str], int]:
        """The sibling above and below each element, by its place and `up` or `down`."""
        last: dict[int | None, int] = {}
        found = {}
        for place, parent in enumerate(self.parents):
            if parent in last:
                found[place, "up"], found[last[parent], "down"] = last[parent], place
            last[parent] = place
        return found

    def with_moved(self, place: int, direction: str) -> "Draft":
        """Swaps it with its sibling in that direction. Its parts move with it."""
        elements, other = list(self.elements), self.neighbours.get((place, direction), place)
        elements[place], elements[other] = elements[other], elements[place]
        return self.with_elements([elements[at] for _, at in self.with_elements(elements).in_order()])

    def in_order(self) -> Iterator[tuple[int, int]]:
        """Each depth and place, a sum before its parts. Those in a cycle come last, so that none is hidden."""
        return self._walk([*self.parts_of(None), *range(len(self.elements))])

    def _walk(self, tops: list[int]) -> Iterator[tuple[int, int]]:
        under: dict[int | None, list[int]] = {}
        for place, parent in enumerate(self.parents):
            under.setdefault(parent, []).append(place)
        waiting, seen = [(0, top) for top in reversed(tops)], set()
        while waiting:
            depth, place = waiting.pop()
            if place not in seen:
                seen.add(place)
                yield depth, place
                waiting += [(depth + 1, part) for part in reversed(under.get(place, []))]

    def _with_parent(self, places: list[int], parent: str | None) -> "Draft":
        elements = list(self.elements)
        for place in places:
            elements[place] = elements[place].model_copy(update={"parent": parent})
        return self.with_elements(elements)
