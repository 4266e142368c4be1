"""Finds a breakdown's tables in a file, and which column of each holds which field."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping

import numpy as np

from costline.breakdowns.faults import Findings
from costline.breakdowns.layout import ELEMENTS, FURTHER_SHEETS, LONG_TEXTS, ROWS, UNIT_COSTS, Heading, Layout
from costline.breakdowns.looks import Looks, looks_in
from costline.columns import folded
from costline.data.tables.formats.delimited import read_delimited
from costline.data.tables.formats.spreadsheet import Workbook, sheet_named, workbook_format
from costline.data.tables.grid import Grid
from costline.data.tables.layout.header import Header, find_header
from costline.data.tables.lexicon import EMPTY
from costline.data.tables.options import SHEET
from costline.data.tables.size import Allowance
from costline.data.tables.values.cells import NUMBER, TEXT, unescaped, without_invisibles
from costline.data.tables.values.conventions import parse_values
from costline.documents.datasets import FileFormat
from costline.errors import Refusal, quoted
from costline.limits import Limits
from costline.progress import SheetSize, stoppable
from costline.specs.reading import ReadOptions

AMOUNTS = ("low", "cost", "high", "mean", "median", "sd")
_SHEETS_TRIED = 20
# What a heading may add without changing its meaning. "Duration (months)" is no number of years.
_HARMLESS_REMARK = re.compile(r"|%|percent|0 ?(-|to) ?1|[cf]y|(fiscal )?y(ea)?rs?|optional", re.IGNORECASE)
_NO_TABLE = (
    "No breakdown was found. It needs a row of headings with Name and Cost, or with Name, Low, Most likely and High, "
    "and then one row for each element."
)


class Table:
    """The rows under a header. `columns` gives the columns that hold each field, of which there is usually one."""

    def __init__(self, whole: Grid, header: Header, layout: Layout, options: ReadOptions, separator: str | None):
        self._whole, self.header, self.layout, self.options, self.separator = whole, header, layout, options, separator
        rows = np.arange(header.first_item, whole.height)
        # A long table may repeat its header.
        is_header = (whole.codes[:, rows] == whole.codes[:, [header.row or 0]]).all(axis=0)
        self.grid = whole.take(rows if layout is ROWS else rows[~is_header])
        self.headings = self._recognised()
        self.columns: dict[str, list[int]] = defaultdict(list)
        for at, heading in self.headings.items():
            self.columns[heading.column.field].append(at)
        # Filled in for the elements of a workbook.
        self.looks: Looks = {}
        # Codes have points in any country, so a column of text says nothing of the decimal mark.
        texts = {at for at, one in self.headings.items() if one.column.kind == "text" and one.column.field != "value"}
        names = ["code" if at in texts else name for at, name in enumerate(header.names)]
        self.values = parse_values(self.grid, names, options, separator) if self.grid.height else None

    def _recognised(self) -> dict[int, Heading]:
        found = {at: one for at, name in enumerate(self.header.names) if (one := self.layout.recognise(name))}
        found = {
            at: one
            for at, one in found.items()
            if one.column.field in AMOUNTS or _HARMLESS_REMARK.fullmatch(one.remark)
        }
        if any(one.words in UNIT_COSTS.split(",") for one in found.values()):
            # Beside a unit cost, any other is that times the quantity.
            found = {
                at: one for at, one in found.items() if one.column.field != "cost" or one.words in UNIT_COSTS.split(",")
            }
        chosen: dict[int, Heading] = {}
        # Of fallbacks, the one with more words in it is the likelier: an Item may be only a number.
        for at in sorted(found, key=lambda at: (found[at].is_fallback, -np.count_nonzero(self.grid.kinds[at] == TEXT))):
            is_taken = any(one.column is found[at].column for one in chosen.values())
            if not is_taken or not (found[at].is_fallback or self.layout is ROWS):
                chosen[at] = found[at]
        return dict(sorted(chosen.items()))

    def has(self, field: str) -> bool:
        return bool(self.columns.get(field))

    @property
    def says_times(self) -> bool:
        """Unlike Quantity, that heading leaves no doubt that its column multiplies."""
        return any(self.headings[at].words == "times" for at in self.columns.get("times", ()))

    def leave_unread(self, field: str) -> None:
        for at in self.columns.pop(field, ()):
            del self.headings[at]

    def heading_cell(self, column: int) -> str | None:
        return self._whole.cell(column, self.header.row or 0)

    @property
    def unread(self) -> list[int]:
        """The columns that hold something and stand for no field."""
        return [at for at in np.flatnonzero(self.grid.codes.any(axis=1)).tolist() if at not in self.headings]

    def size(self, long_texts: Mapping[str, str]) -> SheetSize:
        """A text counts for each cell that shares it or refers to it, and an input's name for each of its rows."""
        codes, texts = self.grid.codes, stoppable(self.grid.lexicon.raw)
        lengths = np.array([len(long_texts.get(unescaped(without_invisibles(text).strip()), text)) for text in texts])
        characters = int(lengths[codes[codes != EMPTY]].sum())
        if self.layout is ROWS:
            characters += sum(len(self.header.cells[at]) * int(np.count_nonzero(codes[at])) for at in self.unread)
        return SheetSize(int(np.count_nonzero(codes)), characters)

    def warn_of_unread(self, findings: Findings, but: Container[int] = ()) -> None:
        for at in (at for at in self.unread if at not in but):
            name, figures = self.header.names[at][:100], np.count_nonzero(self.grid.kinds[at] == NUMBER)
            called = f"The column '{name}'" if name else "The column with no heading"
            cost = " Its figures are not in the budget." if figures else ""
            findings.warn(
                "unread_column", f"{called}, at {self.heading_cell(at)}, was not read.{cost}", column=name or None
            )


