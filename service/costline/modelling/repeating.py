"""Repeats the steps that made one dataset on another, such as last year's on this year's file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from costline import progress
from costline.columns import folded
from costline.data.history import History, derived
from costline.data.preparation.appending import written_in
from costline.data.preparation.common import StepContext
from costline.data.preparation.rows import with_tidy_labels
from costline.data.preparation.steps import take_step
from costline.data.tables import Table
from costline.data.tables.table import WholeColumn
from costline.data.tables.values.cells import label_key
from costline.data.warnings import about_columns
from costline.documents.common import Notice
from costline.documents.datasets import Effect
from costline.errors import Refusal, quoted, within
from costline.estimation.faults import moved_to
from costline.estimation.fit import Fit
from costline.estimation.sample.matching import TablePair
from costline.limits import Limits
from costline.messages import option
from costline.modelling.corrections import follow_correction
from costline.specs.preparation import (
    AppendStep,
    CorrectStep,
    FilterStep,
    FormulaStep,
    Step,
    dataset_named,
    naming_dataset,
)

# Gives a dataset's rows.
TableOf = Callable[[History], Table]
Prepared = tuple[Table, History]


@dataclass(frozen=True)
class _EarlierStep:
    step: Step
    # The dataset that it helped to make, and where among that one's steps it came.
    made: History
    number: int
    # The rows as they stood before it, worked out only when they are needed.
    before: Callable[[], Table]


def prepare_like(
    like: History, table: Table, history: History, name: str, table_of: TableOf, limits: Limits
) -> Prepared:
    if like.parent is None:
        message = f"'{like.document.name}' was not prepared from other data, so it has no steps to repeat."
        raise Refusal("invalid_request", message, path=("like",))
    try:
        return _repeat(like, table, history, name, table_of, limits)
    except Refusal as refusal:
        raise moved_to(refusal, "like") from None


def data_for_model(
    fit: Fit, table: Table, history: History, prepare: bool | None, table_of: TableOf, limits: Limits
) -> Prepared:
    """What to refit or score the model on. An upload that the model's own steps would alter needs `prepare` stated."""
    own = fit.history
    if prepare and own is None:
        message = "This model has no past projects, and so no steps to repeat. Leave out " + option("prepare") + "."
        raise Refusal("invalid_request", message, path=("prepare",))
    if own is None or own.parent is None or prepare is False or (prepare is None and history.parent):
        return table, history
    repeat = partial(_repeat, own, table, history, f"{history.document.name[:400]}, prepared", table_of, limits)
    if prepare:
        try:
            return repeat()
        except Refusal as refusal:
            raise moved_to(refusal, "prepare") from None
    try:
        # A refit on the model's own upload is meant to bring back the rows that the steps removed.
        change = _change(fit, table, *repeat(where_possible=True), may_gain_rows=history.is_same_as(own.upload))
    except Refusal as refusal:
        if refusal.code in ("too_large", "busy"):
            raise
        change = f"cannot all be repeated on it ({refusal.detail.rstrip('.')})"
    if change:
        raise Refusal(
            "invalid_request",
            f"The model's own data was prepared by steps that this upload has not had, and they {change}. Choose "
            + option("prepare", '"prepare": true', True)
            + " to repeat them first, or "
            + option("prepare", '"prepare": false', False)
            + " to use it as it is.",
            path=("prepare",),
        )
    return table, history


def warnings_of_steps(fit: Fit, table: Table, history: History) -> list[Notice]:
    """Those of a dataset's own steps that bear on the model. Their rows are no longer the table's."""
    warnings = (one.model_copy(update={"rows": ()}) for effect in history.document.effects for one in effect.warnings)
    return about_columns(warnings, table, fit.columns_read)


def _change(fit: Fit, upload: Table, prepared: Table, history: History, may_gain_rows: bool) -> str | None:
    removed = sum(max(0, one.rows_before - one.rows_after) for one in history.document.effects)
    if removed and not may_gain_rows:
        return f"would remove {removed:,} of its {upload.row_count:,} rows"

    def is_changed(name: str) -> bool:
        if not (upload.has(name) and prepared.has(name)):
            return prepared.has(name)
        if removed:
            corrected = (one for step in history.document.steps if isinstance(step, CorrectStep) for one in step.values)
            return bool(prepared.whole(name).made_from) or folded(name) in map(folded, corrected)
        rows = np.arange(upload.row_count)
        return bool(TablePair(upload, prepared, [name], [name]).differ([name], rows, rows).any())

    changed = list(filter(is_changed, dict.fromkeys(fit.columns_read)))
    return f"would change {quoted(changed)}" if changed else None


