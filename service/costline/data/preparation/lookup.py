"""Brings columns from the matching row of another table, such as an exchange rate or a location factor."""

import numpy as np

from costline.data.formulas.operands import TYPE_NAMES
from costline.data.preparation.common import (
    StepContext,
    StepResult,
    columns_warning,
    row_numbers,
    rows_text,
    with_column,
)
from costline.data.preparation.keys import matches_among, row_keys
from costline.data.preparation.rows import blank_like, concatenate, select_rows
from costline.data.tables.grid import Mask
from costline.data.tables.table import Table, WholeColumn
from costline.documents.common import Notice
from costline.errors import Refusal, listing, quoted, within
from costline.messages import option
from costline.progress import stoppable
from costline.specs.preparation import LookupStep

_OTHER = "In the table looked up"
_MOST_SHOWN, _MOST_SEARCHED = 8, 200


def look_up(table: Table, step: LookupStep, context: StepContext) -> StepResult:
    with within("dataset_id"):
        other = context.load_table(step.dataset)
    with within("on"):
        pairs = [_key_columns(table, other, name) for name in dict.fromkeys(step.on)]
        on = [own for own, _ in pairs]
        keys, offered = row_keys(pairs, blanks_match=False)
        counts, rows = matches_among(keys, offered)
        if (several := counts > 1).any():
            raise Refusal(
                "invalid_request",
                f"The table looked up has several rows for {_keys_text(on, several)}. Add a column to "
                + option("on")
                + " that tells them apart, or filter that table first.",
                rows=row_numbers(several),
            )
    names = [one.column.name for one in on]
    with within("take", place=_OTHER):
        taken = {name: other.whole(name) for name in step.take}
    is_matched, result, warnings = counts == 1, table, list[Notice]()
    # A row with no match reads a blank one, added at the end.
    rows[~is_matched] = other.row_count
    for name, whole in stoppable(taken.items()):
        made = select_rows(concatenate(whole, blank_like(whole, 1)), rows)
        if table.has(name):
            warnings.append(_replacing(table.column(name).name, names))
        with within("take"):
            result = with_column(result, name, made, names, context).table
        if (blank := is_matched & np.isnan(made.column.values)).any():
            message = f"The table looked up has no '{name}' for {_keys_text(on, blank)}: {rows_text(table, blank)}."
            warnings.append(Notice(code="result_missing", message=message, column=name, rows=row_numbers(blank)))
    if (lost := ~is_matched).any():
        message = f"No row matches {_keys_text(on, lost)}, which leaves {quoted(list(taken))} missing in "
        message += f"{rows_text(table, lost)}."
        warnings.insert(0, columns_warning("result_missing", message, taken, row_numbers(lost)))
    note = f"{np.count_nonzero(is_matched):,} of {table.row_count:,} rows found a match."
    return StepResult(result, [note], warnings)


def _key_columns(table: Table, other: Table, name: str) -> tuple[WholeColumn, WholeColumn]:
    own = table.whole(name)
    with within(place=_OTHER):
        theirs = other.whole(name)
    if {own.column.type, theirs.column.type} == {"date", "number"}:
        raise Refusal(
            "invalid_request",
            f"'{name}' holds {TYPE_NAMES[own.column.type]}, but in the table looked up it holds "
            f"{TYPE_NAMES[theirs.column.type]}. To match by year, first work out year(...) of the dates.",
        )
    return own, theirs


def _replacing(name: str, on: list[str]) -> Notice:
    if name in on:
        detail = f"'{name}' is matched on, so leave it out of " + option("take") + "."
        raise Refusal("invalid_request", detail, path=("take",))
    message = f"This data had a column '{name}' of its own, which the one looked up has replaced."
    return Notice(code="value_changed", message=message, column=name)


def _keys_text(on: list[WholeColumn], chosen: Mask) -> str:
    """`'GBP, 2022' and 'JPY, 2021'`, from the first of those rows."""
    rows = np.flatnonzero(chosen)[:_MOST_SEARCHED]
    firsts = [select_rows(whole, rows) for whole in on]
    texts = (", ".join((one.text(row) or "blank")[:60] for one in firsts) for row in range(len(rows)))
    shown = [f"'{text}'" for text in dict.fromkeys(texts)]
    return listing(shown[:_MOST_SHOWN] + ["others"] * (len(shown) > _MOST_SHOWN))
