"""Ridge regression whose penalties are chosen by marginal likelihood, and the pooling of categories."""

from dataclasses import replace

import numpy as np

from costline.documents.details import Details, ShrinkageDetails
from costline.estimation.arrays import Floats, Ints, ratio
from costline.estimation.batches import Batch
from costline.estimation.methods.method import Method
from costline.estimation.methods.subspace import Standardised
from costline.estimation.numerics.gram import Summary
from costline.estimation.numerics.marginal_likelihood import best_multiple, group_penalties
from costline.estimation.problem import FitProblem, Solution
from costline.estimation.terms.design import Terms
from costline.estimation.validation.tuning import search


def solve(problem: FitProblem, options: object = None) -> Solution:
    return _shrunk(problem, np.flatnonzero(~problem.terms.pooled))


def solve_pooled(problem: FitProblem) -> Solution:
    """Least squares that shrinks only the pooled categories' levels: a mixed model with random intercepts."""
    plain = problem.keeping(np.flatnonzero(~problem.terms.pooled))
    plain.require_rows()
    plain.require_independent_terms()
    return replace(_shrunk(problem, np.arange(0)), inference="asymptotic")


SHRINKAGE = Method(
    "shrinkage", solve, complexity=55, shrinks=lambda options: True, takes_bounds=True, pools=True, shrinks_levels=True
)


def _shrunk(problem: FitProblem, together: Ints) -> Solution:
    """The terms `together` share one penalty, and each pooled category has its own."""
    terms = problem.terms
    pooled = [own for own in terms.levels_about_average.values() if terms.pooled[own[0]]]
    groups = [own for own in (together, *pooled) if own.size]

    def path(batch: Batch) -> tuple[Floats, Floats]:
        summary = batch.summary
        variances = _prior_variances(summary, terms)
        slopes, penalties = _by_groups(summary, variances, groups) if pooled else _all_together(summary, variances)
        return slopes[:, None], penalties[0]

    found = search(problem, path)
    data = Standardised(problem, stretch=found.notes**-0.5)
    solution = data.solve(found, Details(), np.arange(problem.width), l2=1)
    # A level's effect has a prior sd of 1 / deviation on the stretched scale, and a level never seen has no more.
    new_levels = {
        terms.inputs[terms.terms[own[0]].factors[0].input].name: float(
            data.deviation[own[0]] ** -2 / (problem.rows * problem.mean_weight)
        )
        for own in pooled
    }
    details = ShrinkageDetails(effective_terms=solution.used - problem.intercept)
    return replace(solution, details=details, new_levels=new_levels)


def _prior_variances(summary: Summary, terms: Terms) -> Floats:
    """Sets by terms, for standardised slopes: in proportion to what each predictor explains alone.

    So the main driver is shrunk least. A category's levels share one variance, so a rare level is shrunk most.
    """
    by_chance = 1 / summary.rows[:, None]
    explained = ratio(summary.xy**2, summary.diagonal * summary.yy[:, None], summary.usable & (summary.yy[:, None] > 0))
    variances = explained + by_chance
    for own in terms.levels_about_average.values():
        usable, shares = summary.usable[:, own], summary.term_means[:, own]
        spread = np.where(usable, shares * (1 - shares), 1)
        between_levels = np.vecdot(explained[:, own], 1 - shares)[:, None]
        # Each level past the second explains a little by chance alone.
        relevance = np.maximum(between_levels - (usable.sum(axis=1, keepdims=True) - 2) * by_chance, 0) + by_chance
        variances[:, own] = relevance * spread / np.maximum(np.vecdot(spread, usable)[:, None], 1e-12)
    return variances


def _freedom(summary: Summary) -> Floats:
    return summary.rows.astype(float) - summary.intercept


def _all_together(summary: Summary, variances: Floats) -> tuple[Floats, Floats]:
    """Each set's standardised slopes and penalties, from one eigendecomposition."""
    scales = np.sqrt(variances)
    eigenvalues, vectors = summary.scaled_spectrum(scales)
    scores = np.matvec(vectors, summary.xy * scales) * (eigenvalues > 0)
    multiple = best_multiple(eigenvalues, scores, summary.yy, _freedom(summary))[:, None]
    return np.vecmat(scores / (eigenvalues + multiple), vectors) * scales, multiple / variances


def _by_groups(summary: Summary, variances: Floats, groups: list[Ints]) -> tuple[Floats, Floats]:
    unpenalised = np.delete(summary.usable, np.concatenate(groups), axis=1).sum(axis=1)
    df = np.maximum(_freedom(summary) - unpenalised, 1)
    penalties = group_penalties(summary.gram, summary.xy, summary.yy, df, variances, groups)
    damped = summary.gram + penalties[..., None] * np.eye(penalties.shape[1])
    return np.linalg.solve(damped, summary.xy[..., None])[..., 0].astype(float), penalties
