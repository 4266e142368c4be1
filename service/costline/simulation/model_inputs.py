"""Finds what an element gives for each of its model's inputs, in `inputs` or in each of its rows."""

from collections.abc import Mapping

from costline.columns import Names, folded
from costline.errors import FieldPath, Refusal, quoted, within
from costline.estimation.sample.levels import find_level
from costline.estimation.terms.design import Input
from costline.progress import stoppable
from costline.simulation.sources import Identity, Source
from costline.simulation.values import Constant, Value, ValueParser, parse_constant
from costline.specs.estimates import Distribution, Element

_RawValue = bool | float | str | Distribution


def values_of(
    known: Input, element: Element, identity: Identity, rows: list[dict[str, _RawValue]], parser: ValueParser
) -> tuple[list[Value], list[FieldPath]]:
    """Each row's value of one input, and where it is stated. One in `inputs` is drawn once for all rows."""

    def value(stated: _RawValue, name: str, path: FieldPath) -> tuple[Value, FieldPath]:
        source = Source(name, "input", ("model input", folded(known.name), *path[:-1], *identity))
        with within(*path, place=f"For '{known.name}'"):
            return literal(stated, known, parser) or parser.value(stated, source), path

    name = f"{element.name}: {known.name}"
    keys = [_key_of(known, row, "rows", place) for place, row in enumerate(stoppable(rows))]
    if None in keys:
        if (key := _key_of(known, element.inputs, "inputs")) is None:
            lacking = keys.index(None)
            where = f" in row {lacking + 1}" if element.rows else ""
            given = [*element.inputs, *rows[lacking]]
            found = f", and is given {quoted(given)}" if given else ""
            path = ("rows", lacking, known.name) if any(keys) else ("inputs", known.name)
            raise Refusal("missing_value", f"Its model needs '{known.name}'{where}{found}.", path=path)
        shared = value(element.inputs[key], name, ("inputs", key))
    by_row = [
        shared if key is None else value(rows[place][key], f"{name}, row {place + 1}", ("rows", place, key))
        for place, key in enumerate(stoppable(keys))
    ]
    return [one for one, _ in by_row], [path for _, path in by_row]


def _key_of(known: Input, row: Mapping[str, _RawValue], *path: str | int) -> str | None:
    """How the row at `path` spells the input's name."""
    names = Names(row)
    with within(*path):
        return names.column(known.name) if names.matches(known.name) else None


def literal(stated: _RawValue, known: Input, parser: ValueParser) -> Constant | None:
    """A category, date or boolean written without quotes. None if it is a formula or names a shared input."""
    if known.type == "number" or not isinstance(stated, bool | float | int | str):
        return None
    if isinstance(stated, str) and known.type == "category":
        is_level = find_level(known.levels, stated) is not None
        is_formula = not is_level and (stated.count("'") > 1 or _refers(stated, parser))
        return None if is_formula or parser.is_input(stated) else parse_constant(stated, "category")
    return None if isinstance(stated, str) and parser.is_input(stated) else parse_constant(stated, known.type)


def _refers(stated: str, parser: ValueParser) -> bool:
    """A code refers only in brackets, so that a level such as 2 stays a level."""
    return (parser.knows if stated.startswith("[") else parser.is_name)(stated.strip("[]"))
