"""Refits a model to other data: repeats its first fit as it was asked for, and then each update."""

from collections.abc import Sequence
from dataclasses import replace

from costline.data.tables import Table
from costline.documents.common import Notice
from costline.documents.models import ModelDocument
from costline.errors import Refusal, listing
from costline.estimation.comparison import unusable_rows
from costline.estimation.faults import method_code, moved_to
from costline.estimation.fit import Asked, Fit, priors_in
from costline.estimation.fitter import Fitter
from costline.estimation.forms import FORMS
from costline.estimation.model.fitted import FittedModel
from costline.estimation.sample.matching import Matches
from costline.estimation.sample.meanings import (
    MoneyChange,
    money_changes,
    money_in,
    money_of,
    money_warnings,
    require_same_kind,
)
from costline.estimation.terms.columns_read import columns_of, parts_of, with_parts_changed
from costline.estimation.terms.years import holds_years
from costline.limits import Limits
from costline.messages import option
from costline.modelling.fitting import documented_fit, update_model
from costline.modelling.joined_analogies import without_joined_analogies
from costline.modelling.refit_outlook import RefitOutlook, outlook
from costline.modelling.repeated_exclusions import sample_for, unusable_costs
from costline.specs.fitting import ColumnPredictor, Exclusion, FitSpec, RefitSpec
from costline.specs.methods import Bayes
from costline.specs.priors import UpdateRequest

_IN_OTHER_MONEY = (
    "If that is a change, this model's inputs or estimates are not in the terms of the one that it refits."
)


def refit(original: Fit, table: Table, request: RefitSpec, limits: Limits) -> list[Fit]:
    """One new fit for each model in the original's lineage."""
    first, *updates = original.lineage
    earlier = original.past_projects(
        "there is no fit to repeat. Score it on the new data, or fit that data by the "
        + method_code("bayes")
        + ' method with this model as a prior of the kind "model".'
    )
    moved = money_changes(money_of(first), money_in(table, money_of(first)))
    _refuse_amounts_in_other_money(original.model, original.lineage, [one for one in moved if one.is_certain])
    found = outlook(original, table)
    warnings = found.warnings + money_warnings(moved, _IN_OTHER_MONEY)
    fits = [_refitted(original, earlier, found, request, warnings, limits)]
    for update in updates:
        fits.append(_updated_again(original, fits[-1], update, request))
    return fits


def _refitted(
    original: Fit, earlier: Table, found: RefitOutlook, request: RefitSpec, warnings: list[Notice], limits: Limits
) -> Fit:
    first, asked, table = original.lineage[0], original.asked, found.table
    assert isinstance(first.spec, FitSpec) and asked
    spec = _spec_for_new_table(first.spec, asked, earlier, found, request)
    spec = _with_years_as_fitted(spec, original.model, earlier)
    asked = asked.model_copy(update={"exclusions": len(spec.exclude)})
    try:
        if asked.screens_costs and not original.model.classes:
            spec = spec.model_copy(update={"exclude": spec.exclude + unusable_costs(table, spec, limits)})
        sample = sample_for(table, spec, limits)
        if isinstance(spec.method, Bayes):
            priors, joined = without_joined_analogies(spec.method.priors, original, table, sample.train)
            spec, warnings = spec.model_copy(update={"method": Bayes(priors=priors)}), warnings + joined
        way_out = "Correct that, and the next refit will take it in."
        left_out = unusable_rows.warnings(spec.exclude[asked.exclusions :], spec.target, "refit", way_out)
        sample = replace(sample, notices=[*warnings, *sample.notices, *left_out])
        result, _ = Fitter(sample, original.references, limits).fit(spec)
    except Refusal as refusal:
        # Only the last exclusions are fields of this request. The rest of the spec is the model's.
        match refusal.path:
            case ("exclude", int(place)):
                raise moved_to(refusal, "exclude", place - asked.exclusions + len(request.exclude)) from None
        raise moved_to(refusal) from None
    return documented_fit(result, table, sample.account, original.references, asked)


