"""A first check for a large request, since pydantic would keep an error in memory for each of a million mistakes."""

from functools import cache
from itertools import islice
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, Field, create_model, model_validator

from costline.progress import checkpoint

_MOST_UNKNOWN_FIELDS = 32


@cache
def stopping_early(schema: type[BaseModel]) -> type[BaseModel]:
    """A subclass that reports only the first mistake in each list or mapping, and the first few unknown fields."""
    fields: dict[str, Any] = {name: (_fail_fast(one.annotation), one) for name, one in schema.model_fields.items()}
    validators: dict[str, Any] = {"few_unknown_fields": model_validator(mode="before")(_few_unknown_fields)}
    return create_model(schema.__name__, __base__=schema, __validators__=validators, **fields)


def _fail_fast(annotation: Any) -> Any:
    """The same type, with `fail_fast` on every collection in it."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return Annotated[_fail_fast(arguments[0]), *arguments[1:]]
    if origin in (Union, UnionType):
        return Union[*map(_fail_fast, arguments)]
    if origin in (list, tuple, dict):
        return Annotated[origin[*map(_fail_fast, arguments)], Field(fail_fast=True)]
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return stopping_early(annotation) if is_model else annotation


def _few_unknown_fields(cls: type[BaseModel], given: Any) -> Any:
    """An object that is cut still has unknown fields, so it is refused all the same."""
    checkpoint()
    if not isinstance(given, dict) or len(given) <= _MOST_UNKNOWN_FIELDS:
        return given
    known = [key for name, field in cls.model_fields.items() for key in (name, field.alias) if key in given]
    return dict(islice(given.items(), len(known) + _MOST_UNKNOWN_FIELDS)) | {key: given[key] for key in known}
