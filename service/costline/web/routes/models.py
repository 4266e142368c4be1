"""The list of models, and one model with its estimate for an item."""

import numpy as np
from fastapi import APIRouter, Response

from costline.reports.explanation import explanation
from costline.reports.hand_equation import hand_equation
from costline.reports.html.examined import Examined
from costline.reports.subject import Subject
from costline.reports.wording import input_text
from costline.web.choices import newest, wanted_page
from costline.web.form import Form
from costline.web.reading.item import Cells, item_in
from costline.web.routes.fitting import shown_comparison
from costline.web.typed_numbers import number
from costline.web.visit import Visit
from costline.workflows import reports
from costline.workflows.library.changes import of_a_refit
from costline.workflows.rationing import needs
from costline.workflows.stored_models import StoredModel, document_of, references

router = APIRouter(prefix="/models")


@router.get("")
def list_models(visit: Visit) -> Response:
    form = visit.asked()
    listed = newest(visit.workspace, "model", *wanted_page(form))
    filed = visit.workspace.library.last_filed_as(one["id"] for one in listed.items)
    return visit.show("models", form, listed=listed, filed=filed)


@router.get("/{reference}")
async def read_model(reference: str, visit: Visit) -> Response:
    return await visit.work(lambda: _model_page(visit, reference))


@np.errstate(all="ignore")
def _model_page(visit: Visit, reference: str) -> Response:
    # Their libraries are heavy, so they are imported on first use.
    from costline.reports.html.changes import changes_section
    from costline.reports.html.charts.line import line_charts, s_curve

    workspace = visit.workspace
    model_id, version = workspace.library.meaning(reference)
    subject = _subject(visit, model_id)
    is_asked = bool(visit.request.query_params)
    form = visit.asked() if is_asked else _typical(subject)
    item, cells = None, {}
    has_typical = bool(np.isfinite(subject.typical).all())
    if is_asked or has_typical:
        with form.keeping_faults():
            cells = _cells(form, subject)
            item = reports.item_of(subject, [(name, str(value)) for name, value in cells.items()])
    changes = of_a_refit(workspace, subject.document) if visit.writes else None
    comparison_id = workspace.store.recommended_by(model_id) if visit.writes else None
    return visit.show(
        "model",
        form,
        reference=reference,
        version=version or workspace.library.last_filed_as([model_id]).get(model_id),
        subject=subject,
        document=subject.document,
        is_asked=is_asked,
        has_typical=has_typical,
        cells=cells,
        item=item,
        s_curve=list(s_curve(subject, item, wide=False)) if item else [],
        equation=hand_equation(subject),
        explanation=explanation(subject),
        line_charts=list(line_charts(subject, Examined.of(subject))),
        changes=changes_section(changes) if changes else None,
        comparison=shown_comparison(visit, comparison_id) if comparison_id else None,
    )


def _subject(visit: Visit, model_id: str) -> Subject:
    workspace = visit.workspace
    if visit.writes:
        needs.claim_report(workspace.store, "model", model_id)
        return reports.subject_of(workspace, model_id)
    # An `estimate` key gets the model as the API gives it: with no rows, and no project's name.
    fitted = StoredModel.load(workspace, model_id).fitted
    return Subject([document_of(workspace, model_id, named=False)], fitted, references(workspace, ()), None, None)


def _typical(subject: Subject) -> Form:
    pairs = zip(subject.model.terms.inputs, subject.typical[:, 0].tolist(), strict=True)
    return Form((known.name, input_text(known, value)) for known, value in pairs if np.isfinite(value))


def _cells(form: Form, subject: Subject) -> Cells:
    cells, weighting = item_in(form, subject.document.inputs), subject.model.weighting
    if weighting and (weight := form.read(weighting.column, number)) is not None:
        cells[weighting.column] = weight
    form.stop_at_faults()
    return cells
