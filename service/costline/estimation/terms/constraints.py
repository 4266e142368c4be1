"""Copies a spec's `fixed`, `bounds` and curve slopes onto terms."""

from dataclasses import replace
from math import log2

from costline.estimation.faults import invalid
from costline.estimation.terms.design import Term
from costline.messages import option
from costline.specs.fitting import Constrained, CurveSlope

FIXED_AND_BOUNDS = option("fixed", "fixed") + " and " + option("bounds", "bounds")


def constrained(terms: list[Term], predictor: Constrained, name: str) -> list[Term]:
    """`terms` are those that the predictor of this `name` makes."""
    if not predictor.has_constraint:
        return terms
    if len(terms) != 1:
        raise invalid(
            f"'{name}' has {len(terms)} coefficients, and "
            + FIXED_AND_BOUNDS
            + " speak of one. Leave them out or, for a rating, give its "
            + option("order", '"order"')
            + ".",
            "bounds" if predictor.fixed is None else "fixed",
        )
    low, high = predictor.bounds or (None, None)
    return [_within(terms[0], low, high) if predictor.fixed is None else replace(terms[0], fixed=predictor.fixed)]


def with_slope(term: Term, slope: CurveSlope | None) -> Term:
    """A curve's slope is the share of its cost that is left at each doubling, so its exponent is log2 of that."""
    if slope is None:
        return term
    low, high = (end and log2(end) for end in (slope if isinstance(slope, list) else [slope, slope]))
    return _within(term, low, high)


def _within(term: Term, low: float | None, high: float | None) -> Term:
    return replace(term, fixed=low) if low == high else replace(term, low=low, high=high)
