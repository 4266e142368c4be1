"""Checks a model from a file, which anyone may have written: its parts must agree, and its document describe it."""

import re
from dataclasses import is_dataclass
from math import isclose

import numpy as np
from pydantic import BaseModel

from costline.documents.common import Money
from costline.documents.details import AnchoredDetails
from costline.documents.models import ClassMetrics, ModelDocument
from costline.errors import Refusal
from costline.estimation.error_models.by_size import BySize
from costline.estimation.error_models.log_ratios import LogRatios
from costline.estimation.error_models.losses import LOSSES
from costline.estimation.fit import priors_in
from costline.estimation.forms import FORMS
from costline.estimation.links import SQUARE_ROOT
from costline.estimation.methods import METHODS
from costline.estimation.model.anchor import Anchor
from costline.estimation.model.equation import equation_text, excel_formula
from costline.estimation.model.fitted import FittedModel
from costline.estimation.model.typical import typical_item
from costline.estimation.prediction.forecast import Forecaster
from costline.estimation.results.coefficients import coefficient_table, in_raw_powers
from costline.estimation.results.description import with_derived_details
from costline.estimation.terms.design import Factor, Input, Terms
from costline.limits import Limits
from costline.progress import stoppable
from costline.specs.fitting import EquationRequest, FitSpec

_NUMBER = re.compile(r"(\d+\.?\d*(?:[eE][-+]?\d+)?)")
# An equation is printed to six digits or more.
_AS_PRINTED = 1e-5
# Its square, as in a variance, is still finite.
_LARGEST = 1e150
_LAST_UNIT = 1e13


def unreadable(cause: str) -> Refusal:
    return Refusal("unreadable_file", f"{cause}. Ask the sender for the file again.")


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise unreadable(otherwise)


def same_formula(one: str, other: str) -> bool:
    """Whatever the number of digits printed."""
    first, second = _NUMBER.split(one), _NUMBER.split(other)
    return first[::2] == second[::2] and all(
        isclose(float(a), float(b), rel_tol=_AS_PRINTED) for a, b in zip(first[1::2], second[1::2], strict=True)
    )


@np.errstate(all="ignore")
def check_model(model: FittedModel, document: ModelDocument, limits: Limits) -> None:
    require(model.form in FORMS.values() and model.loss in LOSSES.values(), "Its form or its loss is unknown")
    require(_is_finite([value for field, value in model if field not in ("form", "loss")]), "A number is out of range")
    _check_terms(model.terms, limits)
    _check_parameters(model)
    _check_errors(model)
    try:
        _check_document(model, document, limits)
        if np.isfinite(item := typical_item(model)).all():
            Forecaster(model).at(item)
    except ArithmeticError:
        raise unreadable("Its numbers overflow") from None


def _is_finite(value: object) -> bool:
    if isinstance(value, float | int):
        return abs(value) < _LARGEST
    if isinstance(value, np.ndarray):
        return bool((np.abs(value) < _LARGEST).all())
    if isinstance(value, list | tuple):
        return all(map(_is_finite, value))
    if isinstance(value, dict):
        return all(map(_is_finite, value.values()))
    return _is_finite(vars(value)) if isinstance(value, BaseModel) or is_dataclass(value) else True


def _check_terms(terms: Terms, limits: Limits) -> None:
    limits.check("max_terms", len(terms.terms), "terms", "Raise the limit.")
    limits.check("max_columns", len(terms.inputs), "inputs", "Raise the limit.")
    for known in terms.inputs:
        require(_is_an_input(known), f"The range or the levels of '{known.name[:100]}' make no sense")
    groups = range(len(terms.predictors))
    require(all(part in groups for group in terms.predictors for part in group.parts), "A predictor's part is missing")
    for place, term in enumerate(stoppable(terms.terms)):
        fault = f"The term '{term.name[:100]}' does not agree with the inputs"
        require(term.predictor in groups and 1 <= len(term.factors) <= 5, fault)
        require(all(_is_a_factor(factor, terms, limits) for factor in term.factors), fault)
        # A term's name holds its levels. Otherwise one long level could be written out for thousands of terms.
        levels = (terms.inputs[one.input].levels[one.level] for one in term.factors if one.level is not None)
        require(sum(map(len, levels)) <= len(term.name), fault)
        # The lower powers of a centred polynomial stand just before it.
        require(not term.factors[0].center or term.factors[0].power <= place + 1, fault)
    distinct = terms.distinct_inputs
    require(len({known.name for known in distinct}) == len(distinct), "Two inputs have one name")


