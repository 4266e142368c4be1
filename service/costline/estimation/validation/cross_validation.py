"""Predicts every training row from a fit that never saw it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from costline.errors import Refusal
from costline.estimation.arrays import Floats, Mask, by_items, pieces
from costline.estimation.defaults import method_of
from costline.estimation.model.assembly import corrections
from costline.estimation.model.fitted import FittedModel
from costline.estimation.numerics.gram import drop_stand_ins
from costline.estimation.problem import FitProblem, Solution
from costline.estimation.terms.design import Design, Terms
from costline.progress import DesignSize, report_size, step
from costline.specs.fitting import FitSpec


@dataclass(frozen=True)
class HeldOut:
    line: Floats
    estimate: Floats


def cross_validate(
    problem: FitProblem, solution: Solution, spec: FitSpec, fit: Callable[[FitProblem], FittedModel]
) -> HeldOut | Refusal:
    """The held-out predictions, or why some fold could not be fitted."""
    # Parameters alone do not carry a fold's own knots, leverages or priors.
    method, options = method_of(spec)
    needs_more = problem.terms.has_splines or spec.bias_correction == "goldberger" or method.priors(options)
    try:
        if needs_more or solution.by_fold is None:
            held = _from_refits(problem, fit)
        elif isinstance(solution.by_fold, Refusal):
            return solution.by_fold
        else:
            held = _from_parameters(problem, solution, solution.by_fold, spec)
    except Refusal as refusal:
        if refusal.code == "too_large":
            raise
        return refusal
    if not np.abs(held.estimate).max() < 1e150:
        return Refusal("not_converged", "A fold's fit gives no finite estimate for its held-out rows.")
    return held


def _unseen_levels(problem: FitProblem) -> dict[int, Mask]:
    """By category, the rows whose level occurs in no other fold. Held out, they get the average level effect."""
    unseen, outer = {}, problem.folds.outer
    for owner, own in problem.terms.levels_about_reference.items():
        factors = problem.terms.terms[own[0]].factors
        if len(factors) == 1 and problem.intercept:
            level = problem.values[factors[0].input].astype(np.intp)
            one_fold = np.zeros(level.max() + 1, dtype=np.intp)
            one_fold[level] = outer
            in_other_folds = np.bincount(level, outer != one_fold[level])
            unseen[owner] = in_other_folds[level] == 0
    return {owner: rows for owner, rows in unseen.items() if rows.any()}


def _with_average_levels(design: Design, terms: Terms, center: Floats, unseen: dict[int, Mask], held: Mask) -> Design:
    """The design of the `held` rows, with each unseen level's indicators set to the training means, `center`."""
    x = design.x.copy()
    for owner, rows in unseen.items():
        own = terms.owners == owner
        x[np.ix_(rows[held], own)] = center[own]
    return design._replace(x=x)


def _from_parameters(problem: FitProblem, solution: Solution, by_fold: Floats, spec: FitSpec) -> HeldOut:
    form, outer, link = problem.form, problem.folds.outer, solution.loss.link(problem.form.link)
    line = np.empty(problem.rows)
    factor, variance, growth, floor = np.full((4, len(by_fold)), [[1], [0], [0], [-np.inf]])

    def predict(folds: slice) -> None:
        lines = form.line(by_fold[folds], problem.design)
        rows = np.flatnonzero((outer >= folds.start) & (outer < folds.stop))
        line[rows] = lines[outer[rows] - folds.start, rows]
        if spec.bias_correction or spec.interval == "by_size":
            shares = problem.shares_without(np.arange(folds.start, folds.stop))
            own = corrections(spec, link, problem.actual, problem.y - lines, shares)
            factor[folds], variance[folds], growth[folds], floor[folds] = own

    by_items(predict, list(pieces(len(by_fold), 8 * problem.rows)), problem.rows)
    if unseen := _unseen_levels(problem):
        any_unseen = np.logical_or.reduce(list(unseen.values()))
        for fold in np.unique(outer[any_unseen]):
            held, center = any_unseen & (outer == fold), problem.shares_without(fold[None])[0] @ problem.design.x
            design = _with_average_levels(
                problem.terms.design(problem.values[:, held]), problem.terms, center, unseen, held
            )
            line[held] = form.line(by_fold[fold], design)
    floored = np.maximum(line, floor[outer])
    return HeldOut(line, link.mean(floored, variance[outer] + growth[outer] * floored**2) * factor[outer])


def _from_refits(problem: FitProblem, fit: Callable[[FitProblem], FittedModel]) -> HeldOut:
    report_size(DesignSize(problem.rows, len(problem.terms.inputs), problem.width, is_copied=True))
    line, estimate = np.empty((2, problem.rows))
    unseen = _unseen_levels(problem)
    for fold in range(problem.folds.count):
        held = problem.folds.outer == fold
        with step(fold, problem.folds.count):
            model = fit(training_problem(problem, ~held))
        design = _with_average_levels(held_out_design(problem, model, held), model.terms, model.center, unseen, held)
        line[held] = model.line(design)
        estimate[held] = model.estimate(design, line[held])
    return HeldOut(line, estimate)


def held_out_design(problem: FitProblem, model: FittedModel, held: Mask) -> Design:
    """Under a fold's model, which may read fewer inputs."""
    position = {known.name: index for index, known in enumerate(problem.terms.inputs)}
    return model.terms.design(problem.values[:, held][[position[known.name] for known in model.terms.inputs]])


def training_problem(problem: FitProblem, training: Mask) -> FitProblem:
    """One fold's training rows, with knots of their own and without the terms that they cannot tell apart."""
    if training.sum() < 2:
        raise Refusal("too_few_rows", "A fold has only one row to fit.")
    values = problem.values.compress(training, axis=1)
    terms = problem.terms.with_knots_from(values)
    fold = replace(
        problem,
        terms=terms,
        values=values,
        design=terms.design(values),
        actual=problem.actual[training],
        weights=None if problem.weights is None else problem.weights[training],
        folds=problem.folds.within(training),
        purpose="fold",
    )
    usable = ~fold.constant
    drop_stand_ins(usable[None], fold.center[None], problem.categories)
    fold = fold.keeping(np.flatnonzero(usable | terms.is_fixed))
    if problem.has_full_rank and fold.is_tall and not fold.has_full_rank:
        is_fixed = fold.terms.is_fixed
        fold = fold.keeping(np.union1d(fold.decomposition.independent(~is_fixed), np.flatnonzero(is_fixed)))
    return fold
