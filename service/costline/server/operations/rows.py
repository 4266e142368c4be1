"""Reads a dataset's rows a page at a time, or all as a file."""

from collections.abc import Sequence
from typing import Any

from costline.data.export import export, holds_codes
from costline.data.tables import Table
from costline.data.tables.values.cells import text_of
from costline.data.tables.write import WrittenFormat
from costline.progress import stoppable
from costline.server.operations.workspace import Workspace
from costline.server.resources import needs


def page_of_rows(workspace: Workspace, dataset_id: str, offset: int, limit: int) -> tuple[Sequence[object], int]:
    """Up to `limit` rows, and how many the dataset has."""
    table = workspace.table(dataset_id)
    return table.rows(offset, needs.claim_page_of_rows(table, offset, limit)), table.row_count


def rows_as_written(table: Table, offset: int, limit: int) -> list[dict[str, Any]]:
    """For a person to read. Where the file's spelling of a number matters, as in 1.10 and 007, it is given as text."""
    rows = table.rows(offset, needs.claim_page_of_rows(table, offset, limit))
    for whole in stoppable(table.wholes()):
        name, are_codes = whole.column.name, holds_codes(whole)
        spelled = {place: text for text, places in whole.spellings.items() for place in places}
        for place, row in enumerate(rows, offset):
            # Words among amounts were read as blank, and are shown so.
            if place in spelled and (are_codes or row[name] is not None):
                row[name] = spelled[place]
            elif are_codes and row[name] is not None:
                row[name] = text_of(row[name])
    return rows


def whole_table(workspace: Workspace, dataset_id: str, format: WrittenFormat) -> bytes:
    table = workspace.table(dataset_id)
    needs.claim_export(table)
    return export(table, format)
