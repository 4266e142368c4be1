"""Words what the request's schema refuses by a spreadsheet's headings, and with its shares as percentages."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ValidationError

from costline.breakdowns.layout import ELEMENTS, SETTING_ROWS, Column
from costline.errors import FieldPath
from costline.figures import as_typed
from costline.specs.checking import Fault, faults_in

_COLUMNS = SETTING_ROWS.by_field | ELEMENTS.by_field
_COLUMNS |= {field.removeprefix("index."): column for field, column in SETTING_ROWS.by_field.items() if "." in field}
_COLUMNS |= {
    "mode": ELEMENTS.by_field["cost"],
    "bounds_at": Column("bounds_at", "Low is at, with High is at,", "percentile"),
    "value": SETTING_ROWS.by_field["correlation"],
}
# By pydantic's type of error.
_RULES = {
    "greater_than": "It must be above {gt}",
    "greater_than_equal": "It cannot be below {ge}",
    "less_than": "It must be below {lt}",
    "less_than_equal": "It cannot be above {le}",
    "literal_error": "It must be {expected}",
    "string_too_long": "It may have at most {max_length} characters",
    "int_type": "It must be a whole number",
}
_PROFILES = "Profile must be uniform, rayleigh, by_row, or shares that add up to 100%, such as 20%; 50%; 30%."


def faults_in_words(error: ValidationError, schema: type[BaseModel], given: Any) -> Iterator[tuple[FieldPath, str]]:
    for (path, said), fault in zip(faults_in(error, schema, given), error.errors(), strict=False):
        column = next((_COLUMNS[step] for step in reversed(path) if step in _COLUMNS), Column("", "This", "text"))
        if said.reason:
            yield path, said.reason.worded(lambda option: _heading(option.name)).removesuffix(".") + "."
        elif column.field == "profile":
            yield path, _PROFILES
        elif fault["type"] in _RULES:
            yield path, _broken_rule(fault, column)
        else:
            yield path, f"{column.heading} {said}."


def _heading(field: str) -> str | None:
    # A column of costs has many headings.
    return _COLUMNS[field].heading if field in _COLUMNS and field != "cost" else field


def _broken_rule(fault: Fault, column: Column) -> str:
    def written(value: Any) -> str:
        if not isinstance(value, int | float):
            return str(value)
        is_percent = column.kind == "share" and column.field != "correlation"
        return f"{as_typed(100 * value, 12)}%" if is_percent else as_typed(value)

    stated = f"'{fault['input'][:60]}'" if isinstance(fault["input"], str) else written(fault["input"])
    rule = _RULES[fault["type"]].format(**{name: written(bound) for name, bound in fault.get("ctx", {}).items()})
    return f"{column.heading} is {stated}. {rule}."
