"""Gives each column its type, from every row, and names the cells that do not fit it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from math import isnan

import numpy as np

from costline.columns import Column, ColumnType
from costline.data.tables.grid import UNCALCULATED, Floats, Grid, Indexes, Mask
from costline.data.tables.options import DASH_MEANS
from costline.data.tables.table import Table, WholeColumn
from costline.data.tables.values.cells import BLANK, BOOLEAN, DASH, DATE, ERROR, KINDS, NUMBER, PLACEHOLDER, TEXT
from costline.data.tables.values.conventions import CODE_NAME, ParsedValues
from costline.data.tables.values.dates import FIRST_YEAR, LAST_YEAR, LIKE_CODE, is_fiscal_year
from costline.data.tables.values.labels import LIKE_EXPONENT, category, code_spellings, padded_spellings
from costline.data.tables.values.numerals import AS_HOURS, ELAPSED, SCALED
from costline.documents.common import Notice, WarningCode
from costline.errors import listing
from costline.progress import checkpoint
from costline.specs.reading import ReadOptions

_GROUPS_NAMED, _LEAST_UNSCALED = 100, 10_000
_FIRST_SERIAL, _LAST_SERIAL = 20_000, 60_000
_DATE_NAME = re.compile(r"(?<![a-z])(date|datum|start|end|finish|award)", re.IGNORECASE)
_SCALE = re.compile(r"1:\d\d")


def fits_type(numbers: Floats, type: ColumnType) -> Mask:
    """Whether each number can stand for a value of the type."""
    if type == "boolean":
        return (numbers == 0) | (numbers == 1)
    return (numbers >= FIRST_YEAR) & (numbers <= LAST_YEAR) if type == "date" else np.isfinite(numbers)


class TypeInferrer:
    """Types the columns of a grid that holds only items."""

    def __init__(self, grid: Grid, values: ParsedValues, options: ReadOptions) -> None:
        self._grid, self._values, self._options = grid, values, options
        self._all_plain = ~grid.has_text & (options.decimal is None)
        self.warnings: list[Notice] = []
        self.notes: list[str] = []
        # By column, the rows whose cell is not blank, and yet is read as missing.
        self.unread: dict[str, Mask] = {}
        self._marks: dict[str, list[str]] = {}

    def table(self, names: dict[int, str], wanted: Mapping[str, ColumnType] | None, units: Sequence[str] = ()) -> Table:
        """`units` has what a row of units says of each of the grid's columns."""
        grid, columns = self._grid, []
        padded = padded_spellings(grid, self._values.cells) if wanted is None else {}
        for at, name in names.items():
            checkpoint()
            type = self._type_of(at, name) if wanted is None else wanted[name]
            unit = units[at] if units else ""
            if type == "category":
                columns.append(WholeColumn(self._category(at, name), file_unit=unit))
                continue
            column = Column(name, type, self._typed_values(at, name, type, wanted is not None))
            has_codes = type == "number" and grid.has_text[at] and wanted is None
            spellings = padded.get(at, {}) if type == "number" else {}
            spellings |= code_spellings(grid, at) if has_codes else {}
            marks = tuple(self._marks.get(name, ()))
            columns.append(WholeColumn(column, spellings, marks=marks, file_unit=unit))
        for (at, how), lines in grid.changed.items():
            if at in names:
                self._warn_changed(at, names[at], how, np.isin(grid.lines, lines))
        return Table(columns, grid.height)

    def _type_of(self, at: int, name: str) -> ColumnType:
        if self._all_plain[at]:
            return "number"
        kinds, values = self._grid.kinds[at], self._values.cells[at]
        counts = np.bincount(kinds, minlength=len(KINDS))
        numbers, dates, booleans = counts[NUMBER], counts[DATE], counts[BOOLEAN]
        total = numbers + dates + booleans + counts[TEXT]
        if booleans and booleans + fits_type(values[kinds == NUMBER], "boolean").sum() == total:
            return "boolean"
        if 2 * dates > total:
            return "date" if self._are_dates(at, name) else "category"
        if 2 * numbers > total or not (total or counts[PLACEHOLDER]):
            # Codes such as 1.1 and 1.2 are not numbers in a file whose decimal mark is the comma.
            contrary = self._options.decimal and numbers and np.isnan(values[kinds == NUMBER]).mean() > 0.5
            return "category" if contrary or self._are_codes(at) else "number"
        return "category"

    def _are_codes(self, at: int) -> bool:
        """Whether the numbers are part codes such as 10E2, which no program writes for 1000, or scales such as 1:50."""
        texts = [cell.text for cell in self._grid.distinct(at)[1] if cell.kind == NUMBER]
        if texts and all(map(LIKE_EXPONENT.fullmatch, texts)):
            return any(text[1].isdigit() for text in texts)
        return bool(texts) and all(map(_SCALE.fullmatch, texts))

    def _are_dates(self, at: int, name: str) -> bool:
        """Whether cells that parse as dates are dates, and not fiscal years (2010-11) or codes (01.02.03)."""
        cells = self._grid.distinct(at)[1]
        dates = [cell for cell in cells if cell.kind == DATE]
        if all(is_fiscal_year(cell.text) for cell in dates):
            return False
        if _DATE_NAME.search(name) or not all(LIKE_CODE.fullmatch(cell.text) for cell in dates):
            return True
        if CODE_NAME.search(name) or any(cell.kind in (TEXT, NUMBER) for cell in cells):
            return False
        days_first = not any(isnan(cell.first) for cell in dates) and any(isnan(cell.second) for cell in dates)
        return days_first or self._options.date_order is not None

    def _typed_values(self, at: int, name: str, type: ColumnType, for_model: bool) -> Floats:
        self._values.check(at, DATE if type == "date" else NUMBER, name)
        values = self._values.cells[at]
        if _DATE_NAME.search(name) and _FIRST_SERIAL < np.fmin.reduce(values) <= np.fmax.reduce(values) < _LAST_SERIAL:
            message = f"Column '{name}' is read as numbers. If they are Excel's dates, format them as dates."
            self.warnings.append(Notice(code="possible_date", message=message, column=name))
        if type == "number" and self._all_plain[at]:
            return values
        kinds = self._grid.kinds[at]
        fits = (kinds == NUMBER) & fits_type(values, type)
        _, cells, place = self._grid.distinct(at)
        if for_model:
            # A model does not know its inputs' units, so neither '5 t' nor '$5M' can be given a value.
            fits &= np.array([cell.unit in ("", "%", ELAPSED) for cell in cells])[place]
        if type == "date":
            fits = (kinds == DATE) | (fits & for_model)
        elif type == "boolean":
            values = np.where(kinds == BOOLEAN, np.array([cell.first for cell in cells])[place], values)
            fits |= kinds == BOOLEAN
        else:
            for marks in ([cell.currency or None for cell in cells], [cell.unit for cell in cells]):
                fits &= self._has_usual_mark(name, marks, place, np.where(fits, values, 0))
        values = np.where(fits, values, np.nan)
        if type == "number":
            accounting = np.array([cell.is_accounting_dash for cell in cells])[place]
            zeros = (kinds == DASH) & (self._options.dash == "zero" if self._options.dash else accounting)
            values[zeros] = 0.0
            self._warn_changed(at, name, "a dash is read as zero, unless " + DASH_MEANS + " is 'missing'", zeros)
            self._warn_changed(at, name, AS_HOURS, fits & np.array([cell.unit == ELAPSED for cell in cells])[place])
        self._warn_unread(at, name, type, np.isnan(values) & (kinds != BLANK))
        return values

    def _has_usual_mark(self, name: str, marks: Sequence[str | None], place: Indexes, values: Floats) -> Mask | bool:
        """Whether each cell has the column's commonest currency or unit, as £ among $ has not. None suits any."""
        if not any(marks):
            return True
        uses: Counter[str] = Counter({"": 0})
        for mark, count in zip(marks, np.bincount(place[values != 0], minlength=len(marks)), strict=True):
            if mark is not None:
                uses[mark] += count
        usual = uses.most_common(1)[0][0]
        if usual:
            self.notes.append(f"Column '{name}' is written with {usual}.")
        # Multiples and times are already converted, so they are no unit. A % says that the values are shares.
        if usual not in ("", SCALED, ELAPSED):
            self._marks.setdefault(name, []).append(usual)
        bare = np.array([not mark for mark in marks])[place]
        if set(uses) == {"", "%"} and (abs(values[bare]) <= 1).all():
            return True
        # $950,000 among $1.2M is in plain dollars, but $1,500 may be in thousands.
        if set(uses) == {"", SCALED} and (abs(values[bare & (values != 0)]) >= _LEAST_UNSCALED).all():
            return True
        return np.array([mark in (usual, None) for mark in marks])[place] | (values == 0)

    def _category(self, at: int, name: str) -> Column:
        column, merged = category(self._grid, at, name)
        if merged:
            examples = listing([" = ".join(f"'{one[:40]}'" for one in group[:6]) for group in merged], _GROUPS_NAMED)
            message = f"In column '{name}', spellings of the same label are one category: {examples}."
            self.warnings.append(Notice(code="categories_merged", message=message, column=name))
        self._warn_unread(at, name, "category", self._grid.kinds[at] == ERROR)
        return column

    def _warn_unread(self, at: int, name: str, type: ColumnType, unread: Mask) -> None:
        rows = np.flatnonzero(unread)
        if not rows.size:
            return
        self.unread[name] = unread
        cells = self._grid.name_rows(rows, lambda row: self._grid.quote(at, row))
        hint = " Set " + DASH_MEANS + " to 'zero' if a dash means nil." if DASH in self._grid.kinds[at, rows] else ""
        if len({cell.currency for cell in self._grid.distinct(at)[1]} - {""}) > 1:
            hint += " To keep amounts in several currencies, remove the signs and give the currency its own column."
        if UNCALCULATED in cells:
            hint += " To calculate its formulas, open the workbook in a spreadsheet and save it."
        message = f"Read as missing in {type} column '{name}': {cells}." + hint
        self._warn("unreadable_cell", message, name, rows)

    def _warn_changed(self, at: int, name: str, how: str, changed: Mask) -> None:
        if (rows := np.flatnonzero(changed)).size:
            cells = self._grid.name_rows(rows, lambda row: self._grid.quote(at, row))
            self._warn("value_changed", f"In column '{name}', " + how + f": {cells}.", name, rows)

    def _warn(self, code: WarningCode, message: str, name: str, rows: Indexes) -> None:
        self.warnings.append(Notice(code=code, message=message, column=name, rows=self._grid.row_numbers(rows)))
