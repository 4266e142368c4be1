"""A project's estimate while it is being built. It travels in the form, so nothing is stored until it is saved."""

from collections.abc import Iterator
from typing import Self

from pydantic import Field

from costline.columns import folded
from costline.specs.common import Request
from costline.specs.estimates import Element, Value
from costline.specs.preparation import NewName


class Draft(Request):
    inputs: dict[NewName, Value] = Field({})
    elements: list[Element] = Field([])

    def element(self, name: str | None) -> Element | None:
        return next((one for one in self.elements if one.name == name), None)

    def spelling(self, name: str | None) -> str | None:
        """The element or input that a field means. A field loses a name's outer spaces, and its line breaks."""
        names = [*(one.name for one in self.elements), *self.inputs]
        return next((one for one in names if name and folded(one) == folded(name)), None)

    def with_element(self, old_name: str | None, new: Element) -> Self:
        """In place of the element of that name, whose parts stay under it, or else last."""
        if self.element(old_name) is None:
            return self.model_copy(update={"elements": [*self.elements, new]})
        elements = [new if one.name == old_name else _moved(one, old_name, new.name) for one in self.elements]
        return self.model_copy(update={"elements": elements})

    def without_element(self, name: str | None) -> Self:
        """Its parts move up a level."""
        if (gone := self.element(name)) is None:
            return self
        elements = [_moved(one, name, gone.parent) for one in self.elements if one is not gone]
        return self.model_copy(update={"elements": elements})

    def with_input(self, old_name: str | None, name: str, value: Value) -> Self:
        kept = {name if key == old_name else key: old for key, old in self.inputs.items()}
        return self.model_copy(update={"inputs": kept | {name: value}})

    def without_input(self, name: str | None) -> Self:
        return self.model_copy(update={"inputs": {key: value for key, value in self.inputs.items() if key != name}})

    def outline(self) -> Iterator[tuple[int, Element]]:
        """Each element with its depth, followed by its parts. Those in a circle come last, so that none is hidden."""
        under: dict[str | None, list[Element]] = {}
        for one in self.elements:
            under.setdefault(one.parent and folded(one.parent), []).append(one)
        waiting = [(0, one) for one in reversed(under.pop(None, []))]
        while waiting:
            depth, one = waiting.pop()
            yield depth, one
            waiting += [(depth + 1, part) for part in reversed(under.pop(folded(one.name), []))]
        yield from ((0, one) for stranded in under.values() for one in stranded)


def _moved(element: Element, old_parent: str | None, parent: str | None) -> Element:
    is_under = (
        parent != old_parent and element.parent is not None and folded(element.parent) == folded(old_parent or "")
    )
    return element.model_copy(update={"parent": parent}) if is_under else element