def _repeat(
    like: History,
    table: Table,
    history: History,
    name: str,
    table_of: TableOf,
    limits: Limits,
    where_possible: bool = False,
) -> Prepared:
    """`where_possible` passes over a step that reads a column which this table lacks."""
    earlier = list(_earlier_steps(like, table_of, limits))
    limits.check("max_steps", len(earlier), "steps", "Repeat those of an earlier dataset, and then take the rest.")
    steps, effects, named = list[Step](), list[Effect](), dict[str, History]()
    context = StepContext(limits, history.document.reading, lambda reference: table_of(named[reference]))
    warnings = _other_units(table_of(like.upload), table)
    for index, one in enumerate(earlier):
        # Data that grew from the earlier data has its added rows already, and perhaps newer figures for them.
        if isinstance(one.step, AppendStep) and any(map(one.made.is_same_as, history.derivations)):
            continue
        place = f"Step {one.number} ({one.step.kind}) of '{one.made.document.name[:100]}'"
        try:
            with within(place=place), progress.step(index, len(earlier)):
                _check_not_taken(one.step, table, history)
                step = _for_table(one, table, named, limits)
                if isinstance(step, Notice):
                    warnings.append(step)
                    continue
                table, effect = _take_with_earlier_labels(table, step, context, one.before)
        except Refusal as refusal:
            if where_possible and refusal.code == "unknown_column":
                continue
            raise
        steps.append(step)
        effects.append(effect)
    return table, derived(table, history, name, steps, effects, named, warnings)


def _earlier_steps(like: History, table_of: TableOf, limits: Limits) -> Iterator[_EarlierStep]:
    def before(made: History, index: int) -> Table:
        assert made.parent
        table = table_of(made.parent)
        context = StepContext(limits, made.document.reading, lambda reference: table_of(made.named[reference]))
        for step in made.document.steps[:index]:
            # Before 0.3.0, a repeated project was added.
            table = take_step(table, _with_on_repeat(step, "add"), context)[0]
        return table

    for made in like.derivations:
        for index, step in enumerate(made.document.steps):
            yield _EarlierStep(step, made, index + 1, partial(before, made, index))


def _with_on_repeat(step: Step, default: str) -> Step:
    return step.model_copy(update={"on_repeat": step.on_repeat or default}) if isinstance(step, AppendStep) else step


def _for_table(earlier: _EarlierStep, table: Table, named: dict[str, History], limits: Limits) -> Step | Notice:
    """The step as it applies to this table, or why it does not. `named` gains the dataset that it reads."""
    step = earlier.step
    if isinstance(step, CorrectStep):
        context = StepContext(limits, earlier.made.document.reading, lambda _: table)
        before = earlier.before()
        return follow_correction(step, before, take_step(before, step, context)[0], table)
    if reference := dataset_named(step):
        other = earlier.made.named[reference]
        # In Python, two derivations may call different data by one name.
        while not named.setdefault(reference, other).is_same_as(other):
            reference += "'"
        step = naming_dataset(step, reference)
    # This year's file may hold what was appended to last year's, and is the newer of the two.
    return _with_on_repeat(step, "skip")


def _check_not_taken(step: Step, table: Table, history: History) -> None:
    """Dividing a column by 1,000 twice would give a plausible wrong cost."""
    if not (isinstance(step, FormulaStep) and table.has(step.column)):
        return
    whole, own = table.whole(step.column), (one for made in history.derivations for one in made.document.steps)
    is_taken = any(
        isinstance(one, FormulaStep) and (one.column, one.formula) == (step.column, step.formula) for one in own
    )
    if is_taken and whole.column.name in whole.made_from:
        raise Refusal(
            "invalid_request", "This data has had that step already. Start from its upload, or use it as it is."
        )


def _take_with_earlier_labels(
    table: Table, step: Step, context: StepContext, before: Callable[[], Table]
) -> tuple[Table, Effect]:
    """A formula may name a label that the earlier data had and this lacks, which is then no slip."""
    try:
        return take_step(table, step, context)
    except Refusal as refusal:
        if refusal.code != "unknown_category" or not isinstance(step, FilterStep | FormulaStep):
            raise
        warning = Notice(code="absent_label", message=f"Unlike the earlier data: {refusal.message}")
    earlier = before()

    def with_labels(whole: WholeColumn) -> WholeColumn:
        column = whole.column
        if column.type != "category" or not earlier.has(column.name):
            return whole
        own = set(map(label_key, column.labels))
        more = (label for label in earlier.column(column.name).labels if label_key(label) not in own)
        return replace(whole, column=replace(column, labels=(*column.labels, *more)))

    made, effect = take_step(Table.of(list(map(with_labels, table.wholes())), table.label), step, context)
    tidy = [replace(one, column=with_tidy_labels(one.column)) for one in made.wholes()]
    return Table.of(tidy, made.label), effect.model_copy(update={"warnings": [warning, *effect.warnings]})


def _other_units(earlier: Table, table: Table) -> list[Notice]:
    pairs = ((one, table.whole(one.column.name)) for one in earlier.wholes() if one.column.name in table.names)
    units = ((new.column.name, difference) for old, new in pairs if (difference := written_in(old, new)))
    return [
        Notice(
            code="mixed_units",
            message=f"'{name}' is in {new}, but the steps were written for a file that had it in {old}.",
            column=name,
        )
        for name, (old, new) in units
    ]
