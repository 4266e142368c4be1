"""The correction of one cell, which is shown before it is changed."""

import re
from dataclasses import dataclass
from typing import Any

from costline.data.tables import Table
from costline.server.web.html_form import HtmlForm
from costline.server.web.reading.rows import Projects

PROJECT = "steps.0.label"
_CLICKED = re.compile(r"([0-9]{1,9}) ([0-9]{1,9})")


@dataclass(frozen=True)
class ChosenCell:
    row: int
    project: str | None
    column: str | None
    # What it holds now.
    text: str | None

    @property
    def key(self) -> str:
        return f"{self.row} {self.column}".strip()


def fill_in_clicked(form: HtmlForm, table: Table) -> None:
    """A grid sends the row and the column of the cell that was clicked, each counted from 1."""
    if clicked := _CLICKED.fullmatch(form.text("cell") or ""):
        row, column = int(clicked[1]), int(clicked[2])
        if 0 < row <= table.row_count:
            form.fill(PROJECT, Projects(table).reference(row))
        if 0 < column <= len(table.names):
            form.fill("column", table.names[column - 1])


def chosen_cell(form: HtmlForm, table: Table) -> ChosenCell | None:
    if not (form.text(PROJECT) and (row := Projects(table).row_in(form, PROJECT))):
        return None
    column = next((name for name in table.names if name == form.text("column")), None)
    project = table.row_names[row - 1] if table.row_names else None
    return ChosenCell(row, project, column, table.whole(column).text(row - 1) if column else None)


def correction_in(form: HtmlForm, table: Table) -> dict[str, Any]:
    """The value stays text, for the library to read as it read the file."""
    form.require(PROJECT)
    cell = chosen_cell(form, table)
    if not form.text("column") or (cell and not cell.column):
        form.add_fault("column", "Choose one of these.")
    elif cell and cell.key != form.text("shown"):
        form.add_fault("shown", "Check that this is the cell that you mean, and press Apply again.")
    form.stop_at_faults()
    return Projects(table).named_in(form, PROJECT) | {"values": {form.text("column"): form.text("value")}}
