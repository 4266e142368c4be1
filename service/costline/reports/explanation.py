"""What each feature of a model means, in an analyst's words."""

from collections.abc import Iterator

import numpy as np

from costline.documents.details import AnchoredDetails, ShrinkageDetails
from costline.documents.models import ModelDocument
from costline.errors import listing
from costline.estimation.fit import Fit
from costline.estimation.methods.anchored import EXPONENT_SD, SCATTER_LOTS, USUAL_SCATTER, has_usual_prior
from costline.estimation.model.fitted import FittedModel
from costline.estimation.terms.notation import exact
from costline.reports.listings import Listing
from costline.reports.wording import clipped, figure, money_text
from costline.specs.fitting import FitSpec

# A heading, and its text.
_Remarks = Iterator[tuple[str, str]]


def explanation(fit: Fit) -> Listing:
    model, document = fit.model, fit.document
    remarks = [*_curve(model), *_later_lots(model, document), *_shape(model, document)]
    remarks += [*_coefficients(model, document), *_categories(model)]
    return Listing("How to read the equation", (), [*remarks, *_interval(model, document)])


def _names(names: list[str]) -> str:
    return listing([clipped(name, 60) for name in names], 8)


def _amount(value: float, model: FittedModel) -> str:
    unit = money_text(model.money)
    return f"{figure(value)} ({unit})" if unit else figure(value)


def _curve(model: FittedModel) -> _Remarks:
    if not model.terms.has_lots:
        return
    first, last = (clipped(known.name, 60) for known in model.terms.inputs[:2])
    what = f"the average cost of the units u from {first} to {last}"
    what = f"the cost of the one unit u that {first} names" if model.terms.has_single_units else what
    others = ", before the multipliers that follow it" if len(model.terms.terms) > 1 else ""
    yield (
        "Learning curve",
        f"The equation gives {what}. T1 is the "
        f"first unit's cost{others}. The exponent b is {figure(model.slopes[0], 5)}, and the slope is 2^b: the share "
        "left at each doubling of the quantity. On a unit curve that is a share of the unit's own cost, and on a "
        "cumulative curve of the average so far.",
    )


def _later_lots(model: FittedModel, document: ModelDocument) -> _Remarks:
    details = document.details
    if not isinstance(details, AnchoredDetails):
        if model.terms.has_lots and model.has_interval:
            yield (
                "What the interval leaves out",
                "It takes each lot's miss as independent of the last. In real programmes a miss tends to last, so "
                "this interval is too narrow for later lots, and most of all for their total. The anchored method "
                "allows for that.",
            )
        return
    last, change = f"{details.last_unit:,}", details.later_factor - 1
    yield (
        "Anchored",
        f"The latest lots stand {abs(change):.1%} {'below' if change < 0 else 'above'} the plain curve through all "
        f"the lots, and the units after {last} are priced from there. Units up to {last} are taken for another "
        "programme's, and get the plain curve.",
    )
    growth = f", growing by {details.lot_growth:.0%} a lot" if details.lot_growth >= 0.005 else ""
    scatter = f"From one lot to the next, the cost strays from the curve by about {details.lot_scatter:.1%}"
    lasts = (
        f"and {details.lasting_share:.0%} of that variance lasts. So the interval widens with each typical lot of "
        f"{details.typical_lot:,.0f} {'unit' if details.typical_lot < 1.5 else 'units'}{growth}, and the misses of "
        "later lots do not cancel in a total."
        if details.lasting_share
        else "and these lots show no sign that a miss lasts."
    )
    yield (
        "Later lots",
        f"{scatter}, {lasts} The scatter includes {SCATTER_LOTS} lots' worth of {USUAL_SCATTER:.0%}, so that a few "
        "tidy lots do not promise too much.",
    )
    priors = []
    if details.prior_slope and details.prior_sd:
        low, high = (details.prior_slope * 2 ** (way * details.prior_sd) for way in (-1, 1))
        priors.append(
            f"Before any lot, the learning slope is taken to be {details.prior_slope:.0%}, with an sd of "
            f"{details.prior_sd:g} in the exponent: {low:.0%} to {high:.0%} in two programmes of three. It counts "
            "for less as lots are added. A fixed or bounded slope replaces it."
        )
    if any(has_usual_prior(term) for term in model.terms.terms[1:]):
        priors.append(f"The rate slope's prior is 100%, with an sd of {EXPONENT_SD:g} in the exponent.")
    if priors:
        yield "Slope prior", " ".join(priors)


