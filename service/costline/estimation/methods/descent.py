"""Gradient descent on the mean squared error, over standardised predictors."""

from dataclasses import replace
from math import ceil

import numpy as np

from costline.documents.details import DescentDetails
from costline.errors import Refusal
from costline.estimation.arrays import Floats, ratio
from costline.estimation.batches import Batch
from costline.estimation.faults import method_code
from costline.estimation.methods import ols
from costline.estimation.methods.method import Method
from costline.estimation.numerics.gram import Summary
from costline.estimation.problem import FitProblem, Solution
from costline.estimation.validation.tuning import search
from costline.messages import option
from costline.progress import checkpoint
from costline.specs.methods import GradientDescent

_CHECK_EVERY = 100
_LOSSES_REPORTED = 1000


def solve(problem: FitProblem, options: GradientDescent) -> Solution:
    exact = ols.least_squares(problem)
    # Along a flat direction a small gradient can still be far from the minimum.
    tolerance = options.tolerance / problem.decomposition.condition**2

    def path(batch: Batch) -> tuple[Floats, list[float]]:
        slopes, losses = _descend(batch.summary, options, tolerance)
        slopes[batch.summary.lacks_freedom()] = np.nan
        return slopes[:, None], losses

    found = search(problem, path, fold_failure=Refusal("not_converged", "The descent did not settle in a fold."))
    lengths, losses = problem.decomposition.lengths, found.notes
    miss = np.linalg.norm((found.parameters - exact.parameters)[1:] * lengths)
    if not miss <= max(1e-6, 100 * options.tolerance) * np.linalg.norm(exact.parameters[1:] * lengths) + 1e-300:
        raise _why_unsettled(losses, options)
    stride = ceil(len(losses) / _LOSSES_REPORTED)
    details = DescentDetails(iterations=len(losses) - 1, loss=[*losses[:-1:stride], losses[-1]], loss_every=stride)
    return replace(exact, parameters=found.parameters, refined=None, details=details, by_fold=found.by_fold)


def _descend(summary: Summary, options: GradientDescent, tolerance: float) -> tuple[Floats, list[float]]:
    """Solves gram @ b = xy in every set: by fixed steps at a given rate, or else by conjugate gradients.

    Gives the slopes, sets by terms and NaN where a set did not arrive, and the first set's loss at each step.
    """
    slopes, downhill = np.zeros_like(summary.xy), summary.xy.copy()
    heading, size = downhill.copy(), np.vecdot(downhill, downhill)
    goal, earlier = tolerance**2 * size, size
    running, losses = size > goal, [float(summary.yy[0])]
    for iteration in range(1, options.max_iterations + 1):
        if not running.any():
            break
        image = summary.times(heading[:, None])[:, 0]
        if options.learning_rate is None:
            curvature = np.vecdot(heading, image)
            running &= curvature > 1e-14 * np.vecdot(heading, heading)
            step = ratio(size, curvature, running)
        else:
            step = 2 * options.learning_rate * running
        slopes += step[:, None] * heading
        downhill -= step[:, None] * image
        previous, size = size, np.vecdot(downhill, downhill)
        heading = downhill if options.learning_rate else downhill + ratio(size, previous, running)[:, None] * heading
        if running[0]:
            losses.append(max(0.0, float(summary.yy[0] - slopes[0] @ (summary.xy[0] + downhill[0]))))
        running &= (size > goal) & (size < 1e30 * summary.yy)
        if iteration % _CHECK_EVERY == 0:
            checkpoint()
            if options.learning_rate:
                # Fixed steps only slow down, so a pace that cannot reach the goal now never will.
                running &= size * (size / earlier) ** ((options.max_iterations - iteration) / _CHECK_EVERY) <= goal
                earlier = size
    slopes[~(size <= np.maximum(goal, 1e-28 * summary.yy))] = np.nan
    return slopes, losses


def _why_unsettled(losses: list[float], options: GradientDescent) -> Refusal:
    steps, rate = f"{options.max_iterations:,} steps", option("learning_rate", "learning_rate")
    if options.learning_rate is not None:
        fault = "diverges" if losses[-1] > losses[0] else f"cannot reach the minimum in {steps}"
        message = "At a " + rate + f" of {options.learning_rate:g} the descent {fault}. "
        message += "Leave " + rate + " out, and Costline chooses the steps."
        return Refusal("not_converged", message, path=("method", "learning_rate"))
    if len(losses) > options.max_iterations:
        message = f"The descent had not reached the minimum after {steps}. Raise " + option(
            "max_iterations", "max_iterations"
        )
        return Refusal("not_converged", message + ".", path=("method", "max_iterations"))
    message = "The predictors are too nearly dependent for a descent to find the minimum. Use " + method_code("ols")
    return Refusal("not_converged", message + ".", path=("method",))


GRADIENT_DESCENT = Method("gradient_descent", solve, complexity=30, takes_bounds=True)
