"""The statements in which two projects differ, each with its cause."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from costline.documents.estimate_changes import Cause
from costline.simulation.statements import Key, Stated, Statements

_OWN_MONEY = {"unit", "base_year", "then_year"}
_AMOUNTS = {"cost", "times", "convert"}


class Edit(NamedTuple):
    # None for what only serves another edit, as a new input serves the formula that reads it.
    cause: Cause | None
    # The step that takes it. That is another cause's, where it would make no sense alone.
    step: Cause
    name: str


def edits_between(earlier: Statements, later: Statements) -> dict[Key, Edit]:
    old, new, names = earlier.stated, later.stated, earlier.names | later.names
    edits: dict[Key, Edit] = {}
    by_element = defaultdict(list)
    for key in (key for key in new | old if old.get(key) != new.get(key)):
        is_in_both = key in old and key in new
        if key.kind == "element":
            by_element[key.owner].append(key)
        elif key.kind == "input":
            edits[key] = Edit("inputs" if is_in_both else None, "inputs", names[key])
        elif key.kind == "pair":
            edits[key] = Edit("settings" if key in new else None, "settings", "correlations")
        elif key.kind == "setting":
            cause: Cause = "money" if key.owner in ("unit", "base_year", "index") else "settings"
            edits[key] = Edit(cause, cause, key.owner)
        elif is_in_both:
            edits[key] = Edit("models", "models", key.owner)
    for number, keys in by_element.items():
        itself = Key("element", number)
        name, naming = names[itself], itself._replace(field="name")
        edits |= {key: Edit(cause, step, name) for key, cause, step in _of_element(number, keys, old, new)}
        if naming in edits and naming in old and naming in new:
            edits[itself] = Edit("scope", "scope", f"{name} (was {earlier.names[itself]})")
            edits[naming] = Edit("settings", "settings", "names")
    return edits


def _of_element(number: int, keys: list[Key], old: Stated, new: Stated) -> Iterator[tuple[Key, Cause, Cause]]:
    itself = Key("element", number)
    cost, model = itself._replace(field="cost"), itself._replace(field="model")
    is_priced = [cost in side or model in side for side in (old, new)]
    if itself not in old or itself not in new or is_priced[0] != is_priced[1]:
        yield from ((key, "scope", "scope") for key in keys)
        return
    before, after = (side.get(Key("model", side.get(model))) for side in (old, new))
    has_new_basis = (before is None) != (after is None)
    has_new_unit = before and after and before.named.forecaster.model.money != after.named.forecaster.model.money
    rows = itself._replace(field="rows")
    columns = [{column for row in side.get(rows, ()) for column in row} for side in (old, new)]
    has_new_money = any(key.field in _OWN_MONEY for key in keys)
    for key in keys:
        if key == itself:
            yield key, "scope", "scope"
        elif key == model or (has_new_basis and key.field not in ("times", "probability", "spend")):
            yield key, "models", "models"
        elif key.field in _OWN_MONEY:
            yield key, "money", "money"
        elif key.field in _AMOUNTS and has_new_money:
            yield key, "money" if key.field == "convert" else "inputs", "money"
        elif key.field in _AMOUNTS and (has_new_basis or has_new_unit):
            yield key, "models" if key.field == "convert" else "inputs", "models"
        elif before != after and key.field == "inputs" and (key in old) != (key in new):
            yield key, "models", "models"
        elif before != after and key == rows and columns[0] != columns[1]:
            yield key, "inputs", "models"
        else:
            yield key, "inputs", "inputs"
