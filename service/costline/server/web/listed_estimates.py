"""Estimates to list, with which are out of date and which have been revised."""

from dataclasses import dataclass

from costline.server.operations import revisions
from costline.server.operations.catalog import Search
from costline.server.operations.revisions import MovedAlias
from costline.server.operations.workspace import Workspace
from costline.server.web.choices import PAGE_LENGTH, Listed, newest


@dataclass(frozen=True)
class ListedEstimates(Listed):
    moved: dict[str, list[MovedAlias]]
    revised: set[str]

    def can_rerun(self, id: str) -> bool:
        """An alias that was removed needs another model in its place."""
        return all(alias.version for alias in self.moved[id])


def listed_estimates(workspace: Workspace, search: Search, before: int | None = None) -> ListedEstimates:
    listed = newest(workspace, "estimate", PAGE_LENGTH, before, search)
    ids = [one["id"] for one in listed.items]
    moved, revised = revisions.moved_aliases(workspace, ids), revisions.revised(workspace, ids)
    return ListedEstimates(listed.items, listed.following, moved, revised)
