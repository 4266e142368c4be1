"""Principal component regression and partial least squares."""

import numpy as np

from costline.documents.details import ComponentDetails, ComponentPoint
from costline.errors import Refusal
from costline.estimation.arrays import Floats, ratio
from costline.estimation.batches import Batch
from costline.estimation.methods.method import Method
from costline.estimation.methods.subspace import Standardised
from costline.estimation.numerics.gram import NEGLIGIBLE, Summary
from costline.estimation.problem import FitProblem, Solution
from costline.estimation.validation.tuning import search
from costline.progress import checkpoint
from costline.specs.methods import Components

_MOST_TRIED = 100


def solve(problem: FitProblem, options: Components) -> Solution:
    data = Standardised(problem)
    _, singular, directions = np.linalg.svd(data.z, full_matrices=False)
    rank = int(np.sum(singular**2 > NEGLIGIBLE * singular[:1] ** 2))
    most = min(rank, problem.rows - 1 - problem.intercept)
    asked = options.components
    if asked and problem.purpose == "fold":
        asked = min(asked, rank)
    if (asked or 1) > most:
        raise Refusal(
            "too_few_rows" if most < rank else "invalid_request",
            f"These rows and predictors support at most {most} components. Ask for fewer, or add data.",
            path=("method", "components"),
        )
    count = asked or min(most, _MOST_TRIED)
    grow = _principal if options.name == "pcr" else _partial

    def path(batch: Batch) -> tuple[Floats, Floats]:
        steps, basis = grow(batch.summary, count)
        return steps.sum(axis=1, keepdims=True) if asked else steps.cumsum(axis=1), basis

    found = search(problem, path, 1 if asked else count)
    chosen = asked or found.chosen + 1
    basis = directions[:chosen] if options.name == "pcr" else found.notes[:chosen]
    basis = np.linalg.qr(basis[basis.any(axis=1)].T)[0]
    tried = [ComponentPoint(components=size) for size in ([asked] if asked else range(1, count + 1))]
    explained = float(np.sum((data.z @ basis) ** 2) / np.sum(singular**2))
    details = ComponentDetails(components=chosen, variance_explained=explained, path=found.curve(tried))
    return data.solve(found, details, basis)


def _principal(summary: Summary, count: int) -> tuple[Floats, Floats]:
    """What each component adds to the slopes (sets by components by terms), and the first set's directions."""
    values, vectors = (array[:, :count] for array in summary.spectrum)
    return ratio(np.matvec(vectors, summary.xy), values, values > 0)[..., None] * vectors, vectors[0]


def _partial(summary: Summary, count: int) -> tuple[Floats, Floats]:
    """The same by the kernel algorithm (Dayal and MacGregor 1997), which never touches the rows."""
    rotations, loadings, steps = np.zeros((3, len(summary.xy), count, summary.xy.shape[1]))
    rest = summary.xy.copy()
    exhausted_below = 1e-12 * np.linalg.norm(rest, axis=1, keepdims=True)
    for index in range(count):
        checkpoint()
        size = np.linalg.norm(rest, axis=1, keepdims=True)
        weights = ratio(rest, size, size > exhausted_below)
        rotation = weights - np.vecmat(np.matvec(loadings[:, :index], weights), rotations[:, :index])
        image = summary.times(rotation[:, None])[:, 0]
        variance = np.vecdot(rotation, image)[:, None]
        loadings[:, index] = ratio(image, variance, variance > NEGLIGIBLE)
        rotations[:, index] = rotation * (variance > NEGLIGIBLE)
        covariance = np.vecdot(rest, rotation)[:, None]
        steps[:, index] = rotation * ratio(covariance, variance, variance > NEGLIGIBLE)
        rest -= loadings[:, index] * covariance
    return steps, rotations[0]


PCR = Method("pcr", solve, complexity=80, shrinks=lambda options: True)
PLS = Method("pls", solve, complexity=81, shrinks=lambda options: True)
