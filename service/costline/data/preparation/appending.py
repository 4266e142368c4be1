"""Adds another dataset's rows, and refuses to mix types, units or years of money."""

from dataclasses import replace

import numpy as np

from costline.columns import Column, Names
from costline.data.formulas.operands import TYPE_NAMES
from costline.data.preparation.common import StepContext, StepResult, money_text, only_one
from costline.data.preparation.rows import concatenate
from costline.data.tables.table import Table, WholeColumn
from costline.data.tables.values.typed import fits_type
from costline.documents.common import Notice
from costline.errors import Refusal, quoted
from costline.messages import option
from costline.progress import checkpoint
from costline.specs.preparation import AppendStep


def append_rows(table: Table, step: AppendStep, context: StepContext) -> StepResult:
    other = context.load_table(step.dataset)
    partner = _matching_columns(table, other)
    only_here = [name for name in table.names if name not in partner]
    matched = set(partner.values())
    only_there = [name for name in other.names if name not in matched]
    width, height = len(table.names) + len(only_there), table.row_count + other.row_count
    context.check_size(width, height)

    wholes = []
    for upper in table.wholes():
        checkpoint()
        name = partner.get(upper.column.name)
        wholes.append(_stacked(upper, _blank(upper, other.row_count) if name is None else other.whole(name)))
    wholes += [concatenate(_blank(lower, table.row_count), lower) for lower in map(other.whole, only_there)]
    warnings = [
        Notice(
            code="unmatched_column",
            message=f"Missing in the {rows}, which had no such column: {quoted(names)}.",
            column=only_one(names),
            columns=tuple(names),
        )
        for names, rows in ((only_here, "added rows"), (only_there, f"first {table.row_count:,} rows"))
        if names
    ]
    return StepResult(Table.of(wholes, table.label), (), warnings)


def _matching_columns(table: Table, other: Table) -> dict[str, str]:
    """For each of the table's columns, the other's of that name. An exact match comes before one in another case."""
    exact = set(table.names) & set(other.names)
    partner = {name: name for name in exact}
    rest = Names(name for name in table.names if name not in exact)
    for name in other.names:
        found = [] if name in exact else rest.matches(name)
        if len(found) > 1 or (found and found[0] in partner):
            raise Refusal("unknown_column", f"The added '{name}' is one of several that could be {quoted(found)}.")
        partner |= dict.fromkeys(found, name)
    if not partner:
        raise Refusal("unknown_column", f"The datasets share no column. The other has {quoted(other.names)}.")
    return partner


def _blank(like: WholeColumn, rows: int) -> WholeColumn:
    return replace(like, column=Column(like.column.name, like.column.type, np.full(rows, np.nan)), spellings={})


def _is_blank(whole: WholeColumn) -> bool:
    return not whole.spellings and bool(np.isnan(whole.column.values).all())


def _stacked(upper: WholeColumn, lower: WholeColumn) -> WholeColumn:
    """The two columns as one. If either is all blank, the other gives the type and the unit."""
    name = upper.column.name
    lower = replace(lower, column=replace(lower.column, name=name))
    if _is_blank(lower):
        return concatenate(upper, _blank(upper, len(lower.column.values)))
    if _is_blank(upper):
        return concatenate(_blank(lower, len(upper.column.values)), lower)
    lower = _as_type_of(upper.column, lower)
    if upper.money != lower.money:
        raise Refusal(
            "invalid_request",
            f"'{name}' is in {money_text(upper.money)}, but the added rows are in {money_text(lower.money)}. "
            "Convert one of them or, if they are alike, " + option("describe") + " both in the same way.",
        )
    if upper.marks and lower.marks and upper.marks != lower.marks:
        raise Refusal(
            "invalid_request",
            f"'{name}' was written with {' and '.join(upper.marks)}, but in the added rows with "
            f"{' and '.join(lower.marks)}. Convert one of them with a formula.",
        )
    return replace(concatenate(upper, lower), marks=upper.marks or lower.marks)


def _as_type_of(upper: Column, lower: WholeColumn) -> WholeColumn:
    """Converts only where nothing is lost: any value can be a label, and yes or no is 1 or 0."""
    column = lower.column
    if upper.type == column.type:
        return lower
    if upper.type == "category":
        return replace(lower, column=lower.as_category(), spellings={})
    are_switches = (fits_type(column.values, "boolean") | np.isnan(column.values)).all() and not lower.spellings
    if {upper.type, column.type} == {"number", "boolean"} and are_switches:
        return replace(lower, column=replace(column, type=upper.type))
    raise Refusal(
        "invalid_request",
        f"'{upper.name}' holds {TYPE_NAMES[upper.type]}, but in the added rows it holds {TYPE_NAMES[column.type]}. "
        "Correct those cells or, if both are codes, append the other way round.",
    )
