"""A model from an equation that someone else fitted."""

import numpy as np

from costline.columns import folded
from costline.documents.common import Money, Notice
from costline.errors import Refusal, quoted, within
from costline.estimation.error_models.losses import GAMMA_DEVIANCE, LEAST_SQUARES
from costline.estimation.error_models.normal import NormalErrors
from costline.estimation.error_models.percentage import Percentage
from costline.estimation.faults import form_code, invalid, sole
from costline.estimation.forms import FORMS
from costline.estimation.forms.form import Form
from costline.estimation.links import LOG
from costline.estimation.model.fitted import Bias, FittedModel, Uncertainty
from costline.estimation.terms.binding import lot_terms, transformed_name
from costline.estimation.terms.design import Factor, Group, Input, Term, Terms
from costline.figures import rounded
from costline.messages import option
from costline.specs.fitting import EquationRequest, Published, PublishedTerm

_SIGMA = option("sigma", "sigma")
# At this sd of the log, one item in three misses by a factor of over 7. More is an amount of money, or a percentage.
_LARGEST_LOG_SIGMA = 2


def published_model(request: EquationRequest) -> FittedModel:
    """Standard errors are taken as independent, which they are for one slope written about its centre."""
    form = FORMS[request.form]
    request = _with_intercept(request, form)
    stated = [request.intercept or Published(estimate=0), *_shape_parameters(request, form), *request.terms]
    terms = _terms(request, form)
    errors = np.array([part.std_error or 0.0 for part in stated])
    used = len(stated) - (request.intercept is None)
    if request.n is not None and request.n <= used:
        raise Refusal(
            "too_few_rows",
            option("n", "n") + f" is {request.n}, and {used} coefficients need more rows than that.",
            path=("n",),
        )
    if request.cv and request.sigma:
        raise invalid("Give the error as " + _SIGMA + " or as " + option("cv", "cv") + ", not both.", "cv")
    if form.link.multiplies and (request.sigma or 0) > _LARGEST_LOG_SIGMA:
        scale = "In a " + form_code(request.form) + " form " + _SIGMA + " is on the log scale, where 0.3 is about 30%"
        way_out = "For an error in money, divide it by a typical cost and give that share as " + option("cv", "cv")
        raise invalid(scale + f", so {rounded(request.sigma or 0, 6)} cannot be meant. " + way_out + ".", "sigma")
    sigma, factor = request.sigma if request.n else None, 1.0
    if request.cv:
        sigma = LOG.line_sd(1, request.cv)
    if sigma and request.n and request.intercept and request.intercept.std_error is None:
        # A percentage of a straight line's level is an amount only once it is multiplied by that level.
        size = abs(request.intercept.estimate) if request.cv and not form.link.multiplies else 1
        errors[0] = size * sigma / np.sqrt(request.n)
    if request.sigma and form.link.multiplies and request.bias_correction == "ping":
        factor = float(np.exp((1 - used / (request.n or np.inf)) * request.sigma**2 / 2))
    return FittedModel(
        target=request.target,
        form=form,
        terms=terms,
        intercept=request.intercept is not None,
        parameters=np.array([part.estimate for part in stated]),
        loss=GAMMA_DEVIANCE if request.cv else LEAST_SQUARES,
        errors=Percentage() if request.cv else NormalErrors(),
        uncertainty=Uncertainty(
            root=np.diag(errors / (sigma or 1))[:, errors > 0],
            sigma=sigma,
            df=request.n - used if request.n else None,
        ),
        center=np.zeros(len(terms.terms)),
        has_center=all(part.center is not None for part in request.terms),
        bias=Bias(factor=factor),
        money=Money(unit=request.unit, base_year=request.base_year) if request.unit or request.base_year else None,
    )


