"""Decides which mark is decimal, and whether the day or the month comes first.

A column's own cells decide where they can: 1,5 proves the comma, and 13/01/2024 the day first. Failing that, the other
columns do, and then the mark that usually goes with the separator. What is still in doubt is refused.
"""

import re
from dataclasses import dataclass, field

import numpy as np

from costline.data.tables.grid import Floats, Grid, Mask
from costline.data.tables.lexicon import AMBIGUOUS, PLAIN
from costline.data.tables.options import DATE_ORDER, DECIMAL
from costline.data.tables.values.cells import DATE, NUMBER, TEXT
from costline.data.tables.values.dates import LIKE_CODE, may_start_with_year
from costline.errors import Refusal
from costline.progress import checkpoint, stoppable
from costline.specs.reading import ReadOptions

CODE_NAME = re.compile(r"(?<![a-z])(c?wbs|[cp]bs|ces|csi|psp|clin|code|id|pos|version)(?![a-z])", re.IGNORECASE)
_ENGLISH_MONEY = re.compile(r"[$£][^,]*\d,\d{3}(?!\d)")
# A convention is 0 or 1, and indexes a cell's two readings: point or comma, and day or month first.
_POINT, _COMMA = 0, 1
_CONVENTIONS = {NUMBER: (".", ","), DATE: ("dmy", "mdy")}
_OPTIONS = {NUMBER: DECIMAL + " to 'point' or 'comma', whichever is decimal", DATE: DATE_ORDER + " to 'dmy' or 'mdy'"}
_USUAL_MARK: dict[str | None, int] = {",": _POINT, ";": _COMMA}


@dataclass(frozen=True)
class Doubt:
    """Why a column can be read in two ways, and the cells that show it."""

    reason: str
    rows: tuple[int, ...]
    cell: str | None

    def refusal(self, name: str, kind: int, since: str = "") -> Refusal:
        way_out = _OPTIONS[kind]
        message = f"In column '{name}', {self.reason}{since}. Write it in one plain way or, for a file, set "
        # A cell with no address may be a model's input or a correction, which have no such option.
        path = (way_out.options[0].name,) if self.cell else ()
        return Refusal("ambiguous_number", message + way_out + ".", path=path, rows=self.rows, cell=self.cell)


@dataclass
class ParsedValues:
    """Each cell's number or decimal year. `doubts` are by column and kind, and count only once it has that type."""

    cells: Floats
    decimal: str | None = None
    date_order: str | None = None
    doubts: dict[tuple[int, int], Doubt] = field(default_factory=dict)
    # The columns whose own cells leave the decimal mark open, each with such a cell.
    unproven: dict[int, Doubt] = field(default_factory=dict)
    # The columns in which a single cell proves the mark that is unusual with this separator.
    unusual_mark: list[int] = field(default_factory=list)

    def put(self, grid: Grid, column: int, rows: Mask, readings: Floats) -> None:
        """Copy on write: the grid rebuilds a plain number's text from its array, so that number must not change."""
        if (
            self.cells is grid.numbers
            and (self.cells[column] != readings)[rows & (grid.codes[column] <= AMBIGUOUS)].any()
        ):
            self.cells = self.cells.copy()
        self.cells[column, rows] = readings[rows]

    def check(self, column: int, kind: int, name: str) -> None:
        if doubt := self.doubts.get((column, kind)):
            raise doubt.refusal(name, kind)


