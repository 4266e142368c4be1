"""Pieces that every resource shares."""

from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, Field, StringConstraints

from costline.specs.common import Name, Reference, Request

Item = TypeVar("Item")

AUTHOR = "The name of the key that did it. Null if it had none"


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None


class Stored(BaseModel):
    """Listed last among a resource's bases, so that its JSON starts with its id and its author."""

    id: str
    # The store fills this in.
    created_by: str | None = Field(None, description=AUTHOR)


class OnDataset(Request):
    dataset_id: Reference


class RenameRequest(Request):
    name: Annotated[Name, StringConstraints(strip_whitespace=True, min_length=1)]
