"""Judges a model of lots forward in time: each block of later lots is forecast from the lots before it."""

from collections.abc import Callable

import numpy as np

from costline.errors import Refusal
from costline.estimation.arrays import Ints
from costline.estimation.model.fitted import FittedModel
from costline.estimation.problem import FitProblem
from costline.estimation.validation.cross_validation import held_out_design, training_problem
from costline.estimation.validation.metrics import Estimates, pinball_losses
from costline.progress import step


def validate_forward(
    problem: FitProblem, blocks: Ints, fit: Callable[[FitProblem], FittedModel]
) -> Estimates | Refusal:
    """The forecasts of the rows after block 0, or why some block has none."""
    estimate, pinball = np.empty((2, problem.rows))
    count = int(blocks.max())
    for block in range(1, count + 1):
        known, held = blocks < block, blocks == block
        try:
            with step(block - 1, count):
                model = fit(training_problem(problem, known))
        except Refusal as refusal:
            if refusal.code == "too_large":
                raise
            return refusal
        except np.linalg.LinAlgError:
            return Refusal("collinear_terms", "The earlier lots cannot tell the predictors' effects apart.")
        design = held_out_design(problem, model, held)
        line = model.line(design)
        estimate[held] = model.estimate(design, line)
        weights = None if problem.weights is None else problem.weights[held]
        rows = model.row_values(design, line, estimate[held], model.line_variance(design), weights)
        pinball[held] = pinball_losses(problem.actual[held], model.errors.spreads(rows)[0], problem.actual.min())
    later = blocks > 0
    if not np.abs(estimate[later]).max() < 1e150:
        return Refusal("not_converged", "A fit to the earlier lots gives no finite estimate for the later ones.")
    return Estimates(problem.actual[later], estimate[later], pinball[later])