def parse_values(grid: Grid, names: list[str], options: ReadOptions, separator: str | None) -> ParsedValues:
    parsed = ParsedValues(grid.numbers)
    # Most columns are plain numbers that show their own mark, and so are already read correctly.
    has_marks = np.array([grid.places.max(axis=1) > 0, grid.places.min(axis=1) < 0])
    proofs = np.array(
        [
            np.count_nonzero((codes == PLAIN) & (places != 0))
            for codes, places in zip(grid.codes, grid.places, strict=True)
        ]
    )
    is_shown = (proofs > 1) & ~has_marks.all(axis=0) & ~grid.has_text & (options.decimal is None)
    shown = {column: int(has_marks[_COMMA, column]) for column in np.flatnonzero(is_shown).tolist()}
    others = np.flatnonzero(grid.has_text | (has_marks.any(axis=0) & ~is_shown)).tolist()
    numbers, dates = (_ConventionChooser(kind, grid, names, parsed) for kind in (NUMBER, DATE))
    parsed.decimal = numbers.choose(others, options.decimal, shown, _USUAL_MARK.get(separator))
    parsed.date_order = dates.choose(others, options.date_order, {}, None)
    return parsed


class _ConventionChooser:
    """Chooses between the two readings of one kind of cell: numbers or dates."""

    def __init__(self, kind: int, grid: Grid, names: list[str], parsed: ParsedValues) -> None:
        self.kind, self.grid, self.names, self.parsed = kind, grid, names, parsed

    def choose(self, columns: list[int], given: str | None, shown: dict[int, int], usual: int | None) -> str | None:
        """Reads the columns, and returns the file's convention if it has just one.

        `shown` has the convention of each column that proves one. `usual` is the one that goes with the separator.
        """
        kind, doubts = self.kind, self.parsed.doubts
        undecided, shown_by_one_cell = {}, {}
        for column in (column for column in columns if self.kind in self.grid.kinds[column]):
            checkpoint()
            readings = self._readings(column)
            possible = ~np.isnan(readings)
            proofs, differs = possible & ~possible[::-1], possible.all(axis=0) & (readings[0] != readings[1])
            own = [_CONVENTIONS[self.kind].index(given)] if given else np.flatnonzero(proofs.any(axis=1)).tolist()
            self.parsed.put(self.grid, column, possible[0] | possible[1], readings[own[0] if own else 0])
            if len(own) == 2:
                doubts[column, kind] = self._doubt(
                    column, "{} and {} follow different conventions", *proofs.argmax(axis=1)
                )
            elif not given and self.kind == DATE and may_start_with_year(self._texts(column)):
                doubts[column, kind] = self._doubt(column, "{} may start with its year", int(possible[0].argmax()))
            elif not given and proofs.sum() == 1 and differs.sum() > 1:
                shown_by_one_cell[column] = own[0], int(proofs.any(axis=0).argmax())
            elif own and (proofs.sum() > 1 or usual in (None, own[0])):
                shown[column] = own[0]
            elif own:
                self.parsed.unusual_mark.append(column)
            elif differs.any():
                undecided[column] = differs
        if given:
            return given
        in_file = {
            convention
            for column, convention in shown.items()
            if not (undecided or shown_by_one_cell) or self._counts_as_evidence(column)
        }
        # One slip, such as 1,20 for 1,200, must not turn a column against the rest of the file.
        for column, (convention, row) in shown_by_one_cell.items():
            if convention not in (in_file or {convention if usual is None else usual}):
                doubts[column, kind] = self._doubt(column, "only {} follows its convention", row)
        in_file = in_file or {convention for convention, _ in shown_by_one_cell.values() if usual in (None, convention)}
        if not in_file and self.kind == NUMBER and any(map(self._is_only_number, self.parsed.unusual_mark)):
            # One cell is too little to overturn the usual mark, but enough to put it in doubt.
            in_file = {_POINT, _COMMA}
        for column, differs in undecided.items():
            doubt = self._doubt(column, "{} can be read in two ways", int(differs.argmax()))
            if self.kind == DATE:
                choices = in_file
            elif any(map(_ENGLISH_MONEY.search, self._texts(column))):
                choices = {_POINT}
            else:
                choices, self.parsed.unproven[column] = self._possible_marks(column, in_file, usual), doubt
            if len(choices) != 1:
                doubts[column, kind] = doubt
            elif choices == {_COMMA}:
                self.parsed.put(self.grid, column, differs, self._readings(column)[_COMMA])
        if not in_file and self.kind == NUMBER and usual != _COMMA:
            in_file = {_POINT}
        return _CONVENTIONS[self.kind][min(in_file)] if len(in_file) == 1 else None

    def _possible_marks(self, column: int, elsewhere: set[int], usual: int | None) -> set[int]:
        """The decimal marks that a column of such numbers as 1.200 or 1,200 may have."""
        cells = [cell for cell in self.grid.distinct(column)[1] if cell.kind == NUMBER]
        as_point, as_comma = abs(self._readings(column))
        has_commas = bool((as_point > as_comma).any())
        # 1.200 beside 980 looks grouped: a writer that keeps decimal zeros would have put 980.000.
        whole, thousands = as_point[(as_point == as_comma) & (as_point > 0)], np.fmax(as_point, as_comma)
        ends_in_zero = thousands[(as_point != as_comma) & (thousands > 0)] % 10 == 0
        # In a comma-separated file, 1.234 beside 980 is ordinary.
        looks_grouped = whole.size and 100 <= whole.max() < 1000 and (ends_in_zero.any() or usual != _POINT)
        as_grouped = {_POINT if has_commas else _COMMA}
        if looks_grouped or any(cell.currency not in ("", "$", "£") for cell in cells):
            return as_grouped | (elsewhere or ({_POINT} if usual == _POINT else {_POINT, _COMMA}))
        if elsewhere and elsewhere != {usual}:
            # Other columns alone do not turn 1,200 and 2,400 into decimals.
            return elsewhere | as_grouped if ends_in_zero.all() or usual == _POINT else elsewhere
        is_usual = usual == _POINT or (usual is None and not has_commas and not (ends_in_zero.any() and whole.size))
        return elsewhere or ({_POINT} if is_usual else set())

    def _is_only_number(self, column: int) -> bool:
        """A column's only number cannot be dismissed as a typing slip, as one among many can."""
        return np.count_nonzero(self.grid.kinds[column] == NUMBER) == 1 and self._counts_as_evidence(column)

    def _counts_as_evidence(self, column: int) -> bool:
        """Codes are no evidence: WBS 1.1 has a point in any country."""
        kinds, numbers = self.grid.kinds[column], self.grid.numbers[column]
        if CODE_NAME.search(self.names[column]) or (kinds == self.kind).sum() <= (kinds == TEXT).sum():
            return False
        if self.kind == DATE:
            return not all(map(LIKE_CODE.fullmatch, self._texts(column)))
        marked = numbers[self.grid.places[column] != 0]
        numbers_sections = marked.size and round(marked[0] % 1, 3) == 0.1 and (np.diff(np.floor(marked)) >= 0).all()
        return not numbers_sections

    def _readings(self, column: int) -> Floats:
        """(2, rows), with NaN where a reading is impossible."""
        _, cells, place = self.grid.distinct(column)
        pairs = [(cell.first, cell.second) if cell.kind == self.kind else (np.nan, np.nan) for cell in stoppable(cells)]
        readings = np.array(pairs).T[:, place]
        if self.kind == NUMBER:
            codes, numbers, places = self.grid.codes[column], self.grid.numbers[column], self.grid.places[column]
            as_thousands = np.rint(np.where(codes == AMBIGUOUS, numbers, np.nan) * 1000)
            plain = (codes == PLAIN) | (codes == AMBIGUOUS)
            np.copyto(readings[_POINT], np.where(places >= 0, numbers, as_thousands), where=plain)
            np.copyto(readings[_COMMA], np.where(places <= 0, numbers, as_thousands), where=plain)
        return readings

    def _texts(self, column: int) -> list[str]:
        return [cell.text for cell in self.grid.distinct(column)[1] if cell.kind == self.kind]

    def _doubt(self, column: int, template: str, *rows: int) -> Doubt:
        """Of two cells that disagree, the later is given as the one at fault."""
        reason = template.format(*(self.grid.quote(column, row) for row in rows))
        return Doubt(reason, self.grid.row_numbers(sorted(rows)), self.grid.cell(column, max(rows)))
