"""Loads what an estimate's report or workbook speaks of. Nothing is simulated again."""

from functools import cache

from markupsafe import Markup

from costline.documents.estimate_changes import EstimateChanges
from costline.errors import Refusal
from costline.reports.estimate.project import MOST_MODELS, CostedProject
from costline.reports.wording import with_escapes
from costline.server.operations import datasets, estimates, revisions
from costline.server.operations.stored_models import load_whole
from costline.server.operations.workspace import Workspace
from costline.server.resources import needs
from costline.server.schemas.estimates import Estimate, EstimatePreview

# Beside its percentiles, an element has its line of the breakdown, its basis, its drivers and its fields.
_CELLS_OF_AN_ELEMENT, _CELLS_OF_A_ROW = 40, 6


def report(workspace: Workspace, estimate_id: str) -> str:
    from costline.reports.estimate.page import estimate_page

    project = load_project(workspace, estimate_id)
    needs.claim_estimate_report(project, "this report")
    return estimate_page(project, changes_of_revision(workspace, project))


def changes_of_revision(workspace: Workspace, project: CostedProject) -> Markup | None:
    """The part that a revision opens with. Where the two cannot be compared, it says why."""
    later = project.document
    if not isinstance(later, Estimate) or later.revision_of is None:
        return None
    try:
        return changes(later, revisions.changes(workspace, later))
    except Refusal as refusal:
        if refusal.code not in ("mismatched_money", "too_large", "not_found"):
            raise
        note = Markup('<p class="note">This is a revision, but what changed cannot be shown. {}</p>')
        return note.format(with_escapes(refusal.detail))


def changes(later: Estimate, found: EstimateChanges) -> Markup:
    from costline.reports.estimate.changes import changes_section

    project = CostedProject(later, {}, None)
    needs.claim_estimate_report(project, "these changes")
    return changes_section(project, found)


def results(project: CostedProject) -> Markup:
    """The first part of the report."""
    from costline.reports.estimate.page import results_section

    needs.claim_estimate_report(project, "these results")
    return results_section(project)


def results_of_preview(preview: bytes) -> Markup:
    """It reads no model and no dataset, so an `estimate` key may see it."""
    needs.hold_estimate(preview)
    document = EstimatePreview.model_validate_json(preview)
    return results(CostedProject(document, {}, None, document.versions))


def workbook(workspace: Workspace, estimate_id: str) -> bytes:
    from costline.reports.estimate.workbook import MOST_ROWS, estimate_workbook

    project = load_project(workspace, estimate_id)
    spec = project.document.spec
    rows = sum(min(len(one.rows or ()), MOST_ROWS) for one in spec.elements) + len(spec.inputs) + len(spec.correlations)
    cells = len(spec.elements) * (_CELLS_OF_AN_ELEMENT + len(spec.percentiles)) + rows * _CELLS_OF_A_ROW
    cells += sum(2 * len(one.inputs) + sum(1 + len(row) for row in one.rows or ()) for one in spec.elements)
    needs.claim_estimate_report(project, "this workbook", cells)
    return estimate_workbook(project)


def load_project(workspace: Workspace, estimate_id: str) -> CostedProject:
    document = estimates.load(workspace, estimate_id)
    used = list(dict.fromkeys(one.model for one in document.elements if one.model))
    # Models often share a dataset, which must be charged only once.
    table = cache(workspace.table)
    models = {id: load_whole(workspace, id, table) for id in used[:MOST_MODELS]}
    index = document.spec.index
    return CostedProject(
        document, models, datasets.load(workspace, index.dataset).name if index else None, document.versions
    )
