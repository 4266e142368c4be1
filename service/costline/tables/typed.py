"""Gives each column its type, from every row, and names the cells that do not fit it."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from costline.columns import Column, ColumnType, folded
from costline.errors import listing, quoted
from costline.schemas.common import Notice, WarningCode
from costline.schemas.datasets import ReadOptions
from costline.tables.cells import (
    BLANK,
    BOOLEAN,
    DASH,
    DATE,
    ERROR,
    KINDS,
    NUMBER,
    PLACEHOLDER,
    TEXT,
    label_of,
)
from costline.tables.conventions import Values
from costline.tables.dates import is_fiscal_year
from costline.tables.grid import EITHER, FIRST_TEXT, PLAIN, Grid, plain_text
from costline.tables.inputs import fits_type, is_measured
from costline.tables.table import Spellings, Table

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_CELLS_NAMED = 5
_MOST_WARNINGS = 50
_MOST_CODE_PLACES = 3
_MOST_CODES = 2_000


class Typist:
    """Types the columns of a grid that holds only items."""

    def __init__(self, grid: Grid, values: Values, options: ReadOptions) -> None:
        self._grid, self._values, self._options = grid, values, options
        self._all_plain = ~grid.has_text & (values.cells is grid.numbers or options.decimal is None)
        self.warnings: list[Notice] = []
        self.notes: list[str] = []

    def table(self, names: dict[int, str], wanted: Mapping[str, ColumnType] | None) -> Table:
        columns, spellings = [], {}
        padded = self._padded() if wanted is None else {}
        for at, name in names.items():
            type = self._type_of(at) if wanted is None else wanted[name]
            if type == "category":
                columns.append(self._category(at, name))
                continue
            columns.append(Column(name, type, self._typed_values(at, name, type, wanted is not None)))
            if wanted is None and type == "number" and (at in padded or self._grid.has_text[at]):
                spellings[name] = padded.get(at, {}) | self._words(at)
        return Table(columns, self._grid.height, {name: one for name, one in spellings.items() if one})

    def _type_of(self, at: int) -> ColumnType:
        if self._all_plain[at]:
            return "number"
        kinds, values = self._grid.kinds[at], self._values.cells[at]
        counts = np.bincount(kinds, minlength=len(KINDS))
        numbers, dates, booleans = counts[NUMBER], counts[DATE], counts[BOOLEAN]
        total = numbers + dates + booleans + counts[TEXT]
        if booleans and booleans + fits_type(values[kinds == NUMBER], "boolean").sum() == total:
            return "boolean"
        if 2 * dates > total:
            cells = self._grid.distinct(at)[1]
            spans = all(is_fiscal_year(cell.text) for cell in cells if cell.kind == DATE)
            return "category" if spans else "date"
        if 2 * numbers > total or not (total or counts[PLACEHOLDER]):
            # Codes such as 1.1 and 1.2 are not numbers in a file whose decimal mark is the comma.
            contrary = self._options.decimal and numbers and np.isnan(values[kinds == NUMBER]).mean() > 0.5
            return "category" if contrary else "number"
        return "category"

    def _typed_values(self, at: int, name: str, type: ColumnType, for_model: bool) -> Floats:
        self._values.check(at, NUMBER, name) if type == "number" else None
        self._values.check(at, DATE, name) if type == "date" else None
        values = self._values.cells[at]
        if type == "number" and self._all_plain[at]:
            return values
        kinds = self._grid.kinds[at]
        fits = (kinds == NUMBER) & fits_type(values, type)
        _, cells, place = self._grid.distinct(at)
        if type == "date":
            fits = (kinds == DATE) | (fits & for_model)
        elif type == "boolean":
            values = np.where(kinds == BOOLEAN, np.array([cell.first for cell in cells])[place], values)
            fits |= kinds == BOOLEAN
        elif for_model:
            fits &= ~np.array([is_measured(cell) for cell in cells])[place]
        else:
            fits &= self._in_usual_unit(at, name, fits)
        values = np.where(fits, values, np.nan)
        dashes = kinds == DASH
        if type == "number" and dashes.any():
            is_zero = any(cell.like_accounts for cell in cells)
            if self._options.dash == "zero" or (is_zero and not self._options.dash):
                values[dashes] = 0.0
                self.notes.append(f"In column '{name}', a dash is read as zero. Set 'dash' to change that.")
        self._name_unread(at, name, type, np.isnan(values) & (kinds != BLANK))
        return values

    def _in_usual_unit(self, at: int, name: str, numeric: Mask) -> Mask:
        """Pounds among dollars, or 12 among percents, are not on the column's scale."""
        _, cells, place = self._grid.distinct(at)
        values = self._values.cells[at]
        agrees = np.ones(self._grid.height, bool)
        counts = np.bincount(place[numeric & (values != 0)], minlength=len(cells)).tolist()
        for marks, bare_agrees in (
            ([one.currency for one in cells], True),
            ([one.unit for one in cells], False),
        ):
            uses: Counter[str] = Counter()
            for mark, count in zip(marks, counts, strict=True):
                uses[mark] += count if mark or not bare_agrees else 0
            if not any(marks):
                continue
            usual = uses.most_common(1)[0][0]
            same = np.array([mark == usual or (bare_agrees and not mark) for mark in marks])[place]
            if not bare_agrees and set(marks) <= {"", "%"}:
                # 0.25 and 25% are on one scale.
                same |= (abs(values[np.array([not mark for mark in marks])[place] & numeric]) <= 1).all()
            agrees &= same | (values == 0)
            if usual:
                self.notes.append(f"Column '{name}' is written with {usual}.")
        return agrees

    def _name_unread(self, at: int, name: str, type: ColumnType, unread: Mask) -> None:
        rows = np.flatnonzero(unread)
        if rows.size:
            cells = [self._grid.quote(at, row) for row in rows[:_CELLS_NAMED].tolist()]
            if rows.size > _CELLS_NAMED:
                cells.append(f"{rows.size - _CELLS_NAMED:,} more")
            hint = " Set 'dash' to 'zero' if a dash means nil." * (DASH in self._grid.kinds[at, rows])
            message = (
                f"In {type} column '{name}', {listing(cells)} did not fit, and so count as missing.{hint}"
            )
            self._warn(
                "unreadable_cell", message.replace("so count", "so counts" if rows.size == 1 else "so count")
            )

    def _category(self, at: int, name: str) -> Column:
        grid = self._grid
        codes, cells, place = grid.distinct(at)
        texts = [cell.text for cell in cells]
        written = [grid.lexicon.raw[code] for code in codes]
        plain = np.flatnonzero((grid.codes[at] == PLAIN) | (grid.codes[at] == EITHER))
        if plain.size:
            spelled, among = np.unique(
                grid.numbers[at, plain] + 1j * grid.places[at, plain], return_inverse=True
            )
            place[plain] = len(texts) + among
            numerals = [plain_text(one.real, int(one.imag)) for one in spelled.tolist()]
            texts, written = texts + numerals, written + numerals
        labels = list(map(label_of, texts))
        keys = [label.casefold() for label in labels]
        # The commonest spelling stands for the others, and then the earliest.
        uses = np.bincount(place, minlength=len(labels))
        spellings = defaultdict(list)
        for one in np.argsort(-uses, kind="stable").tolist():
            if keys[one] and uses[one]:
                spellings[keys[one]].append(one)
        order = sorted(spellings)
        index = {key: float(level) for level, key in enumerate(order)}
        values = np.array([index.get(key, np.nan) for key in keys])[place]
        merged = [
            quoted([written[one] for one in group], 4)
            for group in spellings.values()
            if len(group) > 1 and len({folded(texts[one]) for one in group}) < len(group)
        ]
        if merged:
            more = f"; and {len(merged) - _CELLS_NAMED:,} more" if len(merged) > _CELLS_NAMED else ""
            self._warn(
                "categories_merged",
                f"In column '{name}', labels that differ only by letter case or spaces are one category: "
                f"{'; '.join(merged[:_CELLS_NAMED])}{more}.",
            )
        self._name_unread(at, name, "category", grid.kinds[at] == ERROR)
        return Column(name, "category", values, tuple(labels[spellings[key][0]] for key in order))

    def _padded(self) -> dict[int, Spellings]:
        """Numbers written with a last zero, which as codes are not the numbers without it: 1.10 and 1.1."""
        grid = self._grid
        found: dict[int, Spellings] = defaultdict(dict)
        short = (grid.places >= 2) & (grid.places <= _MOST_CODE_PLACES)
        if grid.height > _MOST_CODES:
            # Amounts rounded alike cannot collide, and are too many to be codes.
            for at in np.flatnonzero(short.any(axis=1)).tolist():
                short[at] &= len(np.unique(grid.numbers[at, : 2 * _MOST_CODES])) <= _MOST_CODES // 2 or (
                    (grid.places[at] == 1).any() and len(np.unique(grid.numbers[at])) <= _MOST_CODES
                )
        columns, rows = np.nonzero(short)
        numbers, places = self._values.cells[columns, rows], grid.places[columns, rows]
        padded = (numbers > 0) & (numbers % 1 > 0) & (np.rint(numbers * 10.0**places) % 10 == 0)
        for at, row, number, count in zip(
            *(one[padded].tolist() for one in (columns, rows, numbers, places)), strict=True
        ):
            found[at].setdefault(plain_text(number, count), []).append(row)
        return found

    def _words(self, at: int) -> Spellings:
        """Codes among numbers, such as 007, 1.2.1 and 4A, for when the column is used as a category."""
        codes, cells, place = self._grid.distinct(at)
        is_code = [
            code >= FIRST_TEXT
            and (
                cell.kind in (TEXT, DATE)
                or (cell.text.replace(".", "").isdigit() and (cell.text[0] == "0" or len(cell.text) > 15))
            )
            for code, cell in zip(codes, cells, strict=True)
        ]
        found: Spellings = {}
        spelling: dict[str, str] = {}
        for row in np.flatnonzero(np.array(is_code)[place]).tolist():
            text = cells[place[row]].text
            found.setdefault(spelling.setdefault(text.casefold(), label_of(text)), []).append(row)
        return found

    def _warn(self, code: WarningCode, message: str) -> None:
        if len(self.warnings) < _MOST_WARNINGS:
            self.warnings.append(Notice(code=code, message=message))
