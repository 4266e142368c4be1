"""Fills in a request's defaults, and refuses the options that do not go together."""

from collections.abc import Iterator

from pydantic import TypeAdapter

from costline.errors import Refusal
from costline.estimation.faults import codes, form_code, invalid, method_code
from costline.estimation.forms import FORMS
from costline.estimation.forms.form import Form
from costline.estimation.methods import METHODS
from costline.estimation.methods.method import Method
from costline.messages import option
from costline.specs.fitting import FitSpec, FormName
from costline.specs.methods import MethodChoice, MethodOptions

_OPTIONS: TypeAdapter[MethodOptions] = TypeAdapter(MethodChoice)


def method_for(form: FormName, method: MethodOptions | None) -> MethodOptions:
    return method or _OPTIONS.validate_python(FORMS[form].default_method)


def method_of(spec: FitSpec) -> tuple[Method, MethodOptions]:
    options = method_for(spec.form, spec.method)
    return METHODS[options.name], options


def with_defaults(request: FitSpec) -> FitSpec:
    form, (method, options) = FORMS[request.form], method_of(request)
    if conflict := next(_conflicts(request, form, method), None):
        raise conflict
    correction = (request.bias_correction or "ping") if method.loss.works_in_logs(form.link) else None
    return request.model_copy(
        update={"method": options, "bias_correction": correction, "interval": request.interval or form.interval}
    )


def _fits_zeros(form: Form, method: Method) -> bool:
    """A power law takes costs of zero only by MUPE, and only the interval by size describes them."""
    return method.loss.fits_zeros(form.link) and not form.takes_lots


def _conflicts(request: FitSpec, form: Form, method: Method) -> Iterator[Refusal]:
    its_form, its_method = form_code(form.name), method_code(method.name)
    if method.kind == "classifier" and not method.suits(form):
        yield invalid(
            "Logistic regression is linear: give predictors a " + option("transform", '"transform"') + ".", "form"
        )
    if not method.suits(form):
        able = codes("method", [name for name, other in METHODS.items() if other.suits(form)])
        yield invalid(
            "The " + its_form + " form cannot be fitted by " + its_method + ". Its methods are " + able + ".", "method"
        )
    yield from form.conflicts(request)
    if not request.intercept:
        # Scaling a product to zero bias moves its intercept.
        if not form.is_straight or (method.loss.removes_bias and form.link.multiplies):
            yield invalid("A " + its_form + " form fitted by " + its_method + " needs its intercept.", "intercept")
        if not request.predictors:
            yield invalid("Without an intercept there must be a predictor.", "predictors")
    if request.interval == "by_size" and not (method.kind == "least_squares" or _fits_zeros(form, method)):
        said = (
            "The interval " + option("interval", '"by_size"', "by_size") + " is for least squares and its refinements"
        )
        yield invalid(said + ", and " + its_method + " is not among them.", "interval")
    if request.bias_correction not in (None, "none") and not method.loss.works_in_logs(form.link):
        said = option("bias_correction", "bias_correction") + " is for fits in log space, and " + its_form
        yield invalid(said + " by " + its_method + " is not one. Leave it out.", "bias_correction")
