"""The table of coefficients, in the predictors' own units."""

from fractions import Fraction
from math import comb

import numpy as np
from scipy.special import ndtr, stdtr

from costline.documents.models import Coefficient
from costline.estimation.arrays import Floats
from costline.estimation.error_models.spread import quantile
from costline.estimation.model.fitted import FittedModel
from costline.estimation.numerics.qr import Decomposition


def _expansion(model: FittedModel) -> list[tuple[int, int, Fraction]]:
    """Multiplying out (x - center)^k moves (to, from, share) of one parameter to a lower power's."""
    moves = []
    for index, term in enumerate(model.terms.terms, start=1):
        factor = term.factors[0]
        for power in range(factor.power if factor.center else 0):
            share = comb(factor.power, power) * Fraction(-factor.center) ** (factor.power - power)
            moves.append((index - factor.power + power if power else 0, index, share))
    return moves


def in_raw_powers(model: FittedModel, array: Floats) -> Floats:
    """A parameter vector, or the rows of a root, for powers of x itself."""
    raw = array.copy()
    for to, source, share in _expansion(model):
        raw[to] += float(share) * array[source]
    return raw


def _raw_estimates(model: FittedModel, precise: list[Fraction] | None) -> Floats:
    moves = _expansion(model)
    if not moves:
        return model.parameters
    # The sums cancel heavily, so they are taken exactly.
    centred = precise or [Fraction(value) for value in model.parameters.tolist()]
    raw = list(centred)
    for to, source, share in moves:
        raw[to] += share * centred[source]
    return np.array([float(min(max(value, -Fraction(10**308)), Fraction(10**308))) for value in raw])


def variance_inflation(model: FittedModel, decomposition: Decomposition) -> Floats:
    if not _expansion(model):
        return decomposition.inflation
    to_raw = in_raw_powers(model, np.eye(len(model.parameters)))[1:, 1:]
    lengths = np.linalg.norm(np.linalg.solve(to_raw.T, decomposition.r[1:-1, 1:-1].T), axis=1)
    return np.sum((to_raw @ decomposition.inverse[1:] * lengths[:, None]) ** 2, axis=1)


def coefficient_table(
    model: FittedModel,
    tests: bool,
    inflation: Floats | None = None,
    precise: list[Fraction] | None = None,
) -> list[Coefficient]:
    """`tests` is for coefficients that rest on the data alone, with no prior or published figure among them."""
    estimates, df = _raw_estimates(model, precise), model.uncertainty.df
    columns = {"estimate": estimates}
    if model.uncertainty.formal:
        errors = model.uncertainty.unit * np.linalg.norm(in_raw_powers(model, model.uncertainty.root), axis=1)
        if not tests:
            # A published coefficient without a standard error is held fixed, which is not to know it exactly.
            errors[errors == 0] = np.nan
        errors[len(errors) - len(model.slopes) :][model.is_held] = np.nan
        margin = quantile(0.975, df) * errors
        columns |= {"std_error": errors, "lower": estimates - margin, "upper": estimates + margin}
        if tests:
            ratios = np.where(errors > 0, estimates / errors, np.nan)
            tail = ndtr(-np.abs(ratios)) if df is None else stdtr(df, -np.abs(ratios))
            columns |= {"statistic": ratios, "p_value": 2 * tail}
    if inflation is not None:
        columns["vif"] = np.append(np.full(len(estimates) - len(inflation), np.nan), inflation)
    if model.classes:
        columns["odds_ratio"] = np.exp(estimates)
    rows = zip(model.parameter_names, *(column.tolist() for column in columns.values()), strict=True)
    table = [Coefficient(**dict(zip(("term", *columns), row, strict=True))) for row in rows]
    return table if model.intercept else table[1:]
