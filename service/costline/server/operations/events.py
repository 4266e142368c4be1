"""Lists who wrote or deleted what. Storage itself records the events."""

from costline.server.operations.workspace import Workspace
from costline.server.schemas.events import Event, EventSearch


def newest(workspace: Workspace, limit: int, before: int | None, search: EventSearch) -> tuple[list[Event], int | None]:
    return workspace.events.page(limit, before, search)
