"""A sheet of an xlsx, xls or ods workbook to a grid."""

import re
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from io import BytesIO
from itertools import chain, islice
from math import inf
from typing import Any
from zipfile import ZipFile

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
from xlsxwriter.utility import xl_col_to_name

from costline.columns import Names
from costline.data.tables.formats.damage import refusing_damage
from costline.data.tables.formats.survey import Survey, survey_ods, survey_xlsx
from costline.data.tables.grid import UNCALCULATED, Grid
from costline.data.tables.lexicon import EMPTY, PLAIN
from costline.data.tables.size import Allowance
from costline.data.tables.values.cells import NUMBER, TEXT, without_invisibles
from costline.data.tables.values.numerals import currency_symbol
from costline.documents.datasets import FileFormat
from costline.errors import Refusal, quoted
from costline.progress import TableSize, checkpoint, report_size, stoppable

_BATCH_CELLS = 200_000
_SHEETS_TRIED, _LARGE_SHEET_CELLS, _LETTERS_FOR_A_FIGURE = 50, 20_000, 20
_SLOW_SHEET_CELLS, _SECONDS_BETWEEN_CHECKPOINTS = 200_000, 0.05
# A single thread, so that no more than one abandoned sheet holds memory at a time.
_LOADER = ThreadPoolExecutor(1, thread_name_prefix="sheets")
_NOTES = re.compile(
    r"(?i)\W*(notes?|read ?me|cover|contents|about|changes|(revision|version|change)s? ?(log|history)?)"
)
# An encrypted xlsx is a stream of this name in an xls container. An encrypted xls has a FILEPASS record at its start.
_ENCRYPTED_XLSX = "EncryptedPackage".encode("utf-16-le")
_ENCRYPTED_XLS = re.compile(rb"\x09\x08\x10\x00\x00\x06\x05\x00.{12}(?:\x86\0\0\0)?\x2f\x00", re.DOTALL)
_HAS_PASSWORD = "The workbook has a password. Save a copy without one."


def workbook_format(content: bytes) -> FileFormat | None:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        if _ENCRYPTED_XLSX in content or _ENCRYPTED_XLS.search(content):
            raise Refusal("unreadable_file", _HAS_PASSWORD)
        return "xls"
    if not content.startswith(b"PK\x03\x04"):
        return None
    with refusing_damage(), ZipFile(BytesIO(content)) as archive:
        parts = {name.lower().replace("\\", "/") for name in archive.namelist()}
        if "xl/workbook.xml" in parts:
            return "xlsx"
        if "meta-inf/manifest.xml" in parts and b"encryption-data" in archive.open("META-INF/manifest.xml").read(2**16):
            raise Refusal("unreadable_file", _HAS_PASSWORD)
    if "content.xml" not in parts:
        raise Refusal("unreadable_file", "The file is a zip archive, but not xlsx or ods. Send the table itself.")
    return "ods"


def read_workbook(
    content: bytes, format: FileFormat, sheet: str | None, allowance: Allowance, suits: Callable[[Grid], bool]
) -> tuple[Grid, list[str], list[str]]:
    """The chosen sheet, all sheet names, and the other sheets with a table. A sheet of notes is chosen last."""
    workbook = Workbook.opened(content, format, allowance)
    names, shown = workbook.names, workbook.shown
    best, most, tables = None, -inf, []
    for at, name in enumerate((shown or names) if sheet is None else [sheet_named(sheet, names)]):
        if at >= _SHEETS_TRIED or (most == inf and workbook.is_large(name)):
            tables.append(name)
            continue
        grid = workbook.grid(name)
        # Failing a table, the first sheet that is not empty is read.
        figures, are_notes = _figures_in(grid) if suits(grid) else (-1 if grid.height else -2, True)
        tables += [name] * (figures >= 0)
        if figures > most:
            best, most = grid, figures if are_notes else inf
    if best is None:
        raise Refusal("unreadable_file", "The workbook has no sheet of cells.")
    names, tables = (list(map(without_invisibles, some)) for some in (names, tables))
    return best, names, [name for name in tables if name != best.sheet]


