"""All rows, then each fold's training rows, as Newton's method takes them."""

from collections.abc import Iterator

import numpy as np

from costline.errors import Refusal
from costline.estimation.arrays import Floats, pieces, ratio
from costline.estimation.numerics.surface import Sets
from costline.estimation.problem import FitProblem

# A search holds about this many arrays the size of its Jacobian.
_JACOBIANS = 4


def training_sets(problem: FitProblem, leading: int, spare: int = 0) -> Iterator[Sets]:
    """`leading` parameters come before the terms' own. The fit costs `spare` degrees of freedom beyond them all."""
    done = 0
    for batch in problem.batcher.batches(with_folds=problem.purpose == "validated"):
        summary = batch.summary
        free = np.column_stack([np.full((batch.fits, leading), problem.intercept), summary.usable])
        rank = summary.rank + leading * problem.intercept
        has_residual_df = ~summary.lacks_freedom(leading - 1 + spare)
        deviation = ratio(1.0, summary.per_deviation, summary.usable)
        for part in pieces(batch.fits, _JACOBIANS * problem.rows * (problem.width + leading)):
            # The first set leaves out fold -1, which has no rows.
            shares = problem.shares_without(done + np.arange(part.start, part.stop) - 1)
            yield Sets(shares, free[part], rank[part], has_residual_df[part], deviation[part])
        done += batch.fits


def folds_of(parameters: Floats, failure: Refusal) -> Floats | Refusal | None:
    """The folds' rows of the parameters from `training_sets`, as a solution reports them."""
    if len(parameters) == 1:
        return None
    return parameters[1:] if np.isfinite(parameters).all() else failure
