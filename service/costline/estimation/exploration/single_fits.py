"""Fits the target to one column in each form that suits it, and scores every row as if it had been left out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from costline.columns import Column
from costline.estimation.arrays import Floats, Mask, has_two_values, ratio
from costline.estimation.exploration.ranking_target import FEWEST_ROWS, RankingTarget
from costline.estimation.forms import FORMS
from costline.estimation.forms.form import Form
from costline.estimation.links import IDENTITY
from costline.estimation.terms.transforms import TRANSFORMS, shift_for_zeros

# As in a comparison, a simpler form is preferred while its error is within 1% of the best.
_NEAR_TIE = 1.01**2
# Past this leverage, the other rows say nothing of the slope.
_ALONE = 1 - 1e-9


class SingleFit(NamedTuple):
    form: Form
    r2: float
    # What was added to the column, so that its zeros have a log.
    shift: float | None


def best_fit(column: Column, target: RankingTarget) -> SingleFit | None:
    """`column` holds only the target's rows. None if no form can be fitted to it."""
    known = ~np.isnan(column.values)
    x = column.values[known]
    if len(x) < FEWEST_ROWS or x.min() == x.max():
        return None
    fits = list(_fits(column, known, target))
    least = min(1 - fit.r2 for fit in fits)
    best = next(fit for fit in fits if 1 - fit.r2 <= _NEAR_TIE * least + 1e-12)
    # Any form can pass through each level's average. The fits differ only in the scale on which they take it.
    shows_no_shape = column.type == "category" or has_two_values(x)
    return best._replace(form=FORMS["linear"]) if shows_no_shape else best


def _fits(column: Column, known: Mask, target: RankingTarget) -> Iterator[SingleFit]:
    x, actual = column.values[known], target.actual[known]
    for form in FORMS.values():
        transform = TRANSFORMS[form.transform if column.type == "number" else "none"]
        if not form.is_straight or (form.link is not IDENTITY and target.scale != "log"):
            continue
        shift = None
        if transform.domain and transform.domain.refuses(x).any():
            if x.min() < 0 or np.ptp(x[x > 0]) == 0:
                continue
            shift = shift_for_zeros(x)
        y = form.link.to_line(actual)
        line = _level_means(x, y) if column.type == "category" else _line(transform.apply(x + (shift or 0)), y)
        estimates = target.average_of_the_others.copy()
        estimates[known] = np.where(np.isnan(line), estimates[known], form.link.from_line(line))
        yield SingleFit(form, target.r2(estimates), shift)


def _line(x: Floats, y: Floats) -> Floats:
    """Least squares without each row, from the one fit and its leverages. NaN where the others give no slope."""
    x = x / np.abs(x).max()
    x = x - x.mean()
    direction = x / np.sqrt(x @ x)
    residuals = y - y.mean()
    residuals = residuals - direction * (direction @ residuals)
    leverage = 1 / len(x) + direction**2
    return np.where(leverage < _ALONE, y - residuals / (1 - leverage), np.nan)


def _level_means(codes: Floats, y: Floats) -> Floats:
    """The mean of the other rows of each row's level. NaN where there are none."""
    level = np.unique(codes, return_inverse=True)[1]
    others = np.bincount(level)[level].astype(float) - 1
    return np.where(others > 0, ratio(np.bincount(level, y)[level] - y, others, others > 0), np.nan)
