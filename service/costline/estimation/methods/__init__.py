"""Each method is a function from a problem and its options to a solution."""

from collections.abc import Callable
from typing import Any

from costline.estimation import forms
from costline.estimation.methods import (
    components,
    descent,
    logistic,
    nonlinear,
    ols,
    penalised,
    stepwise,
    subsets,
)
from costline.estimation.problem import Problem, Solution
from costline.schemas.methods import Components, ElasticNet, Lasso, Logistic, MethodOptions, Ridge

# In order of simplicity, which breaks near ties in a comparison.
SOLVERS: dict[str, Callable[[Problem, Any], Solution]] = {
    "ols": ols.solve,
    "logistic": logistic.solve,
    "gradient_descent": descent.solve,
    "mupe": nonlinear.solve,
    "zmpe": nonlinear.solve,
    "nls": nonlinear.solve,
    # Priors update the least-squares model once it is built.
    "bayes": ols.solve,
    "stepwise": stepwise.solve,
    "best_subsets": subsets.solve,
    "ridge": penalised.solve,
    "lasso": penalised.solve,
    "elastic_net": penalised.solve,
    "pcr": components.solve,
    "pls": components.solve,
}
IN_TARGET_UNITS = ("nls", "mupe", "zmpe")


def solve(problem: Problem, options: MethodOptions) -> Solution:
    # A learning curve is not straight even in log space, so `ols` too must iterate there.
    return SOLVERS["nls" if problem.form in forms.CURVES else options.name](problem, options)


def weighs_each_term(options: MethodOptions) -> bool:
    """Whether the answer depends on the terms themselves, and not only on what they span."""
    if isinstance(options, Ridge | Lasso | ElasticNet):
        return penalised.penalties(options) != (0, 0)
    return isinstance(options, Components) or (isinstance(options, Logistic) and options.l2 > 0)
