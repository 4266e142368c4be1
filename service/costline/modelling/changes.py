"""What differs between two models of one target."""

from typing import Any

import numpy as np

from costline.columns import folded
from costline.documents.changes import MetricChanges, ModelChanges, RowChanges, TypicalChange
from costline.errors import Refusal
from costline.estimation.fit import Fit
from costline.estimation.model.fitted import FittedModel
from costline.estimation.model.typical import typical_item
from costline.estimation.prediction.forecast import Forecaster
from costline.estimation.prediction.inputs import one_row
from costline.estimation.results.changes import coefficient_changes, comparable_terms
from costline.estimation.sample.matching import TablePair
from costline.estimation.sample.meanings import MoneyChange, money_changes, money_of, money_warnings
from costline.reports.wording import estimated, input_text
from costline.specs.predictions import TAIL


@np.errstate(all="ignore")
def changes_between(before: Fit, after: Fit) -> ModelChanges:
    old, new = estimated(before.model), estimated(after.model)
    if folded(old) != folded(new):
        raise Refusal(
            "invalid_request", f"One model estimates '{old}' and the other '{new}'. Choose two of the same target."
        )
    moved = money_changes(money_of(before.document), money_of(after.document))
    comparable = comparable_terms(before.model, after.model, [one.column for one in moved if one.is_certain])
    return ModelChanges(
        target=new,
        coefficients=coefficient_changes(before.document.coefficients, after.document.coefficients, comparable),
        metrics=MetricChanges(before=before.document.metrics, after=after.document.metrics),
        rows=_rows(before, after),
        typical=_typical(before.model, after.model, [one for one in moved if one.is_certain]),
        warnings=money_warnings(moved, "Nothing here is converted, so each model's figures are in its own terms."),
    )


def _rows(before: Fit, after: Fit) -> RowChanges:
    used_before, used_after = np.union1d(before.train, before.test), np.union1d(after.train, after.test)
    kept = changed = 0
    if (earlier := before.table) and (later := after.table):
        tables = TablePair(earlier, later, earlier.names, later.names)
        now = tables.match(after.model.target).later
        in_both = used_before[np.isin(now[used_before], used_after)]
        kept = len(in_both)
        changed = int(tables.differ([*before.columns_read, *after.columns_read], in_both, now[in_both]).sum())
    added, removed = _rows_used(after) - kept, _rows_used(before) - kept
    return RowChanges(added=added, removed=removed, changed=changed, unchanged=kept - changed)


def _rows_used(fit: Fit) -> int:
    """An imported model has only their number, so none of its rows can be matched."""
    rows = fit.document.rows
    return rows.train + rows.test if rows else 0


def _typical(before: FittedModel, after: FittedModel, in_other_money: list[MoneyChange]) -> TypicalChange:
    """The later model's typical item, and the earlier one's values for whatever that leaves unsaid."""
    item = dict((_typical_cells(before) | _typical_cells(after)).values())
    # The same number in another unit is another item.
    is_one_item = all(change.column == before.target for change in in_other_money)
    sides = _estimate("after", after, item) | (_estimate("before", before, item) if is_one_item else {})
    if not in_other_money and min(sides.get("before", 0), sides.get("after", 0)) > 0:
        sides["change"] = sides["after"] / sides["before"] - 1
    return TypicalChange(inputs=item, **sides)


def _typical_cells(model: FittedModel) -> dict[str, tuple[str, Any]]:
    """Each input's name and value, as a request would give them, by its folded name."""
    return {
        folded(known.name): (known.name, value if known.type == "number" else input_text(known, value))
        for known, value in zip(model.terms.inputs, typical_item(model)[:, 0].tolist(), strict=True)
        if np.isfinite(value)
    }


def _estimate(side: str, model: FittedModel, item: dict[str, Any]) -> dict[str, float]:
    try:
        forecast = Forecaster(model).at(one_row(model.terms, item))
    except Refusal:
        # Such as for a category that this model never saw.
        return {}
    figures = {side: forecast.estimate}
    if forecast.item:
        figures[f"{side}_lower"], figures[f"{side}_upper"] = forecast.item.between(TAIL)
    return {name: float(values[0]) for name, values in figures.items()}
