"""An equation from a handbook or a paper."""

from math import log2
from typing import Any

from costline.estimation.forms import FORMS
from costline.server.web.html_form import HtmlForm, without_blanks
from costline.server.web.typed_numbers import as_percentage, number, share, slope, whole
from costline.specs.fitting import EquationRequest

_LOT_COLUMNS = {"first_unit": "first_unit", "last_unit": "last_unit"}


def equation_in(form: HtmlForm) -> EquationRequest:
    shape = next((one for one in FORMS.values() if one.name == form.text("form")), None)
    if shape and shape.link.multiplies:
        form.require("multiplier.estimate")
    if form.text("form") == "triad":
        form.require("intercept.estimate")
        form.require("scale.estimate")
    form.require("target")
    body = without_blanks(
        **{field: form.text(field) for field in ("name", "target", "unit", "form")},
        **{field: form.read(field, whole) for field in ("base_year", "n")},
        **{field: _published(form, field) for field in ("intercept", "multiplier", "scale")},
        terms=[_term(form, row) for row in form.compact("terms")],
        cv=form.read("cv", share),
        sigma=form.read("sigma", number),
    )
    if shape and shape.takes_lots:
        form.require("slope")
        body |= {"lots": _LOT_COLUMNS, "learning": {"estimate": form.read("slope", lambda text: log2(slope(text)))}}
    # Without it the standard error would be set aside, and the estimates would have no interval.
    if form.text("sigma"):
        form.require("n")
    return form.validated(EquationRequest, body)


def _published(form: HtmlForm, name: str) -> dict[str, Any]:
    return without_blanks(estimate=form.read(f"{name}.estimate", number))


def _term(form: HtmlForm, row: str) -> dict[str, Any]:
    ends = [form.read(f"{row}.range.{end}", number) for end in (0, 1)]
    for field in ("column", "estimate", *(("range.0", "range.1") if form.has_any(f"{row}.range") else ())):
        form.require(f"{row}.{field}")
    return _published(form, row) | without_blanks(
        column=form.text(f"{row}.column"), range=ends if ends != [None] * 2 else None
    )


def form_filled_from(request: EquationRequest) -> HtmlForm:
    form = HtmlForm.filled_from(request)
    form.fill("cv", request.cv and as_percentage(request.cv))
    form.fill("slope", request.learning and f"{100 * 2 ** min(request.learning.estimate, 10):.12g}%")
    return form
