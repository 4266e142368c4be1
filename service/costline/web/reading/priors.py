"""What an analyst knows beyond the data."""

from typing import Any

from costline.schemas.priors import UpdateRequest
from costline.schemas.results import Model
from costline.web.form import Form, given
from costline.web.reading.item import item_in
from costline.web.typed_numbers import number, share


def update_in(form: Form, model: Model) -> UpdateRequest:
    for row in form.rows("priors"):
        if not form.text(f"{row}.kind"):
            form.clear(row)
    priors = [_prior(form, row, model) for row in form.compact("priors")]
    if not priors:
        form.find_fault("priors.0.kind", "Choose what you know.")
    return form.validated(UpdateRequest, given(name=form.text("name"), priors=priors))


def _prior(form: Form, row: str, model: Model) -> dict[str, Any]:
    kind = form.text(f"{row}.kind")
    return given(
        kind=kind,
        inputs=item_in(form, model.inputs, f"{row}.inputs") if kind == "analogy" else None,
        term=form.text(f"{row}.term"),
        model_id=form.text(f"{row}.model_id"),
        **{field: form.read(f"{row}.{field}", number) for field in ("mean", "actual", "sd", "weight")},
        cv=form.read(f"{row}.cv", share),
    )
