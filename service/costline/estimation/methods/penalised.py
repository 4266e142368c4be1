"""Ridge, lasso and elastic net: RSS/n + l1 * Σ|b| + l2 * Σb², on standardised predictors."""

from dataclasses import replace

import numpy as np

from costline.documents.details import PenaltyDetails, PenaltyPoint
from costline.errors import Refusal
from costline.estimation.arrays import Floats
from costline.estimation.batches import Batch
from costline.estimation.faults import codes
from costline.estimation.methods import ols
from costline.estimation.methods.method import Method
from costline.estimation.methods.subspace import Standardised
from costline.estimation.numerics import lasso_path
from costline.estimation.problem import FitProblem, Solution
from costline.estimation.validation.tuning import TunedPath, search
from costline.messages import option
from costline.specs.methods import ElasticNet, Lasso, Ridge

_POINTS = 100
_RIDGE_L2 = np.geomspace(1e4, 1e-6, _POINTS)
_L2_BESIDE_TUNED_L1 = np.array([1, 0.2, 0.03, 0.003, 1e-4])
_L2_BESIDE_GIVEN_L1 = np.geomspace(100, 1e-4, 13)
_TERMS_IN_PATH = 30

_UNSETTLED = Refusal(
    "not_converged",
    "The lasso path could not be followed to this penalty: the predictors are too nearly dependent. "
    "Use a larger " + option("l1", "l1") + ", or " + codes("method", ["elastic_net", "ridge"], " or ") + ".",
    path=("method", "l1"),
)


def _penalties(options: Ridge | Lasso | ElasticNet) -> tuple[float | None, float | None]:
    return getattr(options, "l1", 0.0), getattr(options, "l2", 0.0)


def solve(problem: FitProblem, options: Ridge | Lasso | ElasticNet) -> Solution:
    l1, l2 = _penalties(options)
    if (l1 == 0 and l2 == 0) or not problem.width:
        return replace(ols.solve(problem), details=PenaltyDetails(l1=l1 or 0.0, l2=l2 or 0.0, path=[]))
    if l2 == 0:
        problem.require_independent_terms()
    found = _ridge(problem, l2, options) if l1 == 0 else _lasso(problem, l1, l2, options)
    slopes = found.slopes
    if not np.isfinite(slopes).all():
        raise _UNSETTLED
    l1, l2 = found.notes[found.chosen].tolist()
    data = Standardised(problem)
    active = np.flatnonzero(slopes) if l1 else np.arange(problem.width)
    details = PenaltyDetails(l1=l1, l2=l2, path=_report(problem, found, data))
    solution = data.solve(found, details, active, l2, l1 / 2 * np.sign(slopes[active]))
    _check_optimal(data, solution.parameters[1:] * data.deviation, l1, l2)
    return solution


def _ridge(problem: FitProblem, l2: float | None, options: Ridge | Lasso | ElasticNet) -> TunedPath[Floats]:
    """b = (gram + l2)^-1 xy at every l2, from one eigendecomposition. The notes are each point's (l1, l2)."""
    grid = _RIDGE_L2 if l2 is None else np.array([l2])

    def path(batch: Batch) -> tuple[Floats, Floats]:
        values, vectors = batch.summary.spectrum
        scores = np.matvec(vectors, batch.summary.xy) * (values > 0)
        slopes = scores[:, None] / (values[:, None] + grid[:, None]) @ vectors
        return _with_freedom(batch, slopes, grid), np.column_stack([0 * grid, grid])

    return search(problem, path, len(grid), options.rule)


def _lasso(
    problem: FitProblem, l1: float | None, l2: float | None, options: Ridge | Lasso | ElasticNet
) -> TunedPath[Floats]:
    tuned_l2s = _L2_BESIDE_TUNED_L1 if l1 is None else _L2_BESIDE_GIVEN_L1
    l2s = tuned_l2s if l2 is None else np.array([l2])
    shares = np.geomspace(1, 1e-4 if problem.is_tall else 1e-2, _POINTS if l1 is None else 1)
    # A tuned path over wide data stops once it holds about as many terms as there are rows.
    most_active = problem.width if l1 is not None else min(problem.width, max(problem.rows, 64))

    def path(batch: Batch) -> tuple[Floats, Floats]:
        # Each fit's grid starts where its own slopes all vanish, and its inner sets share that grid.
        tops = np.abs(batch.summary.xy).max(axis=1)[batch.parent]
        pulls = np.outer(tops if l1 is None else np.full(len(tops), l1 / 2), shares)
        slopes = lasso_path.follow(batch.summary, pulls, l2s, most_active, problem.batcher.report_search).swapaxes(1, 2)
        grid = np.column_stack([np.repeat(2 * pulls[0], len(l2s)), np.tile(l2s, len(shares))])
        return _with_freedom(batch, slopes.reshape(len(pulls), len(grid), -1), grid[:, 1]), grid

    return search(problem, path, len(shares) * len(l2s), options.rule, _UNSETTLED)


def _with_freedom(batch: Batch, slopes: Floats, l2: Floats) -> Floats:
    """Sets to NaN the points that leave almost no residual degrees of freedom, so that tuning skips them."""
    rows = batch.summary.rows[: batch.fits, None] - batch.summary.intercept
    if len(l2) > 1 and rows.min() <= slopes.shape[2]:
        active = np.count_nonzero(slopes[: batch.fits], axis=2)
        at_least = np.maximum(rows - active, rows * l2 / (active / rows + l2))
        slopes[: batch.fits][at_least < 0.05] = np.nan
    return slopes


def _check_optimal(data: Standardised, slopes: Floats, l1: float, l2: float) -> None:
    """Checks the KKT conditions on the QR factor, which catches any numerical slip along the path."""
    pull = (data.target - data.z @ slopes) @ data.z - l2 * slopes
    scale = np.linalg.norm(data.z, axis=0).max() * np.linalg.norm(data.target)
    excess = np.where(np.abs(slopes) > 1e-9 * scale, np.abs(pull - l1 / 2 * np.sign(slopes)), np.abs(pull) - l1 / 2)
    if not excess.max() <= 1e-7 * scale:
        raise _UNSETTLED


def _report(problem: FitProblem, found: TunedPath[Floats], data: Standardised) -> list[PenaltyPoint]:
    """The path through the chosen point, along the first penalty that was tuned, with its leading terms."""
    grid, chosen = found.notes, found.notes[found.chosen]
    shown = np.sort(np.argsort(-np.abs(found.slopes), kind="stable")[:_TERMS_IN_PATH])
    names = [problem.terms.names[index] for index in shown]
    along = np.flatnonzero((grid[:, 1] == chosen[1]) | (grid[0, 0] == grid[-1, 0]))
    slopes = found.path[along]
    points = [
        PenaltyPoint(l1=l1, l2=l2, nonzero=nonzero, coefficients=dict(zip(names, own, strict=True)))
        for (l1, l2), nonzero, own in zip(
            grid[along].tolist(),
            np.count_nonzero(slopes, axis=1).tolist(),
            (slopes[:, shown] / data.deviation[shown]).tolist(),
            strict=True,
        )
    ]
    return found.curve(points, along)


def _shrinks(options: Ridge | Lasso | ElasticNet) -> bool:
    return _penalties(options) != (0, 0)


RIDGE = Method("ridge", solve, complexity=70, takes_bounds=True, shrinks=_shrinks)
LASSO = Method("lasso", solve, complexity=71, shrinks=_shrinks)
ELASTIC_NET = Method("elastic_net", solve, complexity=72, shrinks=_shrinks)
