"""How one cell holds what is no plain number: a distribution, or a text that would be read as something else."""

import json
import re
from contextlib import suppress
from typing import Any

from costline.data.tables.values.cells import number_text

# Each distribution's fields, in the order in which they may be given without their names.
FIELDS = {
    "triangular": ("low", "mode", "high"),
    "pert": ("low", "mode", "high"),
    "uniform": ("low", "high"),
    "normal": ("mean", "sd"),
    "lognormal": ("mean", "cv"),
}
CALL = re.compile(rf"({'|'.join(FIELDS)}) ?\((.*)\)", re.IGNORECASE)
LONG_TEXT = re.compile(r"Long text \d+")
# As arithmetic, 90-120 would be -30.
RANGE = re.compile(r"\W?[\d.,]+ ?(?:[-–/]|to) ?\W?[\d.,]+")
NO_PERCENTILES = "none"


def in_quotes(text: str) -> str:
    """A text in double quotes is taken letter for letter, as JSON spells it."""
    spelled = (one if one.isprintable() and one not in '"\\' else json.dumps(one)[1:-1] for one in text)
    # _x0041_ is a workbook's own way to spell a letter.
    return '"' + "".join(spelled).replace("_x", "\\u005fx") + '"'


def unquoted(written: str) -> str | None:
    """None unless it is in quotes."""
    if written[:1] == written[-1:] == '"':
        with suppress(ValueError):
            text: str = json.loads(written)
            # Half of a surrogate pair could not be stored.
            return text.encode().decode()
    return None


def flattened(distribution: dict[str, Any]) -> dict[str, Any]:
    """With `bounds_at` as `low_at` and `high_at`, where they are not the very ends."""
    stated = {name: value for name, value in distribution.items() if value is not None}
    low, high = stated.pop("bounds_at", (0, 100))
    return stated | ({"low_at": low, "high_at": high} if (low, high) != (0, 100) else {})


def nested(distribution: dict[str, Any]) -> dict[str, Any]:
    """The reverse of `flattened`."""
    stated = dict(distribution)
    ends = [stated.pop("low_at", 0), stated.pop("high_at", 100)]
    return stated | ({"bounds_at": ends} if ends != [0, 100] else {})


def as_call(distribution: dict[str, Any]) -> str:
    """Such as normal(mean=10, sd=2)."""
    stated = flattened(distribution)
    kind = stated.pop("distribution")
    names = dict.fromkeys([*(name for name in FIELDS[kind] if name in stated), *stated])
    return f"{kind}({', '.join(f'{name}={number_text(float(stated[name]))}' for name in names)})"


def from_call(call: re.Match[str]) -> dict[str, Any]:
    """Raises ValueError unless each argument is a number with a name or a place of its own."""
    kind, arguments = call[1].lower(), items_of(call[2])
    places, stated = iter(FIELDS[kind]), {}
    for argument in arguments:
        name, _, number = argument.rpartition("=")
        stated[name.strip().lower() or next(places, "")] = float(number.replace(",", "."))
    if "" in stated or len(stated) < len(arguments):
        raise ValueError(call[0])
    return nested({**stated, "distribution": kind})


def items_of(text: str) -> list[str]:
    """Semicolons part them or, without any, commas."""
    return [item.strip() for item in text.split(";" if ";" in text else ",")]
