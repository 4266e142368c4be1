"""Finds one series in a table as its publisher laid it out: down a column, or along a row."""

import re
from dataclasses import dataclass
from math import isnan, nan

import numpy as np

from costline.columns import Column, did_you_mean, folded
from costline.data.formulas.operands import TYPE_NAMES
from costline.data.preparation.periods import Periods, periods_in
from costline.data.preparation.rows import codes_of
from costline.data.tables.grid import Floats, Mask
from costline.data.tables.table import Table, WholeColumn
from costline.data.tables.values.cells import NUMBER, parse_cell
from costline.data.tables.values.dates import LAST_YEAR
from costline.errors import Refusal, quoted, row_list
from costline.messages import option
from costline.progress import stoppable

# A publisher's mark on a value, such as 118.0 p or 125.9(P).
_FLAG = re.compile(r"(?<=[\d%]) ?(?:[a-z]{1,3}|\([a-z]{1,3}\)|\[[a-z]{1,3}\]|[*†]+)$", re.IGNORECASE)
# A column that says which part of the year a row is, and the letter that goes before a bare number there.
_PART_COLUMNS = {"period": "", "month": "m", "quarter": "q", "qtr": "q"}


@dataclass(frozen=True)
class Published:
    """A series before it is made yearly."""

    name: str
    # All that the table calls it.
    description: str
    periods: Periods
    values: Floats
    # If so, the values are already shares.
    has_percent_signs: bool


def periods_of_rows(table: Table, year: str) -> Periods:
    """Years that repeat may have their month or quarter in a column of its own."""
    periods = periods_in(table.whole(year))
    years = periods.years[~np.isnan(periods.years)]
    if years.size and years.min() > LAST_YEAR:
        message = f"'{year}' holds numbers such as {years[0]:.0f}, which are no years. Format them as dates or years."
        raise Refusal("invalid_request", message)
    part = next((name for name in table.names if folded(name) in _PART_COLUMNS), None)
    if part is None or (periods.lengths < 12).any() or len(np.unique(years)) == len(years):
        return periods
    column, letter = table.column(part, as_category=True), _PART_COLUMNS[folded(part)]
    parts = [letter + label if label.isdigit() else label for label in (*column.labels, "")]
    pairs, places = np.unique(np.nan_to_num(periods.years) + 1j * codes_of(column), return_inverse=True)
    joined = Periods.of_labels([f"{pair.real:.0f} {parts[int(pair.imag)]}" for pair in pairs.tolist()])
    return joined.take(places) if (joined.lengths < 12).any() else periods


def down_a_column(table: Table, periods: Periods, name: str) -> Published:
    whole = table.whole(name)
    name, (values, are_percents) = whole.column.name, _numbers(whole)
    if whole.column.type != "number" and np.isnan(values).all():
        raise Refusal("invalid_request", f"'{name}' holds {TYPE_NAMES[whole.column.type]}. Name a column of numbers.")
    return Published(name, name, periods, values, bool(are_percents.any()))


def periods_of_columns(table: Table) -> Periods:
    periods = Periods.of_labels(table.names)
    if np.isnan(periods.years).all():
        message = "No column is named for a year, so " + option("index_year", "`year`") + " must say which holds them. "
        raise Refusal("invalid_request", message + f"The columns are {quoted(table.names)}.")
    return periods


def along_a_row(table: Table, periods: Periods, name: str) -> Published:
    is_dated = ~np.isnan(periods.years)
    naming = naming_columns(table, periods)
    row = _row_named(naming, name)
    cells = [
        _numbers(table.whole(one), row) for one, dated in zip(stoppable(table.names), is_dated, strict=True) if dated
    ]
    values, are_percents = map(np.concatenate, zip(*cells, strict=True))
    description = " ".join(WholeColumn(column).text(row) or "" for column in naming)
    return Published(name, description, periods.take(is_dated), values, bool(are_percents.any()))


def naming_columns(table: Table, periods: Periods) -> list[Column]:
    """Those of a table with years across it that can name a row."""
    undated = (name for name, year in zip(table.names, periods.years, strict=True) if isnan(year))
    return [table.column(name, as_category=True) for name in undated]


def _row_named(columns: list[Column], name: str) -> int:
    """By any of its cells, or by one code of several in a cell, as Eurostat's `A,INX_A_AVG,CP00,BE` has."""
    wanted, rows = folded(name), set[int]()
    for column in columns:
        labels = enumerate(map(folded, stoppable(column.labels)))
        codes = [code for code, label in labels if wanted == label or (" " not in label and wanted in label.split(","))]
        rows.update(np.flatnonzero(np.isin(column.values, codes)).tolist())
    if len(rows) > 1:
        message = f"'{name}' names {row_list([row + 1 for row in sorted(rows)])}. Filter the index to one of them."
        raise Refusal("invalid_request", message)
    if not rows:
        known = [label for column in columns for label in column.labels]
        raise Refusal("unknown_category", f"No row is named '{name}'.{did_you_mean(name, known)}")
    return rows.pop()


def _numbers(whole: WholeColumn, only_row: int | None = None) -> tuple[Floats, Mask]:
    """The values, with those that a flag or rows of description made text, and whether each had a % sign."""
    column, rows = whole.column, slice(None) if only_row is None else slice(only_row, only_row + 1)
    if column.type == "category":
        used, places = np.unique(codes_of(column)[rows], return_inverse=True)
        texts = [column.labels[code] if code < len(column.labels) else "" for code in used.tolist()]
        values = np.array([_flagged_number(text) for text in stoppable(texts)])[places]
        return values, np.array(["%" in text for text in texts])[places] & ~np.isnan(values)
    values = column.values.copy() if column.type == "number" else np.full(len(column.values), nan)
    are_percents = np.full(len(values), "%" in whole.marks)
    for text, spelled in stoppable(whole.spellings.items()):
        if _FLAG.search(text) and not isnan(number := _flagged_number(text)):
            values[spelled], are_percents[spelled] = number, "%" in text
    return values[rows], (are_percents & ~np.isnan(values))[rows]


def _flagged_number(text: str) -> float:
    cell = parse_cell(_FLAG.sub("", text))
    if cell.kind != NUMBER or cell.unit not in ("", "%"):
        return nan
    # 1,234 could be either, and is left out.
    is_ambiguous = "," in text and abs(cell.first - cell.second) > 0
    return nan if is_ambiguous else cell.second if isnan(cell.first) else cell.first
