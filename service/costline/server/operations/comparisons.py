"""Runs a comparison, and stores it with the model that it recommends."""

from functools import partial

from costline.estimation.fit import Fit
from costline.estimation.model.fitted import FittedModel
from costline.modelling.comparing import compare_models
from costline.modelling.fitting import priors_of
from costline.modelling.new_evidence import require_new_evidence
from costline.modelling.repeated_exclusions import marked_exclusions
from costline.modelling.tied_candidates import tied_fits
from costline.server.errors import ignoring_not_found
from costline.server.operations.stored_models import load_with_rows, model_record, on_dataset, references, with_ids
from costline.server.operations.workspace import Workspace, id_made_from
from costline.server.schemas.models import Comparison, ComparisonRequest, ModelRequest, Ranked, Recommendation
from costline.server.storage.records import ComparisonRecord


def create_comparison(workspace: Workspace, request: ComparisonRequest, comparison_id: str) -> bytes:
    request, dataset_id = with_ids(workspace, request), request.dataset_id
    cited = references(workspace, priors_of(candidate.method for candidate in request.candidates or []))
    compared, fit = compare_models(workspace.table(dataset_id), request, cited, workspace.settings)
    require_new_evidence(fit, request, partial(load_with_rows, workspace))
    recommended = model_record(fit, id_made_from(comparison_id), dataset_id)
    with_their_ids = {
        "ranking": [Ranked(**{**vars(one), "spec": on_dataset(one.spec, dataset_id)}) for one in compared.ranking],
        "recommendation": Recommendation(**vars(compared.recommendation), model_id=recommended.id),
    }
    comparison = Comparison(**vars(compared) | with_their_ids, id=comparison_id, dataset_id=dataset_id)
    document = comparison.model_dump_json().encode()
    return workspace.store.add_comparison(ComparisonRecord(comparison_id, dataset_id, document, recommended))


def load(workspace: Workspace, comparison_id: str) -> Comparison:
    return Comparison.model_validate_json(workspace.store.document("comparison", comparison_id))


def tied_with(workspace: Workspace, comparison: Comparison, recommended: Fit) -> dict[str, Fit]:
    """The tied candidates by name, fitted again."""
    cited: dict[str, FittedModel] = {}
    for entry in comparison.tied:
        with ignoring_not_found():
            cited |= references(workspace, priors_of([entry.spec.method]))
    return tied_fits(comparison, recommended, cited, workspace.settings)


def spec_to_keep(workspace: Workspace, comparison: Comparison, entry: Ranked) -> ModelRequest:
    table = workspace.table(comparison.dataset_id)
    return entry.spec.model_copy(update={"exclude": marked_exclusions(comparison, entry, table)})


def recommended_model_id(workspace: Workspace, comparison_id: str) -> str:
    return workspace.store.recommended_model_id(comparison_id)


def recommending(workspace: Workspace, model_id: str) -> Comparison | None:
    """The comparison that made the model, if that is still stored."""
    comparison_id = workspace.store.recommended_by(model_id)
    return load(workspace, comparison_id) if comparison_id else None
