"""Query options. As in a body, a mistyped one is refused rather than ignored."""

from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import Query, Request
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field

from costline.errors import Refusal
from costline.server.schemas.events import EventSearch
from costline.specs.checking import Schema, unknown_name, validated
from costline.specs.common import Name, Reference

# May be repeated, or hold several values with commas between.
_LISTS = ("percentiles", "fields")


class Paging(BaseModel):
    limit: int = Field(100, ge=1, description="A page may hold fewer. Follow `next` until it is null")
    cursor: str | None = Field(None, description="The `next` of the page before")

    @property
    def position(self) -> int | None:
        if self.cursor is None:
            return None
        if not (self.cursor.isascii() and self.cursor.isdigit() and len(self.cursor) < 16):
            raise Refusal(
                "invalid_request",
                "`?cursor` is not one that this list gave. Use a page's `next`, or leave it out.",
            )
        return int(self.cursor)


class NameSearch(Paging):
    name: Name | None = Field(None, description="Part of the name, in any letter case")


class ModelSearch(NameSearch):
    target: Name | None = Field(None, description="The whole name of the target, in any letter case")
    dataset_id: Reference | None = None


class EstimatePaging(NameSearch):
    stale: bool | None = Field(None, description="Those, not yet revised, whose alias has moved or been removed")
    model: Name | None = Field(None, description="Those that use a model: its id, a library name, or airframe@3")


class EventPaging(EventSearch, Paging):
    pass


PagingQuery = Annotated[Paging, Query()]
NameQuery = Annotated[NameSearch, Query()]
SearchQuery = Annotated[ModelSearch, Query()]
EstimateQuery = Annotated[EstimatePaging, Query()]
Cascade = Annotated[bool, Query(description="Also delete whatever refers to it")]


def options(schema: type[Schema], pairs: Iterable[tuple[str, str]]) -> Schema:
    """For routes whose options may come from the query and from a form's fields."""
    return validated(schema, _by_name(pairs, [field.alias or name for name, field in schema.model_fields.items()]))


def refuse_unknown_query(request: Request, route: APIRoute) -> None:
    # A route that lists its own parameters reads them through `options`.
    if request.scope["query_string"] and "parameters" not in (route.openapi_extra or {}):
        known = [
            name
            for parameter in route.dependant.query_params
            for name in getattr(parameter.field_info.annotation, "model_fields", [parameter.alias])
        ]
        _by_name(request.query_params.multi_items(), known)


def _by_name(pairs: Iterable[tuple[str, str]], known: list[str]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for name, value in pairs:
        if name not in known:
            raise Refusal("invalid_request", f"The option {name[:100]!r} {unknown_name(name, known)}.")
        if "\0" in value:
            raise Refusal("invalid_request", f"The option '{name}' holds a NUL character. Remove it.")
        if name in _LISTS:
            given.setdefault(name, []).extend(value.split(","))
        elif given.setdefault(name, value) != value:
            raise Refusal("invalid_request", f"The option '{name}' is given two values. Keep one.")
    return given
