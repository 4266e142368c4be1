"""Finds wild rows: costs so far from the others that they must be errors, and would dominate a percentage fit."""

from dataclasses import dataclass

import numpy as np

from costline.estimation.arrays import Floats, Ints, squared_lengths
from costline.estimation.error_models.spread import quantile
from costline.estimation.numerics.qr import Decomposition
from costline.estimation.problem import FitProblem
from costline.estimation.terms.transforms import shift_for_zeros

# Real projects miss by factors of 2 to 10. A lost decimal point or a wrong unit gives 100 or more.
WILD_FACTOR = 50
# Two wild rows hide each other, so milder misses are followed up too.
SUSPECT_FACTOR = 15
_FALSE_ALARMS = 0.001
_MOST_WILD = 5
_LEAST_DF = 4
# A row decides a fit when its squared miss is more than this share of all the others'.
_DECISIVE = 0.25


@dataclass(frozen=True)
class _Suspect:
    row: int
    # In logs, from the fit to the rows that were left when it was taken out.
    miss: float
    others: Floats
    is_wild: bool


def wild_rows(problem: FitProblem, in_percentages: bool = False) -> Ints:
    """Positions among the problem's rows, by Rosner's test on a log-log regression: the worst row goes, then the next.

    A fit `in_percentages` feels a cost that is too large far more than a fit in logs does.
    """
    y = np.log(problem.actual)
    if np.ptp(y) < np.log(WILD_FACTOR):
        return np.arange(0)
    x, rows, suspects = _logged_terms(problem), np.arange(problem.rows), list[_Suspect]()
    while len(suspects) < min(_MOST_WILD, max(1, problem.rows // 6)) and (worst := _worst(x, y, rows)):
        suspects.append(worst)
        rows = rows[rows != worst.row]
    while suspects and not suspects[-1].is_wild:
        suspects.pop()
    if not suspects:
        return np.arange(0)
    misses, others = np.array([one.miss for one in suspects]), suspects[-1].others
    scales = [(misses, others), (np.expm1(misses), np.expm1(others))][: 1 + in_percentages]
    decisive = any(own @ own > _DECISIVE * (rest @ rest) for own, rest in scales)
    return np.sort([one.row for one in suspects]) if decisive else np.arange(0)


def _logged_terms(problem: FitProblem) -> Floats:
    """The same whatever the form. With too few rows to fit the terms, a cost is judged by the other costs alone."""
    if problem.rows <= problem.width + 1 + _LEAST_DF:
        return problem.design.x[:, :0]
    x = problem.design.x.copy(order="F")
    for column, term in zip(x.T, problem.terms.terms, strict=True):
        if column.min() >= 0 and column.any() and not any(factor.is_logged for factor in term.factors):
            np.log(column + (0 if column.all() else shift_for_zeros(column)), out=column)
    return x


def _worst(x: Floats, y: Floats, rows: Ints) -> _Suspect | None:
    x, y = (x, y) if len(rows) == len(y) else (x[rows], y[rows])
    fit = Decomposition.of(x, y, None, intercept=True)
    if not fit.has_full_rank:
        x = x[:, fit.independent()]
        fit = Decomposition.of(x, y, None, intercept=True)
    parameters, df = fit.solution(), len(y) - x.shape[1] - 2
    residuals, slack = y - parameters[0] - x @ parameters[1:], np.maximum(1 - squared_lengths(x, fit.root), 1e-6)
    worst = int(np.argmax(residuals**2 / slack))
    miss = residuals[worst] / slack[worst]
    if df < _LEAST_DF - 1 or abs(miss) < np.log(SUSPECT_FACTOR):
        return None
    # Without that row, the parameters move back by this much.
    pull = fit.root @ (np.append(1, x[worst]) @ fit.root) * miss
    others = np.delete(residuals + pull[0] + x @ pull[1:], worst)
    studentized = abs(miss) * np.sqrt(slack[worst] * df / (others @ others))
    is_wild = abs(miss) > np.log(WILD_FACTOR) and studentized > quantile(1 - _FALSE_ALARMS / (2 * len(y)), df)
    return _Suspect(int(rows[worst]), float(miss), others, bool(is_wild))
