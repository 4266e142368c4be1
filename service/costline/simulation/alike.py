"""Finds the elements that differ only in their names, and so should get the same part of the budget."""

from collections.abc import Hashable, Iterable, Mapping

from costline.estimation.arrays import Floats
from costline.progress import stoppable
from costline.simulation.breakdown import Breakdown
from costline.simulation.values import Constant, RandomValue, Value, names_read

# A difference that is more links away than this is too faint to matter.
_MOST_ROUNDS = 12


def kinds_of_elements(breakdown: Breakdown, pairs: Mapping[tuple[str, str], float], slopes: Floats) -> list[int]:
    """A number for each element, which like ones share. `slopes` say how each source moves the total.

    This is colour refinement: inputs and elements start with a kind for what they state, and a kind is split until
    all its members read, and are read by, the same kinds.
    """
    tree = breakdown.tree
    effects = (slopes / (abs(slopes).max(initial=0) or 1)).round(7).tolist()
    stated: dict[str, Hashable] = {name: _shape(value, effects) for name, value in breakdown.inputs.items()}
    reads = {name: names_read(value) for name, value in breakdown.inputs.items()}
    for place, (name, part) in enumerate(zip(tree.names, stoppable(breakdown.parts), strict=True)):
        model, event = part.modelled, part.event
        stated[name] = (
            tuple(_shape(value, effects) for value in (*part.values, part.times, part.convert)),
            model and (model.shared.scores.start, effects[model.errors.start]),
            event and (event.probability, effects[event.source]),
            breakdown.conversions[place],
        )
        reads[name] = names_read(*part.values, *part.factors)
    # A parent that only adds up its children makes no difference to them.
    matters = {name for read in reads.values() for name in read}
    matters.update(name for name, part in zip(tree.names, breakdown.parts, strict=True) if part.has_factor)
    links: dict[str, list[tuple[float, str]]] = {name: [] for name in stated}
    for name, ancestors in zip(tree.names, tree.ancestors, strict=True):
        reads[name] += [tree.names[above] for above in ancestors if tree.names[above] in matters]
    for name, read in reads.items():
        for other in read:
            # No correlation is 2.
            links[other].append((2, name))
    for (one, other), value in pairs.items():
        links[one].append((value, other))
        links[other].append((value, one))

    kinds = _numbered(stated.items())
    for _ in range(_MOST_ROUNDS):
        before = kinds
        kinds = _numbered(
            (name, (kind, *map(before.get, reads[name]), *sorted((how, before[other]) for how, other in links[name])))
            for name, kind in stoppable(before.items())
        )
        if kinds == before:
            break
    return [kinds[name] for name in tree.names]


def _shape(value: Value | None, effects: list[float]) -> Hashable:
    """The value without the names that it reads."""
    if value is None:
        return None
    if isinstance(value, Constant):
        return value.column.values.tobytes(), value.column.labels
    if isinstance(value, RandomValue):
        return value.quantity.family, value.quantity.parameters.tobytes(), effects[value.source]
    number = {word: place for place, word in enumerate(value.meanings)}
    return tuple(
        (one.kind, number[one.word] if one.kind in ("name", "level") else one.word, one.level, one.operands)
        for one in value.formula.operations
    )


def _numbered(descriptions: Iterable[tuple[str, Hashable]]) -> dict[str, int]:
    numbers: dict[Hashable, int] = {}
    return {name: numbers.setdefault(description, len(numbers)) for name, description in descriptions}
