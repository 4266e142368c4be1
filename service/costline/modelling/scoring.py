"""Scores a model on new actuals."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from costline.columns import Column, ColumnType
from costline.data.tables import Table
from costline.documents.common import Notice
from costline.documents.models import ModelDocument, Scores
from costline.errors import Refusal, listing, quoted, row_list, within
from costline.estimation.arrays import Floats, Ints, Mask
from costline.estimation.faults import sole
from costline.estimation.fit import Fit
from costline.estimation.model.fitted import FittedModel
from costline.estimation.prediction.answers import Fields, answer_warnings
from costline.estimation.prediction.forecast import Forecast
from costline.estimation.prediction.inputs import Items, in_rows, unseen_levels, weights
from costline.estimation.sample import targets
from costline.estimation.sample.checks import refuse_rows
from costline.estimation.sample.levels import level_codes, level_text
from costline.estimation.sample.matching import TablePair
from costline.estimation.sample.meanings import money_changes, money_in, money_of, money_warnings, require_same_kind
from costline.estimation.terms.design import Input
from costline.estimation.validation.drift import drift_warnings, percentiles
from costline.estimation.validation.metrics import Estimates, pinball_losses, score
from costline.limits import Limits
from costline.messages import option
from costline.modelling.project_names import named_warnings
from costline.specs.predictions import TAIL

FEWER_ROWS = "Score fewer rows at a time."
_UNSEEN = ", which the model has not seen. A refit takes that in."


class Scoring(NamedTuple):
    metrics: Scores
    # The share of actuals inside the 80% interval.
    covered: float | None
    # By field, an array over the rows that were scored.
    rows: Fields
    warnings: list[Notice]


@np.errstate(all="ignore")
def score_actuals(fit: Fit, actuals: Table | Sequence[Mapping[str, Any]], only_new: bool, limits: Limits) -> Scoring:
    model, earlier = fit.model, fit.table
    if isinstance(actuals, Table):
        table, warnings = actuals, require_same_money(fit.document, actuals, money_of(fit.document))
    else:
        table, warnings = _table_of(actuals, model, earlier.label if earlier else None), []
    limits.check("max_prediction_rows", table.row_count, "rows to score", FEWER_ROWS)

    is_new = _is_new(fit, earlier, table) if earlier else np.ones(table.row_count, dtype=bool)
    rows, dropped = _complete_rows(model, table, is_new | (not only_new))
    rows, unseen = _rows_of_known_levels(model, table, rows)
    new, forecast = is_new[rows], fit.forecaster.predict(items_in_table(table, rows, model))
    actual = _actuals(model, table, rows)
    warnings += [*drift_warnings(model, forecast.values, forecast, actual, new), *dropped, *unseen]
    warnings += [*_not_new(rows[~new] + 1), *answer_warnings(model, forecast, rows + 1)]

    # A logistic model's interval is that of a probability, and no outcome falls in it.
    item = None if model.classes else forecast.item
    costs = earlier.column(model.target).values[fit.train] if earlier else actual
    pinball = pinball_losses(actual, item, cheapest=costs.min()) if item else None
    listed = _listed(replace(forecast, item=item), actual, rows, table, new)
    covered = float(np.mean((listed["lower"] <= actual) & (actual <= listed["upper"]))) if item else None
    metrics = score(Estimates(actual, forecast.estimate, pinball), None, bool(model.classes))
    return Scoring(metrics, covered, listed, named_warnings(warnings, table.row_names))


def _table_of(rows: Sequence[Mapping[str, Any]], model: FittedModel, label: str | None) -> Table:
    """Cells are read as a prediction's are, as the types that the model has."""
    if not rows:
        raise Refusal("invalid_request", "There are no rows to score. Give at least one.")
    needed = [*model.terms.distinct_inputs, Input(model.target, _target_type(model))]
    wanted = {known.name: known for known in needed}
    if model.weighting:
        wanted.setdefault(model.weighting.column, Input(model.weighting.column, "number"))
    if label:
        wanted.setdefault(label, Input(label, "category"))
    items = in_rows(rows)
    columns = {name: column for name, known in wanted.items() if (column := items.lookup(known))}
    if absent := [known.name for known in needed if known.name not in columns]:
        all_needed = quoted([known.name for known in needed], 30)
        raise Refusal("missing_value", f"No row gives {quoted(absent)}. A score needs {all_needed}.", path=(absent[0],))
    if model.weighting:
        # Refuses a weight that is written but unreadable, which a table would hold as a blank.
        weights(model.weighting, items)
    return Table(list(columns.values()), len(rows), label=label if label in columns else None)


def _target_type(model: FittedModel) -> ColumnType:
    return "category" if model.classes else "number"


def require_same_money(document: ModelDocument, table: Table, columns: Collection[str]) -> list[Notice]:
    """Returns a warning where only one side says what a column is in."""
    changes = money_changes(money_of(document), money_in(table, columns))
    figure = "miss" if document.target in columns else "estimate"
    if certain := [change for change in changes if change.is_certain]:
        raise Refusal(
            "invalid_request",
            f"{listing(certain)}, so every {figure} would be wrong. Derive a dataset that is in the model's money.",
        )
    return money_warnings(
        changes, f"The {'scores' if figure == 'miss' else 'estimates'} assume that those are the same."
    )


