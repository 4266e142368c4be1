"""Scores a stored model on new actuals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import orjson

from costline import binding, memory
from costline.columns import Column, ColumnType
from costline.errors import Refusal, listing, quoted, row_list
from costline.estimation.arrays import Floats, Ints, Mask
from costline.estimation.data import targets
from costline.estimation.data.checks import refuse_rows
from costline.estimation.data.levels import level_codes, level_text
from costline.estimation.data.matching import TablePair
from costline.estimation.data.meanings import money_changes, money_of, money_warnings, require_same_kind
from costline.estimation.model.fitted import FittedModel
from costline.estimation.model.predict import Forecast, Forecaster
from costline.estimation.results.observations import testing_rows, training_rows
from costline.estimation.terms.design import Input
from costline.estimation.validation.drift import drift_warnings, percentiles
from costline.estimation.validation.metrics import Estimates, pinball_losses, score
from costline.reports.subject import LEVEL, TAIL
from costline.schemas.common import Notice
from costline.schemas.library import ScoreRequest
from costline.schemas.results import Model
from costline.tables import Table
from costline.workflows.predicting.answers import answer_warnings
from costline.workflows.project_names import named_warnings
from costline.workflows.stored_models import StoredModel, money_in
from costline.workflows.workspace import Workspace

# A row of the answer as an object and as text; and a parameter's design, gradient and two products with the root.
_ROW_BYTES, _PARAMETER_BYTES = 1_400, 48
_FEWER_ROWS = "Score fewer rows at a time."


@np.errstate(all="ignore")
def scorecard(workspace: Workspace, model_id: str, request: ScoreRequest) -> bytes:
    stored = StoredModel.load(workspace, model_id)
    model, document = stored.fitted, stored.document
    earlier = workspace.table(document.dataset_id) if document.dataset_id else None
    if request.dataset_id is None:
        table, warnings = _table_of(request.rows or [], model, earlier.label if earlier else None), []
    else:
        table = workspace.table(request.dataset_id)
        warnings = _check_money(document, table)
    workspace.settings.check("max_prediction_rows", table.row_count, "rows to score", _FEWER_ROWS)
    nbytes = table.row_count * (_ROW_BYTES + _PARAMETER_BYTES * len(model.parameters))
    memory.claim(nbytes, f"scoring {table.row_count:,} rows", _FEWER_ROWS)

    is_new = _is_new(stored, earlier, table) if earlier else np.ones(table.row_count, dtype=bool)
    rows, dropped = _complete_rows(model, table, is_new | (not request.only_new))
    new, lookup = is_new[rows], _in_rows_of(table, rows)
    values, actual = binding.gather(model.terms, lookup, len(rows), rows + 1), _actuals(model, table, rows)
    weights = binding.weights(model.weighting, lookup, rows + 1) if model.weighting and not model.classes else None
    forecast = Forecaster(model)(values, weights, rows + 1)
    warnings += [*drift_warnings(model, values, forecast, actual, new), *dropped, *_not_new(rows[~new] + 1)]
    warnings += answer_warnings(model, forecast, rows + 1, LEVEL)

    # A logistic model's interval is that of a probability, and no outcome falls in it.
    item = None if model.classes else forecast.item
    costs = earlier.column(model.target).values[training_rows(document.rows)] if earlier and document.rows else actual
    pinball = pinball_losses(actual, item, cheapest=costs.min()) if item else None
    listed = _listed(replace(forecast, item=item), actual, rows, table, new)
    covered = sum(row["lower"] <= row["actual"] <= row["upper"] for row in listed) / len(listed) if item else None
    return orjson.dumps(
        {
            "model_id": model_id,
            "dataset_id": request.dataset_id,
            "unit": document.unit,
            "base_year": document.base_year,
            "metrics": score(Estimates(actual, forecast.estimate, pinball), None, bool(model.classes)).model_dump(),
            "covered": covered,
            "rows": listed,
            "warnings": [warning.model_dump() for warning in named_warnings(warnings, table.row_names)],
        }
    )


def _table_of(rows: Sequence[Mapping[str, Any]], model: FittedModel, label: str | None) -> Table:
    """Cells are read as a prediction's are, as the types that the model has."""
    if not rows:
        raise Refusal("invalid_request", "There are no rows to score. Give at least one.")
    needed = [*model.terms.inputs, Input(model.target, _target_type(model))]
    wanted = {known.name: known for known in needed}
    if model.weighting:
        wanted.setdefault(model.weighting.column, Input(model.weighting.column, "number"))
    if label:
        wanted.setdefault(label, Input(label, "category"))
    lookup = binding.in_rows(rows)
    columns = {name: column for name, known in wanted.items() if (column := lookup(known))}
    if absent := [known.name for known in needed if known.name not in columns]:
        all_needed = quoted([known.name for known in needed], 30)
        raise Refusal("missing_value", f"No row gives {quoted(absent)}. A score needs {all_needed}.")
    if model.weighting:
        # Refuses a weight that is written but unreadable, which a table would hold as a blank.
        binding.weights(model.weighting, lookup, None)
    return Table(list(columns.values()), len(rows), label=label if label in columns else None)


