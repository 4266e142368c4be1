"""Takes a table through its steps in order, and records what each did."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import assert_never

from costline import progress
from costline.data.identifiers import with_record_numbers_marked
from costline.data.preparation.appending import append_rows
from costline.data.preparation.by_formula import compute_column, keep_rows
from costline.data.preparation.common import StepContext, StepResult, columns_warning
from costline.data.preparation.edits import correct_cells, describe_column, label_rows
from costline.data.preparation.inflation import inflate
from costline.data.preparation.lookup import look_up
from costline.data.preparation.lots import number_lots
from costline.data.preparation.recalculating import columns_made, recalculate
from costline.data.tables.table import Table
from costline.documents.common import Notice, WarningCode
from costline.documents.datasets import Effect
from costline.errors import quoted, within
from costline.specs.preparation import Step

_MOST_OF_A_KIND = 5


def prepare(table: Table, steps: Sequence[Step], context: StepContext) -> tuple[Table, list[Effect]]:
    with within("steps"):
        context.limits.check("max_steps", len(steps), "steps", "Derive one dataset, and then another from it.")
    effects = []
    for index, step in enumerate(steps):
        with within("steps", index, place=f"Step {index + 1} ({step.kind})"), progress.step(index, len(steps)):
            table, effect = take_step(table, step, context)
        effects.append(effect)
    return table, effects


def take_step(table: Table, step: Step, context: StepContext) -> tuple[Table, Effect]:
    result = _apply(table, step, context)
    context.taken.append((step, context.load_table))
    made, note = result.table, " ".join(result.notes)
    warnings = [_placed(warning, step) for warning in _shortened(result.warnings)]
    return made, Effect(rows_before=table.row_count, rows_after=made.row_count, note=note, warnings=warnings)


def _shortened(warnings: Sequence[Notice]) -> list[Notice]:
    """A step may warn of each of thousands of columns. Past the first few of a kind, one warning names the rest."""
    kept, counts, rest = list[Notice](), Counter[WarningCode](), defaultdict[WarningCode, list[str]](list)
    for warning in warnings:
        counts[warning.code] += 1
        if counts[warning.code] > _MOST_OF_A_KIND and warning.column:
            rest[warning.code].append(warning.column)
        else:
            kept.append(warning)
    for code, names in rest.items():
        message = f"Other columns have the same warning, '{code}': {quoted(names)}."
        kept.append(columns_warning(code, message, names))
    return kept


def _placed(warning: Notice, step: Step) -> Notice:
    """A step that makes a column warns of that column, whatever else the warning names."""
    if step.kind not in ("formula", "inflation"):
        return warning
    return warning.model_copy(update={"columns": tuple(columns_made(step))})


def _apply(table: Table, step: Step, context: StepContext) -> StepResult:
    match step.kind:
        case "filter":
            return keep_rows(with_record_numbers_marked(table), step, context)
        case "formula":
            return compute_column(table, step, context)
        case "inflation":
            return inflate(table, step, context)
        case "append":
            return append_rows(with_record_numbers_marked(table), step, context)
        case "correct":
            return recalculate(table, correct_cells(table, step, context), step, context, _apply)
        case "describe":
            return describe_column(table, step)
        case "label":
            return label_rows(table, step)
        case "lookup":
            return look_up(table, step, context)
        case "lots":
            return number_lots(table, step, context)
    assert_never(step)
