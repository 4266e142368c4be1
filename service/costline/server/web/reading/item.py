"""One item's inputs to a model."""

from collections.abc import Sequence
from functools import partial

from costline.documents.models import ModelInput
from costline.server.web import typed_numbers
from costline.server.web.html_form import HtmlForm, path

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
