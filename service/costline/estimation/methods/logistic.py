"""Logistic regression: mean deviance + l2 * Σb², on standardised predictors."""

import numpy as np

from costline.documents.details import LogisticDetails
from costline.errors import Refusal, quoted
from costline.estimation.arrays import Floats
from costline.estimation.error_models.losses import BINOMIAL_DEVIANCE
from costline.estimation.links import LOGIT
from costline.estimation.methods.method import Method
from costline.estimation.methods.training_sets import folds_of, training_sets
from costline.estimation.numerics.newton import minimise
from costline.estimation.numerics.qr import Decomposition, uncentred
from costline.estimation.numerics.surface import Goal, Surface
from costline.estimation.problem import FitProblem, Solution
from costline.messages import option
from costline.specs.methods import Logistic


def solve(problem: FitProblem, options: Logistic) -> Solution:
    if not np.ptp(problem.actual):
        raise Refusal("separation", "The rows fitted hold only one of the classes.", path=("target",))
    if not options.l2:
        problem.require_rows()
        problem.require_independent_terms()
    surface = Surface(problem.design.x, problem.shares, problem.intercept, problem.restrictions)
    goal = Goal(BINOMIAL_DEVIANCE, LOGIT, problem.actual)
    fits: list[Floats] = []
    nearby = np.zeros(problem.width + 1)
    for sets in training_sets(problem, surface.leading):
        ridge = options.l2 * np.column_stack([0 * sets.rank, (sets.deviation / surface.deviation) ** 2])
        found, _, settled = minimise(surface, goal, sets, nearby * sets.free, ridge, most_steps=60)
        # The loss is convex, so the search fails to settle only when the best fit lies at infinity.
        if not fits and not settled[0]:
            raise _separation(problem, found[0, 1:])
        found[~settled | ~(sets.has_residual_df | bool(options.l2))] = np.nan
        fits.append(surface.natural(found))
        if len(fits) == 1:
            # Later folds set out from the answer on all rows.
            nearby, own_ridge = found[0], ridge[0]
    parameters = np.concatenate(fits)
    by_fold = folds_of(
        parameters,
        Refusal("separation", "The classes separate in a fold. Set " + option("l2", "l2") + ".", path=("method", "l2")),
    )
    weights = problem.weighted(goal.loss.line_weights(LOGIT, surface.line(nearby[None])[0]))
    details = LogisticDetails(l2=options.l2)
    if not options.l2:
        root = Decomposition.of(problem.design.x, problem.y, weights, problem.intercept).root
        used = problem.width + problem.intercept
        return Solution(parameters[0], root, used, "asymptotic", goal.loss, details, by_fold)
    root, effective = _penalised_root(problem, surface, weights, own_ridge)
    return Solution(parameters[0], root, effective, "residuals", goal.loss, details, by_fold)


LOGISTIC = Method(
    "logistic",
    solve,
    complexity=20,
    takes_bounds=True,
    kind="classifier",
    loss=BINOMIAL_DEVIANCE,
    shrinks=lambda options: options.l2 > 0,
)


def _penalised_root(problem: FitProblem, surface: Surface, weights: Floats, ridge: Floats) -> tuple[Floats, float]:
    """The root of the penalised information's inverse, and the degrees of freedom used."""
    first = int(not problem.intercept)
    basis = surface.basis[first:]
    information = (basis * weights) @ basis.T
    values, vectors = np.linalg.eigh(information + np.diag(ridge[first:] * problem.rows * problem.mean_weight))
    scaled = vectors / np.sqrt(np.maximum(values, 1e-15 * values[-1]))
    root = np.pad(scaled, ((first, 0), (0, 0))) / np.append(1, surface.deviation)[:, None]
    return uncentred(root, surface.center), float(np.sum(information @ scaled * scaled))


def _separation(problem: FitProblem, runaway: Floats) -> Refusal:
    yes, no = (problem.design.x[problem.actual == value] for value in (1, 0))
    alone = (yes.min(axis=0) >= no.max(axis=0)) | (no.min(axis=0) >= yes.max(axis=0))
    culprits = alone if alone.any() else np.abs(runaway) >= 0.1 * np.abs(runaway).max(initial=0)
    names = [problem.terms.names[index] for index in np.flatnonzero(culprits)]
    return Refusal(
        "separation",
        f"The two classes are split perfectly, in all or some rows, by {quoted(names)}, so the odds have no "
        "finite best value. Drop that predictor, or add a penalty: "
        + option("l2", '{"name": "logistic", "l2": 0.01}')
        + ".",
        path=problem.field_of(int(culprits.argmax())) if names else (),
    )
