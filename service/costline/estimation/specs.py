"""Fills in a request's defaults, and refuses the options that do not go together."""

from costline.errors import Refusal
from costline.estimation import forms
from costline.estimation.methods import IN_TARGET_UNITS
from costline.schemas.fitting import FormName, ModelRequest
from costline.schemas.methods import MethodOptions, Nonlinear, Ols


def method_for(form: FormName, method: MethodOptions | None) -> MethodOptions:
    return method or (Nonlinear(name="mupe") if form == "triad" else Ols())


def completed(request: ModelRequest) -> ModelRequest:
    method, form = method_for(request.form, request.method), request.form
    in_log_space = form in forms.LOG_LINE and method.name not in IN_TARGET_UNITS
    curve, correction = form in forms.CURVES, request.bias_correction
    conflicts = [
        (form == "triad" and method.name not in IN_TARGET_UNITS, "A triad is fitted by mupe, zmpe or nls."),
        (form == "triad" and not request.predictors, "A triad needs a predictor."),
        (
            curve and method.name not in (*IN_TARGET_UNITS, "ols"),
            "A learning curve is fitted by ols, mupe, zmpe or nls.",
        ),
        (
            curve and not request.lots,
            'A learning curve needs "lots": {"first_unit": column, "last_unit": column}.',
        ),
        (request.lots and not curve, "lots goes with the form unit_curve or cumulative_curve."),
        (curve and correction == "goldberger", "A learning curve takes the ping or smearing correction."),
        (
            method.name == "logistic" and form != "linear",
            'Logistic regression is linear: give predictors a "transform".',
        ),
        (
            not request.intercept and form != "linear" and (form not in forms.STRAIGHT or method.name == "zmpe"),
            f"A {form} form fitted by {method.name} needs its intercept.",
        ),
        (not request.intercept and not request.predictors, "Without an intercept there must be a predictor."),
        (
            correction not in (None, "none") and not in_log_space,
            f"bias_correction is for fits in log space, and {form} by {method.name} is not one. Leave it out.",
        ),
    ]
    for conflict, detail in conflicts:
        if conflict:
            raise Refusal("invalid_request", detail)
    return request.model_copy(
        update={"method": method, "bias_correction": (correction or "ping") if in_log_space else None}
    )
