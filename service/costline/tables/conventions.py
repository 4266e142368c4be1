"""Settles, from the whole file, which mark is decimal and whether the day or the month comes first."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from costline.errors import Refusal
from costline.schemas.datasets import ReadOptions
from costline.tables.cells import DATE, NUMBER, TEXT
from costline.tables.grid import EITHER, PLAIN, Grid

# The two readings of each cell of a column. NaN where a reading is impossible.
Readings = NDArray[np.float64]


@dataclass(frozen=True)
class _Question:
    kind: int
    answers: tuple[str, str]
    way_out: str


_DECIMAL = _Question(NUMBER, (".", ","), "Set 'decimal' to 'point' or 'comma', whichever marks the fraction.")
_DATE_ORDER = _Question(DATE, ("dmy", "mdy"), "Set 'date_order' to 'dmy' or 'mdy'.")


@dataclass
class Values:
    """Each cell's number or decimal year. A doubt refuses the file only if its column is read as that kind."""

    cells: NDArray[np.float64]
    decimal: str | None = None
    date_order: str | None = None
    doubts: dict[tuple[int, int], str] = field(default_factory=dict)

    def check(self, column: int, kind: int, name: str) -> None:
        if doubt := self.doubts.get((column, kind)):
            raise Refusal("ambiguous_number", f"In column '{name}', {doubt}")


def settle(grid: Grid, options: ReadOptions, usual_mark: str | None, one_column: bool) -> Values:
    """`usual_mark` is the format's own decimal mark, for a file that shows no sign of either."""
    marked = grid.places.any(axis=1)
    pointed = np.zeros(grid.width, bool)
    ready = ~grid.has_text
    if marked.any():
        pointed = ((grid.places > 0) & (grid.codes == PLAIN)).any(axis=1)
        points_stand = (grid.places.min(axis=1) >= 0) & pointed & (options.decimal != ",")
        ready &= ~marked | points_stand
    if ready.all():
        return Values(grid.numbers, "." if pointed.any() else options.decimal)
    values = Values(grid.numbers.copy())
    others = np.flatnonzero(~ready).tolist()
    numeric = [column for column in others if (grid.kinds[column] == NUMBER).any()]
    dated = [column for column in others if (grid.kinds[column] == DATE).any()]
    if not usual_mark and _implies_point(grid, numeric, one_column):
        usual_mark = "."
    seen = {0} if (pointed & ready).any() else set()
    values.decimal = _answer(_DECIMAL, grid, numeric, values, options.decimal, usual_mark, seen)
    values.date_order = _answer(_DATE_ORDER, grid, dated, values, options.date_order, None, set())
    return values


def _implies_point(grid: Grid, columns: list[int], one_column: bool) -> bool:
    """A lone column of 1.250 is an ordinary CSV, and $1,250 is English."""
    if one_column and (grid.codes == EITHER).any() and grid.places.min() >= 0:
        return True
    cells = (cell for column in columns if grid.has_text[column] for cell in grid.distinct(column)[1])
    return any(cell.text.lstrip("(-").startswith(("$", "£")) and "," in cell.text for cell in cells)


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
        if possible.any(axis=0).sum() > (grid.kinds[column] == TEXT).sum():
            seen.update(own)
        side = question.answers.index(told) if told else own[0] if own else 0
        np.copyto(values.cells[column], readings[side], where=possible.any(axis=0))
        if told:
            continue
        if len(own) == 2:
            first, second = (grid.quote(column, row) for row in proofs.argmax(axis=1))
            doubt = f"{first} and {second} follow different conventions. Correct one. {question.way_out}"
            values.doubts[column, question.kind] = doubt
        elif not own and (differs := possible[0] & (readings[0] != readings[1])).any():
            undecided.append((column, differs, readings[1, differs]))
    answer = told or (question.answers[min(seen)] if len(seen) == 1 else None if seen else usual)
    for column, differs, second_readings in undecided:
        if answer is None:
            doubt = f"{grid.quote(column, int(differs.argmax()))} can be read in two ways. {question.way_out}"
            values.doubts[column, question.kind] = doubt
        elif answer == question.answers[1]:
            values.cells[column, differs] = second_readings
    return answer