def _is_an_input(known: Input) -> bool:
    levels = range(len(known.levels))
    if known.type == "category":
        return 0 < len(set(known.levels)) == len(levels) and all(one in levels for one in known.unseen)
    if known.min is None or known.max is None:
        has_range = known.min is known.max and known.type == "number"
    else:
        has_range = known.min <= known.max and (known.type != "date" or (known.min >= 1 and known.max < 10_000))
    return has_range and not (levels or known.pooled or known.unseen)


def _is_a_factor(factor: Factor, terms: Terms, limits: Limits) -> bool:
    if factor.input not in range(len(terms.inputs)) or not 1 <= factor.power <= limits.max_polynomial_degree:
        return False
    if factor.transform in ("unit", "lot_size"):
        return factor.input == 0 and terms.has_lots and [one.type for one in terms.inputs[:2]] == ["number"] * 2
    is_a_level = factor.level is None or factor.level in range(len(terms.inputs[factor.input].levels))
    return is_a_level and len(factor.knots) in (0, 3)


def _check_parameters(model: FittedModel) -> None:
    terms, count, known = model.terms, len(model.parameter_names), model.uncertainty
    require(model.form.takes_lots == terms.has_lots, "Its form and its terms do not agree")
    require(model.form.is_straight or terms.terms, "Its form needs a term")
    require(
        model.parameters.shape == (count,) and model.center.shape == (len(terms.terms),),
        "Its parameters and its terms differ in number",
    )
    require(model.intercept or model.parameters[0] == 0, "It has an intercept, and says that it has none")
    # The file holds a root, whose product with itself is symmetric and positive semi-definite whatever its entries.
    is_a_root = known.root.ndim == 2 and len(known.root) == count and known.root.shape[1] <= 2 * count + 2
    scales = (known.sigma, known.sigma_before_priors, *known.new_levels.values())
    require(is_a_root and all((one or 0) >= 0 for one in scales), "Its matrix is no covariance of its coefficients")
    require(known.df is None or known.df > 0, "Its degrees of freedom are not positive")
    require(
        {one.name for one in terms.inputs if one.pooled} <= known.new_levels.keys(), "A pooled input has no variance"
    )
    if region := model.region:
        is_a_root = region.root.ndim == 2 and len(region.root) == 1 + len(terms.terms)
        is_a_root = is_a_root and region.root.shape[1] <= 2 * count + 2
        require(is_a_root and region.limit >= 0, "The region of its data does not agree with its terms")
    if model.typical is not None:
        require(model.typical.shape == (len(terms.inputs),), "Its typical item does not agree with its inputs")
    for one, value in zip(terms.inputs, typical_item(model)[:, 0].tolist(), strict=True):
        is_seen = model.typical is None or (one.min or 0) <= value <= (one.max or 0)
        require(value in range(len(one.levels)) if one.levels else is_seen, "Its typical item is outside its data")


