"""Lists who wrote or deleted what. Storage itself records the events."""

from collections.abc import Sequence
from typing import get_args

from costline.server.operations.workspace import Workspace
from costline.server.schemas.events import Event, EventSearch
from costline.server.storage.store import Kind


def newest(workspace: Workspace, limit: int, before: int | None, search: EventSearch) -> tuple[list[Event], int | None]:
    return workspace.events.page(limit, before, search)


def names_of_subjects(workspace: Workspace, events: Sequence[Event]) -> dict[str, str]:
    """By id, for those that are still stored. An event itself keeps no name."""
    names: dict[str, str] = {}
    for kind in get_args(Kind):
        names |= workspace.store.names(kind, {id for one in events if (id := getattr(one.subject, f"{kind}_id"))})
    return names
