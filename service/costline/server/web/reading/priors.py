"""What an analyst knows beyond the data."""

from typing import Any

from costline.server.schemas.models import Model
from costline.server.web.html_form import HtmlForm, without_blanks
from costline.server.web.reading.item import item_in
from costline.server.web.typed_numbers import as_percentage, number, share
from costline.specs.priors import UpdateRequest

# The numbers that each kind needs.
_NUMBERS = {
    "analogy": {"actual": number},
    "level": {"mean": number},
    "coefficient": {"mean": number, "sd": number},
}


def update_in(form: HtmlForm, model: Model) -> UpdateRequest:
    for row in form.rows("priors"):
        if not form.text(f"{row}.kind"):
            form.clear(row)
    priors = [_prior(form, row, model) for row in form.compact("priors")]
    if not priors:
        form.add_fault("priors.0.kind", "Choose what you know.")
    return form.validated(UpdateRequest, without_blanks(name=form.text("name"), priors=priors))


def _prior(form: HtmlForm, row: str, model: Model) -> dict[str, Any]:
    kind = form.text(f"{row}.kind") or ""
    prior: dict[str, Any] = {"kind": kind}
    for field, reader in _NUMBERS.get(kind, {}).items():
        form.require(f"{row}.{field}")
        prior[field] = form.read(f"{row}.{field}", reader)
    if kind in ("analogy", "level"):
        prior |= without_blanks(cv=form.read(f"{row}.cv", share), sd=form.read(f"{row}.sd", number))
        if bool(form.text(f"{row}.cv")) == bool(form.text(f"{row}.sd")):
            form.add_fault(f"{row}.cv", "Say how sure you are: as a percentage or as an amount, and not both.")
    if kind == "analogy":
        prior |= without_blanks(informs=form.text(f"{row}.informs"))
        prior["inputs"] = item_in(form, model.inputs, f"{row}.inputs")
    elif kind == "coefficient":
        prior |= without_blanks(term=form.text(f"{row}.term"))
    elif kind == "model":
        prior |= without_blanks(model_id=form.text(f"{row}.model_id"), weight=form.read(f"{row}.weight", share))
    return prior


def form_filled_from(request: UpdateRequest) -> HtmlForm:
    form = HtmlForm.filled_from(request)
    for place, prior in enumerate(request.priors):
        for field in {"cv", "weight"} & prior.model_fields_set:
            form.fill(f"priors.{place}.{field}", (value := getattr(prior, field)) and as_percentage(value))
    return form
