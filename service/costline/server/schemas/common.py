"""Pieces that every resource shares."""

from typing import Generic, TypeVar

from pydantic import BaseModel, Field

from costline.specs.common import Reference, Request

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
