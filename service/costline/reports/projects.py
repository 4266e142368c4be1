"""The past projects that a model rests on, and those that it leaves out."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from costline.columns import Column
from costline.data.tables.values.dates import to_days
from costline.documents.models import RowAccount
from costline.errors import row_list
from costline.estimation.arrays import Ints
from costline.estimation.fit import Fit
from costline.estimation.model.equation import class_name
from costline.estimation.results.observations import Observations
from costline.reports.listings import Listing
from costline.reports.wording import AsGiven, Share, Value, estimated_in_money, with_money

# What a page has room for beside a project's name and cost.
_MOST_INPUTS = 6


def cells_of(column: Column, rows: Ints) -> list[Value]:
    """As the analyst gave them. A missing one is None."""
    values = column.values[rows]
    if column.type == "date":
        return to_days(values).tolist()
    if column.type == "number":
        return [value if value == value else None for value in values.tolist()]
    labels = column.labels if column.type == "category" else (class_name(False), class_name(True))
    return [labels[int(code)] if code == code else None for code in values.tolist()]


def described(fit: Fit, rows: Ints) -> list[tuple[str, list[Value]]]:
    """Headed columns that say which projects these are: their numbers, names, leading inputs and actual costs."""
    model, source = fit.model, fit.table
    assert source
    numbers = (rows + 1).tolist()
    columns: list[tuple[str, list[Value]]] = [("Row", numbers), ("Project", list(map(fit.name_of, numbers)))]
    for known in model.terms.distinct_inputs[:_MOST_INPUTS]:
        cells = cells_of(source.column(known.name, known.type == "category"), rows)
        cells = [AsGiven(cell) if isinstance(cell, float) else cell for cell in cells]
        columns.append((with_money(known.name, fit.money_of(known.name)), cells))
    return [*columns, (with_money(model.target, model.money), cells_of(source.column(model.target), rows))]


def note_on_hidden_inputs(fit: Fit) -> list[str]:
    """A note for the columns of `described`, if they need one."""
    is_cut = len(fit.model.terms.inputs) > _MOST_INPUTS
    return [f"The first {_MOST_INPUTS} inputs are shown, and the workbook has them all."] if is_cut else []


def side_by_side(title: str, columns: list[tuple[str, list[Value]]], notes: Iterable[str]) -> Listing:
    headings, cells = zip(*columns, strict=True)
    return Listing(title, headings, list(zip(*cells, strict=True)), " ".join(notes)).without_empty_columns()


def used(fit: Fit, most: int) -> Listing:
    model, source = fit.model, fit.table
    if not source:
        return Listing("Projects used", (), [])
    count = len(fit.train) + len(fit.test)
    rows = np.union1d(fit.train[:most], fit.test[:most])[:most]
    seen, columns, notes = Observations.of(model, source, rows), described(fit, rows), []
    columns.append((estimated_in_money(model) if model.classes else "Estimate", seen.estimate.tolist()))
    if not model.classes:
        misses = np.where(seen.estimate > 0, seen.actual / seen.estimate - 1, np.nan)
        columns.append(("Over or under", list(map(Share, misses.tolist()))))
        notes.append("Over or under is the actual against the estimate: above zero, the project cost more.")
    if len(fit.test):
        columns.append(("Use", np.where(np.isin(rows, fit.test), "test", "fitted").tolist()))
    notes += note_on_hidden_inputs(fit)
    if count > most:
        notes.append(f"These are the first {most:,} of {count:,}. The workbook has more.")
    return side_by_side("Projects used", columns, notes)


def left_out(fit: Fit, most: int) -> Listing:
    """When there are too many to list, each reason gives its first few, so that a rare one is not crowded out."""
    entries = fit.document.rows.left_out if fit.document.rows else []
    if not entries:
        return Listing("Projects left out", (), [])
    count = sum(len(entry.rows) for entry in entries)
    reasons: dict[int, str] = {}
    for waiting, entry in zip(range(len(entries), 0, -1), sorted(entries, key=lambda one: len(one.rows)), strict=True):
        room = most - len(reasons)
        reasons |= dict.fromkeys(islice(entry.rows, -(-room // waiting)), entry.reason)
    numbers = sorted(reasons)
    number, name, *_, actual = described(fit, np.array(numbers) - 1)
    why: list[Value] = [reasons[row] for row in numbers]
    notes = [f"These are {len(numbers):,} of the {count:,} that were left out."] if count > len(numbers) else []
    return side_by_side("Projects left out", [number, name, actual, ("Why", why)], notes)


def reasons_left_out(account: RowAccount | None) -> Listing:
    rows = [(entry.reason, len(entry.rows), row_list(entry.rows)) for entry in account.left_out] if account else []
    return Listing("Reasons for leaving projects out", ["Reason", "Count", "Which"], rows)