def _shape(model: FittedModel, document: ModelDocument) -> _Remarks:
    target = clipped(model.target, 60)
    if model.link.needs_variance:
        yield (
            "Form",
            f"The {model.link.scale_name} of {target} follows the line L, a shape between a straight line and a power "
            f"law. The first formula takes L back to {target}, and its constants make the result a mean.",
        )
    if model.classes:
        yield "Form", "L is the log of the odds. Adding 0.69 to it doubles them."
    if model.link.multiplies and not model.terms.has_lots and model.terms.terms:
        yield "Form", f"The inputs multiply: each changes {target} by a percentage, whatever the others are."
    if model.bias.per_leverage:
        yield (
            "Mean, not median",
            "A fit in logs gives a median. Goldberger's correction makes it a mean: one part is in the equation's "
            "first number, and the other depends on H, the item's distance from the middle of the data. If(…) is 1 "
            "where it holds, and otherwise 0.",
        )
    elif model.bias.factor != 1:
        yield (
            "Mean, not median",
            "A fit in logs gives a median, and overruns lift the average above that. The equation already includes "
            f"the factor of {figure(model.bias.factor, 5)} that makes it a mean, so estimates can be added up.",
        )
    elif model.loss.works_in_logs(model.link) and model.has_interval and document.details.typical_error is None:
        yield (
            "Median, not mean",
            "A fit in logs gives a median, and this one has no factor to make that a mean. Overruns lift the average "
            "above it, so a sum of these estimates will tend to fall short.",
        )
    if document.details.floor is not None:
        yield (
            "Floor",
            f"The max(…) keeps every estimate at {_amount(document.details.floor, model)} or more, since the line "
            "alone could fall to zero for a small item. An item held at the floor is an extrapolation.",
        )
    shifts = dict.fromkeys((one.input, one.shift) for term in model.terms.terms for one in term.factors if one.shift)
    if shifts:
        moved = [f"{clipped(model.terms.inputs[index].name, 60)} by {exact(shift)}" for index, shift in shifts]
        yield (
            "Shifted inputs",
            f"The equation shifts {listing(moved, 8)}. Zero has no logarithm, and a shift lets a project that has "
            "none of an input be estimated. Give the input as it is.",
        )


def _coefficients(model: FittedModel, document: ModelDocument) -> _Remarks:
    # Least squares with a pooled category has these details too, but keeps its standard errors and shrinks only that.
    if isinstance(document.details, ShrinkageDetails) and not model.uncertainty.formal:
        yield (
            "Shrinkage",
            "Each coefficient is pulled toward no effect, the more so the weaker its evidence. That gives up a little "
            "fit to past projects for steadier estimates of new ones. The data set the amount: the "
            f"{len(model.terms.terms):,} coefficients have the freedom of {document.details.effective_terms:.1f}.",
        )
    terms, fixed = model.terms.terms, model.terms.is_fixed

    def held(places: list[int]) -> str:
        return listing([f"{clipped(terms[at].name, 60)} at {figure(model.slopes[at])}" for at in places], 8)

    if places := np.flatnonzero(fixed).tolist():
        yield "Fixed", f"The analyst set the coefficient of {held(places)}. The data had no say in that."
    if places := np.flatnonzero(model.is_held & ~fixed).tolist():
        yield (
            "On a bound",
            f"The analyst's bounds stopped the coefficient of {held(places)}. The data would go further.",
        )


def _categories(model: FittedModel) -> _Remarks:
    terms = model.terms
    mains = [term for term in terms.terms if len(term.factors) == 1]
    nominal = {term.factors[0].input: terms.predictors[term.predictor] for term in mains if term.is_indicator}
    read = [term.factors[0].input for term in mains]
    shrunk = [index for index, group in nominal.items() if group.about_average]
    kinds = {
        "Categories": (
            [index for index in nominal if index not in shrunk and model.intercept],
            "A level of {} with a factor of 1, or an amount of 0, is the reference that the others are measured from.",
        ),
        "Shrunk categories": (
            [index for index in shrunk if not terms.inputs[index].pooled],
            "Every level of {} has its own entry, measured from the average level. One with few projects is pulled "
            "toward that average, so that a single project cannot set it.",
        ),
        "Pooled categories": (
            [index for index in shrunk if terms.inputs[index].pooled],
            "The levels of {} share their evidence: one with few projects stays near the average level. A level that "
            "is not listed gets that average and a wider interval, and is an extrapolation.",
        ),
        "Ratings": (
            [index for index in read if terms.inputs[index].type == "category" and index not in nominal],
            "The levels of {} are steps up a scale, and one trend is fitted through them. A level that no project "
            "had is read off that trend, and is an extrapolation.",
        ),
    }
    for title, (indexes, text) in kinds.items():
        if indexes:
            yield title, text.format(_names([terms.inputs[index].name for index in dict.fromkeys(indexes)]))


def _interval(model: FittedModel, document: ModelDocument) -> _Remarks:
    if isinstance(document.spec, FitSpec) and document.spec.validation.forward and document.metrics.cv:
        yield (
            "Judged forward in time",
            "The cross-validated scores are those of later lots, each forecast from earlier ones. Later lots differ "
            "little from one another, so read their average miss, and not their R².",
        )
    error, taper = document.details.typical_error, document.details.error_taper
    if error is None or taper is None:
        return
    change = 2**-taper - 1
    yield (
        "Interval by size",
        "The interval comes from the misses on projects that the fit had not seen. For a project of middling cost, "
        f"about two in three fall between {1 - np.exp(-error):.0%} under and {np.expm1(error):.0%} over the median. "
        f"That spread {'narrows' if change <= 0 else 'widens'} by {abs(change):.0%} of itself each time the estimate "
        "doubles. Doubt about the coefficients is added to it.",
    )
    if (zero := document.details.zero_chance) is not None:
        yield (
            "Costs of zero",
            f"Some past projects cost nothing, and a middling one has a chance of {zero:.0%} of that. The estimate and "
            "its interval allow for it. The spread above is that of a project that does cost something.",
        )
