"""What every step is given, what it hands back, and the helpers that the steps share."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from costline.data.formulas.operands import TYPE_NAMES
from costline.data.tables.grid import Mask
from costline.data.tables.table import Table, WholeColumn
from costline.data.tables.values.cells import without_invisibles
from costline.documents.common import Money, Notice, WarningCode
from costline.documents.datasets import Reading
from costline.errors import Refusal, listing
from costline.limits import Limits
from costline.specs.preparation import Step

# Finds another dataset by what a step calls it.
LoadTable = Callable[[str], Table]

FEWER_ROWS = "Filter the rows first, or upload only the columns that you need."
_MOST_NAMED, _MOST_NUMBERED, _LONGEST_NAME = 20, 1_000, 100


@dataclass(frozen=True)
class StepContext:
    limits: Limits
    # How the upload was read, which a correction follows.
    reading: Reading
    load_table: LoadTable
    # The steps that made the table, which grow as each is taken. A correction takes some of them again.
    taken: list[tuple[Step, LoadTable]] = field(default_factory=list)

    def check_size(self, columns: int, rows: int) -> None:
        self.limits.check("max_columns", columns, "columns", FEWER_ROWS)
        self.limits.check("max_rows", rows, "rows", FEWER_ROWS)
        self.limits.check("max_cells", columns * rows, "cells", FEWER_ROWS)


@dataclass(frozen=True)
class StepResult:
    table: Table
    # Sentences for the lineage.
    notes: Sequence[str] = ()
    warnings: Sequence[Notice] = ()


def with_column(table: Table, name: str, made: WholeColumn, read: Iterable[str], context: StepContext) -> StepResult:
    """`made`, from the columns `read`, replaces the column that `name` means, or else is added under that name."""
    name = without_invisibles(name)
    if not name.strip():
        raise Refusal("invalid_request", "The new column needs a name.")
    notes, sources = [], set[str]()
    if table.has(name):
        old = table.whole(name)
        name = old.column.name
        # So that a later append knows that it no longer holds what its file did.
        sources.add(name)
        was = "" if old.money == Money() else f", which was in {money_text(old.money)}"
        notes.append(f"It replaces the column '{name}'{was}.")
    else:
        context.check_size(len(table.names) + 1, table.row_count)
    if made.money != Money():
        notes.append(f"It is in {money_text(made.money)}.")
    if missing := np.count_nonzero(np.isnan(made.column.values)):
        notes.append(f"It is missing in {missing:,} of {table.row_count:,} rows.")
    sources |= {source for one in map(table.whole, read) for source in (one.column.name, *one.made_from)}
    made = replace(made, column=replace(made.column, name=name), made_from=tuple(sorted(sources)))
    return StepResult(table.with_columns(made), notes)


def numbers_in(table: Table, name: str) -> WholeColumn:
    whole = table.whole(name)
    column = whole.column
    if column.type != "number":
        raise Refusal("invalid_request", f"'{column.name}' holds {TYPE_NAMES[column.type]}. Name a column of numbers.")
    return whole


def money_text(money: Money) -> str:
    year = None if money.base_year is None else f"the money of {money.base_year}"
    return ", in ".join(filter(None, [money.unit, year])) or "no stated unit"


def only_one(names: Collection[str]) -> str | None:
    """A warning's `column`, which it has only if it is about a single one."""
    return next(iter(names)) if len(names) == 1 else None


def columns_warning(code: WarningCode, message: str, names: Collection[str], rows: tuple[int, ...] = ()) -> Notice:
    return Notice(code=code, message=message, column=only_one(names), columns=tuple(names), rows=rows)


def row_numbers(chosen: Mask) -> tuple[int, ...]:
    """From 1, for a warning or a refusal to carry."""
    return tuple((np.flatnonzero(chosen)[:_MOST_NUMBERED] + 1).tolist())


def rows_text(table: Table, chosen: Mask) -> str:
    """`rows 3 (Cedar) and 7`, cut short when there are many."""
    rows = np.flatnonzero(chosen)
    labels = None if table.label is None else table.whole(table.label)

    def named(row: int) -> str:
        label = labels and labels.text(row)
        return f"{row + 1} ({label[:_LONGEST_NAME]})" if label else str(row + 1)

    shown = [named(row) for row in rows[:_MOST_NAMED].tolist()]
    more = [f"{len(rows) - len(shown):,} more"] if len(rows) > len(shown) else []
    return f"{'row' if len(rows) == 1 else 'rows'} {listing(shown + more, _MOST_NAMED + 1)}"
