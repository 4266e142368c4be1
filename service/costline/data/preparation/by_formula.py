"""The steps that work a formula out: one keeps rows, and the other makes a column."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from typing import TypeVar

import numpy as np

from costline.columns import Column
from costline.data.formulas.evaluation import Evaluation, evaluate
from costline.data.formulas.operands import Operand
from costline.data.formulas.parsing import parse
from costline.data.preparation.appending import written_in
from costline.data.preparation.common import (
    StepContext,
    StepResult,
    money_text,
    only_one,
    row_numbers,
    rows_text,
    with_column,
)
from costline.data.preparation.rows import select_rows, with_tidy_labels
from costline.data.tables.table import Table, WholeColumn
from costline.documents.common import Money, Notice
from costline.errors import Refusal, listing, within
from costline.progress import stoppable
from costline.specs.preparation import FilterStep, FormulaStep

Fact = TypeVar("Fact")


def keep_rows(table: Table, step: FilterStep, context: StepContext) -> StepResult:
    with within("where"):
        result = evaluate(parse(step.where, context.limits), table, as_test=True)
    verdicts, warnings = result.operand.values, _absent_levels(result)
    kept = np.flatnonzero(verdicts == 1)
    if not kept.size:
        message = f"None of the {table.row_count:,} rows passes this filter. Loosen it."
        raise Refusal("too_few_rows", message, path=("where",))
    if (undecided := np.isnan(verdicts)).any():
        message = f"Left out because a value that the filter needs is missing: {rows_text(table, undecided)}."
        warnings.append(Notice(code="rows_dropped", message=message, rows=row_numbers(undecided)))
    columns = [select_rows(whole, kept) for whole in stoppable(table.wholes())]
    return StepResult(Table.of(columns, table.label), (), warnings)


def compute_column(table: Table, step: FormulaStep, context: StepContext) -> StepResult:
    with within("formula"):
        formula = parse(step.formula, context.limits)
        result = evaluate(formula, table)
    warnings = _absent_levels(result) + _mixed_units(table, result.operand)
    if result.not_finite.any():
        message = (
            f"'{step.column}' is missing where the formula has no finite answer, as when it divides by zero: "
            f"{rows_text(table, result.not_finite)}."
        )
        warnings.append(
            Notice(code="result_missing", message=message, column=step.column, rows=row_numbers(result.not_finite))
        )
    with within("column"):
        made = replace(
            _new_column(table, result.operand), source_year=_source_year(table, result.operand, formula.names)
        )
        added = with_column(table, step.column, made, formula.names, context)
    return replace(added, warnings=warnings)


def _new_column(table: Table, result: Operand) -> WholeColumn:
    """A sum or a choice of columns keeps their unit. A product's unit is unknown, so it gets none."""
    if result.name is not None:
        return table.whole(result.name)
    column = with_tidy_labels(Column("", result.type, result.values, result.labels))
    parts = [table.whole(name) for name in result.unit_columns or ()]
    return WholeColumn(
        column,
        money=_shared({one.money for one in parts}, Money()),
        marks=_shared({one.marks for one in parts}, ()),
        file_unit=_shared({one.file_unit for one in parts}, ""),
    )


def _source_year(table: Table, result: Operand, read: Iterable[str]) -> int:
    sources = map(table.whole, result.unit_columns or read)
    return _shared({one.money.base_year or one.source_year for one in sources} - {0}, 0)


def _shared(facts: set[Fact], otherwise: Fact) -> Fact:
    return facts.pop() if len(facts) == 1 else otherwise


def _mixed_units(table: Table, result: Operand) -> list[Notice]:
    parts = _in_different_units([table.whole(name) for name in sorted(result.unit_columns or ())])
    mixed = listing([f"'{whole.column.name}' ({unit})" for whole, unit in parts])
    message = f"The formula mixes {mixed}. Convert them to one money first."
    return [Notice(code="mixed_units", message=message)] if parts else []


def _in_different_units(wholes: list[WholeColumn]) -> list[tuple[WholeColumn, str]]:
    """By what was stated of the columns or, where one has no stated unit, by how their files wrote them."""
    units, years = {one.money.unit for one in wholes}, {one.money.base_year for one in wholes}
    if len(units - {None}) > 1 or len(years - {None}) > 1:
        return [(one, money_text(one.money)) for one in wholes if one.money != Money()]
    one_of_each = {(one.marks, one.file_unit): one for one in wholes if None in units}
    for pair in stoppable(combinations(one_of_each.values(), 2)):
        if written := written_in(*pair):
            return list(zip(pair, written, strict=True))
    return []


def _absent_levels(result: Evaluation) -> list[Notice]:
    if not result.absent_levels:
        return []
    levels = listing([f"{name}[{label}]" for name, label in result.absent_levels])
    column = only_one({name for name, _ in result.absent_levels})
    return [Notice(code="absent_label", message=f"No row has that label, so 0 stands for {levels}.", column=column)]
