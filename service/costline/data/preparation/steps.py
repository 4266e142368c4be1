"""Takes a table through its steps in order, and records what each did."""

from collections.abc import Sequence
from typing import assert_never

from costline import progress
from costline.data.preparation.appending import append_rows
from costline.data.preparation.by_formula import compute_column, keep_rows
from costline.data.preparation.common import StepContext, StepResult
from costline.data.preparation.edits import correct_cells, describe_column, label_rows
from costline.data.preparation.inflation import inflate
from costline.data.preparation.lots import number_lots
from costline.data.tables.table import Table
from costline.documents.datasets import Effect
from costline.errors import within
from costline.specs.preparation import Step


def prepare(table: Table, steps: Sequence[Step], context: StepContext) -> tuple[Table, list[Effect]]:
    with within("steps"):
        context.limits.check("max_steps", len(steps), "steps", "Derive one dataset, and then another from it.")
    effects = []
    for index, step in enumerate(steps):
        with within("steps", index, place=f"Step {index + 1} ({step.kind})"), progress.step(index, len(steps)):
            result = _apply(table, step, context)
        effects.append(
            Effect(
                rows_before=table.row_count,
                rows_after=result.table.row_count,
                note=" ".join(result.notes),
                warnings=list(result.warnings),
            )
        )
        table = result.table
    return table, effects


def _apply(table: Table, step: Step, context: StepContext) -> StepResult:
    match step.kind:
        case "filter":
            return keep_rows(table, step, context)
        case "formula":
            return compute_column(table, step, context)
        case "inflation":
            return inflate(table, step, context)
        case "append":
            with within("dataset_id"):
                return append_rows(table, step, context)
        case "correct":
            return correct_cells(table, step, context)
        case "describe":
            return describe_column(table, step)
        case "label":
            return label_rows(table, step)
        case "lots":
            return number_lots(table, step, context)
    assert_never(step)
