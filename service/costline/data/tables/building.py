"""Takes a grid of cells to a typed table: the header, then notes, conventions, totals and types."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from costline.columns import ColumnType
from costline.data.tables.grid import Grid, Indexes, Mask, take_rows
from costline.data.tables.layout.header import find_header
from costline.data.tables.layout.names import distinct_names, wanted_names
from costline.data.tables.layout.notes import NoteFinder
from costline.data.tables.layout.ragged import check_lengths
from costline.data.tables.layout.totals import find_totals
from costline.data.tables.options import EXCLUDE, HEADER_ROW, KEEP_NOTES, KEEP_TOTALS, LAST_ROW
from costline.data.tables.own_columns import Cells, OwnColumns, sheet_cells, written_cells
from costline.data.tables.size import Allowance
from costline.data.tables.table import Table
from costline.data.tables.values.conventions import ParsedValues, parse_values
from costline.data.tables.values.typed import TypeInferrer
from costline.documents.common import Notice, WarningCode
from costline.documents.datasets import Reading, SkippedRow, SkipReason
from costline.errors import Refusal, within
from costline.limits import Limits
from costline.messages import Message, joined
from costline.progress import checkpoint
from costline.specs.reading import ReadOptions

Wanted = Mapping[str, ColumnType] | None
TypedRows = Callable[[], list[list[Any]]]

_BYTES_PER_TEXT = 300
_MOST_LISTED = 100
# A file of one or two items may well have this many notes and totals.
_FEW_LEFT_OUT = 4
_LEFT_OUT: dict[SkipReason, tuple[WarningCode, str]] = {
    "total": ("total_row_skipped", "Left out as a total or other summary, unless " + KEEP_TOTALS + " is set"),
    "note": ("row_skipped", "Left out as a note, unless " + KEEP_NOTES + " is set"),
    "units": ("row_skipped", "Left out as units, which scale no column, unless " + KEEP_NOTES + " is set"),
    "repeated_header": ("row_skipped", "Left out as the header again, unless " + KEEP_NOTES + " is set"),
    "past_last_row": ("row_skipped", "Left out as past " + LAST_ROW),
}


@dataclass(frozen=True)
class Upload:
    table: Table
    reading: Reading
    warnings: list[Notice]
    # For each of the table's rows, the line or sheet row that it came from.
    row_numbers: Indexes
    # For each of the file's rows under the header, whether it is one of the table's.
    is_item: Mask
    # By column, the rows whose cell is not blank, and yet is read as missing.
    unread: Mapping[str, Mask] = field(default_factory=dict)
    # If asked for: all the file's columns as it has them, in the table's rows.
    own: OwnColumns | None = None

    def labelled_by(self, column: str | None) -> Table:
        with within("label"):
            return self.table.labelled_by(column) if column else self.table


def _own_of_sheet(items: Grid, values: ParsedValues, names: dict[int, str], typed: TypedRows | None) -> OwnColumns:
    def read() -> Iterable[Cells]:
        if typed:
            return sheet_cells(items, names, typed())
        return (written_cells(items, at, values.cells[at]) for at in names)

    texts = sum(map(len, items.lexicon.raw)) + _BYTES_PER_TEXT * len(items.lexicon.raw)
    return OwnColumns(list(names.values()), read, 3 * items.numbers.nbytes + texts)


def _opening(warning: Notice, length: int = 300) -> Message:
    return Message.of(warning.message[:length], (one for one in warning.options if one.end <= length))


class TableBuilder:
    """Takes one grid to a table, and records what it leaves out."""

    def __init__(self, reading: Reading, options: ReadOptions, limits: Limits, wanted: Wanted) -> None:
        self.reading, self.options, self.limits, self.wanted = reading, options, limits, wanted
        self.is_records = reading.format in ("json", "parquet", "frame")
        self.warnings: list[Notice] = []

    def from_records(self, grid: Grid, written: list[str]) -> Upload:
        names = self._name(written, [""] * grid.width, range(grid.width))
        return self._typed(*self._items(grid, written), names, grid.lines, [])

    def from_sheet(
        self, whole: Grid, echo: bool = False, keep_blanks: bool = False, typed: TypedRows | None = None
    ) -> Upload:
        """`typed` gives a workbook's cells."""
        grid = whole.without_empty_rows()
        if self.options.last_row:
            past = np.flatnonzero(grid.lines > self.options.last_row)
            grid = self._without(grid, dict.fromkeys(past.tolist(), "past_last_row"))
        if not grid.height:
            raise Refusal("unreadable_file", "The file is empty. Send a row of column names, then the items.")
        header = find_header(grid, self.options, self.wanted or ())
        self.reading.header_row = None if header.row is None else int(grid.lines[header.row])
        self.reading.empty_rows = int(np.count_nonzero(whole.lines <= grid.lines[-1])) - grid.height
        if header.possible_items:
            why = "Taken for column names or a title, but may be an item. If so, set " + HEADER_ROW
            self._warn("row_skipped", why, grid, header.possible_items)
        self._record(grid, header.skipped)
        rows = grid.take(np.arange(header.first_item, grid.height))
        row_count = rows.height
        if row_count and not self.options.keep_notes:
            rows = self._without(rows, NoteFinder(rows, header, for_model=self.wanted is not None).find())
        filled = rows.codes.max(axis=1, initial=0)
        columns = [at for at, name in enumerate(header.names) if name or filled[at]]
        self.reading.empty_columns = grid.width - len(columns)
        may_lack_items = self.wanted and len(columns) == 1 and rows.after_gap.any()
        if may_lack_items and keep_blanks:
            between = (whole.lines > (self.reading.header_row or 0)) & (whole.lines < rows.lines[-1])
            rows = rows.with_empty_rows(np.setdiff1d(whole.lines[between], grid.lines))
        elif may_lack_items:
            line = rows.lines[rows.after_gap.argmax()] - 1
            detail = f"Row {line} is empty, which in a single column may be an item. Fill it in, or remove it."
            raise Refusal("missing_value", detail, rows=[line])
        items, values = self._items(rows, header.names)
        if not items.height or row_count - items.height > max(items.height, _FEW_LEFT_OUT):
            raise Refusal(
                "unreadable_file",
                f"Most of the rows would be left out, {row_count - items.height:,} of {row_count:,}. Remove those "
                "that are no items, or set " + HEADER_ROW + ". " + joined(map(_opening, self.warnings)),
                path=("header_row",),
            )
        self.warnings += check_lengths(items, header, self.reading.separator, self.options.pad_rows)
        names = self._name(header.names, header.groups, columns)
        under_header = whole.lines[whole.lines > (self.reading.header_row or 0)]
        upload = self._typed(items, values, names, under_header, header.units)
        if not echo:
            return upload
        all_names, _ = distinct_names(header.names, header.groups, columns)
        return replace(upload, own=_own_of_sheet(items, values, all_names, typed))

    def _name(self, written: list[str], groups: list[str], columns: Sequence[int]) -> dict[int, str]:
        names, warnings = distinct_names(written, groups, columns)
        if self.wanted is not None:
            return wanted_names(names, written, self.wanted)
        self.warnings += warnings
        return names

    def _items(self, grid: Grid, written: list[str]) -> tuple[Grid, ParsedValues]:
        """The rows that are not totals, and their values."""
        if not grid.height or not (grid.width or self.wanted is not None):
            under = f" under the column names in row {self.reading.header_row}" if self.reading.header_row else ""
            raise Refusal("unreadable_file", f"There are no rows of data{under}.")
        values = parse_values(grid, written, self.options, "," if self.is_records else self.reading.separator)
        if self.options.keep_totals or grid.height < 2 or (self.is_records and not grid.has_text.any()):
            return self._as_table(grid), values
        totals, possible = find_totals(grid, written, values.cells, by_arithmetic=self.wanted is None)
        if self.is_records:
            totals, possible = totals[:0], np.union1d(totals, possible)
        items = self._as_table(self._without(grid, dict.fromkeys(totals.tolist(), "total")))
        if possible.size:
            why = "Kept, but may be a total or other summary. If so, remove it, or name it under " + EXCLUDE
            self._warn("possible_total", why, items, np.searchsorted(items.lines, grid.lines[possible]))
        return items, replace(values, cells=take_rows(values.cells, np.searchsorted(grid.lines, items.lines)))

    def _as_table(self, grid: Grid) -> Grid:
        return grid.as_table() if self.wanted is None else grid

    def _typed(
        self, grid: Grid, values: ParsedValues, names: dict[int, str], lines: Indexes, units: list[str]
    ) -> Upload:
        """`lines` are all those under the header."""
        reading = self.reading
        Allowance(self.limits).check(len(names), grid.height, spare_rows=0)
        inferrer = TypeInferrer(grid, values, self.options)
        table = inferrer.table(names, self.wanted, units)
        reading.decimal, reading.notes = values.decimal, inferrer.notes[:_MOST_LISTED]
        reading.date_order = values.date_order
        reading.skipped = sorted(reading.skipped, key=lambda skipped: skipped.row)[:_MOST_LISTED]
        is_item = np.isin(lines, grid.lines, kind="table")
        return Upload(table, reading, self.warnings + inferrer.warnings, grid.lines, is_item, inferrer.unread)

    def _without(self, grid: Grid, reasons: Mapping[int, SkipReason]) -> Grid:
        self._record(grid, reasons)
        return grid.take(np.delete(np.arange(grid.height), list(reasons))) if reasons else grid

    def _record(self, grid: Grid, reasons: Mapping[int, SkipReason]) -> None:
        self.reading.skipped_count += len(reasons)
        self.reading.skipped += [
            SkippedRow(row=int(grid.lines[row]), reason=reasons[row], text=" | ".join(grid.texts(row))[:120])
            for row in sorted(reasons)[:_MOST_LISTED]
        ]
        for reason, (code, why) in _LEFT_OUT.items():
            checkpoint()
            if rows := sorted(row for row in reasons if reasons[row] == reason):
                self._warn(code, why, grid, rows)

    def _warn(self, code: WarningCode, why: str, grid: Grid, rows: Sequence[int] | Indexes) -> None:
        message = why + f": {grid.name_rows(rows, grid.quote_row)}."
        self.warnings.append(Notice(code=code, message=message, rows=grid.row_numbers(rows)))
