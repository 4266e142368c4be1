"""Stepwise selection: forward, backward, or both ways from the empty model."""

from dataclasses import replace

import numpy as np

from costline.documents.details import StepwiseDetails, StepwiseMove, StepwisePoint
from costline.estimation.arrays import Floats, Mask
from costline.estimation.batches import Batch
from costline.estimation.methods import ols
from costline.estimation.methods.method import Method
from costline.estimation.methods.selection import selected
from costline.estimation.numerics import sweep
from costline.estimation.numerics.gram import Summary
from costline.estimation.problem import FitProblem, Solution
from costline.estimation.validation.tuning import search
from costline.progress import checkpoint
from costline.specs.methods import Stepwise

_REAL_GAIN = 1 - 1e-10


def solve(problem: FitProblem, options: Stepwise) -> Solution:
    if options.direction == "backward":
        problem.require_rows()
    problem.require_independent_terms()
    if not problem.width:
        return ols.solve(problem)
    predictors = len(np.unique(problem.terms.owners))
    points = min(predictors, problem.rows - 1) + 1 if options.criterion == "cv" else 1

    def path(batch: Batch) -> tuple[Floats, list[StepwiseMove]]:
        return _walk(batch.summary, problem, options, points)

    found = search(problem, path, points)
    solution, names = selected(problem, found)
    details = StepwiseDetails(selected=names, steps=found.notes)
    if options.criterion == "cv":
        details.path = found.curve([StepwisePoint(size=size) for size in range(points)])
    return replace(solution, details=details)


def _walk(summary: Summary, problem: FitProblem, options: Stepwise, points: int) -> tuple[Floats, list[StepwiseMove]]:
    """By a criterion: the best move, until none helps. By `cv`: the best model met at each size.

    Gives the slopes as sets by sizes by terms, and the first set's moves.
    """
    models = sweep.Models(summary, problem.terms)
    if options.direction == "backward":
        models.enter(~models.chosen)
    criterion_factors, each = sweep.criterion_factors(summary, options.criterion), models.set
    if not problem.is_tall:
        # With more terms than rows, AIC and BIC would go on adding noise until the fit was exact.
        criterion_factors[np.arange(problem.width + 1) > summary.rows[:, None] // 2] = np.inf
    slopes = np.full((len(each), points, problem.width), np.nan)
    least_rss = np.full((len(each), models.chosen.shape[1] + 1), np.inf)
    # A backward walk cannot start from a model with no residual freedom.
    sound = np.isfinite(criterion_factors[each, models.inside.sum(axis=1)])
    running, steps = sound.copy(), list[StepwiseMove]()
    while running.any():
        checkpoint()
        count, size = models.chosen.sum(axis=1), models.inside.sum(axis=1)
        rss, sizes = models.after_moves()
        allowed = models.may_move() & (models.chosen | (sizes > size[:, None]))
        if options.direction != "both":
            allowed &= models.chosen == (options.direction == "backward")
        if options.criterion == "cv":
            better = running & (models.rss < least_rss[each, count])
            least_rss[better, count[better]] = models.rss[better]
            slopes[better, count[better]] = models.slopes[better]
            if options.direction == "both":
                allowed &= _floating(models.chosen, allowed & (rss < _REAL_GAIN * least_rss[each, count - 1, None]))
        scores = np.where(allowed, rss * criterion_factors[each[:, None], sizes], np.inf)
        move = scores.argmin(axis=1)
        to_beat = np.inf if options.criterion == "cv" else _REAL_GAIN * models.rss * criterion_factors[each, size]
        running &= scores[each, move] < to_beat
        if running[0]:
            steps.append(
                StepwiseMove(
                    action="remove" if models.chosen[0, move[0]] else "add",
                    predictor=problem.terms.predictors[models.predictors[move[0]]].name,
                    r2=1 - float(rss[0, move[0]]),
                )
            )
        models.move(move, running)
    if options.criterion != "cv":
        slopes[sound, 0] = models.slopes[sound]
    # A set that ran out of predictors repeats its last model for the larger sizes.
    for point in range(1, points):
        unreached = np.isnan(slopes[:, point, 0])
        slopes[unreached, point] = slopes[unreached, point - 1]
    return slopes, steps


def _floating(chosen: Mask, improves: Mask) -> Mask:
    """Remove a predictor whenever that beats the best smaller model so far, and otherwise add one."""
    removals = chosen & improves
    return np.where(removals.any(axis=1, keepdims=True), removals, ~chosen)


STEPWISE = Method("stepwise", solve, complexity=60)