def _with_intercept(request: EquationRequest, form: Form) -> EquationRequest:
    """A multiplier a, as the intercept ln a."""
    if (multiplier := request.multiplier) is None:
        return request
    if request.intercept or not form.link.multiplies:
        raise invalid(
            "A multiplier stands in place of the intercept, in a power, exponential or curve form.", "multiplier"
        )
    if multiplier.estimate <= 0:
        raise Refusal("non_positive_value", "The multiplier must be above zero.", path=("multiplier", "estimate"))
    error = multiplier.std_error and LOG.line_sd(multiplier.estimate, multiplier.std_error)
    intercept = Published.model_construct(estimate=float(np.log(multiplier.estimate)), std_error=error)
    return request.model_copy(update={"intercept": intercept})


def _shape_parameters(request: EquationRequest, form: Form) -> list[Published]:
    own = form.published(request)
    needed = {*own, "lots"} if form.takes_lots else set(own)
    for field in ("scale", "lots", "learning", "rate"):
        if (getattr(request, field) is not None) != (field in needed):
            hint = " It goes with " + option("rate", '"rate": true', True) + " in lots." if field == "rate" else ""
            verb = "needs" if field in needed else "takes no"
            raise invalid(
                "This " + form_code(request.form) + f" equation {verb} " + option(field, f"'{field}'") + "." + hint,
                field,
            )
    is_a_factor = form.is_straight and not form.link.multiplies and request.terms
    if request.intercept is None and not is_a_factor:
        raise invalid(
            "Give the intercept of a linear form or triad, or the multiplier of another.",
            "multiplier" if form.link.multiplies else "intercept",
        )
    return [part for part in own.values() if part]


def _terms(request: EquationRequest, form: Form) -> Terms:
    lots = request.lots
    inputs = [Input(lots.first_unit, "number"), Input(lots.last_unit, "number")] if lots else []
    terms = lot_terms(lots) if lots else []
    places = {folded(known.name): index for index, known in enumerate(inputs)}
    if len(places) < len(inputs):
        inputs[1] = inputs[0]
    for place, part in enumerate(request.terms):
        index = places.setdefault(folded(part.column), len(inputs))
        if index == len(inputs):
            inputs.append(Input(part.column, "number"))
        if part.range:
            if part.range[0] > part.range[1]:
                raise invalid(f"The range of '{part.column}' must be [lowest, highest].", "terms", place, "range")
            inputs[index] = Input(inputs[index].name, "number", part.range[0], part.range[1])
        transform = part.transform or form.transform
        name = transformed_name(inputs[index].name, transform)
        if any(term.name == name for term in terms):
            raise invalid(f"The term '{name}' is given twice.", "terms", place, "column")
        with within("terms", place, "center"):
            center = _center(part, Factor(0, transform), request)
        terms.append(Term(name, len(terms), (Factor(index, transform, center=center),)))
    return Terms(tuple(inputs), tuple(terms), tuple(Group(term.name) for term in terms))


def _center(part: PublishedTerm, factor: Factor, request: EquationRequest) -> float:
    if part.center is None:
        return 0.0
    if FORMS[request.form].own_parameters or request.intercept is None:
        raise invalid("A center needs an intercept to be the level there, and no triad has one.")
    center = float(factor.base(np.array([[part.center]]))[0])
    if not np.isfinite(center):
        raise Refusal(
            "non_positive_value",
            f"The center of '{part.column}' has no {factor.transform}. Give it in the column's own units.",
        )
    return center


def published_warnings(request: EquationRequest) -> list[Notice]:
    uncentred = [part.column for part in request.terms if part.std_error and part.center is None]
    has_interval = request.cv or (request.sigma and request.n)
    if not (uncentred and (request.intercept or request.multiplier) and has_interval):
        return []
    message = (
        f"No center is given for {quoted(uncentred)}, so the intercept and the slopes are taken as independent, and "
        "intervals will be too wide. Give each term's mean as its center, and the cost there as the intercept."
    )
    return [Notice(code="unstable_fit", message=message, column=sole(uncentred))]
