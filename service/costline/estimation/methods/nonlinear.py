"""Nonlinear least squares, MUPE and ZMPE in the target's units, and learning curves in log space."""

from functools import partial
from itertools import islice

import numpy as np

from costline.errors import Refusal
from costline.estimation.arrays import Floats, ratio
from costline.estimation.error_models.losses import GAMMA_DEVIANCE, IN_TARGET_UNITS, PERCENTAGE_ERROR, Loss
from costline.estimation.faults import form_code, method_code
from costline.estimation.methods.method import Method
from costline.estimation.methods.training_sets import folds_of, training_sets
from costline.estimation.numerics.newton import Minimum, minimise
from costline.estimation.numerics.qr import Decomposition
from costline.estimation.numerics.surface import Goal, Sets, Surface
from costline.estimation.problem import FitProblem, Solution, Support
from costline.specs.methods import MethodName, MethodOptions

# With more rows than this, no single row can make a local minimum, so only the best start is followed.
_MANY_ROWS = 200


def solve(problem: FitProblem, options: MethodOptions, loss: Loss) -> Solution:
    form, leading = problem.form, 1 + len(problem.form.own_parameters)
    count = problem.width + leading * problem.intercept
    # Removing the bias costs a degree of freedom, except in a factor, where that alone fixes the answer.
    spare = int(loss.removes_bias and count > 1)
    problem.require_rows(leading - 1 + spare)
    problem.require_independent_terms()
    # The search sees the target divided by its size, so that units change nothing. A product with no intercept cannot.
    unit = float(np.abs(problem.actual).mean()) if problem.intercept or form.slopes_carry_units else 1.0
    restrictions = problem.restrictions.divided(unit if form.slopes_carry_units else 1)
    surfaces = form.surfaces(problem.design, problem.shares, problem.intercept, restrictions)
    searches = [
        _Attempt(problem, one, loss, unit) for one in islice(surfaces, 1 if problem.rows > _MANY_ROWS else None)
    ]
    parameters = np.concatenate([_best_fit(searches, sets) for sets in training_sets(problem, leading, spare)])
    root = _covariance_root(problem, parameters[0], loss)
    if root is None:
        raise Refusal(
            "not_converged",
            "The "
            + form_code(form.name)
            + " form has no finite best fit to these rows by "
            + method_code(options.name)
            + ": the search did not settle. Check for an outlying row, or try "
            + form.fallback
            + ".",
            path=("form",),
        )
    by_fold = folds_of(
        parameters, Refusal("not_converged", method_code(options.name) + " found no fit in one of the folds.")
    )
    inference: Support = "residuals" if loss.removes_bias else "asymptotic"
    return Solution(parameters[0], root, count + spare, inference, loss, by_fold=by_fold)


def _method(name: MethodName, loss: Loss, complexity: int) -> Method:
    return Method(name, partial(solve, loss=loss), complexity, kind="search", loss=loss, takes_bounds=True)


MUPE = _method("mupe", GAMMA_DEVIANCE, complexity=40)
ZMPE = _method("zmpe", PERCENTAGE_ERROR, complexity=41)
NLS = _method("nls", IN_TARGET_UNITS, complexity=42)


def _covariance_root(problem: FitProblem, parameters: Floats, loss: Loss) -> Floats | None:
    """The root of (J'WJ)^-1, for the Jacobian J and the IRLS weights W, if that is finite."""
    form, design = problem.form, problem.design
    if problem.offset is not None:
        # An offset is one more term, whose coefficient is 1.
        design, parameters = design._replace(x=np.column_stack([design.x, problem.offset])), np.append(parameters, 1)
    line = form.line(parameters, design)
    jacobian = form.gradient(parameters, design)[:, : len(form.own_parameters) + problem.width]
    weights = problem.weighted(loss.line_weights(form.link, line))
    if not (np.isfinite(weights).all() and np.isfinite(jacobian).all() and np.isfinite(parameters).all()):
        return None
    decomposition = Decomposition.of(jacobian, problem.actual, weights, problem.intercept)
    return decomposition.root if decomposition.has_full_rank else None


class _Attempt:
    """One parametrisation of the form, with its starting points."""

    def __init__(self, problem: FitProblem, surface: Surface, loss: Loss, unit: float) -> None:
        self._form, self._surface, self._many_rows = problem.form, surface, problem.rows > _MANY_ROWS
        self._unit, self._goal = unit, Goal(loss, problem.form.link, problem.actual / unit)
        # On many rows, later folds set out from the first answer.
        self._nearby: Floats | None = None

    def _starts(self, sets: Sets) -> list[Floats]:
        if self._nearby is not None:
            return [self._nearby * sets.free]
        starts = list(self._surface.starts(self._goal, sets))
        return [self._surface.best(starts, self._goal, sets)] if self._many_rows else starts

    def run(self, sets: Sets) -> Minimum:
        """Runs Newton's method from every start in every set. Parameters are returned as the model holds them."""
        goal, starts = self._goal, self._starts(sets)
        tiled = sets.take(np.tile(np.arange(len(sets)), len(starts)))
        found = minimise(self._surface, goal, tiled, np.vstack(starts))
        if self._nearby is None and self._many_rows and found.settled[0]:
            self._nearby = found.parameters[0]
        scale = np.full(len(tiled), self._unit)
        if goal.loss.removes_bias:
            estimate = goal.link.from_line(self._surface.line(found.parameters))
            scale *= np.vecdot(ratio(goal.actual, estimate, tiled.shares > 0), tiled.shares)
        return found._replace(parameters=self._form.multiplied(self._surface.natural(found.parameters), scale))


def _best_fit(searches: list[_Attempt], sets: Sets) -> Floats:
    """Each set's best parameters, or NaN where a diverging search reached a lower loss."""
    each = np.arange(len(sets))
    parameters, losses, settled = map(np.concatenate, zip(*(search.run(sets) for search in searches), strict=True))
    optima = np.where(settled, losses, np.inf).reshape(-1, len(each))
    best = parameters[optima.argmin(axis=0) * len(each) + each]
    lowest = optima.min(axis=0) <= 1.001 * losses.reshape(optima.shape).min(axis=0) + 1e-20
    best[~(lowest & np.isfinite(optima.min(axis=0)) & sets.has_residual_df)] = np.nan
    return best
