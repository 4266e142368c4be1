"""Ordinary and weighted least squares."""

from dataclasses import replace

import numpy as np

from costline.estimation.arrays import Floats, ratio
from costline.estimation.batches import Batch
from costline.estimation.methods.method import Method
from costline.estimation.problem import FOLDS_BY_PRODUCTS_UP_TO, FitProblem, Solution
from costline.estimation.validation.tuning import search

# Refinement is cheap below this many cells. Above it, it runs only past this condition number.
_SMALL = 20_000
_REFINE_PAST = 300
# A fold's coefficients are never shown, and its predictions lose far fewer digits than they do.
_REFINE_FOLDS_PAST = 1e6


def solve(problem: FitProblem, options: object = None) -> Solution:
    solution = least_squares(problem)
    if problem.purpose != "validated" or problem.decomposition.condition > FOLDS_BY_PRODUCTS_UP_TO:
        return solution
    return replace(solution, by_fold=search(problem, _path).by_fold)


def least_squares(problem: FitProblem) -> Solution:
    problem.require_rows()
    problem.require_independent_terms()
    decomposition, x = problem.decomposition, problem.design.x
    parameters, refined = decomposition.solution(), None
    refine_past = 0 if x.size <= _SMALL else _REFINE_PAST
    if decomposition.condition > (_REFINE_FOLDS_PAST if problem.purpose == "fold" else refine_past):
        refined = decomposition.refined((x, problem.terms.rounding(problem.values, x)), problem.y, problem.weights)
        parameters = np.array(refined.parameters, dtype=float)
    used = problem.width + problem.intercept
    return Solution(parameters, decomposition.root, used, "exact", refined=refined)


def _path(batch: Batch) -> tuple[Floats, None]:
    """Terms that coincide in one fold share their effect there, whatever their order."""
    summary = batch.summary
    values, vectors = summary.spectrum
    slopes = ratio(np.matvec(vectors, summary.xy), values, values > 0)[:, None] @ vectors
    slopes[summary.lacks_freedom()] = np.nan
    return slopes, None


OLS = Method("ols", solve, complexity=10, takes_bounds=True, pools=True)
# Priors update the least-squares model once it is built.
BAYES = Method("bayes", solve, complexity=50, takes_bounds=True, pools=True, priors=lambda options: options.priors)
