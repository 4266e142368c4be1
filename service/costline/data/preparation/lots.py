"""Turns each lot's quantity and total into what a learning curve needs."""

from dataclasses import replace

import numpy as np

from costline.columns import Column
from costline.data.preparation.common import StepContext, StepResult, numbers_in, row_numbers, rows_text, with_column
from costline.data.tables.table import Table, WholeColumn
from costline.documents.common import Notice
from costline.errors import Refusal, within
from costline.specs.preparation import LotsStep

# Past this, doubles no longer count one by one.
_MOST_UNITS = 2**53
FIRST_UNIT, LAST_UNIT, UNIT_COST = LOT_COLUMNS = "first_unit", "last_unit", "unit_cost"


@np.errstate(all="ignore")
def number_lots(table: Table, step: LotsStep, context: StepContext) -> StepResult:
    with within("quantity"):
        quantity = numbers_in(table, step.quantity).column
        _check_quantities(table, quantity)
    is_empty = quantity.values == 0
    last = np.where(is_empty, np.nan, step.after + np.cumsum(quantity.values))
    made = [
        (WholeColumn(Column(name, "number", values)), [quantity.name])
        for name, values in ((FIRST_UNIT, last - quantity.values + 1), (LAST_UNIT, last))
    ]
    if step.total is not None:
        with within("total"):
            total = numbers_in(table, step.total)
            if total.column.name == quantity.name:
                raise Refusal("invalid_request", f"'{quantity.name}' is the quantity. Name the column of lots' costs.")
        average = Column(UNIT_COST, "number", np.where(is_empty, np.nan, total.column.values / quantity.values))
        made.append((replace(total, column=average, spellings={}), [quantity.name, total.column.name]))
    notes, warnings = [f"The last is unit {step.after + quantity.values.sum():,.0f}."], []
    if is_empty.any():
        message = f"'{quantity.name}' is 0, so there are no units to number, in {rows_text(table, is_empty)}."
        warnings.append(Notice(code="result_missing", message=message, column=FIRST_UNIT, rows=row_numbers(is_empty)))
    for whole, read in made:
        result = with_column(table, whole.column.name, whole, read, context)
        table, notes = result.table, notes + [f"'{whole.column.name}': {note}" for note in result.notes]
    return StepResult(table, notes, warnings)


def _check_quantities(table: Table, quantity: Column) -> None:
    """One wrong quantity would misnumber every later lot."""
    values = quantity.values
    if (missing := np.isnan(values)).any():
        message = f"'{quantity.name}' is missing in {rows_text(table, missing)}, so later units cannot be numbered."
        raise Refusal("missing_value", message + " Correct it, to 0 if none were built.", rows=row_numbers(missing))
    if (unfit := (values < 0) | (values % 1 != 0) | (np.cumsum(values) > _MOST_UNITS)).any():
        message = f"'{quantity.name}' is no count of units in {rows_text(table, unfit)}. Give whole numbers."
        raise Refusal("invalid_request", message, rows=row_numbers(unfit))
