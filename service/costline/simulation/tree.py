"""The parent and child links between elements."""

from collections import Counter
from collections.abc import Sequence

from costline.columns import Names, folded
from costline.errors import Refusal
from costline.specs.estimates import Element

_DEEPEST = 30


class Tree:
    """An element is identified by its `place`: its index in the request."""

    def __init__(self, elements: Sequence[Element]) -> None:
        self.names = [element.name for element in elements]
        self.place = {name: place for place, name in enumerate(self.names)}
        finder = Names(self.names)
        self.parents = [self._parent(place, element, finder) for place, element in enumerate(elements)]
        # Nearest first.
        self.ancestors = [self._ancestors(place) for place in range(len(elements))]
        self.children: list[list[int]] = [[] for _ in elements]
        for place, parent in enumerate(self.parents):
            if parent is not None:
                self.children[parent].append(place)
        self.roots = [place for place, parent in enumerate(self.parents) if parent is None]
        self.leaves = [place for place, children in enumerate(self.children) if not children]
        uses = Counter(map(folded, self.names))
        # What its draws belong to: its name, with its parents' where that repeats.
        self.identities = [
            tuple(folded(self.names[one]) for one in (place, *(above if uses[folded(name)] > 1 else ())))
            for place, (name, above) in enumerate(zip(self.names, self.ancestors, strict=True))
        ]
        for place, (element, children) in enumerate(zip(elements, self.children, strict=True)):
            if bool(children) == (element.model is not None or element.cost is not None):
                fault = "has children, so it is their sum" if children else "has nothing to cost"
                way_out = "Make its own cost another child" if children else "Give it a model, a cost or children"
                raise Refusal(
                    "invalid_request", f"Element '{element.name}' {fault}. {way_out}.", path=("elements", place)
                )

    def _parent(self, place: int, element: Element, finder: Names) -> int | None:
        if element.parent is None:
            return None
        if not (found := finder.matches(element.parent)):
            message = f"The parent of '{element.name}' is '{element.parent}', which is no element."
            raise Refusal("invalid_request", message, path=("elements", place, "parent"))
        return self.place[found[0]]

    def _ancestors(self, place: int) -> list[int]:
        line = [place]
        while (parent := self.parents[line[-1]]) is not None:
            if parent in line:
                circle = " under ".join(f"'{self.names[one]}'" for one in [*line[line.index(parent) :], parent])
                message = f"These elements stand under themselves: {circle}."
                raise Refusal("circular_reference", message, path=("elements", parent, "parent"))
            if len(line) == _DEEPEST:
                message = f"'{self.names[place]}' is more than {_DEEPEST} levels deep."
                raise Refusal("too_large", message, path=("elements", place, "parent"))
            line.append(parent)
        return line[1:]

    def unshared_ancestors(self, place: int, reader: int | None) -> list[int]:
        """The ancestors of `place`, without `reader` and its ancestors."""
        shared = [] if reader is None else [reader, *self.ancestors[reader]]
        return [one for one in self.ancestors[place] if one not in shared]
