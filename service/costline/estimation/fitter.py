"""Fits and validates one model. A comparison calls this for each candidate."""

from dataclasses import dataclass, replace

import numpy as np

from costline.documents.common import Notice
from costline.documents.models import Advice
from costline.errors import Refusal, row_list, within
from costline.estimation.arrays import Floats, run_both
from costline.estimation.defaults import method_of
from costline.estimation.faults import form_code, invalid
from costline.estimation.methods import constrained
from costline.estimation.model import priors
from costline.estimation.model.assembly import assemble, with_errors_by_size, with_held_out_sigma
from costline.estimation.model.fitted import Classes, FittedModel, References
from costline.estimation.problem import FitProblem, Solution
from costline.estimation.problem_builder import ProblemBuilder
from costline.estimation.results import advice, warnings
from costline.estimation.results.coefficients import variance_inflation
from costline.estimation.results.description import Description, Inference, Scored, describe
from costline.estimation.results.observations import Observations
from costline.estimation.results.residuals import Residuals
from costline.estimation.sample.rows import FitSample
from costline.estimation.sample.wild_rows import SUSPECT_FACTOR, WILD_FACTOR, wild_rows
from costline.estimation.validation.cross_validation import HeldOut, cross_validate
from costline.estimation.validation.forward import validate_forward
from costline.estimation.validation.metrics import Estimates
from costline.limits import Limits
from costline.progress import step
from costline.specs.fitting import FitSpec

_MOST_BIAS_FROM_ZEROS = 0.1


@dataclass(frozen=True)
class FitResult:
    spec: FitSpec
    model: FittedModel
    description: Description
    advice: Advice
    warnings: list[Notice]
    # Why some fold could not be fitted, if so.
    fold_failure: Refusal | None


@dataclass(frozen=True)
class _Solved:
    solution: Solution
    model: FittedModel
    residuals: Residuals
    update: priors.Update | None = None


class Fitter:
    """Fits requests to one sample."""

    def __init__(self, sample: FitSample, references: References, limits: Limits) -> None:
        self.sample, self.builder, self._references = sample, ProblemBuilder(sample, limits), references

    def fit(self, request: FitSpec) -> tuple[FitResult, Scored]:
        """The result, and the model's values on its rows. The second is large, so a caller should not keep it."""
        # Results are checked for being finite, so the warnings along the way say nothing.
        with np.errstate(all="ignore"):
            try:
                return self._fit(*self.builder.resolved(request))
            except np.linalg.LinAlgError as error:
                raise Refusal("not_converged", "The fit has no finite answer. Check for extreme values.") from error

    def _fit(self, spec: FitSpec, classes: Classes) -> tuple[FitResult, Scored]:
        problem = self.builder.problem(spec, classes)
        problem.require_variation(spec.target)
        try:
            with step(0, 2):
                solved = self._solve(problem, spec, classes)
        except Refusal as refusal:
            if refusal.code == "not_converged":
                self._refuse_wild_rows(problem, spec)
            raise
        if not classes and _has_a_large_miss(solved, problem):
            self._refuse_wild_rows(problem, spec)
        _refuse_bias_from_zeros(problem, spec, solved)
        _refuse_names_as_levels(problem, self.sample.source.label)
        solution, held_out = solved.solution, None
        rests_on_folds = spec.interval == "by_size" or (solution.inference == "held_out" and not solution.tuning_error)
        if problem.purpose == "validated" or rests_on_folds:
            with step(1, 2):
                held_out = cross_validate(problem, solution, spec, lambda fold: self._solve(fold, spec, classes).model)
        model = _with_interval(problem, spec, solved, held_out if isinstance(held_out, HeldOut) else None)
        reported: HeldOut | Estimates | Refusal | None = held_out if problem.purpose == "validated" else None
        if (blocks := self.sample.blocks) is not None:
            with step(1, 2):
                reported = validate_forward(
                    problem, blocks, lambda fold: _with_interval(fold, spec, self._solve(fold, spec, classes), None)
                )
        return self._described(spec, problem, replace(solved, model=model), reported)

    def _solve(self, problem: FitProblem, spec: FitSpec, classes: Classes) -> _Solved:
        method, options = method_of(spec)
        solution = constrained.solve(problem, options)
        model, residuals = assemble(problem, solution, spec, classes)
        if (beliefs := method.priors(options)) is None:
            return _Solved(solution, model, residuals)
        with within("method"):
            update = priors.update(model, beliefs, self._references, problem.purpose == "fold")
            return _Solved(
                solution, *priors.with_new_scatter(update, self._observed(problem, model), residuals), update
            )

    def _observed(self, problem: FitProblem, model: FittedModel, line: Floats | None = None) -> Observations:
        design, row_numbers = problem.design, self.sample.train + 1
        estimate = model.estimate(design, line)
        return Observations(model, row_numbers, problem.values, design, problem.actual, estimate, problem.weights)

    def _refuse_wild_rows(self, problem: FitProblem, spec: FitSpec) -> None:
        """In a fit of percentage errors, one gross outlier inflates every estimate but an uncorrected median."""
        is_relative = method_of(spec)[0].loss.is_relative
        in_percentages = is_relative or problem.form.link.multiplies or spec.interval == "by_size"
        if not in_percentages or spec.bias_correction == "none" or problem.actual.min() <= 0:
            return
        if (rows := self.sample.train[wild_rows(problem, is_relative)] + 1).size:
            raise Refusal(
                "invalid_request",
                f"In {row_list(rows)}, '{spec.target}' is over {WILD_FACTOR} times larger or smaller than the other "
                "rows suggest, and would distort every estimate. Correct it, or leave it out with a reason.",
                path=("target",),
                rows=rows,
            )

    def _described(
        self, spec: FitSpec, problem: FitProblem, solved: _Solved, held_out: HeldOut | Estimates | Refusal | None
    ) -> tuple[FitResult, Scored]:
        sample, solution, model = self.sample, solved.solution, solved.model
        fitted, (method, options) = solution.narrowed or problem, method_of(spec)
        has_test_rows = self.builder.test_rows(spec, model.terms, model.classes)
        scored = Scored(
            self._observed(fitted, model, solved.residuals.line),
            solved.residuals,
            Observations.of(model, sample.source, sample.test) if has_test_rows else None,
            parameters=_parameter_count(model, solution),
            held_out=held_out if isinstance(held_out, HeldOut) else None,
            forward=held_out if isinstance(held_out, Estimates) else None,
        )
        from_data_alone = not (solved.update and solved.update.details.evidence)
        has_inflation = fitted.has_full_rank and model.intercept
        inference = Inference(
            tests=from_data_alone and not (solution.anchoring and solution.anchoring.has_priors),
            exact=from_data_alone and solution.inference == "exact" and not model.is_held.any(),
            inflation=variance_inflation(model, fitted.decomposition) if has_inflation else None,
            precise=solution.refined.parameters if solution.refined and from_data_alone else None,
            details=solved.update.details if solved.update else solution.details,
        )
        description, of_residuals = run_both(
            lambda: describe(model, scored, inference), lambda: list(warnings.about_the_residuals(scored)), problem.rows
        )
        advised = advice.advise(problem, model)
        notices = [*sample.notices, *advice.about_the_data(problem, model, advised)]
        if inference.inflation is not None and not method.shrinks(options):
            notices += warnings.collinearity(model, inference.inflation)
        notices += warnings.reversed_signs(fitted, model)
        notices += of_residuals
        notices += warnings.jumps(solution.anchoring, sample.train + 1) if solution.anchoring else []
        notices += warnings.about_unseen_rows(problem, scored, description.metrics, method.shrinks(options))
        notices += warnings.about_the_parameters(model)
        notices += solved.update.warnings if solved.update else []
        if solution.narrowed:
            notices.append(warnings.POST_SELECTION)
        fold_failure = held_out if isinstance(held_out, Refusal) else None
        if fold_failure:
            notices.append(warnings.unvalidated(fold_failure.detail))
        return FitResult(spec, model, description, advised, notices, fold_failure), scored