def tables_in(content: bytes, options: ReadOptions, limits: Limits, findings: Findings) -> dict[str, Table]:
    """By the name of each one's layout. The elements are always among them."""
    limits.check("max_body_bytes", len(content), "bytes", "Send only the breakdown.")
    allowance = Allowance(limits, len(content))
    if format := workbook_format(content):
        tables = _tables_of_workbook(Workbook.opened(content, format, allowance), options, findings)
        _read_looks(tables[ELEMENTS.name], content, format, findings)
        return tables
    grid, _, separator = read_delimited(content, options, allowance)
    if not (table := _table(grid, ELEMENTS, options, separator)):
        raise Refusal("unreadable_file", _NO_TABLE)
    return {ELEMENTS.name: table}


def _read_looks(table: Table, content: bytes, format: FileFormat, findings: Findings) -> None:
    """The columns Parent and Level say all, so beside them the looks are only decoration."""
    if table.has("parent") or table.has("level"):
        return
    if format == "xls":
        message = "Bold type and indentation are not read from an xls. If they mark subtotals, save it as xlsx."
        return findings.warn("possible_total", message)
    grid = table.grid
    columns = {grid.first_column + at for field in ("code", "name", "cost") for at in table.columns.get(field, ())}
    table.looks = looks_in(content, format, grid.sheet or "", set((grid.lines - 1).tolist()), columns)


def _tables_of_workbook(book: Workbook, options: ReadOptions, findings: Findings) -> dict[str, Table]:
    further = {folded(layout.name): layout for layout in (*FURTHER_SHEETS, LONG_TEXTS)}
    tried = [name for name in book.shown or book.names if folded(name) not in further][:_SHEETS_TRIED]
    if options.sheet is not None:
        tried = [sheet_named(options.sheet, book.names)]
    elif own := [name for name in book.names if folded(name) == folded(ELEMENTS.name)]:
        tried = own
    found = [table for name in stoppable(tried) if (table := _table(book.grid(name), ELEMENTS, options))]
    if not found:
        raise Refusal("unreadable_file", _NO_TABLE)
    if len(found) > 1:
        # A summary, a part or last quarter's copy would each give a plausible budget.
        names = quoted([table.grid.sheet or "" for table in found])
        raise Refusal(
            "unreadable_file", f"Sheets {names} each hold a breakdown. Set " + SHEET + " to one.", path=("sheet",)
        )
    tables = {ELEMENTS.name: found[0]}
    for name in book.names:
        if (layout := further.get(folded(name))) and name not in tried and (grid := book.grid(name)).height:
            if table := _table(grid, layout, ReadOptions(decimal=options.decimal, dash=options.dash)):
                tables[layout.name] = table
            else:
                needed = quoted([layout.by_field[field].heading for field in layout.required])
                findings.warn("other_sheets", f"Sheet '{name}' was not read, since it lacks the headings {needed}.")
    return tables


def _table(whole: Grid, layout: Layout, options: ReadOptions, separator: str | None = None) -> Table | None:
    grid = whole.without_empty_rows()
    grid = grid.take(np.flatnonzero(grid.lines <= (options.last_row or np.inf)))
    known = [cell.text for cell in stoppable(grid.lexicon.cells) if cell.kind == TEXT and layout.recognise(cell.text)]
    if not known or not grid.height or options.header_row == 0:
        return None
    try:
        header = find_header(grid, options.model_copy(update={"keep_notes": True}), known)
    except Refusal:
        if options.header_row:
            raise
        return None
    table = Table(grid, header, layout, options, separator)
    if layout is ELEMENTS:
        is_whole = (table.has("name") or table.has("code")) and any(map(table.has, (*AMOUNTS, "model")))
        return table if is_whole and table.grid.height else None
    return table if all(map(table.has, layout.required)) else None
