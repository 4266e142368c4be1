"""What the data's size and range suggest, before any fit is looked at."""

from collections.abc import Iterator

import numpy as np

from costline.documents.common import Notice
from costline.documents.models import Advice
from costline.errors import quoted
from costline.estimation.faults import form_code, sole
from costline.estimation.model.fitted import FittedModel
from costline.estimation.problem import FitProblem

_NARROW_SPAN, _WIDE_SPAN = 10, 100
_ENOUGH_ROWS, _ROWS_PER_COEFFICIENT = 30, 10


def _spans(problem: FitProblem, model: FittedModel) -> dict[str, float]:
    """Largest over smallest, for the target and each positive predictor. NaN for a target that is not positive."""
    spans = {
        known.name: known.max / known.min
        for known in problem.terms.inputs
        if known.type == "number" and known.min and known.max and known.min > 0
    }
    if not model.classes:
        least = problem.actual.min()
        spans[model.target] = problem.actual.max() / least if least > 0 else np.nan
    return spans


def _rows_recommended(problem: FitProblem) -> tuple[int, str]:
    """A predictor whose coefficient is fixed asks nothing of the rows."""
    return problem.form.rows_recommended(len(problem.terms.predictors) - int(problem.terms.is_fixed.sum()))


def _has_rows_enough(problem: FitProblem) -> bool:
    """Enough to go without a warning, which nearly all cost data would get under the rule of fifty."""
    terms = problem.terms
    slopes = int(np.sum(~terms.is_fixed)) - len(terms.levels_about_average)
    coefficients = problem.intercept + len(problem.form.own_parameters) + slopes
    return problem.rows >= max(_ENOUGH_ROWS, _ROWS_PER_COEFFICIENT * coefficients)


def has_predictors_to_spare(problem: FitProblem) -> bool:
    """Whether several are fitted. A learning curve's own terms are no predictors."""
    free = (term for term in problem.terms.terms if term.fixed is None and not term.reads_lots)
    return len({term.predictor for term in free}) > 1


def advise(problem: FitProblem, model: FittedModel) -> Advice:
    spans = np.array(list(_spans(problem, model).values()))
    narrow = "linear" if (spans <= _NARROW_SPAN).all() else "unclear"
    shape = "nonlinear" if (spans > _WIDE_SPAN).any() else narrow
    return Advice(rows_recommended=_rows_recommended(problem)[0], likely_shape=shape)


def about_the_data(problem: FitProblem, model: FittedModel, advice: Advice) -> Iterator[Notice]:
    if problem.rows < advice.rows_recommended and not _has_rows_enough(problem):
        how = "as priors" if model.takes_priors else "by fixing or bounding a coefficient"
        add = "Use fewer predictors, or add" if has_predictors_to_spare(problem) else "Add"
        yield Notice(
            code="small_sample",
            message=f"With {problem.rows} rows where {advice.rows_recommended} are recommended "
            f"({_rows_recommended(problem)[1]}), the coefficients may move a lot as projects are added. "
            f"{add} what you know from experience {how}.",
        )
    if model.is_a_straight_line and advice.likely_shape == "nonlinear":
        wide = [name for name, span in _spans(problem, model).items() if span > _WIDE_SPAN]
        caveat = f", which needs the rows with no positive '{model.target}' excluded"
        yield Notice(
            code="wide_range",
            message=f"The largest value of {quoted(wide)} is over {_WIDE_SPAN} times the smallest. One straight line "
            "seldom suits both ends of such a range, and the largest projects decide it. Try the "
            + form_code("power")
            + f" form{'' if problem.actual.min() > 0 else caveat}.",
            column=sole(wide),
        )