def _updated_again(original: Fit, parent: Fit, update: ModelDocument, request: RefitSpec) -> Fit:
    assert isinstance(update.spec, UpdateRequest) and parent.table
    priors, joined = without_joined_analogies(update.spec.priors, original, parent.table, parent.train)
    spec = update.spec.model_copy(update={"priors": priors, **({"name": request.name} if request.name else {})})
    try:
        return update_model(parent, spec, parent.references, joined)
    except Refusal as refusal:
        which = update.citation.identifier if update.citation else f"'{update.name}'"
        message = f"The update {which} cannot be applied to the new fit. " + refusal.detail + " Or refit its parent."
        raise Refusal(refusal.code, message, rows=refusal.rows) from None


def _spec_for_new_table(
    spec: FitSpec, asked: Asked, earlier: Table, found: RefitOutlook, request: RefitSpec
) -> FitSpec:
    """The request that the first caller would have made of this table."""
    before = columns_of(earlier, spec.predictors, spec.lots)
    try:
        for name, column in columns_of(found.table, spec.predictors, spec.lots).items():
            require_same_kind(before[name].type, column)
    except Refusal as refusal:
        raise moved_to(refusal) from None
    forgotten = set(request.forget_rows)
    excluded = [one for one in spec.exclude[: asked.exclusions] if not (one.automatic or one.row in forgotten)]
    tested = [row for row in spec.validation.test_rows or () if row not in forgotten]
    now = _rows_in_new_table([one.row for one in excluded if one.row], tested, earlier, found.matches)
    # A curve that had random folds keeps them, so that its scores and its refit's can be compared.
    folds = spec.validation.folds if spec.lots and not spec.validation.forward else asked.folds
    validation = {"folds": folds, "test_rows": [now[row] for row in tested] or None}
    exclude = [Exclusion(row=now[one.row], reason=one.reason) for one in excluded if one.row]
    return spec.model_copy(
        update={
            "name": request.name or spec.name,
            "exclude": exclude + request.exclude,
            "validation": spec.validation.model_copy(update=validation),
        }
    )


def _rows_in_new_table(excluded: list[int], tested: list[int], earlier: Table, matches: Matches) -> dict[int, int]:
    """The row of the new table that each of these earlier rows has become."""
    rows = sorted({*excluded, *tested})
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
            "Give those numbers in "
            + option("forget_rows", '"forget_rows"')
            + " and, where such a project is here and must stay out, its new row or label in "
            + option("exclude", '"exclude"')
            + ".",
            path=("forget_rows",),
            rows=lost[:1000],
        )
    return {row: int(matches.later[row - 1]) + 1 for row in rows}


def _with_years_as_fitted(spec: FitSpec, model: FittedModel, earlier: Table) -> FitSpec:
    """Earlier releases transformed a year by default. A refit keeps that, since its priors and bounds assume it."""
    inputs = model.terms.inputs
    fitted = {inputs[one.input].name: one.transform for term in model.terms.terms for one in term.factors}
    years = {one.name for one in inputs if holds_years(earlier.column(one.name), one.min or 0, one.max or 0)}
    default = FORMS[spec.form].transform
    transformed = {name for name in years if default != "none" and fitted.get(name) == default}

    def pinned(part: str | ColumnPredictor) -> str | ColumnPredictor:
        (own,) = parts_of(part)
        if own.transform or own.shift or earlier.column(own.column).name not in transformed:
            return part
        return own.model_copy(update={"transform": default})

    return spec.model_copy(update={"predictors": with_parts_changed(spec.predictors, pinned)})


def _refuse_amounts_in_other_money(
    model: FittedModel, lineage: Sequence[ModelDocument], changes: list[MoneyChange]
) -> None:
    """Priors, shifts, and fixed or bounded slopes depend on the units. Signs and exponents do not."""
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
