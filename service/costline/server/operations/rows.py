"""Reads a dataset's rows a page at a time."""

from collections.abc import Sequence

from costline.server.operations.workspace import Workspace
from costline.server.resources import needs


def page_of_rows(workspace: Workspace, dataset_id: str, offset: int, limit: int) -> tuple[Sequence[object], int]:
    """Up to `limit` rows, and how many the dataset has."""
    table = workspace.table(dataset_id)
    return table.rows(offset, needs.claim_page_of_rows(table, offset, limit)), table.row_count
