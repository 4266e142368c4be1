"""Pieces that every resource shares."""

from typing import Generic, TypeVar

from pydantic import BaseModel

from costline.specs.common import Reference, Request

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None


class Stored(BaseModel):
    """Listed last among a resource's bases, so that its JSON starts with its id."""

    id: str


class OnDataset(Request):
    dataset_id: Reference