def _check_errors(model: FittedModel) -> None:
    errors, bias, fault = model.errors, model.bias, "Its error model does not agree with the rest"
    require(bias.factor > 0 and min(bias.per_leverage, *bias.scatter) >= 0, "Its bias correction makes no sense")
    require(model.link is SQUARE_ROOT or not bias.variance_growth, fault)
    require(not model.weighting or model.weighting.mean > 0, "Its mean weight is not positive")
    is_logistic = model.classes is not None
    require(is_logistic == (errors.kind == "binary") == (model.loss.name == "binomial_deviance"), fault)
    require(model.form.is_straight or not (is_logistic or bias.per_leverage), fault)
    require((errors.kind == "wandering") == (model.anchor is not None), fault)
    if isinstance(errors, BySize | LogRatios):
        require(errors.sd >= 0, fault)
    if isinstance(errors, BySize):
        require(0 < errors.smallest <= errors.typical <= errors.largest and abs(errors.taper) < 100, fault)
    if model.anchor:
        require(model.terms.has_lots and _is_an_anchor(model.anchor, model), "Its anchor does not agree with its curve")


def _is_an_anchor(anchor: Anchor, model: FittedModel) -> bool:
    are_paths = all(
        min(path.lot_size, path.growth) > 1e-9 and min(path.start, path.level, path.wander, path.noise) >= 0
        for path in (anchor.built, anchor.later)
    )
    is_sized = 1 <= anchor.last_unit < _LAST_UNIT and 0 < anchor.built.power == anchor.later.power < 20
    return are_paths and is_sized and anchor.root.shape == model.uncertainty.root.shape[1:]


def _check_document(model: FittedModel, document: ModelDocument, limits: Limits) -> None:
    spec, money, rows = document.spec, model.money or Money(), document.rows
    inputs = [(one.name, one.type, one.min, one.max, one.levels, one.pooled) for one in document.inputs]
    own = [(one.name, one.type, one.min, one.max, one.levels, one.pooled) for one in model.terms.distinct_inputs]
    require(inputs == own, "Its document and its model have different inputs")
    require(
        (document.target, document.form, document.unit, document.base_year)
        == (model.target, model.form.name, money.unit, money.base_year),
        "Its document and its model differ in target, form or money",
    )
    require(document.method in {*METHODS, "published"}, "Its method is unknown")
    require((document.method == "published") == isinstance(spec, EquationRequest), "Its method is not its request's")
    if isinstance(spec, FitSpec):
        require(rows and spec.method and spec.method.name == document.method, "Its method is not its request's")
    if isinstance(spec, FitSpec | EquationRequest):
        require(spec.form == document.form, "Its form is not its request's")
    require(not priors_in(document) and not getattr(document.details, "evidence", None), "It lists priors")
    if rows:
        is_counted = rows.train > 0 and rows.test >= 0 and rows.uploaded == rows.train + rows.test < 2**31
        require(is_counted and not (rows.left_out or rows.test_rows), "Its rows do not add up")
    scores = [one for _, one in document.metrics if one]
    require(all(isinstance(one, ClassMetrics) == bool(model.classes) for one in scores), "Its metrics are another's")
    fault = "Its document gives one equation, and its parameters another"
    require(same_formula(document.equation, equation_text(model)), fault)
    require(same_formula(document.excel_formula, excel_formula(model)), fault)
    _check_coefficients(model, document, fault)
    details = document.details
    require(same_formula(details.model_dump_json(), with_derived_details(details, model).model_dump_json()), fault)
    if model.anchor or isinstance(details, AnchoredDetails):
        require(model.anchor and getattr(details, "last_unit", None) == model.anchor.last_unit, fault)


def _check_coefficients(model: FittedModel, document: ModelDocument, fault: str) -> None:
    table = coefficient_table(model, tests=True)
    require([one.term for one in table] == [one.term for one in document.coefficients], fault)
    # A polynomial's coefficients are sums that cancel, and the document's were taken beyond double precision.
    sizes = np.abs(in_raw_powers(model, np.diag(model.parameters))).sum(axis=1)[-len(table) :].tolist()
    for own, stated, size in zip(table, document.coefficients, sizes, strict=False):
        require(abs(own.estimate - stated.estimate) <= 1e-9 * size, fault)
        require(
            stated.std_error is None or isclose(stated.std_error, own.std_error or 0, rel_tol=_AS_PRINTED),
            "Its matrix is not the covariance that its standard errors come from",
        )
