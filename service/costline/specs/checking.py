"""Words pydantic's errors as a refusal that names each field and the way out."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from costline.errors import FieldPath, Refusal, listing
from costline.specs import fail_fast

Schema = TypeVar("Schema", bound=BaseModel)
Fault = Mapping[str, Any]

_MOST_FAULTS = 8
# Up to here every value is checked, so that one refusal can name several mistakes in a list.
_MOST_VALUES_CHECKED_IN_FULL = 10_000


def validated(schema: type[Schema], given: dict[str, Any], by_name: bool = False) -> Schema:
    """`by_name` also takes the fields' names in Python, such as `dataset` for `dataset_id`."""
    validate = fail_fast.validator(schema) if _is_large(given) else schema.model_validate
    try:
        return validate(given, by_name=by_name)
    except ValidationError as error:
        raise _invalid_body(error, schema, given) from None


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


def _invalid_body(error: ValidationError, schema: type[BaseModel], given: dict[str, Any]) -> Refusal:
    faults = error.errors(include_url=False, include_input=False)
    messages: dict[str, list[str]] = {}
    for fault in faults[: 4 * _MOST_FAULTS]:
        messages.setdefault(_field(fault, given), []).append(_message(fault, schema))
    return _refusal(messages, tuple(step for step, _ in steps_to(faults[0], given)))


def invalid_query(faults: Sequence[Fault]) -> Refusal:
    return _refusal(
        {f"`?{'.'.join(map(str, fault['loc'][1:2]))}`": [_plain(fault)] for fault in faults}, faults[0]["loc"][1:2]
    )


def unknown_name(name: str, known: Sequence[str]) -> str:
    close = get_close_matches(name[:100], known, 1, 0.7)
    if close and close[0] != name:
        return f"is not known. Did you mean '{close[0]}'? If not, remove it"
    return "does not apply here. Remove it: /docs lists what does"


def _refusal(messages: Mapping[str, list[str]], path: FieldPath) -> Refusal:
    # A field that may be one of several types fails once for each.
    sentences = [f"{field} {', or '.join(dict.fromkeys(said)).rstrip('.')}." for field, said in messages.items()]
    more = " Other fields are wrong too." if len(sentences) > _MOST_FAULTS else ""
    return Refusal("invalid_request", " ".join(sentences[:_MOST_FAULTS]) + more, path=path)


def steps_to(fault: Fault, given: Any) -> Iterator[tuple[str | int, Any]]:
    """The way to a fault, with what was given at each step. It omits the names that pydantic gives to unions' arms."""
    steps: list[Any] = [*fault["loc"], None]
    for step, following in pairwise(steps):
        if isinstance(step, int) and isinstance(given, list) and step < len(given):
            yield step, (given := given[step])
        elif isinstance(given, dict) and step in given:
            # An arm may be named after the field that chooses among its own arms, as in distribution, triangular.
            if not (isinstance(following, str) and given[step] == following):
                yield step, (given := given[step])
        elif fault["type"] == "missing" and following is None:
            yield step, None


def _field(fault: Fault, given: Any) -> str:
    """Such as `elements[0].cost` (in 'Airframe')."""
    path = owner = ""
    for step, part in steps_to(fault, given):
        path += f"[{step}]" if isinstance(step, int) else f".{step[:100]}"
        if isinstance(step, int) and isinstance(part, dict) and isinstance(part.get("name"), str) and part["name"]:
            owner = f" (in '{part['name'][:100]}')"
    return f"`{path.removeprefix('.')}`{owner}" if path else "The request"


def _message(fault: Fault, schema: type[BaseModel]) -> str:
    match fault["type"]:
        case "missing":
            return "is required"
        case "extra_forbidden":
            return unknown_name(str(fault["loc"][-1]), _field_names(schema))
        case "union_tag_invalid":
            choices = listing(fault["ctx"]["expected_tags"].split(", "), 30)
            return f"cannot be {fault['ctx']['tag'][:100]!r}: the choices are {choices}"
        case "union_tag_not_found":
            return f"needs the field {fault['ctx']['discriminator']}"
        case "model_type" | "model_attributes_type" | "dict_type":
            return "should be a JSON object"
        case "list_type" | "tuple_type":
            return "should be a list"
    return _plain(fault)


def _plain(fault: Fault) -> str:
    subject, should, rest = fault["msg"].partition(" should ")
    if should and " " not in subject:
        return f"should {rest}"
    return f"is refused: {fault['msg'].removeprefix('Value error, ')}"


@cache
def _field_names(schema: type[BaseModel]) -> list[str]:
    document = schema.model_json_schema()
    parts = [document, *document.get("$defs", {}).values()]
    return sorted({name for part in parts for name in part.get("properties", {})})
