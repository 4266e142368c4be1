"""The parent and child links between elements."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from costline.columns import folded
from costline.errors import Refusal, quoted
from costline.simulation.sources import Identity
from costline.specs.estimates import Element
from costline.specs.outline import DEEPEST, Outline

Node = TypeVar("Node")


def top_down(parents: Mapping[Node, Node | None]) -> Iterator[tuple[Node, int]]:
    """Each node with its depth, followed by those under it."""
    under = defaultdict(list)
    for node, parent in parents.items():
        under[parent].append(node)
    waiting = [(node, 0) for node in reversed(under[None])]
    while waiting:
        node, depth = waiting.pop()
        waiting += [(child, depth + 1) for child in reversed(under[node])]
        yield node, depth


class Tree:
    """An element is identified by its `place`: its index in the request."""

    def __init__(self, elements: Sequence[Element]) -> None:
        self.elements, self.outline = elements, Outline(elements)
        # Each is its element's alone, so a repeated name comes with its code.
        self.names = self.outline.labels
        self.place = {name: place for place, name in enumerate(self.names)}
        self._refuse_repeats(elements)
        self.parents = [self._parent(place, element) for place, element in enumerate(elements)]
        # Nearest first.
        self.ancestors = [self._ancestors(place) for place in range(len(elements))]
        self.children: list[list[int]] = [[] for _ in elements]
        for place, parent in enumerate(self.parents):
            if parent is not None:
                self.children[parent].append(place)
        self.roots = [place for place, parent in enumerate(self.parents) if parent is None]
        self.leaves = [place for place, children in enumerate(self.children) if not children]
        self.identities = list(self._identities([folded(element.name) for element in elements]))
        for place, (element, children) in enumerate(zip(elements, self.children, strict=True)):
            if bool(children) == (element.model is not None or element.cost is not None):
                fault = "has children, so it is their sum" if children else "has nothing to cost"
                way_out = "Make its own cost another child" if children else "Give it a model, a cost or children"
                raise Refusal(
                    "invalid_request", f"Element '{self.names[place]}' {fault}. {way_out}.", path=("elements", place)
                )

    def _refuse_repeats(self, elements: Sequence[Element]) -> None:
        seen = set()
        for place, (element, name) in enumerate(zip(elements, self.names, strict=True)):
            if element.code and (first := self.outline.coded(element.code)[0]) != place:
                message = f"'{elements[first].name}' and '{element.name}' have the same code, {element.code}."
                raise Refusal("invalid_request", message, path=("elements", place, "code"))
            if folded(name) in seen:
                message = f"Give each element a name of its own, or a code: '{folded(name)}'."
                raise Refusal("invalid_request", message, path=("elements", place, "name"))
            seen.add(folded(name))

    def _identities(self, names: list[str]) -> Iterator[Identity]:
        """What each one's draws belong to: its name, with its parents' where that repeats. Codes play no part."""
        uses, earlier = Counter(names), Counter[Identity]()
        for place, (name, above) in enumerate(zip(names, self.ancestors, strict=True)):
            line = tuple(names[one] for one in (place, *(above if uses[name] > 1 else ())))
            yield (*line, earlier[line]) if earlier[line] else line
            earlier[line] += 1

    def _parent(self, place: int, element: Element) -> int | None:
        found = self.outline.parents_of(place)
        if element.parent is None or len(found) == 1:
            return found[0] if found else None
        fault = f"could mean {quoted([self.names[one] for one in found])}. Give its code" if found else "is no element"
        message = f"The parent of '{self.names[place]}' is '{element.parent}', which {fault}."
        raise Refusal("invalid_request", message, path=("elements", place, "parent"))

    def _ancestors(self, place: int) -> list[int]:
        line = [place]
        while (parent := self.parents[line[-1]]) is not None:
            if parent in line:
                circle = " under ".join(f"'{self.names[one]}'" for one in [*line[line.index(parent) :], parent])
                message = f"These elements stand under themselves: {circle}."
                raise Refusal("circular_reference", message, path=("elements", parent, "parent"))
            if len(line) == DEEPEST:
                message = f"'{self.names[place]}' is more than {DEEPEST} levels deep."
                raise Refusal("too_large", message, path=("elements", place, "parent"))
            line.append(parent)
        return line[1:]

    def unshared_ancestors(self, place: int, reader: int | None) -> list[int]:
        """The ancestors of `place`, without `reader` and its ancestors."""
        shared = [] if reader is None else [reader, *self.ancestors[reader]]
        return [one for one in self.ancestors[place] if one not in shared]
