"""Reads a dataset's rows a page at a time, or all as a file."""

from collections.abc import Sequence

from costline.data.export import export
from costline.data.tables import Table
from costline.data.tables.write import WrittenFormat
from costline.server.operations.workspace import Workspace
from costline.server.resources import needs


def page_of_rows(workspace: Workspace, dataset_id: str, offset: int, limit: int) -> tuple[Sequence[object], int]:
    """Up to `limit` rows, and how many the dataset has."""
    table = workspace.table(dataset_id)
    return rows_of(table, offset, limit), table.row_count


def rows_of(table: Table, offset: int, limit: int) -> Sequence[object]:
    return table.rows(offset, needs.claim_page_of_rows(table, offset, limit))


def whole_table(workspace: Workspace, dataset_id: str, format: WrittenFormat) -> bytes:
    table = workspace.table(dataset_id)
    needs.claim_export(table)
    return export(table, format)
