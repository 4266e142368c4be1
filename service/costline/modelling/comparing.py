"""Compares candidates, and documents the comparison and the model that it recommends."""

from dataclasses import replace

from costline.clock import now
from costline.data.tables import Table
from costline.documents.comparisons import Choice, ComparisonDocument
from costline.estimation.comparison.compare import compare
from costline.estimation.fit import Asked, Fit
from costline.estimation.model.fitted import References
from costline.limits import Limits
from costline.modelling.fitting import documented_fit
from costline.modelling.project_names import named_account, named_warnings
from costline.reports.titles import without_codes
from costline.reports.wording import clipped
from costline.specs.fitting import ComparisonSpec
from costline.version import __version__


def without_projects(comparison: ComparisonDocument) -> ComparisonDocument:
    """For its workbook. A warning about rows names their projects, and a failure may quote their cells."""
    warnings = [warning for warning in comparison.warnings if not warning.rows]
    return comparison.model_copy(update={"warnings": warnings, "failed": []})


def compare_models(
    table: Table, spec: ComparisonSpec, references: References, limits: Limits
) -> tuple[ComparisonDocument, Fit]:
    outcome, names = compare(table, spec, references, limits), table.row_names
    result, reason = outcome.recommended, outcome.reason
    # An analyst's names stay as written.
    has_default_names = not any(candidate.name for candidate in spec.candidates or ())
    if has_default_names and not spec.name:
        name = f"{clipped(outcome.spec.target, 100)}: {without_codes(outcome.name)}"
        result = replace(result, spec=result.spec.model_copy(update={"name": name}))
    worded = reason.worded(lambda one: without_codes(str(one.value)) if has_default_names else None)
    fit = documented_fit(result, table, outcome.sample.account, references, Asked.of(spec))
    document = ComparisonDocument(
        name=spec.name or f"{outcome.spec.target}: comparison",
        created_at=now(),
        software_version=__version__,
        target=outcome.spec.target,
        spec=outcome.spec,
        rank_by=outcome.rank_by,
        rows=named_account(outcome.sample.account, names),
        ranking=[one.model_copy(update={"warnings": named_warnings(one.warnings, names)}) for one in outcome.ranking],
        failed=outcome.failed,
        challengers=outcome.challengers,
        recommendation=Choice(name=outcome.name, reason=worded, warnings=fit.document.warnings),
        advice=outcome.recommended.advice,
        warnings=named_warnings(outcome.warnings, names),
    )
    return document, fit
