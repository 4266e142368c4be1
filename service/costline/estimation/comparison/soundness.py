"""Objections that a reviewer would raise to a candidate, whatever its score."""

from enum import Enum

import numpy as np

from costline.estimation.error_models.spread import quantile
from costline.estimation.fitter import FitResult
from costline.estimation.results.description import Scored

_ROWS_PER_COEFFICIENT = 10
_LOWEST_PERCENTILE = 0.01
_GROWING = quantile(0.95, None)


class Objection(Enum):
    """Each completes "it is passed over because"."""

    NEGATIVE = "its interval goes below zero for items like the smallest"
    UNEVEN = "its interval does not hold across sizes"
    FEW_ROWS = "it is not shrunk, and has few rows for its coefficients"
    RISING = "it has a learning or rate slope above 100%"


def objection_to(fit: FitResult, scored: Scored) -> Objection | None:
    model, codes = fit.model, {warning.code for warning in fit.warnings}
    if "negative_learning" in codes:
        return Objection.RISING
    if model.classes or model.terms.has_lots or scored.train.actual.min() < 0:
        return None
    # Where some items cost nothing, an interval of one width must reach below zero for them.
    if not model.misses_by_shares and (scored.train.actual.min() == 0 or _lowest_bound(scored) <= 0):
        return Objection.NEGATIVE
    # Errors that grow with the cost are the rule, so it takes less evidence of that than a warning does.
    if "heteroscedastic" in codes or (not model.misses_by_shares and scored.residuals.scatter_trend > _GROWING):
        return Objection.UNEVEN
    # An exponent that is off by chance is multiplied up on the next large project.
    is_unshrunk_product = model.link.multiplies and model.uncertainty.formal and len(model.slopes) > 1
    too_few_rows = len(scored.train.actual) < _ROWS_PER_COEFFICIENT * scored.parameters
    return Objection.FEW_ROWS if is_unshrunk_product and too_few_rows else None


def _lowest_bound(scored: Scored) -> float:
    """The lowest percentile of any item that would not be flagged as an extrapolation."""
    train, model = scored.train, scored.train.model
    assert model.region
    lowest = train.estimate.min()
    if model.is_a_straight_line:
        # Such an item lies within each term's range, and within the ellipsoid of the rows' leverage.
        x, line = train.design.x, scored.residuals.line
        corner = model.parameters[0] + np.minimum(x.min(axis=0) * model.slopes, x.max(axis=0) * model.slopes).sum()
        mean = np.average(line, weights=train.weights)
        explained = np.average((line - mean) ** 2, weights=train.weights)
        leverage = model.region.limit * (len(line) if train.weights is None else train.weights.sum())
        lowest = max(corner, mean - np.sqrt(max(leverage - 1, 0) * explained))
    noise = 1 / (model.weighting.mean if model.weighting else 1)
    reach = quantile(_LOWEST_PERCENTILE, model.uncertainty.df) * np.sqrt(noise + scored.residuals.line_variance.max())
    return float(lowest + reach * (model.uncertainty.sigma or 0))
