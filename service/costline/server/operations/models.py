"""Makes and stores models, and answers questions about stored ones."""

from dataclasses import replace
from functools import partial

import orjson

from costline.documents.models import Diagnostic
from costline.errors import Refusal
from costline.estimation.prediction.answers import by_rows
from costline.modelling import fitting, past_projects, refitting, repeating, scoring
from costline.modelling.changes import changes_between
from costline.modelling.new_evidence import require_new_evidence
from costline.modelling.refit_outlook import RefitOutlook as RefitOutlook
from costline.modelling.refit_outlook import outlook
from costline.server.errors import ignoring_not_found
from costline.server.operations import datasets
from costline.server.operations.stored_models import (
    document_of,
    load_whole,
    load_with_rows,
    model_record,
    references,
    stored,
    with_ids,
)
from costline.server.operations.workspace import Workspace, id_made_from
from costline.server.resources import needs
from costline.server.schemas.models import Analogies, Changes, Model, ModelRequest, RefitRequest, ScoreRequest
from costline.specs.fitting import EquationRequest
from costline.specs.predictions import AnalogyRequest
from costline.specs.priors import UpdateRequest


def create_model(workspace: Workspace, request: ModelRequest, model_id: str) -> bytes:
    request = with_ids(workspace, request)
    table, cited = workspace.table(request.dataset_id), references(workspace, fitting.priors_of([request.method]))
    fit = fitting.fit_model(table, request, cited, workspace.settings)
    require_new_evidence(fit, request, partial(load_with_rows, workspace))
    return workspace.store.add_model(model_record(fit, model_id, request.dataset_id))


def publish_equation(workspace: Workspace, request: EquationRequest, model_id: str) -> bytes:
    return workspace.store.add_model(
        model_record(fitting.publish_equation(request, workspace.settings), model_id, None)
    )


def update_model(workspace: Workspace, parent_id: str, request: UpdateRequest, model_id: str) -> bytes:
    parent, unnamed = load_whole(workspace, parent_id), document_of(workspace, parent_id, named=False)
    before, request = stored(parent.document), with_ids(workspace, request)
    needs.claim_diagnostics(before)
    parent = replace(parent, unnamed_warnings=unnamed.warnings)
    fit = fitting.update_model(parent, request, references(workspace, request.priors))
    require_new_evidence(parent, request, partial(load_with_rows, workspace))
    return workspace.store.add_model(model_record(fit, model_id, before.dataset_id, parent_id=parent_id))


def refit(workspace: Workspace, original_id: str, request: RefitRequest, model_id: str) -> bytes:
    original = load_whole(workspace, original_id)
    lineage = list(map(stored, original.lineage))
    table, prepared = datasets.for_model(workspace, original, request.dataset_id, request.prepare)
    needs.claim_matching(original.table, table)
    fits = refitting.refit(original, table, request, workspace.settings)
    dataset_id = prepared_id(model_id) if prepared else request.dataset_id
    ids = [*(id_made_from(f"{model_id} {place}") for place in range(len(fits) - 1)), model_id]
    records = [
        model_record(fit, id, dataset_id, parent_id=parent_id, refit_of=before.id)
        for fit, id, parent_id, before in zip(fits, ids, [None, *ids], lineage, strict=False)
    ]
    if prepared:
        datasets.store_derived(workspace, dataset_id, request.dataset_id, table, prepared)
    return workspace.store.add_model(*records)


def refit_outlook(workspace: Workspace, model_id: str, dataset_id: str, prepare: bool | None) -> RefitOutlook:
    original = load_whole(workspace, model_id)
    table, _ = datasets.for_model(workspace, original, dataset_id, prepare)
    needs.claim_matching(original.table, table)
    return outlook(original, table)


def prepared_id(refit_id: str) -> str:
    """The id of the dataset that a refit stores, if it prepares its data."""
    return id_made_from(f"{refit_id} prepared")


def changes(workspace: Workspace, from_reference: str | None, model_id: str) -> Changes:
    after = load_with_rows(workspace, model_id)
    reference = from_reference or stored(after.document).refit_of or stored(after.document).parent_id
    if reference is None:
        raise Refusal("invalid_request", "This model is no refit or update, so name the one before it with `?from=`.")
    from_id = workspace.library.model_id(reference)
    before = load_with_rows(workspace, from_id)
    needs.claim_matching(before.table, after.table)
    return Changes(**vars(changes_between(before, after)), model_id=model_id, from_id=from_id)


def changes_of_refit(workspace: Workspace, document: Model) -> Changes | None:
    """None for any other model, and once the original has been deleted."""
    if document.refit_of:
        with ignoring_not_found():
            return changes(workspace, document.refit_of, document.id)
    return None


def scorecard(workspace: Workspace, model_id: str, request: ScoreRequest) -> bytes:
    fit = load_with_rows(workspace, model_id)
    table = prepared = None
    if request.dataset_id is not None:
        if own_id := stored(fit.document).dataset_id:
            fit = replace(fit, history=datasets.history(workspace, own_id))
        table, prepared = datasets.for_model(workspace, fit, request.dataset_id, request.prepare)
    of_steps = repeating.warnings_of_steps(fit, table, prepared) if table and prepared else []
    count = min(table.row_count if table else len(request.rows or ()), workspace.settings.max_prediction_rows)
    needs.claim_scores(fit.document, count)
    scored = scoring.score_actuals(fit, table or request.rows or [], request.only_new, workspace.settings)
    return orjson.dumps(
        {
            "model_id": model_id,
            "dataset_id": request.dataset_id,
            "unit": fit.document.unit,
            "base_year": fit.document.base_year,
            "metrics": scored.metrics.model_dump(),
            "covered": scored.covered,
            "rows": by_rows(scored.rows),
            "warnings": [warning.model_dump() for warning in (*of_steps, *scored.warnings)],
        }
    )


def diagnostics(workspace: Workspace, model_id: str, offset: int, limit: int) -> tuple[list[Diagnostic], int]:
    """A page of the training rows, and how many there are."""
    fit = load_with_rows(workspace, model_id)
    needs.claim_diagnostics(fit.document, limit)
    page = {name: column[offset : offset + limit] for name, column in past_projects.diagnostics(fit).items()}
    return [Diagnostic(**row) for row in by_rows(page)], len(fit.train)


def nearest_projects(workspace: Workspace, model_id: str, request: AnalogyRequest) -> Analogies:
    fit = load_with_rows(workspace, model_id)
    needs.claim_diagnostics(fit.document)
    return Analogies(**vars(past_projects.nearest_projects(fit, request)), model_id=model_id)
