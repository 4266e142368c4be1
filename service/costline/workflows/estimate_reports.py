"""Loads what an estimate's report or workbook speaks of. Nothing is simulated again."""

from functools import cache

from markupsafe import Markup

from costline import memory
from costline.reports.estimate.subject import MOST_MODELS, EstimateSubject
from costline.schemas.estimates import Estimate, EstimatePreview
from costline.workflows import datasets
from costline.workflows.reports import subject_of
from costline.workflows.workspace import Workspace

_WAY_OUT = "Make an estimate with fewer elements or percentiles, or raise the budget."
# For each byte of the stored JSON: the document as objects, and the request written out again.
_PARSED_BYTES = 25
_CHART_BYTES, _CELL_BYTES = 16 * 2**20, 400
# Beside its percentiles, an element has its line of the breakdown, its basis and its drivers.
_CELLS_OF_AN_ELEMENT, _CELLS_OF_A_ROW = 30, 3
# The codes of a model's categories, which are counted for its tables of factors.
_FITTED_ROW_BYTES = 64


def report(workspace: Workspace, estimate_id: str) -> str:
    from costline.reports.estimate.page import estimate_page

    subject = subject_of_estimate(workspace, estimate_id)
    _claim(subject, _CHART_BYTES, "this report")
    return estimate_page(subject)


def results(subject: EstimateSubject) -> Markup:
    """The first part of the report."""
    from costline.reports.estimate.page import results_section

    _claim(subject, _CHART_BYTES, "these results")
    return results_section(subject)


def results_of_preview(preview: bytes) -> Markup:
    """It reads no model and no dataset, so an `estimate` key may see it."""
    memory.hold(_PARSED_BYTES * len(preview), "this estimate", _WAY_OUT)
    return results(EstimateSubject(EstimatePreview.model_validate_json(preview), {}, None))


def workbook(workspace: Workspace, estimate_id: str) -> bytes:
    from costline.reports.estimate.workbook import MOST_ROWS, estimate_workbook

    subject = subject_of_estimate(workspace, estimate_id)
    spec = subject.document.spec
    rows = sum(min(len(one.rows or ()), MOST_ROWS) for one in spec.elements) + len(spec.inputs) + len(spec.correlations)
    cells = len(spec.elements) * (_CELLS_OF_AN_ELEMENT + len(spec.percentiles)) + rows * _CELLS_OF_A_ROW
    _claim(subject, _CHART_BYTES + cells * _CELL_BYTES, "this workbook")
    return estimate_workbook(subject)


def subject_of_estimate(workspace: Workspace, estimate_id: str) -> EstimateSubject:
    stored = workspace.store.document("estimate", estimate_id)
    memory.hold(_PARSED_BYTES * len(stored), "this estimate", _WAY_OUT)
    document = Estimate.model_validate_json(stored)
    used = list(dict.fromkeys(one.model_id for one in document.elements if one.model_id))
    # Models often share a dataset, which must be charged only once.
    table = cache(workspace.table)
    models = {id: subject_of(workspace, id, table) for id in used[:MOST_MODELS]}
    index = document.spec.index
    return EstimateSubject(document, models, datasets.load(workspace, index.dataset_id).name if index else None)


def _claim(subject: EstimateSubject, nbytes: int, what: str) -> None:
    accounts = [model.document.rows for model in subject.models.values()]
    rows = [account.uploaded for account in accounts if account]
    # Each model keeps the places of its rows, and one at a time has its categories counted.
    memory.claim(nbytes + 8 * sum(rows) + _FITTED_ROW_BYTES * max(rows, default=0), what, _WAY_OUT)
