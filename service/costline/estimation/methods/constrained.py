"""Solves a problem by any method, honouring the coefficients that are fixed, bounded or pooled."""

from dataclasses import replace

import numpy as np

from costline.errors import quoted
from costline.estimation.arrays import Floats
from costline.estimation.faults import codes, form_code, invalid, method_code
from costline.estimation.methods import METHODS, nonlinear, ols, shrinkage
from costline.estimation.methods.method import Method
from costline.estimation.numerics.bounds import bounded
from costline.estimation.problem import FitProblem, Solution
from costline.estimation.terms.design import Terms
from costline.specs.methods import MethodOptions


def solve(problem: FitProblem, options: MethodOptions) -> Solution:
    method, free = METHODS[options.name], problem.free
    _refuse_what_it_cannot_honour(problem, method)
    if method.kind == "curve":
        # It needs the lots even where the slope is fixed, so it keeps to the constraints itself.
        return method.solve(problem, options)
    searches = method.kind != "least_squares" or not free.form.is_straight
    if not free.form.is_straight:
        # A learning curve is not straight even in log space, so `ols` too must search there.
        solution = nonlinear.solve(free, options, method.loss)
    elif free.terms.pooled.any() and method is not shrinkage.SHRINKAGE:
        solution = shrinkage.solve_pooled(free)
    else:
        solution = method.solve(free, options) if free.width or searches else ols.solve(free)
    # Priors come before bounds, since they may draw a coefficient back inside.
    if free.terms.has_bounds and not method.priors(options):
        solution = _within_bounds(free, solution, searches)
    return solution if free is problem else _with_fixed(problem, solution)


def _refuse_what_it_cannot_honour(problem: FitProblem, method: Method) -> None:
    terms, form = problem.terms, problem.form

    def refuse(what: str, able: list[Method]) -> None:
        others = [other.name for other in able if other.suits(form) and other is not method]
        way_out = (
            "Use one of " + codes("method", others) + "."
            if others
            else "Leave that out, or use the " + form_code("power") + " form."
        )
        this_fit = "The " + form_code(form.name) + " form by " + method_code(method.name)
        raise invalid(this_fit + f" cannot {what}. " + way_out, "method")

    if terms.has_bounds and not method.takes_bounds:
        names = [term.name for term in terms.terms if term.is_bounded]
        refuse(f"keep {quoted(names)} within bounds", [one for one in METHODS.values() if one.takes_bounds])
    if terms.pooled.any() and not (method.pools and form.is_straight):
        refuse("pool a category", [one for one in METHODS.values() if one.pools and form.is_straight])
    if method.loss.removes_bias and form.slopes_carry_units and (terms.has_bounds or problem.free is not problem):
        refuse("fix or bound a slope, since it scales them all to remove its bias", [nonlinear.MUPE, nonlinear.NLS])


def _within_bounds(problem: FitProblem, solution: Solution, searches: bool) -> Solution:
    """Projects least squares onto the bounds, so its folds need refitting. Newton's method has kept to them."""
    parameters, root = bounded(solution.parameters, solution.root, *problem.terms.bounds(len(solution.parameters)))
    refined = solution.refined if root is solution.root else None
    by_fold = solution.by_fold if searches else None
    return replace(solution, parameters=parameters, root=root, refined=refined, by_fold=by_fold, tuning_error=None)


def _with_fixed(problem: FitProblem, solution: Solution) -> Solution:
    """A solution for the free terms, with the fixed ones back in their places."""
    terms, fitted = problem.terms, problem
    if solution.narrowed:
        fitted = problem.keeping(np.flatnonzero(terms.is_fixed | np.isin(terms.names, solution.narrowed.terms.names)))
    by_fold = solution.by_fold
    return replace(
        solution,
        parameters=_filled(solution.parameters, fitted.terms, fitted.terms.fixed_values),
        root=_filled(solution.root.T, fitted.terms, 0).T,
        by_fold=_filled(by_fold, terms, terms.fixed_values) if isinstance(by_fold, np.ndarray) else by_fold,
        narrowed=fitted if solution.narrowed else None,
        refined=None,
    )


def _filled(free: Floats, terms: Terms, values: Floats | float) -> Floats:
    """Inserts `values` for the fixed terms along the last axis of `free`."""
    leading = free.shape[-1] - np.count_nonzero(~terms.is_fixed)
    is_fixed = np.append(np.zeros(leading, dtype=bool), terms.is_fixed)
    whole = np.empty((*free.shape[:-1], len(is_fixed)))
    whole[..., ~is_fixed], whole[..., is_fixed] = free, values
    return whole
