"""Finds which elements of two breakdowns are the same one."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from costline.simulation.statements import NAME_IN_A_FORMULA
from costline.simulation.tree import Tree


def numbers_in_common(earlier: Tree, later: Tree) -> list[int]:
    """For each earlier element, the later one's place, or a number past them all if it was removed.

    They match by the identity that their draws have. That changes when a name starts or stops repeating, so those left
    over match by their whole line of parents, and then by a name that only one of them has. The rest may be renamed.
    """
    found: dict[int, int] = {}
    for old_keys, new_keys in zip(_keys(earlier), _keys(later), strict=True):
        old, new = _unique(old_keys, set(found)), _unique(new_keys, set(found.values()))
        found |= {place: new[key] for key, place in old.items() if key in new}
    _match_renamed(earlier, later, found)
    return [found.get(place, len(later.names) + place) for place in range(len(earlier.names))]


def _match_renamed(earlier: Tree, later: Tree, found: dict[int, int]) -> None:
    """Adds those that stand under the same parent, and state the same or have children of the same names."""
    taken, waiting = set(found.values()), [(earlier.roots, later.roots)]
    waiting += [(earlier.children[old], later.children[new]) for old, new in found.items()]
    for old_siblings, new_siblings in waiting:
        for describe in (_content, _names_of_children):
            old = _grouped((describe(earlier, at), at) for at in old_siblings if at not in found)
            new = _grouped((describe(later, at), at) for at in new_siblings if at not in taken)
            for key in (key for key in old if key and len(old[key]) == len(new[key])):
                for one, other in zip(old[key], new[key], strict=True):
                    found[one] = other
                    taken.add(other)
                    waiting.append((earlier.children[one], later.children[other]))


def _grouped(described: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for description, place in described:
        groups[description].append(place)
    return groups


def _content(tree: Tree, place: int) -> str:
    """All that it and those under it state, but for names, which its formulas may read too."""
    stated = tree.elements[place].model_dump(exclude={"name", "code", "parent", "basis", "model"})
    return str([_without_names(stated), *sorted(_content(tree, child) for child in tree.children[place])])


def _without_names(stated: Any) -> Any:
    if isinstance(stated, dict):
        return {key: one if key in ("distribution", "unit") else _without_names(one) for key, one in stated.items()}
    if isinstance(stated, list):
        return list(map(_without_names, stated))
    return NAME_IN_A_FORMULA.sub("?", stated) if isinstance(stated, str) else stated


def _names_of_children(tree: Tree, place: int) -> str:
    return "\n".join(sorted(str(tree.identities[child][0]) for child in tree.children[place]))


def _keys(tree: Tree) -> list[Sequence[Hashable]]:
    names = [identity[0] for identity in tree.identities]
    lines = [tuple(names[one] for one in (place, *above)) for place, above in enumerate(tree.ancestors)]
    return [tree.identities, lines, [line[:2] for line in lines], names]


def _unique(keys: Sequence[Hashable], taken: set[int]) -> dict[Hashable, int]:
    left = [(key, place) for place, key in enumerate(keys) if place not in taken]
    uses = Counter(key for key, _ in left)
    return {key: place for key, place in left if uses[key] == 1}
