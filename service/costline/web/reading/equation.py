"""An equation from a handbook or a paper."""

from math import log2
from typing import Any

from costline.estimation.forms import FORMS
from costline.schemas.fitting import EquationRequest
from costline.web.form import Form, given
from costline.web.typed_numbers import number, share, whole

_LOT_COLUMNS = {"first_unit": "first_unit", "last_unit": "last_unit"}


def equation_in(form: Form) -> EquationRequest:
    body = given(
        **{field: form.text(field) for field in ("name", "target", "unit", "form")},
        **{field: form.read(field, whole) for field in ("base_year", "n")},
        **{field: _published(form, field) for field in ("intercept", "multiplier", "scale")},
        terms=[_term(form, row) for row in form.compact("terms")],
        cv=form.read("cv", share),
        sigma=form.read("sigma", number),
    )
    if any(one.takes_lots for one in FORMS.values() if one.name == form.text("form")):
        body |= {"lots": _LOT_COLUMNS, "learning": given(estimate=form.read("learning.estimate", _exponent))}
    return form.validated(EquationRequest, body)


def _published(form: Form, name: str) -> dict[str, Any]:
    return given(estimate=form.read(f"{name}.estimate", number))


def _term(form: Form, row: str) -> dict[str, Any]:
    ends = [form.read(f"{row}.range.{end}", number) for end in (0, 1)]
    return _published(form, row) | given(column=form.text(f"{row}.column"), range=ends if ends != [None] * 2 else None)


def _exponent(text: str) -> float:
    """Handbooks give a slope, such as 85%. Its exponent is taken too, and can be told by its sign."""
    value = share(text)
    return log2(value) if value > 0 else value
