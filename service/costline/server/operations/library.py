"""The library of named models: its versions and aliases."""

from collections.abc import Iterable

from costline.server.operations.caller import Caller
from costline.server.operations.workspace import Workspace
from costline.server.schemas.library import (
    AliasRequest,
    Filing,
    LibraryEntry,
    LibraryName,
    Move,
    Version,
    VersionRequest,
)
from costline.server.storage.search import Search


def file_version(workspace: Workspace, name: str, request: VersionRequest, *, once: bool = False) -> Version:
    """With `once`, a model that the name already holds keeps its version."""
    filed = workspace.library.file(name, workspace.library.model_id(request.model_id), request.note, once=once)
    workspace.forget_aliases()
    return filed


def point_alias(workspace: Workspace, name: str, alias: str, request: AliasRequest, *, once: bool = False) -> Move:
    """With `once`, an alias that is there already adds nothing to the history."""
    move = workspace.library.point(name, alias, request.version, request.note, once=once)
    workspace.forget_aliases()
    return move


def remove_alias(workspace: Workspace, name: str, alias: str) -> None:
    workspace.library.remove_alias(name, alias)
    workspace.forget_aliases()


def remove_name(workspace: Workspace, name: str) -> None:
    workspace.library.remove(name)
    workspace.forget_aliases()


def entry(workspace: Workspace, caller: Caller, name: str) -> LibraryEntry:
    return workspace.library.entry(name, with_notes=caller.may_see_data)


def newest(
    workspace: Workspace, limit: int, before: int | None, search: Search
) -> tuple[list[LibraryName], int | None]:
    return workspace.library.page(limit, before, search)


def resolve(workspace: Workspace, reference: str) -> tuple[str, str | None]:
    """The id that a reference means and, where it names the library, the version, as in airframe@3."""
    return workspace.library.resolve(reference)


def last_filed_as(workspace: Workspace, model_ids: Iterable[str]) -> dict[str, str]:
    return workspace.library.last_filed_as(model_ids)


def filings(workspace: Workspace, model_ids: Iterable[str]) -> dict[str, list[Filing]]:
    return workspace.library.filings(model_ids)
