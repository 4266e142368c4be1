"""A project's estimate while it is being built. It travels in the form, so nothing is stored until it is saved."""

from collections.abc import Iterator
from typing import Self

from pydantic import Field

from costline.columns import folded
from costline.specs.common import Request
from costline.specs.estimates import Element, Value
from costline.specs.outline import Outline
from costline.specs.preparation import NewName


class Draft(Request):
    inputs: dict[NewName, Value] = Field({})
    elements: list[Element] = Field([])

    @property
    def labels(self) -> list[str]:
        """What the form calls each element: its name, after its code where the name repeats."""
        return Outline(self.elements).labels

    def element(self, label: str | None) -> Element | None:
        return dict(zip(self.labels, self.elements, strict=True)).get(label or "")

    def spelling(self, name: str | None) -> str | None:
        """The element or input that a field means. A field loses a name's outer spaces, and its line breaks."""
        return next((one for one in [*self.labels, *self.inputs] if name and folded(one) == folded(name)), None)

    def parent_of(self, element: Element) -> str | None:
        """As `sums` gives it."""
        outline = Outline(self.elements)
        found = outline.parents_of(self.elements.index(element))
        return self._reference(outline, found[0]) if len(found) == 1 else element.parent

    def sums(self, but: str | None) -> list[tuple[str, str]]:
        """The elements that can have parts: how a `parent` refers to each, and its label."""
        outline = Outline(self.elements)
        return [
            (self._reference(outline, place), label)
            for place, (label, one) in enumerate(zip(outline.labels, self.elements, strict=True))
            if one.model is None and one.cost is None and label != but
        ]

    def _reference(self, outline: Outline, place: int) -> str:
        code = self.elements[place].code
        return code if code and outline.matches(code) == [place] else outline.labels[place]

    def with_element(self, old_label: str | None, new: Element) -> Self:
        """In place of the element of that label, whose parts stay under it, or else last."""
        if (old := self.element(old_label)) is None:
            return self.model_copy(update={"elements": [*self.elements, new]})
        if (new.parent, new.code) == (self.parent_of(old), old.code):
            new = new.model_copy(update={"parent": old.parent})
        is_renamed = (old.name, old.code) != (new.name, new.code)
        elements = self._with_parts_moved(old, new.code or new.name) if is_renamed else self.elements
        return self.model_copy(update={"elements": [new if one is old else one for one in elements]})

    def without_element(self, label: str | None) -> Self:
        """Its parts move up a level."""
        if (gone := self.element(label)) is None:
            return self
        elements = self._with_parts_moved(gone, self.parent_of(gone))
        return self.model_copy(update={"elements": [one for one in elements if one is not gone]})

    def _with_parts_moved(self, old: Element, parent: str | None) -> list[Element]:
        outline, above = Outline(self.elements), [self.elements.index(old)]
        return [
            one.model_copy(update={"parent": parent}) if one is not old and outline.parents_of(place) == above else one
            for place, one in enumerate(self.elements)
        ]

    def with_input(self, old_name: str | None, name: str, value: Value) -> Self:
        kept = {name if key == old_name else key: old for key, old in self.inputs.items()}
        return self.model_copy(update={"inputs": kept | {name: value}})

    def without_input(self, name: str | None) -> Self:
        return self.model_copy(update={"inputs": {key: value for key, value in self.inputs.items() if key != name}})

    def outline(self) -> Iterator[tuple[int, str, Element]]:
        """Each element with its depth and label, then its parts. Those in a circle come last, so none is hidden."""
        outline, under = Outline(self.elements), dict[int | None, list[int]]()
        for place in range(len(self.elements)):
            under.setdefault(next(iter(outline.parents_of(place)), None), []).append(place)
        waiting = [(0, place) for place in reversed(under.pop(None, []))]
        while waiting:
            depth, place = waiting.pop()
            yield depth, outline.labels[place], self.elements[place]
            waiting += [(depth + 1, part) for part in reversed(under.pop(place, []))]
        yield from ((0, outline.labels[at], self.elements[at]) for stranded in under.values() for at in stranded)