def typed_rows(content: bytes, format: FileFormat, sheet: str | None, allowance: Allowance) -> list[list[Any]]:
    """The cells of a sheet that has been read before, from A1 on, each of the type that the workbook gives it."""
    with refusing_damage():
        workbook = Workbook(content, format, allowance).native
        name = next(one for one in workbook.sheet_names if without_invisibles(one) == sheet)
        cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
        margin = [None] * (cells.start[1] if cells.start else 0)
        return [margin + row for row in cells.iter_rows(preserve_errors=True, empty_as_none=True)]


def _figures_in(grid: Grid) -> tuple[int, bool]:
    """How many numbers it has, not counting a first column of 1, 2, 3, and whether it reads as notes beside so few."""
    if _NOTES.fullmatch(grid.sheet or ""):
        return 0, True
    counts = np.count_nonzero(grid.kinds == NUMBER, axis=1)
    first = counts.astype(bool).argmax()
    steps = np.diff(grid.numbers[first, grid.kinds[first] == NUMBER])
    figures = int(counts.sum() - counts[first] * (abs(steps) <= 1).all())
    return figures, sum(map(len, grid.lexicon.raw)) > _LETTERS_FOR_A_FIGURE * figures


def sheet_named(sheet: str, names: list[str]) -> str:
    found = Names(names).matches(sheet) or [name for at, name in enumerate(names, 1) if str(at) == sheet]
    if len(found) != 1:
        message = f"There is no sheet {sheet!r}. The sheets are {quoted(names, 30)}."
        raise Refusal("unreadable_file", message, path=("sheet",))
    return found[0]


