"""Repeats a model on other data: what its caller asked of the first fit, and then each update."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from costline.errors import Refusal, listing, row_list
from costline.estimation.comparison import unusable_rows
from costline.estimation.comparison.candidates import Drivers
from costline.estimation.data.matching import TablePair
from costline.estimation.data.meanings import MoneyChange, money_changes, money_of, money_warnings, require_same_kind
from costline.estimation.data.rows import Sample, draw_sample
from costline.estimation.fit import Fitter
from costline.estimation.model.fitted import FittedModel
from costline.estimation.posing import Poser
from costline.estimation.terms.columns_read import columns_of
from costline.limits import Limits
from costline.reports.subject import priors_in
from costline.schemas.common import Notice
from costline.schemas.fitting import Exclusion, ModelRequest
from costline.schemas.library import RefitRequest
from costline.schemas.priors import UpdateRequest
from costline.schemas.results import Model
from costline.storage.records import ModelRecord
from costline.tables import Table
from costline.workflows import project_names
from costline.workflows.library.asked import Asked, asked_for
from costline.workflows.models import update_record
from costline.workflows.stored_models import (
    StoredModel,
    document_of,
    fit_record,
    lineage_of,
    money_in,
    priors_of,
    references,
)
from costline.workflows.workspace import Workspace, id_made_from

_IN_OTHER_MONEY = (
    "If that is a change, this model's inputs or estimates are not in the terms of the one that it refits."
)


def refit(workspace: Workspace, original_id: str, request: RefitRequest, model_id: str) -> bytes:
    lineage = lineage_of(workspace, original_id)
    first, *updates = lineage
    if not isinstance(first.spec, ModelRequest):
        raise Refusal(
            "invalid_request",
            "This model comes from a published equation, so there is no fit to repeat. Score it on the new data, or "
            'fit that data by the bayes method with this model as a prior of the kind "model".',
        )
    original, table = StoredModel.load(workspace, first.id), workspace.table(request.dataset_id)
    moved = money_changes(money_of(first), money_in(table, money_of(first)))
    _refuse_amounts_in_other_money(original.fitted, lineage, [change for change in moved if change.is_certain])
    warnings = money_warnings(moved, _IN_OTHER_MONEY)

    ids = [*(id_made_from(f"{model_id} {place}") for place in range(len(updates))), model_id]
    records = [_refitted(workspace, original, table, request, ids[0], warnings)]
    for update, id in zip(updates, ids[1:], strict=True):
        records.append(_updated_again(workspace, records[-1], update, request, id))
    workspace.store.add_model(*records)
    return records[-1].document


def _refitted(
    workspace: Workspace,
    original: StoredModel,
    table: Table,
    request: RefitRequest,
    model_id: str,
    warnings: list[Notice],
) -> ModelRecord:
    fit = original.document
    assert isinstance(fit.spec, ModelRequest)
    earlier, limits = workspace.table(fit.spec.dataset_id), workspace.settings
    asked = asked_for(workspace, fit, earlier)
    spec = _carried_over(fit.spec, asked, earlier, table, request)
    asked = asked.model_copy(update={"exclusions": len(spec.exclude)})
    if asked.screens_costs and not original.fitted.classes:
        spec = _without_unusable_costs(spec, table, limits)
    sample = _sample(spec, table, limits)
    sample = replace(sample, notices=[*warnings, *sample.notices, *_left_out(spec.exclude[asked.exclusions :])])
    refitted, _ = Fitter(sample, references(workspace, priors_of([spec.method])), limits).fit(spec)
    unnamed = document_of(workspace, fit.id, named=False)
    withheld = project_names.withheld_reasons(fit, unnamed)
    return fit_record(refitted, table, sample.account, model_id, asked, refit_of=fit.id, withheld=withheld)


def _updated_again(
    workspace: Workspace, parent: ModelRecord, update: Model, request: RefitRequest, model_id: str
) -> ModelRecord:
    assert isinstance(update.spec, UpdateRequest)
    spec = update.spec.model_copy(update={"name": request.name}) if request.name else update.spec
    unnamed = Model.model_validate_json(parent.unnamed_document or parent.document)
    try:
        return update_record(workspace, StoredModel.of(parent), unnamed, spec, model_id, refit_of=update.id)
    except Refusal as refusal:
        if refusal.status != 422:
            raise
        detail = f"The update {update.id} cannot be applied to the new fit. {refusal.detail} Or refit its parent."
        raise Refusal(refusal.code, detail, rows=refusal.rows) from None


def _carried_over(
    spec: ModelRequest, asked: Asked, earlier: Table, table: Table, request: RefitRequest
) -> ModelRequest:
    """The request that the first caller would have made of this table."""
    before = columns_of(earlier, spec.predictors, spec.lots)
    for name, column in columns_of(table, spec.predictors, spec.lots).items():
        require_same_kind(before[name].type, column)
    forgotten = set(request.forget_rows)
    excluded = [one for one in spec.exclude[: asked.exclusions] if one.row not in forgotten]
    tested = [row for row in spec.validation.test_rows or () if row not in forgotten]
    now = _followed([one.row for one in excluded if one.row], tested, earlier, table, spec.target)
    validation = {"folds": asked.folds, "test_rows": [now[row] for row in tested] or None}
    exclude = [Exclusion(row=now[one.row], reason=one.reason) for one in excluded if one.row]
    return spec.model_copy(
        update={
            "dataset_id": request.dataset_id,
            "name": request.name or spec.name,
            "exclude": exclude + request.exclude,
            "validation": spec.validation.model_copy(update=validation),
        }
    )


def _followed(excluded: list[int], tested: list[int], earlier: Table, table: Table, target: str) -> dict[int, int]:
    """The row of `table` that each of these earlier rows has become."""
    if not (rows := sorted({*excluded, *tested})):
        return {}
    matches = TablePair(earlier, table, earlier.names, table.names).match(target)
    if lost := [row for row in rows if not matches.certain[row - 1]]:
        names, is_excluded = earlier.row_names, set(excluded)
        said = [
            f"{'the excluded' if row in is_excluded else 'the test'} row {row}"
            + (f" ('{name[:100]}')" if names and (name := names[row - 1]) else "")
            for row in lost
        ]
        raise Refusal(
            "invalid_request",
            f"This dataset has no row that is certainly {listing(said)} of the model's own, by name or by values. "
            'Give those numbers in "forget_rows" and, where such a project is here and must stay out, its new row or '
            'label in "exclude".',
            rows=lost[:1000],
        )
    return {row: int(matches.later[row - 1]) + 1 for row in rows}


def _sample(spec: ModelRequest, table: Table, limits: Limits) -> Sample:
    return draw_sample(table, spec, columns_of(table, spec.predictors, spec.lots).values(), limits)


@np.errstate(all="ignore")
def _without_unusable_costs(spec: ModelRequest, table: Table, limits: Limits) -> ModelRequest:
    """As the comparison that recommended it would choose them among these rows."""

    def without(rows: list[Exclusion]) -> ModelRequest:
        return spec.model_copy(update={"exclude": spec.exclude + rows})

    zeros = unusable_rows.zero_costs(_sample(spec, table, limits))
    sample = _sample(without(zeros), table, limits)
    drivers = Drivers(sample, spec.predictors)
    log_log = ModelRequest(
        dataset_id=spec.dataset_id, target=spec.target, predictors=drivers.in_form("power"), form="power"
    )
    wild = unusable_rows.wild_costs(Poser(sample, limits), log_log) if drivers.positive_target else []
    return without(zeros + wild)


def _left_out(exclusions: list[Exclusion]) -> list[Notice]:
    by_reason: dict[str, list[int]] = {}
    for exclusion in exclusions:
        by_reason.setdefault(exclusion.reason, []).append(exclusion.row or 0)
    way_out = "Correct that, and the next refit will take it in."
    return [
        Notice(code="rows_dropped", message=f"The refit left out {row_list(rows)}: {why}. {way_out}", rows=tuple(rows))
        for why, rows in by_reason.items()
    ]


def _refuse_amounts_in_other_money(model: FittedModel, lineage: Sequence[Model], changes: list[MoneyChange]) -> None:
    """A sign holds in any money, and so does an exponent. Other numbers that the analyst stated do not."""
    changed = {change.column for change in changes}
    stated = ["its priors"] if changes and any(map(priors_in, lineage)) else []
    for term in model.terms.terms:
        moved = [factor for factor in term.factors if model.terms.inputs[factor.input].name in changed]
        rescaled = model.target in changed and not model.form.link.multiplies
        rescaled |= any(not factor.is_logged for factor in moved)
        if (rescaled and any((term.fixed, term.low, term.high))) or any(factor.shift for factor in moved):
            stated.append(f"what it states of '{term.name}'")
    if stated:
        raise Refusal(
            "invalid_request",
            f"{listing(changes)}, and {listing(stated)} would be read in the wrong money. Put the data in the "
            "model's money, or fit a new model with those numbers restated.",
        )
