"""What differs between two stored models of one target."""

from typing import Any

import numpy as np

from costline.binding import one_row
from costline.columns import folded
from costline.errors import Refusal, ignoring_not_found
from costline.estimation.arrays import Mask
from costline.estimation.data.matching import NOWHERE, TablePair
from costline.estimation.data.meanings import MoneyChange, money_changes, money_of, money_warnings
from costline.estimation.model.fitted import FittedModel
from costline.estimation.model.predict import Forecaster
from costline.estimation.model.typical import typical_item
from costline.estimation.results.changes import coefficient_changes, comparable_terms
from costline.reports.subject import TAIL
from costline.reports.wording import estimated, input_text
from costline.schemas.library import Changes, MetricChanges, RowChanges, TypicalChange
from costline.schemas.results import Model
from costline.workflows.stored_models import StoredModel
from costline.workflows.workspace import Workspace


@np.errstate(all="ignore")
def between(workspace: Workspace, from_reference: str | None, model_id: str) -> Changes:
    after = StoredModel.load(workspace, model_id)
    reference = from_reference or after.document.refit_of or after.document.parent_id
    if reference is None:
        raise Refusal("invalid_request", "This model is no refit or update, so name the one before it with `?from=`.")
    before = StoredModel.load(workspace, workspace.library.model_id(reference))
    old, new = estimated(before.fitted), estimated(after.fitted)
    if folded(old) != folded(new):
        raise Refusal(
            "invalid_request", f"One model estimates '{old}' and the other '{new}'. Choose two of the same target."
        )
    moved = money_changes(money_of(before.document), money_of(after.document))
    comparable = comparable_terms(before.fitted, after.fitted, [one.column for one in moved if one.is_certain])
    return Changes(
        model_id=model_id,
        from_id=before.document.id,
        target=new,
        coefficients=coefficient_changes(before.document.coefficients, after.document.coefficients, comparable),
        metrics=MetricChanges(before=before.document.metrics, after=after.document.metrics),
        rows=_rows(workspace, before, after),
        typical=_typical(before.fitted, after.fitted, [one for one in moved if one.is_certain]),
        warnings=money_warnings(moved, "Nothing here is converted, so each model's figures are in its own terms."),
    )


def of_a_refit(workspace: Workspace, document: Model) -> Changes | None:
    """For a report. None for any other model, and once the original has been deleted."""
    if document.refit_of:
        with ignoring_not_found():
            return between(workspace, document.refit_of, document.id)
    return None


def _rows(workspace: Workspace, before: StoredModel, after: StoredModel) -> RowChanges:
    used_before, used_after = _used(before.document), _used(after.document)
    kept = changed = 0
    if before.document.dataset_id and after.document.dataset_id:
        earlier, later = workspace.table(before.document.dataset_id), workspace.table(after.document.dataset_id)
        tables = TablePair(earlier, later, earlier.names, later.names)
        now = tables.match(after.fitted.target).later
        in_both = np.flatnonzero(used_before & (now != NOWHERE) & used_after[now])
        kept = len(in_both)
        changed = int(tables.differ([*before.columns_read, *after.columns_read], in_both, now[in_both]).sum())
    added, removed = int(used_after.sum()) - kept, int(used_before.sum()) - kept
    return RowChanges(added=added, removed=removed, changed=changed, unchanged=kept - changed)


def _used(document: Model) -> Mask:
    used = np.ones(document.rows.uploaded if document.rows else 0, dtype=bool)
    for entry in document.rows.left_out if document.rows else ():
        used[np.array(entry.rows) - 1] = False
    return used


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
        forecast = Forecaster(model)(one_row(model.terms, item))
    except Refusal:
        # Such as for a category that this model never saw.
        return {}
    figures = {side: forecast.estimate}
    if forecast.item:
        figures[f"{side}_lower"], figures[f"{side}_upper"] = forecast.item.between(TAIL)
    return {name: float(values[0]) for name, values in figures.items()}
