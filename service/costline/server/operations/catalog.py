"""Reads, lists and deletes what is stored, of any kind."""

from collections.abc import Iterable

from costline.server.operations.caller import Caller
from costline.server.operations.workspace import Workspace
from costline.server.storage.authors import with_author_field
from costline.server.storage.dependents import KindsAndIds as KindsAndIds
from costline.server.storage.revisions import EstimateSearch as EstimateSearch
from costline.server.storage.revisions import RevisionSearch as RevisionSearch
from costline.server.storage.search import EVERYTHING
from costline.server.storage.search import Search as Search
from costline.server.storage.store import Kind as Kind


def document(workspace: Workspace, caller: Caller, kind: Kind, id: str) -> bytes:
    return _with_newer_fields(kind, workspace.store.document(kind, id, named=caller.may_see_data))


def newest(
    workspace: Workspace, caller: Caller, kind: Kind, limit: int, before: int | None = None, search: Search = EVERYTHING
) -> tuple[list[bytes], int | None]:
    """A page of documents, and the `before` of the next page if there is one."""
    documents, following = workspace.store.page(kind, limit, before, search, named=caller.may_see_data)
    return [_with_newer_fields(kind, text.encode()) for text in documents], following


def _with_newer_fields(kind: Kind, stored: bytes) -> bytes:
    """What 0.2.0 stored has no author, and revises nothing."""
    document = with_author_field(stored)
    return document[:-1] + b',"revision_of":null}' if kind == "estimate" and document is not stored else document


def name_of(workspace: Workspace, kind: Kind, id: str) -> str:
    return workspace.store.name(kind, id)


def names_of(workspace: Workspace, kind: Kind, ids: Iterable[str | None]) -> dict[str, str]:
    """By id, for those that are stored."""
    return workspace.store.names(kind, set(filter(None, ids)))


def exists(workspace: Workspace, kind: Kind, id: str) -> bool:
    return workspace.store.holds(kind, id)


def dependents(workspace: Workspace, kind: Kind, id: str) -> KindsAndIds:
    """All that a cascade would delete with it."""
    return workspace.store.dependents(kind, id)


def aliases_resting_on(workspace: Workspace, kind: Kind, id: str) -> list[str]:
    """Those that a cascade would take away, as `name@alias`."""
    return workspace.store.aliases_resting_on(kind, id)


def aliases_in_the_way(workspace: Workspace, caller: Caller, kind: Kind, id: str) -> list[str]:
    """Those that keep this caller from deleting it. This is for a page to show: the deletion checks for itself."""
    return [] if caller.has("approve") else aliases_resting_on(workspace, kind, id)


def delete(workspace: Workspace, kind: Kind, id: str, *, cascade: bool) -> None:
    deleted = workspace.store.delete(kind, id, cascade=cascade)
    workspace.tables.discard(deleted)
    workspace.served.discard(deleted)
    workspace.forget_aliases()
