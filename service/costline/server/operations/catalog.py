"""Reads, lists and deletes what is stored, of any kind."""

from costline.server.operations.caller import Caller
from costline.server.operations.workspace import Workspace
from costline.server.storage.dependents import KindsAndIds as KindsAndIds
from costline.server.storage.search import EVERYTHING
from costline.server.storage.search import Search as Search
from costline.server.storage.store import Kind as Kind


def document(workspace: Workspace, caller: Caller, kind: Kind, id: str) -> bytes:
    return workspace.store.document(kind, id, named=caller.may_see_data)


def newest(
    workspace: Workspace, caller: Caller, kind: Kind, limit: int, before: int | None = None, search: Search = EVERYTHING
) -> tuple[list[str], int | None]:
    """A page of documents, and the `before` of the next page if there is one."""
    return workspace.store.page(kind, limit, before, search, named=caller.may_see_data)


def name_of(workspace: Workspace, kind: Kind, id: str) -> str:
    return Search.in_document(workspace.store.document(kind, id, named=False)).name or id


def exists(workspace: Workspace, kind: Kind, id: str) -> bool:
    return workspace.store.holds(kind, id)


def dependents(workspace: Workspace, kind: Kind, id: str) -> KindsAndIds:
    """All that a cascade would delete with it."""
    return workspace.store.dependents(kind, id)


def delete(workspace: Workspace, kind: Kind, id: str, *, cascade: bool) -> None:
    deleted = workspace.store.delete(kind, id, cascade=cascade)
    workspace.tables.discard(deleted)
    workspace.served.discard(deleted)
    workspace.forget_aliases()