def _refuse_names_as_levels(problem: FitProblem, label: str | None) -> None:
    """Projects' names say nothing of a new project, and as levels they would all appear in the equation."""
    inputs = problem.terms.inputs
    for index, term in enumerate(problem.terms.terms):
        if any(factor.level is not None and inputs[factor.input].name == label for factor in term.factors):
            raise invalid(f"'{label}' names the rows, so it is no predictor. Leave it out.", *problem.field_of(index))


def _refuse_bias_from_zeros(problem: FitProblem, spec: FitSpec, solved: _Solved) -> None:
    """Where it is the small items that cost nothing, a fit in percentages steepens to reach them."""
    if not (solved.model.loss.is_relative and problem.actual.min() == 0):
        return
    ratio = problem.shares @ solved.model.estimate(problem.design) / (problem.shares @ problem.actual)
    if abs(ratio - 1) > _MOST_BIAS_FROM_ZEROS:
        raise Refusal(
            "non_positive_value",
            f"With the zeros in '{spec.target}', this fit's estimates add up to {ratio:.0%} of the actuals. Exclude "
            "those rows, or fit the " + form_code("square_root") + " form.",
            path=("target",),
        )


def _has_a_large_miss(solved: _Solved, problem: FitProblem) -> bool:
    """A cheap test that spares the search for wild rows: there are none without a large leave-one-out residual."""
    if problem.actual.min() <= 0:
        return False
    estimate = solved.model.estimate((solved.solution.narrowed or problem).design, solved.residuals.line)
    misses = np.abs(np.log(problem.actual / estimate)) * solved.residuals.inflation_when_left_out
    return not misses.max() < np.log(SUSPECT_FACTOR)


def _with_interval(problem: FitProblem, spec: FitSpec, solved: _Solved, held_out: HeldOut | None) -> FittedModel:
    """The model, with its interval calibrated on held-out errors where the method or the spec calls for that."""
    solution, model, residuals = solved.solution, solved.model, solved.residuals
    if solution.inference == "held_out":
        error = float(problem.shares @ (problem.y - held_out.line) ** 2) if held_out else solution.tuning_error
        if error is not None and np.isfinite(error):
            model = with_held_out_sigma(model, residuals, error * problem.mean_weight)
    if spec.interval != "by_size":
        return model
    if held_out:
        return with_errors_by_size(model, residuals, problem.actual, held_out.estimate)
    # Where a fold cannot be fitted, each row's leverage still says where the line would lie without it.
    line = problem.y - residuals.raw * residuals.inflation_when_left_out
    return with_errors_by_size(
        model, residuals, problem.actual, model.estimate((solution.narrowed or problem).design, line)
    )


def _parameter_count(model: FittedModel, solution: Solution) -> int:
    """A slope that is fixed, or was shrunk to zero, is no parameter. Nor is the last of a category's levels."""
    counted = ~model.terms.is_fixed & ((model.slopes != 0) | (solution.inference != "held_out"))
    slopes = int(counted.sum()) - len(model.terms.levels_about_average)
    return model.intercept + len(model.form.own_parameters) + max(slopes, 0)
