"""Words pydantic's errors as a refusal that names each field and the way out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from costline.errors import FieldPath, Refusal, listing
from costline.messages import Message, joined, option
from costline.specs.large_requests import stopping_early

Schema = TypeVar("Schema", bound=BaseModel)
Fault = Mapping[str, Any]

_MOST_FAULTS = 8
# Up to here every value is checked, so that one refusal can name several mistakes in a list.
_MOST_VALUES_CHECKED_IN_FULL = 10_000

# By pydantic's type of error. The blanks are filled from the error's `ctx`.
_PREDICATES = {
    "missing": "is required",
    "union_tag_not_found": "needs the field {discriminator}",
    "literal_error": "should be {expected}",
    "list_type": "should be a list",
    "tuple_type": "should be a list",
    "bool_type": "should be a valid boolean",
    "bool_parsing": "should be a valid boolean, unable to interpret input",
    "int_type": "should be a valid integer",
    "int_parsing": "should be a valid integer, unable to parse string as an integer",
    "int_from_float": "should be a valid integer, got a number with a fractional part",
    "float_type": "should be a valid number",
    "float_parsing": "should be a valid number, unable to parse string as a number",
    "finite_number": "should be a finite number",
    "greater_than": "should be greater than {gt}",
    "greater_than_equal": "should be greater than or equal to {ge}",
    "less_than": "should be less than {lt}",
    "less_than_equal": "should be less than or equal to {le}",
    "string_type": "should be a valid string",
    "string_unicode": "should be a valid string, unable to parse raw data as a unicode string",
    "string_pattern_mismatch": "should match pattern '{pattern}'",
    "string_too_short": "should have at least {min_length} character{s}",
    "string_too_long": "should have at most {max_length} character{s}",
    "too_short": "should have at least {min_length} item{s} after validation, not {actual_length}",
    "too_long": "should have at most {max_length} item{s} after validation, not {actual_length}",
}


class Predicate(Message):
    """What is wrong with a field, worded to follow its name: "is required", "should be a list"."""

    # Pydantic's type of error, such as "missing".
    type: str
    # For "is refused: ...", the validator's own message.
    reason: Message | None = None


def validated(schema: type[Schema], given: dict[str, Any], by_name: bool = False) -> Schema:
    """`by_name` also takes the fields' names in Python, such as `dataset` for `dataset_id`."""
    try:
        if _is_large(given):
            stopping_early(schema).model_validate(given, by_name=by_name)
        return schema.model_validate(given, by_name=by_name)
    except ValidationError as error:
        faults = faults_in(error, schema, given)
        raise _refusal([(_field(path, given), said) for path, said in faults], faults[0][0]) from None


def _is_large(given: dict[str, Any]) -> bool:
    values = 0
    containers: list[Any] = [given]
    for container in containers:
        values += len(container)
        if values > _MOST_VALUES_CHECKED_IN_FULL:
            return True
        items = container.values() if isinstance(container, dict) else container
        containers += [item for item in items if isinstance(item, dict | list)]
    return False


def faults_in(error: ValidationError, schema: type[BaseModel], given: Any) -> list[tuple[FieldPath, Predicate]]:
    """The first few dozen faults. A field that may be one of several types fails once for each."""
    faults = error.errors(include_url=False, include_input=False)[: 4 * _MOST_FAULTS]
    return [(tuple(_path_to(fault, given)), _predicate(fault, schema)) for fault in faults]


def invalid_query(faults: Sequence[Fault]) -> Refusal:
    said = {f"`?{'.'.join(map(str, fault['loc'][1:2]))}`": _predicate(fault, BaseModel) for fault in faults}
    return _refusal(said.items(), faults[0]["loc"][1:2])


def unknown_name(name: str, known: Sequence[str]) -> Message:
    close = get_close_matches(name[:100], known, 1, 0.7)
    if close and close[0] != name:
        return Message(f"is not known. Did you mean '{close[0]}'? If not, remove it")
    return "does not apply here. Remove it: " + option("docs", "/docs") + " lists what does"


def _refusal(faults: Iterable[tuple[str, Message]], path: FieldPath) -> Refusal:
    by_field: dict[str, list[Message]] = {}
    for field, predicate in faults:
        if predicate not in by_field.setdefault(field, []):
            by_field[field].append(predicate)
    clauses = [f"{field} " + joined(said, ", or ") for field, said in by_field.items()]
    sentences = [clause if clause.endswith(".") else clause + "." for clause in clauses]
    more = " Other fields are wrong too." if len(sentences) > _MOST_FAULTS else ""
    return Refusal("invalid_request", joined(sentences[:_MOST_FAULTS]) + more, path=path)


def _path_to(fault: Fault, given: Any) -> Iterator[str | int]:
    """The fault's `loc`, without the names that pydantic adds for the members of a union."""
    steps: list[Any] = [*fault["loc"], None]
    for step, following in pairwise(steps):
        if isinstance(step, int) and isinstance(given, list) and step < len(given):
            given = given[step]
            yield step
        elif isinstance(given, dict) and step in given:
            # In ("distribution", "triangular") both are names of members, though the first is also a key.
            if not (isinstance(following, str) and given[step] == following):
                given = given[step]
                yield step
        elif fault["type"] == "missing" and following is None:
            yield step


def _field(path: FieldPath, given: Any) -> str:
    """Such as `elements[0].cost` (in 'Airframe')."""
    written = owner = ""
    for step in path:
        written += f"[{step}]" if isinstance(step, int) else f".{step[:100]}"
        # The last step of a path may be to something that is missing.
        with suppress(LookupError, TypeError):
            given = given[step]
            if isinstance(step, int) and isinstance(given["name"], str) and given["name"]:
                owner = f" (in '{given['name'][:100]}')"
    return f"`{written.removeprefix('.')}`{owner}" if written else "The request"


def _predicate(fault: Fault, schema: type[BaseModel]) -> Predicate:
    context, reason = fault.get("ctx", {}), None
    match fault["type"]:
        case "extra_forbidden":
            words: str = unknown_name(str(fault["loc"][-1]), _field_names(schema))
        case "union_tag_invalid":
            choices = listing(context["expected_tags"].split(", "), 30)
            words = f"cannot be {context['tag'][:100]!r}: the choices are {choices}"
        case "model_type" | "model_attributes_type" | "dict_type":
            words = "should be a " + option("json_object", "JSON object")
        case known if known in _PREDICATES:
            plural = "" if context.get("min_length", context.get("max_length")) == 1 else "s"
            words = _PREDICATES[known].format(s=plural, **{name: _written(one) for name, one in context.items()})
        case _:
            raised = getattr(context.get("error"), "args", None)
            reason = Message.of(raised[0] if raised and isinstance(raised[0], str) else fault["msg"])
            words = "is refused: " + reason
    predicate = Predicate(words)
    predicate.options, predicate.type, predicate.reason = Message.of(words).options, fault["type"], reason
    return predicate


def _written(value: object) -> str:
    """A bound of 100.0 is written 100. A length that pydantic did not finish counting is None."""
    if isinstance(value, float):
        return f"{value:.12g}"
    return "more" if value is None else str(value)


@cache
def _field_names(schema: type[BaseModel]) -> list[str]:
    document = schema.model_json_schema()
    parts = [document, *document.get("$defs", {}).values()]
    return sorted({name for part in parts for name in part.get("properties", {})})
