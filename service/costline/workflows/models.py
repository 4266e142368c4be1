"""Fit, publish and update models, and list their rows' diagnostics."""

from dataclasses import replace

import numpy as np

from costline.errors import Refusal
from costline.estimation.data.rows import draw_sample
from costline.estimation.fit import Fitter
from costline.estimation.model import priors
from costline.estimation.model.published import published_model, published_warnings
from costline.estimation.results.description import Inference, Scored, describe
from costline.estimation.results.observations import Observations, testing_rows, training_rows
from costline.estimation.results.warnings import about_the_parameters
from costline.estimation.terms.columns_read import columns_of
from costline.reports.titles import without_codes
from costline.schemas.fitting import EquationRequest, ModelRequest
from costline.schemas.priors import UpdateRequest
from costline.schemas.results import Diagnostic, Model, Statistics
from costline.storage.records import ModelRecord
from costline.workflows.library.asked import Asked
from costline.workflows.project_names import withheld_reasons
from costline.workflows.rationing import needs
from costline.workflows.stored_models import (
    StoredModel,
    document_of,
    fit_record,
    model_record,
    models_cited,
    priors_of,
    references,
    with_ids,
)
from costline.workflows.workspace import Workspace

# These speak of the parent's data, so they hold for its update too.
_INHERITED_WARNINGS = (
    "rows_dropped",
    "wide_range",
    "heteroscedastic",
    "post_selection",
    "unstable_fit",
    "leakage",
    "value_changed",
)


def create_model(workspace: Workspace, request: ModelRequest, model_id: str) -> bytes:
    request = with_ids(workspace, request)
    table, limits = workspace.table(request.dataset_id), workspace.settings
    limits.check("max_terms", len(request.predictors), "terms", "Use fewer predictors.")
    sample = draw_sample(table, request, columns_of(table, request.predictors, request.lots).values(), limits)
    fit, _ = Fitter(sample, references(workspace, priors_of([request.method])), limits).fit(request)
    return _store(workspace, fit_record(fit, table, sample.account, model_id, Asked.of(request)))


@np.errstate(all="ignore")
def publish_equation(workspace: Workspace, request: EquationRequest, model_id: str) -> bytes:
    workspace.settings.check("max_terms", len(request.terms), "terms", "Use fewer.")
    model = published_model(request)
    description = describe(model, None, Inference())
    # Without n, the model has no use for sigma, but the document still says what was published.
    statistics = Statistics(sigma=request.sigma, spe=request.cv, df=model.uncertainty.df)
    record = model_record(
        model,
        replace(description, statistics=statistics),
        None,
        (),
        id=model_id,
        name=request.name or f"{request.target}: published {without_codes(request.form)}",
        method="published",
        spec=request,
        warnings=[*published_warnings(request), *about_the_parameters(model)],
    )
    return _store(workspace, record)


def update_model(workspace: Workspace, parent_id: str, request: UpdateRequest, model_id: str) -> bytes:
    parent, unnamed = StoredModel.load(workspace, parent_id), document_of(workspace, parent_id, named=False)
    return _store(workspace, update_record(workspace, parent, unnamed, with_ids(workspace, request), model_id))


@np.errstate(all="ignore")
def update_record(
    workspace: Workspace,
    parent: StoredModel,
    unnamed: Model,
    request: UpdateRequest,
    model_id: str,
    refit_of: str | None = None,
) -> ModelRecord:
    """`unnamed` is the parent's document as an `estimate` key reads it. The parent need not be stored yet."""
    before = parent.document
    update = priors.update(parent.fitted, request.priors, references(workspace, request.priors))
    scored = _on_the_data(workspace, parent, update)
    model = scored.train.model if scored else update.model
    # An `estimate` key reads these too.
    inherited = [warning for warning in unnamed.warnings if warning.code in _INHERITED_WARNINGS]
    return model_record(
        model,
        describe(model, scored, Inference(details=update.details)),
        workspace.table(before.dataset_id) if before.dataset_id else None,
        tuple(dict.fromkeys((before.id, *models_cited(request.priors)))),
        withheld_reasons(before, unnamed),
        id=model_id,
        name=request.name or f"{before.name}, updated",
        dataset_id=before.dataset_id,
        parent_id=before.id,
        refit_of=refit_of,
        method="bayes",
        spec=request,
        rows=before.rows,
        advice=before.advice,
        warnings=[*inherited, *about_the_parameters(model), *update.warnings],
    )


def _on_the_data(workspace: Workspace, parent: StoredModel, update: priors.Update) -> Scored | None:
    """An updated model beside its parent's rows, if that has any."""
    document = parent.document
    if not (document.dataset_id and document.rows and document.statistics.df):
        return None
    needs.claim_diagnostics(document)
    table = workspace.table(document.dataset_id)
    train = Observations.of(parent.fitted, table, training_rows(document.rows))
    model, residuals = priors.rescattered(update, train, train.residuals(document.statistics.df))
    test = Observations.of(model, table, testing_rows(document.rows)) if document.rows.test else None
    return Scored(train.under(model), residuals, test, len(document.coefficients))


def _store(workspace: Workspace, record: ModelRecord) -> bytes:
    workspace.store.add_model(record)
    return record.document


@np.errstate(all="ignore")
def diagnostics(workspace: Workspace, model_id: str, offset: int, limit: int) -> tuple[list[Diagnostic], int]:
    """A page of the training rows, and how many there are."""
    stored = StoredModel.load(workspace, model_id)
    document = stored.document
    if not (document.dataset_id and document.rows and document.statistics.df):
        raise Refusal("invalid_request", "This model comes from a published equation, so it has no rows to diagnose.")
    needs.claim_diagnostics(document, limit)
    table = workspace.table(document.dataset_id)
    seen = Observations.of(stored.fitted, table, training_rows(document.rows))
    residuals = seen.residuals(document.statistics.df)
    columns = {
        "row": seen.row_numbers,
        "actual": seen.actual,
        "fitted": seen.estimate,
        "residual": seen.actual - seen.estimate,
        "leverage": residuals.leverage,
        "studentized": residuals.studentized,
        "cooks_distance": residuals.cooks_distance,
    }
    page = zip(*(column[offset : offset + limit].tolist() for column in columns.values()), strict=True)
    items, names = [Diagnostic(**dict(zip(columns, row, strict=True))) for row in page], table.row_names
    for item in items:
        item.label = names[item.row - 1] if names else None
    return items, len(seen.actual)
