"""The steps that state something: a cell's true value, a column's unit, or the column that names the rows."""

from dataclasses import replace

import numpy as np

from costline.columns import folded, row_named
from costline.data.formulas.operands import TYPE_NAMES
from costline.data.preparation.common import StepContext, StepResult, money_text, numbers_in, rows_text
from costline.data.preparation.rows import blank_like, codes_of, concatenate, select_rows
from costline.data.tables.table import Table, WholeColumn
from costline.data.tables.values.cells import BOOLEAN, DATE, TEXT, parse_cell
from costline.data.tables.values.corrections import read_correction, read_labels
from costline.documents.common import Money
from costline.errors import Refusal, within
from costline.messages import option
from costline.progress import checkpoint
from costline.specs.preparation import CorrectStep, DescribeStep, LabelStep

_LONGEST_CELL = 200


def correct_cells(table: Table, step: CorrectStep, context: StepContext) -> StepResult:
    row = row_meant(table, step)
    changed: dict[str, WholeColumn] = {}
    changes, notes = [], []
    for given, value in step.values.items():
        checkpoint()
        with within("values", given):
            old = table.whole(given)
            name = old.column.name
            if name in changed:
                raise Refusal("invalid_request", option("values") + f" names '{name}' twice. Keep one.")
            try:
                read, place = read_correction(value, old, context.reading)
            except Refusal as refusal:
                refusal.rows = [row + 1]
                raise
        rows = np.arange(table.row_count)
        rows[row] = table.row_count + place
        changed[name] = select_rows(concatenate(old, read), rows)
        if old.column.type == "category" and (mended := _retyped(changed[name], old.text(row), context)):
            changed[name] = mended
            notes.append(f"'{name}' now holds {TYPE_NAMES[mended.column.type]}.")
        changes.append(f"'{name}' was {cell_text(old, row)} and is now {cell_text(changed[name], row)}")
    note = f"In {rows_text(table, np.arange(table.row_count) == row)}, {'; '.join(changes)}."
    made = table.with_columns(*changed.values())
    if table.chosen_label is None and table.label and made.column(table.label).type != "category":
        # It was taken for the names only because a slip had made it text.
        made = Table.of(made.wholes(), None)
    return StepResult(made, [note, *notes])


def _retyped(whole: WholeColumn, slip: str | None, context: StepContext) -> WholeColumn | None:
    """Turns a text column into numbers or dates, if the corrected cell was the last one that did not fit."""
    if slip is None or parse_cell(slip).kind not in (TEXT, DATE, BOOLEAN):
        return None
    if (read := read_labels(whole.column, context.reading)) is None:
        return None
    cells = select_rows(concatenate(read, blank_like(read, 1)), codes_of(whole.column))
    return replace(whole, column=cells.column, spellings=cells.spellings, marks=cells.marks)


def row_meant(table: Table, step: CorrectStep) -> int:
    """From 0. A row and a label together must agree, which guards against a row that has moved."""
    if step.row is None:
        with within("label"):
            return row_named(table.row_names)(step.label or "") - 1
    if step.row > table.row_count:
        message = f"There is no row {step.row}. The rows run from 1 to {table.row_count:,}."
        raise Refusal("invalid_request", message, path=("row",))
    own = table.label and table.whole(table.label).text(step.row - 1)
    if step.label is not None and folded(own or "") != folded(step.label):
        message = f"Row {step.row} is not labelled '{step.label}'. Give one of the two alone."
        raise Refusal("invalid_request", message, path=("label",), rows=[step.row])
    return step.row - 1


def cell_text(whole: WholeColumn, row: int) -> str:
    text = whole.text(row)
    if text is None:
        return "empty"
    return f"'{text[:_LONGEST_CELL]}'" if whole.column.type == "category" else text[:_LONGEST_CELL]


def describe_column(table: Table, step: DescribeStep) -> StepResult:
    with within("column"):
        old = numbers_in(table, step.column)
    money = Money(unit=step.unit or old.money.unit, base_year=step.base_year or old.money.base_year)
    notes = [f"It is in {money_text(money)}."]
    if old.money.unit not in (None, money.unit) or old.money.base_year not in (None, money.base_year):
        notes.append(f"It was said to be in {money_text(old.money)}, and no value was converted.")
    return StepResult(table.with_columns(replace(old, money=money)), notes)


def label_rows(table: Table, step: LabelStep) -> StepResult:
    with within("column"):
        return StepResult(table.labelled_by(step.column))
