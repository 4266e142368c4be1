"""Writes the sheets that hold what an estimate was made from, laid out for editing."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from costline.breakdowns import layout
from costline.breakdowns.layout import Column
from costline.breakdowns.writing import Cell, Written, tables_of
from costline.progress import stoppable
from costline.reports.estimate.project import CostedProject
from costline.reports.excel.sheets import Book

_TAB_COLOUR = "#C9B97A"
_WIDTHS = {"name": 36, "element": 36, "one": 36, "other": 36, "setting": 22, "value": 36, "basis": 60, "model": 26}
_WIDTHS |= {"cost": 24, "parent": 18, "code": 9}
# As text, so that WBS 1.10 does not turn into 1.1.
_FORMATS = {"text": "@", "list": "@", "share": "0.0#%"}
# Excel's limit.
DEEPEST_INDENT = 15


class _InFull(float):
    """XlsxWriter formats a number to 16 digits, and some need 17 to be read back as themselves."""

    def __format__(self, _spec: str) -> str:
        return repr(float(self))


class RequestSheets:
    def __init__(self, book: Book, project: CostedProject) -> None:
        self._book, self._project = book, project
        self._format = cache(self._new_format)

    def write(self) -> None:
        document = self._project.document
        lines = {line.cost.label: line for line in self._project.lines}
        outline = [lines[one.label] for one in document.elements]
        looks = {row: (bool(line.children), line.depth) for row, line in enumerate(outline, start=1)}
        for table in tables_of(document.spec, document.citation.identifier if document.citation else None):
            self._write(table, looks if table.name == layout.ELEMENTS.name else {})

    def _new_format(self, number_format: str, is_bold: bool = False, indent: int = 0) -> Any:
        return self._book.native.add_format({"num_format": number_format, "bold": is_bold, "indent": indent})

    def _write(self, table: Written, looks: Mapping[int, tuple[bool, int]]) -> None:
        """`looks` say, by row, whether it is a parent and how deep it stands."""
        sheet = self._book.native.add_worksheet(table.name)
        sheet.set_tab_color(_TAB_COLOUR)
        sheet.freeze_panes(1, 2 if looks else 0)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        for at, column in enumerate(table.columns):
            sheet.set_column(at, at, _WIDTHS.get(column.field, 13), self._format(_number_format(column)))
            is_text = column.kind in ("text", "list", "flag")
            sheet.write_string(0, at, column.heading, self._book.styles["heading" if is_text else "figure heading"])
        for row, cells in enumerate(stoppable(table.rows), start=1):
            is_parent, depth = looks.get(row, (False, 0))
            for at, (column, cell) in enumerate(zip(table.columns, cells, strict=True)):
                if table.name == layout.SETTINGS.name and at:
                    style = self._format(
                        _number_format(layout.SETTING_ROWS.columns[row - 1]).replace("0.0#%", "General")
                    )
                elif cell is None:
                    continue
                else:
                    indent = min(depth, DEEPEST_INDENT) if column.field == "name" else 0
                    style = self._format(_number_format(column), is_parent, indent)
                _put(sheet, row, at, cell, style)


def _number_format(column: Column) -> str:
    return _FORMATS.get(column.kind, "General")


def _put(sheet: Any, row: int, column: int, cell: Cell, style: Any) -> None:
    """A text is never written as a formula."""
    if cell is None:
        sheet.write_blank(row, column, None, style)
    elif isinstance(cell, str):
        sheet.write_string(row, column, cell, style)
    elif isinstance(cell, bool):
        sheet.write_boolean(row, column, cell, style)
    else:
        sheet.write_number(row, column, _InFull(cell), style)
