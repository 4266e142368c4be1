"""Fills in a request's defaults, and refuses the options that do not go together."""

from collections.abc import Iterator

from pydantic import TypeAdapter

from costline.errors import Refusal, listing
from costline.estimation.forms import FORMS
from costline.estimation.forms.form import Form
from costline.estimation.methods import METHODS
from costline.estimation.methods.method import Method
from costline.specs.fitting import FitSpec, FormName
from costline.specs.methods import MethodChoice, MethodOptions

_OPTIONS: TypeAdapter[MethodOptions] = TypeAdapter(MethodChoice)


def method_for(form: FormName, method: MethodOptions | None) -> MethodOptions:
    return method or _OPTIONS.validate_python(FORMS[form].default_method)


def method_of(spec: FitSpec) -> tuple[Method, MethodOptions]:
    options = method_for(spec.form, spec.method)
    return METHODS[options.name], options


def completed(request: FitSpec) -> FitSpec:
    form, (method, options) = FORMS[request.form], method_of(request)
    if conflict := next(_conflicts(request, form, method), None):
        raise Refusal("invalid_request", conflict)
    correction = (request.bias_correction or "ping") if method.loss.works_in_logs(form.link) else None
    return request.model_copy(
        update={"method": options, "bias_correction": correction, "interval": request.interval or form.interval}
    )


def _conflicts(request: FitSpec, form: Form, method: Method) -> Iterator[str]:
    if method.kind == "classifier" and not method.suits(form):
        yield 'Logistic regression is linear: give predictors a "transform".'
    if not method.suits(form):
        able = [name for name, other in METHODS.items() if other.suits(form)]
        yield f"The {form.name} form cannot be fitted by {method.name}. Its methods are {listing(able)}."
    yield from form.conflicts(request)
    if not request.intercept:
        # Scaling a product to zero bias moves its intercept.
        if not form.is_straight or (method.loss.removes_bias and form.link.multiplies):
            yield f"A {form.name} form fitted by {method.name} needs its intercept."
        if not request.predictors:
            yield "Without an intercept there must be a predictor."
    if request.interval == "by_size" and method.kind != "least_squares":
        yield f'The interval "by_size" is for least squares and its refinements, and {method.name} is not among them.'
    if request.bias_correction not in (None, "none") and not method.loss.works_in_logs(form.link):
        yield f"bias_correction is for fits in log space, and {form.name} by {method.name} is not one. Leave it out."
