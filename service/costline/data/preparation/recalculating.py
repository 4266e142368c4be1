"""After a correction, works out again the columns that earlier steps made from the corrected cells."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from costline.data.preparation.common import StepContext, StepResult, columns_warning
from costline.data.preparation.edits import cell_text
from costline.data.preparation.keys import row_keys
from costline.data.preparation.lots import LOT_COLUMNS
from costline.data.preparation.rows import concatenate, select_rows
from costline.data.tables.grid import Mask
from costline.data.tables.table import Table, WholeColumn
from costline.documents.common import Notice
from costline.errors import Refusal, quoted
from costline.progress import checkpoint
from costline.specs.preparation import CorrectStep, Step

Apply = Callable[[Table, Step, StepContext], StepResult]


def columns_made(step: Step) -> Sequence[str]:
    match step.kind:
        case "formula":
            return [step.column]
        case "inflation":
            return [step.into or step.column]
        case "lookup":
            return step.take
        case "lots":
            return LOT_COLUMNS[: 2 if step.total is None else 3]
    return []


def recalculate(before: Table, result: StepResult, step: CorrectStep, context: StepContext, apply: Apply) -> StepResult:
    """`result` is the correction of `before`. A column that cannot be worked out again is named in a warning."""
    corrected = {before.column(name).name for name in step.values}
    stale = [name for name in before.names if name not in corrected and corrected & set(before.whole(name).made_from)]
    table, notes = result.table, list(result.notes)
    made_by = {
        before.column(name).name: at
        for at, (earlier, _) in enumerate(context.taken if stale else ())
        for name in filter(before.has, columns_made(earlier))
    }
    for name in sorted(filter(made_by.__contains__, stale), key=made_by.__getitem__):
        checkpoint()
        # What its step read must still be there, and be up to date. So a column that replaced itself stays as it is.
        if any(one in stale or made_by.get(one, -1) >= made_by[name] for one in before.whole(name).made_from):
            continue
        earlier, load_table = context.taken[made_by[name]]
        try:
            old, new = (
                apply(one, earlier, replace(context, load_table=load_table)).table.whole(name)
                for one in (before, table)
            )
        except Refusal as refusal:
            if refusal.code in ("too_large", "busy"):
                raise
            continue
        current = table.whole(name)
        if not current.column.type == old.column.type == new.column.type:
            continue
        changes = _differ(old, new)
        # The step no longer gives a cell that was appended or corrected since, or a lot's units after a filter.
        if _differ(old, current)[changes].any():
            continue
        stale.remove(name)
        if changes.any():
            rows = np.arange(table.row_count) + table.row_count * changes
            table = table.with_columns(select_rows(concatenate(current, new), rows))
            row, count = int(changes.argmax()), np.count_nonzero(changes)
            change = f"was {_shown(current, row)} and is now {_shown(new, row)}"
            notes.append(f"So '{name}' {change if count == 1 else f'changes in {count:,} rows'}.")
    return StepResult(table, notes, _warning(stale))


def _shown(whole: WholeColumn, row: int) -> str:
    value = whole.column.values[row]
    return f"{value:.12g}" if whole.column.type == "number" and not np.isnan(value) else cell_text(whole, row)


def _differ(first: WholeColumn, second: WholeColumn) -> Mask:
    return np.not_equal(*row_keys([(first, second)], blanks_match=True))


def _warning(stale: list[str]) -> list[Notice]:
    message = (
        f"Worked out before this correction, and not changed by it: {quoted(stale)}. "
        "Make the correction first, or repeat those steps after it."
    )
    return [columns_warning("stale_column", message, stale)] if stale else []
