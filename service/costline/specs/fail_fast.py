"""Validation that gives up early, since pydantic would otherwise collect an error for each of a million values."""

from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from typing import Any

from pydantic import BaseModel, GetCoreSchemaHandler

from costline.progress import checkpoint

_COLLECTIONS = ("list", "tuple", "set", "frozenset", "dict")
_MOST_UNKNOWN_FIELDS = 32


@cache
def validator(schema: type[BaseModel]) -> Callable[..., Any]:
    """Accepts what `schema` does, but stops at the first fault of each list and the first few unknown fields."""

    class FailFast(BaseModel):
        @classmethod
        def __get_pydantic_core_schema__(cls, _source: Any, _handler: GetCoreSchemaHandler) -> Any:
            return _failing_fast(schema.__pydantic_core_schema__)

    # Unless forced, pydantic takes each nested model's own validator and ignores the changes.
    FailFast.model_rebuild(force=True)
    return FailFast.model_validate


def _failing_fast(part: Any) -> Any:
    """A changed copy of a part of pydantic's core schema."""
    if type(part) in (list, tuple):
        return type(part)(map(_failing_fast, part))
    if type(part) is not dict:
        return part
    copy = {key: _failing_fast(value) for key, value in part.items()}
    if copy.get("type") in _COLLECTIONS:
        copy["fail_fast"] = True
    elif copy.get("type") == "model-fields":
        cut = partial(_few_unknown_fields, frozenset(copy["fields"]))
        return {"type": "function-before", "function": {"type": "no-info", "function": cut}, "schema": copy}
    return copy


def _few_unknown_fields(known: frozenset[str], given: Any) -> Any:
    """An object that is cut still has unknown fields, so it is refused all the same."""
    checkpoint()
    most = len(known) + _MOST_UNKNOWN_FIELDS
    if not isinstance(given, dict) or len(given) <= most:
        return given
    return dict(islice(given.items(), most)) | {name: given[name] for name in known if name in given}
