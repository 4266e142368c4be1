"""Finds which elements of two breakdowns are the same one."""

from collections import Counter
from collections.abc import Hashable, Sequence

from costline.simulation.tree import Tree


def numbers_in_common(earlier: Tree, later: Tree) -> list[int]:
    """For each earlier element, the later one's place, or a number past them all if it was removed.

    They match by the identity that their draws have. That changes when a name starts or stops repeating, so those left
    over match by their whole line of parents, and then by a name that only one of them has.
    """
    found: dict[int, int] = {}
    for old_keys, new_keys in zip(_keys(earlier), _keys(later), strict=True):
        old, new = _unique(old_keys, set(found)), _unique(new_keys, set(found.values()))
        found |= {place: new[key] for key, place in old.items() if key in new}
    return [found.get(place, len(later.names) + place) for place in range(len(earlier.names))]


def _keys(tree: Tree) -> list[Sequence[Hashable]]:
    names = [identity[0] for identity in tree.identities]
    lines = [tuple(names[one] for one in (place, *above)) for place, above in enumerate(tree.ancestors)]
    return [tree.identities, lines, [line[:2] for line in lines], names]


def _unique(keys: Sequence[Hashable], taken: set[int]) -> dict[Hashable, int]:
    left = [(key, place) for place, key in enumerate(keys) if place not in taken]
    uses = Counter(key for key, _ in left)
    return {key: place for key, place in left if uses[key] == 1}
