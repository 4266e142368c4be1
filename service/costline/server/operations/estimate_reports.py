"""Loads what an estimate's report or workbook speaks of. Nothing is simulated again."""

from functools import cache

from markupsafe import Markup

from costline.reports.estimate.project import MOST_MODELS, CostedProject
from costline.server.operations import datasets
from costline.server.operations.stored_models import load_whole
from costline.server.operations.workspace import Workspace
from costline.server.resources import needs
from costline.server.schemas.estimates import Estimate, EstimatePreview

# Beside its percentiles, an element has its line of the breakdown, its basis and its drivers.
_CELLS_OF_AN_ELEMENT, _CELLS_OF_A_ROW = 30, 3


def report(workspace: Workspace, estimate_id: str) -> str:
    from costline.reports.estimate.page import estimate_page

    project = load_project(workspace, estimate_id)
    needs.claim_estimate_report(project, "this report")
    return estimate_page(project)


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
    needs.claim_estimate_report(project, "this workbook", cells)
    return estimate_workbook(project)


def load_project(workspace: Workspace, estimate_id: str) -> CostedProject:
    stored = workspace.store.document("estimate", estimate_id)
    needs.hold_estimate(stored)
    document = Estimate.model_validate_json(stored)
    used = list(dict.fromkeys(one.model for one in document.elements if one.model))
    # Models often share a dataset, which must be charged only once.
    table = cache(workspace.table)
    models = {id: load_whole(workspace, id, table) for id in used[:MOST_MODELS]}
    index = document.spec.index
    return CostedProject(
        document, models, datasets.load(workspace, index.dataset).name if index else None, document.versions
    )
