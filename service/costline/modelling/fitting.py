"""Makes a model: from data, from a published equation, or from another model and priors."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from costline.clock import now
from costline.data.tables import Table
from costline.documents.common import Money, Notice
from costline.documents.models import ModelDocument, ModelInput, RowAccount, Statistics
from costline.errors import within
from costline.estimation.fit import Asked, Fit
from costline.estimation.fitter import FitResult, Fitter
from costline.estimation.methods import METHODS
from costline.estimation.model import priors
from costline.estimation.model.equation import excel_formula
from costline.estimation.model.fitted import FittedModel, References
from costline.estimation.model.published import published_model, published_warnings
from costline.estimation.results.description import Description, Inference, Scored, describe
from costline.estimation.results.observations import Observations
from costline.estimation.results.warnings import about_the_parameters
from costline.limits import Limits
from costline.modelling.project_names import named_account, named_warnings
from costline.modelling.repeated_exclusions import checked_sample
from costline.reports.titles import without_codes
from costline.specs.fitting import EquationRequest, FitSpec
from costline.specs.methods import MethodOptions
from costline.specs.priors import ModelPrior, Prior, UpdateRequest
from costline.version import __version__

# These are about the parent's data, so they hold for its update too.
_INHERITED_WARNINGS = (
    "rows_dropped",
    "wide_range",
    "heteroscedastic",
    "post_selection",
    "unstable_fit",
    "leakage",
    "value_changed",
)


def fit_model(table: Table, spec: FitSpec, references: References, limits: Limits) -> Fit:
    with within("predictors"):
        limits.check("max_terms", len(spec.predictors), "terms", "Use fewer predictors.")
    checked, sample = checked_sample(table, spec, limits)
    result, _ = Fitter(sample, references, limits).fit(checked)
    return documented_fit(result, table, sample.account, references, Asked.of(spec))


def documented_fit(result: FitResult, table: Table, rows: RowAccount, references: References, asked: Asked) -> Fit:
    spec = result.spec
    assert spec.method
    names = table.row_names if rows.left_out or any(warning.rows for warning in result.warnings) else None
    model = result.model.model_copy(update={"money": table.money.get(spec.target)})
    document = _document(
        model,
        result.description,
        table,
        named_warnings(result.warnings, names),
        name=spec.name or f"{spec.target}: {without_codes(spec.form)} {without_codes(spec.method.name)}",
        method=spec.method.name,
        spec=spec,
        rows=named_account(rows, names),
        advice=result.advice,
    )
    return Fit(model, [document], result.warnings, references, table, asked=asked)


@np.errstate(all="ignore")
def publish_equation(spec: EquationRequest, limits: Limits) -> Fit:
    with within("terms"):
        limits.check("max_terms", len(spec.terms), "terms", "Use fewer.")
    model = published_model(spec)
    # Without n, the model has no use for sigma, but the document still says what was published.
    statistics = Statistics(sigma=spec.sigma, spe=spec.cv, df=model.uncertainty.df)
    description = replace(describe(model, None, Inference()), statistics=statistics)
    name = spec.name or f"{spec.target}: published {without_codes(spec.form)}"
    warnings = [*published_warnings(spec), *about_the_parameters(model)]
    return Fit(
        model, [_document(model, description, None, warnings, name=name, method="published", spec=spec)], warnings
    )


@np.errstate(all="ignore")
def update_model(parent: Fit, spec: UpdateRequest, references: References, notices: Sequence[Notice] = ()) -> Fit:
    before = parent.document
    update = priors.update(parent.model, spec.priors, references)
    scored = _scored_on_parent_rows(parent, update)
    model = scored.train.model if scored else update.model
    inherited = [warning for warning in parent.unnamed_warnings if warning.code in _INHERITED_WARNINGS]
    warnings = [*inherited, *notices, *about_the_parameters(model), *update.warnings]
    document = _document(
        model,
        describe(model, scored, Inference(details=update.details)),
        parent.table,
        warnings,
        name=spec.name or f"{before.name}, updated",
        method="bayes",
        spec=spec,
        rows=before.rows,
        advice=before.advice,
    )
    return replace(
        parent,
        model=model,
        lineage=[*parent.lineage, document],
        unnamed_warnings=warnings,
        references={**parent.references, **references},
    )


def _scored_on_parent_rows(parent: Fit, update: priors.Update) -> Scored | None:
    """The updated model on its parent's rows. None for a published equation, which has none."""
    document = parent.document
    if not (document.rows and document.statistics.df):
        return None
    table = parent.past_projects("it has no rows.")
    train = Observations.of(parent.model, table, parent.train)
    model, residuals = priors.with_new_scatter(update, train, train.residuals(document.statistics.df))
    test = Observations.of(model, table, parent.test) if document.rows.test else None
    return Scored(train.under(model), residuals, test, len(document.coefficients))


def _document(
    model: FittedModel, description: Description, table: Table | None, warnings: Sequence[Notice], **fields: Any
) -> ModelDocument:
    """`fields` are those that neither the model nor its description holds."""
    money = table.money if table else {}
    return ModelDocument(
        created_at=now(),
        software_version=__version__,
        target=model.target,
        form=model.form.name,
        excel_formula=excel_formula(model),
        inputs=[
            ModelInput(**vars(known), **vars(money.get(known.name, Money()))) for known in model.terms.distinct_inputs
        ],
        warnings=list(warnings),
        **vars(model.money or Money()),
        **vars(description),
        **fields,
    )


def priors_of(methods: Iterable[MethodOptions | None]) -> list[Prior]:
    return [prior for options in methods if options for prior in METHODS[options.name].priors(options) or ()]


def models_cited(priors: Iterable[Prior]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(prior.model for prior in priors if isinstance(prior, ModelPrior)))
