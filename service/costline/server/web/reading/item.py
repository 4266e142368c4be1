"""One item's inputs to a model."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from costline.documents.models import ModelInput
from costline.estimation.fit import Fit
from costline.estimation.terms.design import Input
from costline.reports.wording import input_text
from costline.server.web import typed_numbers
from costline.server.web.html_form import HtmlForm, field_text, path

Cells = dict[str, float | str]


def item_in(form: HtmlForm, inputs: Sequence[ModelInput], within: str = "") -> Cells:
    """Labels, dates and yes or no stay text, for the model to read as it read its data."""
    cells: Cells = {}
    for known in inputs:
        name = path(within, known.name) if within else known.name
        form.require(name)
        if known.type != "number":
            cells[known.name] = form.text(name) or ""
        elif (value := form.read(name, partial(typed_numbers.measure, greatest=known.max))) is not None:
            cells[known.name] = value
    return cells


def item_for(form: HtmlForm, fit: Fit) -> Cells:
    """The item's inputs, and its weight if the fit is weighted. Stops at any fault."""
    cells, weighting = item_in(form, fit.document.inputs), fit.model.weighting
    if weighting and (weight := form.read(weighting.column, typed_numbers.number)) is not None:
        cells[weighting.column] = weight
    form.stop_at_faults()
    return cells


def typical_form(fit: Fit) -> HtmlForm:
    pairs = zip(fit.model.terms.inputs, fit.typical[:, 0].tolist(), strict=True)
    return HtmlForm((known.name, _typical_text(known, value)) for known, value in pairs if np.isfinite(value))


def _typical_text(known: Input, value: float) -> str:
    """Rounding a value at the end of its range could turn it into an extrapolation."""
    return field_text(value) if known.type == "number" and value in (known.min, known.max) else input_text(known, value)
