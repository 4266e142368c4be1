"""The final least-squares fit of stepwise and best subsets."""

from dataclasses import replace
from typing import Any

import numpy as np

from costline.estimation.methods import ols
from costline.estimation.problem import FitProblem, Solution
from costline.estimation.validation.tuning import TunedPath


def selected(problem: FitProblem, found: TunedPath[Any]) -> tuple[Solution, list[str]]:
    """Least squares on the predictors that a search kept, and their names."""
    terms = problem.terms
    kept = set(terms.owners[found.slopes != 0].tolist())
    kept |= {part for owner in kept for part in terms.predictors[owner].parts}
    narrowed = problem.keeping(np.flatnonzero(np.isin(terms.owners, list(kept))))
    solution = replace(
        ols.least_squares(narrowed),
        inference="held_out",
        by_fold=found.by_fold,
        narrowed=narrowed,
        tuning_error=found.tuning_error,
    )
    return solution, [terms.predictors[owner].name for owner in sorted(kept)]
