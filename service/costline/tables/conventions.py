"""Settles, from the whole file, which mark is decimal and whether the day or the month comes first."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from costline.errors import Refusal
from costline.schemas.datasets import ReadOptions
from costline.tables.cells import DATE, NUMBER, TEXT, may_group_with_point
from costline.tables.grid import EITHER, PLAIN, Floats, Grid

# The two readings of each cell of a column. NaN where a reading is impossible.
Readings = NDArray[np.float64]


@dataclass(frozen=True)
class _Question:
    kind: int
    answers: tuple[str, str]
    way_out: str


_DECIMAL = _Question(NUMBER, (".", ","), "Set 'decimal' to 'point' or 'comma', whichever is decimal.")
_DATE_ORDER = _Question(DATE, ("dmy", "mdy"), "Set 'date_order' to 'dmy' or 'mdy'.")


@dataclass
class Values:
    """Each cell's number or decimal year. A doubt refuses the file only if its column is of that kind."""

    cells: NDArray[np.float64]
    decimal: str | None = None
    date_order: str | None = None
    doubts: dict[tuple[int, int], str] = field(default_factory=dict)

    def put(self, grid: Grid, column: int, rows: NDArray[np.bool_], readings: Floats) -> None:
        """The grid's own array serves until a plain number would change, since its text depends on it."""
        if self.cells is grid.numbers:
            plain = grid.codes[column, rows] <= EITHER
            if (self.cells[column, rows] != readings)[plain].any():
                self.cells = self.cells.copy()
        self.cells[column, rows] = readings

    def check(self, column: int, kind: int, name: str) -> None:
        if doubt := self.doubts.get((column, kind)):
            raise Refusal("ambiguous_number", f"In column '{name}', {doubt}")


def settle(grid: Grid, options: ReadOptions, usual_mark: str | None, one_column: bool) -> Values:
    """`usual_mark` is the format's own decimal mark, for a file that shows no sign of either."""
    values = Values(grid.numbers, options.decimal)
    seen: set[int] = set()
    others = grid.has_text.copy()
    for side, (mark, sign) in enumerate(zip(_DECIMAL.answers, (1, -1), strict=True)):
        # Most columns are plain numbers that show their own mark, and so are already read correctly.
        marked = sign * grid.places > 0
        if marked.any():
            shown = (marked & (grid.codes == PLAIN)).any(axis=1) & ~(sign * grid.places < 0).any(axis=1)
            shown &= ~grid.has_text & (options.decimal in (None, mark))
            others |= marked.any(axis=1) & ~shown
            seen |= {side} if shown.any() else set()
    columns = np.flatnonzero(others).tolist()
    numeric = [column for column in columns if NUMBER in grid.kinds[column]]
    dated = [column for column in columns if DATE in grid.kinds[column]]
    usual = _usual_mark(grid, numeric, usual_mark, one_column)
    values.decimal = _answer(_DECIMAL, grid, numeric, values, options.decimal, usual, seen)
    values.date_order = _answer(_DATE_ORDER, grid, dated, values, options.date_order, None, set())
    return values


def _usual_mark(grid: Grid, columns: list[int], of_format: str | None, one_column: bool) -> str | None:
    """A lone column of 1.250 is an ordinary CSV, and $1,250 is English, but €1.250 may be anything."""
    cells = [cell for column in columns if grid.has_text[column] for cell in grid.distinct(column)[1]]
    if any(map(may_group_with_point, cells)):
        return None
    english = any(cell.text.lstrip("(-").startswith(("$", "£")) and "," in cell.text for cell in cells)
    no_commas = one_column and grid.places.min() >= 0 and not any("," in cell.text for cell in cells)
    return "." if english or no_commas else of_format


def _readings(grid: Grid, column: int, kind: int) -> Readings:
    readings = np.full((2, grid.height), np.nan)
    if grid.has_text[column]:
        _, cells, place = grid.distinct(column)
        pairs = [(cell.first, cell.second) if cell.kind == kind else (np.nan, np.nan) for cell in cells]
        readings = np.array(pairs).T[:, place]
    if kind == NUMBER:
        codes, numbers, places = grid.codes[column], grid.numbers[column], grid.places[column]
        as_thousands = np.rint(np.where(codes == EITHER, numbers, np.nan) * 1000)
        plain = (codes == PLAIN) | (codes == EITHER)
        np.copyto(readings[0], np.where(places >= 0, numbers, as_thousands), where=plain)
        np.copyto(readings[1], np.where(places <= 0, numbers, as_thousands), where=plain)
    return readings


def _answer(
    question: _Question,
    grid: Grid,
    columns: list[int],
    values: Values,
    told: str | None,
    usual: str | None,
    seen: set[int],
) -> str | None:
    """Fills in the columns, each by the option, else by its own cells, else by the other columns'."""
    undecided = []
    for column in columns:
        readings = _readings(grid, column, question.kind)
        possible = ~np.isnan(readings)
        proofs = possible & ~possible[::-1]
        own = np.flatnonzero(proofs.any(axis=1)).tolist()
        of_kind = possible[0] | possible[1]
        if of_kind.sum() > (grid.kinds[column] == TEXT).sum():
            seen.update(own)
        side = question.answers.index(told) if told else own[0] if own else 0
        values.put(grid, column, of_kind, readings[side, of_kind])
        if told:
            continue
        if len(own) == 2:
            first, second = (grid.quote(column, row) for row in proofs.argmax(axis=1))
            doubt = f"{first} and {second} follow different conventions. Correct one. {question.way_out}"
            values.doubts[column, question.kind] = doubt
        elif not own and (differs := possible[0] & (readings[0] != readings[1])).any():
            undecided.append((column, differs))
    answer = told or (question.answers[min(seen)] if len(seen) == 1 else None if seen else usual)
    for column, differs in undecided:
        if answer is None:
            doubt = f"{grid.quote(column, int(differs.argmax()))} can be read in two ways. {question.way_out}"
            values.doubts[column, question.kind] = doubt
        elif answer == question.answers[1]:
            values.put(grid, column, differs, _readings(grid, column, question.kind)[1, differs])
    return answer
