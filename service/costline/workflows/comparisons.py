"""Run a comparison, and store it with the model that it recommends."""

from dataclasses import replace

from costline import __version__
from costline.estimation.comparison.compare import compare
from costline.reports.titles import without_codes
from costline.reports.wording import clipped
from costline.schemas.fitting import ComparisonRequest
from costline.schemas.results import Comparison, Recommendation
from costline.storage.records import ComparisonRecord
from costline.workflows.library.asked import Asked
from costline.workflows.project_names import named_account, named_warnings
from costline.workflows.stored_models import fit_record, priors_of, references, with_ids
from costline.workflows.workspace import Workspace, id_made_from, now


def create_comparison(workspace: Workspace, request: ComparisonRequest, comparison_id: str) -> bytes:
    request = with_ids(workspace, request)
    cited = references(workspace, priors_of(candidate.method for candidate in request.candidates or []))
    table = workspace.table(request.dataset_id)
    outcome = compare(table, request, cited, workspace.settings)
    names = table.row_names
    ranking = [one.model_copy(update={"warnings": named_warnings(one.warnings, names)}) for one in outcome.ranking]
    model_id = id_made_from(comparison_id)
    document = (
        Comparison(
            id=comparison_id,
            name=request.name or f"{outcome.spec.target}: comparison",
            created_at=now(),
            software_version=__version__,
            dataset_id=request.dataset_id,
            target=outcome.spec.target,
            spec=outcome.spec,
            rank_by=outcome.rank_by,
            rows=named_account(outcome.sample.account, names),
            ranking=ranking,
            failed=outcome.failed,
            challengers=outcome.challengers,
            recommendation=Recommendation(name=outcome.name, model_id=model_id, reason=outcome.reason),
            advice=outcome.recommended.advice,
            warnings=named_warnings(outcome.warnings, names),
        )
        .model_dump_json()
        .encode()
    )
    fit = outcome.recommended
    if not (request.name or any(candidate.name for candidate in request.candidates or ())):
        name = f"{clipped(outcome.spec.target, 100)}: {without_codes(outcome.name)}"
        fit = replace(fit, spec=fit.spec.model_copy(update={"name": name}))
    recommended = fit_record(fit, table, outcome.sample.account, model_id, Asked.of(request))
    workspace.store.add_comparison(ComparisonRecord(comparison_id, request.dataset_id, document, recommended))
    return document