class Workbook:
    def __init__(self, content: bytes, format: FileFormat, allowance: Allowance) -> None:
        self._format, self._allowance = format, allowance
        self._surveys: dict[str, Survey] = defaultdict(Survey)
        self._unpacked_bytes, self._loaded_cells = len(content), 0
        if format != "xls":
            self._archive = ZipFile(BytesIO(content))
            unpacked = sum(part.file_size for part in self._archive.infolist())
            allowance.check_unpacked(unpacked)
            self._unpacked_bytes += unpacked
        if format == "ods":
            # calamine loads all the sheets of an ods at once.
            self._surveys = survey_ods(self._archive, allowance)
            for name, survey in self._surveys.items():
                self._admit(name, survey)
        allowance.admit(self._size(0, 0))
        try:
            self.native = CalamineWorkbook.from_filelike(BytesIO(content))
        except CalamineError:
            if format == "xls":
                raise
            # calamine refuses an archive whose two records of a part's time differ, though spreadsheets do not.
            with ZipFile(file := BytesIO(), "w") as repacked:
                for part in self._archive.namelist():
                    repacked.writestr(part, self._archive.read(part))
            self.native = CalamineWorkbook.from_filelike(BytesIO(file.getvalue()))
        sheets = [one for one in self.native.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
        self.names = [one.name for one in sheets]
        self.shown = [one.name for one in sheets if one.visible == SheetVisibleEnum.Visible]

    @classmethod
    def opened(cls, content: bytes, format: FileFormat, allowance: Allowance) -> "Workbook":
        with refusing_damage():
            return cls(content, format, allowance)

    def _admit(self, name: str, survey: Survey) -> None:
        corner = f"{xl_col_to_name(max(survey.width - 1, 0))}{survey.height}"
        self._allowance.check(survey.width, survey.height, where=f"Sheet '{name}', out to cell {corner},")
        self._unpacked_bytes += survey.text_bytes
        self._loaded_cells += survey.width * survey.height
        self._allowance.check_unpacked(survey.text_bytes)
        self._allowance.admit(self._size(survey.width, survey.height))

    def _size(self, width: int, height: int) -> TableSize:
        return TableSize(width, height, self._format, self._unpacked_bytes, self._loaded_cells)

    def _survey(self, name: str) -> Survey:
        if self._format == "xlsx" and name not in self._surveys:
            with refusing_damage():
                self._surveys[name] = survey_xlsx(self._archive, name)
        return self._surveys[name]

    def is_large(self, name: str) -> bool:
        return self._survey(name).width * self._survey(name).height > _LARGE_SHEET_CELLS

    def grid(self, name: str) -> Grid:
        survey = self._survey(name)
        if self._format == "xlsx":
            self._admit(name, survey)
        load = partial(self.native.get_sheet_by_name, name, load_merged_cells=self._format != "ods")
        with refusing_damage():
            sheet = _load_with_checkpoints(load) if survey.width * survey.height > _SLOW_SHEET_CELLS else load()
        corners = [*filter(None, [sheet.start, sheet.end]), *survey.uncalculated]
        if not corners:
            return replace(Grid.blank(TableSize(), self._allowance), sheet=without_invisibles(name))
        (top, left), (bottom, right) = np.min(corners, axis=0).tolist(), np.max(corners, axis=0).tolist()
        grid = Grid.blank(self._size(right + 1 - left, bottom + 1 - top), self._allowance)
        grid = replace(grid, lines=grid.lines + top, sheet=without_invisibles(name), first_column=left)
        if sheet.start:
            # The rows come from the top of the sheet, but the columns from the first that is used.
            rows = islice(sheet.iter_rows(preserve_errors=True, empty_as_none=True), sheet.start[0], None)
            columns = slice(sheet.start[1] - left, sheet.start[1] - left + sheet.width)
            step = max(1, _BATCH_CELLS // sheet.width)
            for start in range(sheet.start[0] - top, sheet.start[0] - top + sheet.height, step):
                checkpoint()
                with refusing_damage():
                    batch = list(islice(rows, step))
                cells = grid.lexicon.encode_values(list(chain(*zip(*batch, strict=True))))
                grid.put((columns, slice(start, start + len(batch))), cells, (sheet.width, -1))
        if survey.uncalculated:
            down, across = np.transpose(survey.uncalculated)
            grid.put((across - left, down - top), grid.lexicon.encode_values([UNCALCULATED]))
        _mark_currencies(grid, [(column - left, row - top, currency) for row, column, currency in survey.currencies])
        merged = survey.merged if self._format == "ods" else sheet.merged_cell_ranges
        _fill_merged(grid, [(column - left, first - top, last - top) for (first, column), (last, _) in merged])
        return grid


def _load_with_checkpoints(load: Callable[[], CalamineSheet]) -> CalamineSheet:
    """calamine cannot be interrupted, so a caller who is stopped leaves it to finish alone."""
    loading = _LOADER.submit(load)
    try:
        while not wait([loading], _SECONDS_BETWEEN_CHECKPOINTS).done:
            checkpoint()
        return loading.result()
    finally:
        loading.cancel()


def _mark_currencies(grid: Grid, priced: list[tuple[int, int, str]]) -> None:
    """Each is a column, a row and a currency. So £5 among dollars is told apart, as it is in a text file."""
    report_size(grid.lexicon.table_size._replace(distinct_texts=len(grid.lexicon.cells) + len(priced)))
    for column, row, currency in stoppable(priced):
        if 0 <= column < grid.width and 0 <= row < grid.height and grid.codes[column, row] == PLAIN:
            number = float(grid.numbers[column, row])
            grid.codes[column, row] = grid.lexicon.code_of_amount(number, currency_symbol(currency))


def _fill_merged(grid: Grid, merged: list[tuple[int, int, int]]) -> None:
    """Each is a column, a first row and a last. A row with nothing of its own stays empty: the item is just tall."""
    is_used = grid.codes.max(axis=0) != EMPTY
    for column, first, last in merged:
        checkpoint()
        if 0 <= column < grid.width and 0 <= first < min(last, grid.height) and grid.codes[column, first] != EMPTY:
            rows = first + 1 + np.flatnonzero(is_used[first + 1 : last + 1])
            for cells in grid.numbers, grid.places, grid.codes:
                cells[column, rows] = cells[column, first]
            if grid.lexicon.kinds[grid.codes[column, first]] != TEXT:
                grid.changed[column, "a merged cell is repeated in each of its rows"] += grid.lines[rows].tolist()
