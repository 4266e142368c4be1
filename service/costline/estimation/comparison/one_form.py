"""Checks a comparison's `form`, and that a number stated of a coefficient has one meaning."""

from collections.abc import Sequence

from costline.errors import FieldPath
from costline.estimation.faults import codes, form_code, invalid
from costline.estimation.forms import FORMS
from costline.messages import option
from costline.specs.fitting import ComparisonSpec, Constrained, FormName, Predictor

_FORM = option("form", '"form"')


def sized_constraint(predictors: Sequence[Predictor]) -> FieldPath:
    """The path of the first `fixed` or `bounds` that says more than a sign. Empty if there is none."""
    for place, one in enumerate(predictors):
        if isinstance(one, Constrained) and one.says_more_than_a_sign:
            return "predictors", place, "fixed" if one.fixed else "bounds"
    return ()


def refuse_unclear_form(request: ComparisonSpec) -> None:
    form, curves = request.form, [name for name in FORMS if FORMS[name].takes_lots]
    if form and request.candidates:
        said = _FORM + " chooses among the default candidates. Give each of your own " + option("candidates")
        raise invalid(said + " its form instead.", "form")
    if form and request.lots and form not in curves:
        raise invalid("Lots are compared in the form " + codes("form", curves, " or ") + ".", "form")
    if form in curves and not request.lots:
        raise invalid("The " + form_code(form) + " form needs " + option("lots", "lots") + ".", "lots")
    if not (form or request.candidates) and (path := sized_constraint(request.predictors)):
        example = form_code(curves[0] if request.lots else "power")
        raise invalid(
            "This number would be a slope in one form and an exponent in another. Say which "
            + _FORM
            + " it is meant for, such as "
            + example
            + ", or state only a sign, with a bound of 0.",
            *path,
        )


def refuse_form_of_classes(form: FormName | None) -> None:
    if form not in (None, "linear"):
        raise invalid("A yes/no target is fitted by logistic regression, which is linear. Leave the form out.", "form")