def _target_type(model: FittedModel) -> ColumnType:
    return "category" if model.classes else "number"


def _check_money(document: Model, table: Table) -> list[Notice]:
    changes = money_changes(money_of(document), money_in(table, money_of(document)))
    if certain := [change for change in changes if change.is_certain]:
        raise Refusal(
            "invalid_request",
            f"{listing(certain)}, so every miss would be wrong. Derive a dataset that is in the model's money.",
        )
    return money_warnings(changes, "The scores assume that those are the same.")


def _is_new(stored: StoredModel, earlier: Table, table: Table) -> Mask:
    """False for a row that was there to be fitted, and has not changed. An excluded project is no news either."""
    assert stored.document.rows
    tables = TablePair(earlier, table, earlier.names, table.names)
    matches = tables.match(stored.fitted.target)
    # Among rows that repeat, as yes/no data does, new ones can equal old ones by chance.
    known = np.flatnonzero(matches.certain & (matches.certain.all() | ~matches.has_twin))
    known = np.setdiff1d(known, testing_rows(stored.document.rows))
    later = matches.later[known]
    new = np.ones(table.row_count, dtype=bool)
    new[later[~tables.differ(stored.columns_read, known, later)]] = False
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
            "missing_value" if said else "too_few_rows", f"No row is left to score. {cause}. Add new actuals."
        )
    message = f"{lost.sum():,} of {table.row_count:,} rows were not scored. Missing or unreadable: {listing(said)}."
    return rows, [Notice(code="rows_dropped", message=message, rows=tuple(np.flatnonzero(lost) + 1))] if said else []


def _in_rows_of(table: Table, rows: Ints) -> binding.Lookup:
    anywhere = binding.in_table(table)

    def lookup(known: Input) -> Column | None:
        if anywhere(known) is None:
            return None
        column = table.column(known.name, known.type == "category")
        require_same_kind(known.type, column)
        return replace(column, values=column.values[rows])

    return lookup


def _actuals(model: FittedModel, table: Table, rows: Ints) -> Floats:
    column = table.column(model.target, as_category=bool(model.classes))
    require_same_kind(_target_type(model), column)
    if not model.classes:
        return targets.quantities(column, rows, None)
    classes = Input(model.target, "category", levels=tuple(map(level_text, model.classes)))
    outcomes, unknown = level_codes(replace(column, values=column.values[rows]), classes)
    refuse_rows(unknown, rows + 1)
    return outcomes


def _not_new(row_numbers: Ints) -> list[Notice]:
    message = (
        f"The model's own data already had {row_list(row_numbers)}, so `metrics` and `covered` are no test on new "
        'actuals. Send "only_new": true to leave those out. Drift is judged without them.'
    )
    return [Notice(code="overfit", message=message)] if row_numbers.size else []


def _listed(forecast: Forecast, actual: Floats, rows: Ints, table: Table, new: Mask) -> list[dict[str, Any]]:
    item, unknown = forecast.item, np.full(len(rows), np.nan)
    lower, upper = item.between(TAIL) if item else (unknown, unknown)
    columns = {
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
    cells = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in cells]