def _is_new(fit: Fit, earlier: Table, table: Table) -> Mask:
    """False for a row of the model's own dataset that has not changed, even an excluded one. Test rows are new."""
    tables = TablePair(earlier, table, earlier.names, table.names)
    matches = tables.match(fit.model.target)
    # Among rows that repeat, as yes/no data does, new ones can equal old ones by chance.
    known = np.flatnonzero(matches.certain & (matches.certain.all() | ~matches.has_twin))
    known = np.setdiff1d(known, fit.test)
    later = matches.later[known]
    new = np.ones(table.row_count, dtype=bool)
    new[later[~tables.differ(fit.columns_read, known, later)]] = False
    return new


def _complete_rows(model: FittedModel, table: Table, wanted: Mask) -> tuple[Ints, list[Notice]]:
    """The positions of the wanted rows that have an actual and every input, and a warning about the others."""
    names = [model.target, *(known.name for known in model.terms.inputs)]
    gaps = {name: wanted & np.isnan(table.column(name).values) for name in names}
    lost = np.logical_or.reduce(list(gaps.values()))
    said = [f"'{name}' in {row_list(np.flatnonzero(gap) + 1)}" for name, gap in gaps.items() if gap.any()]
    rows = np.flatnonzero(wanted & ~lost)
    if not rows.size:
        cause = f"Missing or unreadable: {listing(said)}" if said else "The model's own data had every one of them"
        raise Refusal(
            "missing_value" if said else "too_few_rows",
            f"No row is left to score. {cause}. Add new actuals.",
            rows=np.flatnonzero(lost)[:1000] + 1,
        )
    message = f"{lost.sum():,} of {table.row_count:,} rows were not scored. Missing or unreadable: {listing(said)}."
    column, numbers = sole(name for name, gap in gaps.items() if gap.any()), tuple(np.flatnonzero(lost) + 1)
    return rows, [Notice(code="rows_dropped", message=message, column=column, rows=numbers)] if said else []


def _rows_of_known_levels(model: FittedModel, table: Table, rows: Ints) -> tuple[Ints, list[Notice]]:
    """Without the rows of a category that the model cannot estimate, unless no others are left."""
    faults = unseen_levels(model.terms, items_in_table(table, rows, model))
    if not faults:
        return rows, []
    unseen = np.logical_or.reduce([fault.rows for fault in faults])
    if unseen.all():
        refuse_rows([replace(fault, after=_UNSEEN) for fault in faults], rows + 1)
    return rows[~unseen], [
        Notice(
            code="rows_dropped",
            message="Not scored: " + fault.before + row_list(rows[fault.rows] + 1) + _UNSEEN,
            column=fault.column,
            rows=tuple(rows[fault.rows] + 1),
        )
        for fault in faults
    ]


def items_in_table(table: Table, rows: Ints, model: FittedModel) -> Items:
    # An outcome is scored alone, whatever number of cases its row stood for in the fit.
    ignored = model.weighting.column if model.weighting and model.classes else None
    wanted = {known.name for known in model.terms.inputs}

    def lookup(known: Input) -> Column | None:
        if not table.has(known.name) or (known.name == ignored and known.name not in wanted):
            return None
        column = table.column(known.name, known.type == "category")
        require_same_kind(known.type, column)
        return replace(column, values=column.values[rows])

    return Items(lookup, len(rows), rows + 1)


def _actuals(model: FittedModel, table: Table, rows: Ints) -> Floats:
    column = table.column(model.target, as_category=bool(model.classes))
    require_same_kind(_target_type(model), column)
    if not model.classes:
        with within(model.target):
            return targets.quantities(column, rows, None)
    classes = Input(model.target, "category", levels=tuple(map(level_text, model.classes)))
    outcomes, unknown = level_codes(replace(column, values=column.values[rows]), classes)
    refuse_rows(unknown, rows + 1)
    return outcomes


def _not_new(row_numbers: Ints) -> list[Notice]:
    message = (
        f"The model's own data already had {row_list(row_numbers)}, so "
        + option("metrics")
        + " and "
        + option("covered")
        + " are no test on new actuals. Send "
        + option("only_new", '"only_new": true', True)
        + " to leave those out. Drift is judged without them."
    )
    return [Notice(code="overfit", message=message, rows=row_numbers[:1000].tolist())] if row_numbers.size else []


def _listed(forecast: Forecast, actual: Floats, rows: Ints, table: Table, new: Mask) -> Fields:
    item, unknown = forecast.item, np.full(len(rows), np.nan)
    lower, upper = item.between(TAIL) if item else (unknown, unknown)
    return {
        "row": rows + 1,
        "label": np.array(table.row_names or [None] * table.row_count, dtype=object)[rows],
        "actual": actual,
        "estimate": forecast.estimate,
        "miss": actual - forecast.estimate,
        "lower": lower,
        "upper": upper,
        "percentile": percentiles(item, actual) if item else unknown,
        "extrapolation": forecast.extrapolation,
        "new": new,
    }
