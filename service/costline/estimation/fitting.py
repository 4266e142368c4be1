"""Fits, validates and describes one model. A comparison calls this for each candidate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from costline.errors import Refusal, quoted
from costline.estimation import bayes, cautions, forms, methods, targets
from costline.estimation.arrays import Floats, Ints
from costline.estimation.assembly import assemble, calibrated
from costline.estimation.binding import Binder, input_values
from costline.estimation.coefficients import Support, coefficient_table, variance_inflation
from costline.estimation.equation import equation_text
from costline.estimation.inputs import checked_design
from costline.estimation.lots import refuse_overlaps
from costline.estimation.metrics import score
from costline.estimation.model import FittedModel, Label
from costline.estimation.observations import residuals_of
from costline.estimation.problem import Problem, Solution
from costline.estimation.residuals import Residuals
from costline.estimation.sample import Sample
from costline.estimation.specs import completed
from costline.estimation.statistics import fit_statistics
from costline.estimation.validation import HeldOut, cross_validate
from costline.limits import Limits
from costline.progress import step
from costline.schemas.common import Notice
from costline.schemas.fitting import ColumnPredictor, ModelRequest
from costline.schemas.methods import Bayes, Logistic
from costline.schemas.results import Advice, Coefficient, Metrics, Scores, Statistics


@dataclass(frozen=True)
class Fit:
    spec: ModelRequest
    model: FittedModel
    equation: str
    coefficients: list[Coefficient]
    statistics: Statistics
    metrics: Metrics
    details: dict[str, Any]
    advice: Advice
    warnings: list[Notice]
    # The training rows' targets, and their cross-validated estimates or why there are none.
    actual: Floats
    held_out: HeldOut | Refusal | None


class Fitter:
    """Fits requests to one sample. Requests in a row that share their terms share the work on them."""

    def __init__(self, sample: Sample, references: bayes.References, limits: Limits) -> None:
        self.sample, self._references, self._limits = sample, references, limits
        self._last: tuple[object, Problem] | None = None

    def fit(self, request: ModelRequest) -> Fit:
        # Results are checked for being finite, so the warnings along the way say nothing.
        with np.errstate(all="ignore"):
            try:
                return self._fit(*self.resolved(request))
            except np.linalg.LinAlgError as error:
                raise Refusal("not_converged", "The fit has no finite answer. Check for extreme values.") from error

    def resolved(self, request: ModelRequest) -> tuple[ModelRequest, tuple[Label, Label] | None]:
        spec, sample, classes = completed(request), self.sample, None
        update: dict[str, Any] = {
            "target": sample.target.name,
            "weights": sample.weights and sample.weights.name,
            "validation": sample.validation,
        }
        if isinstance(spec.method, Logistic):
            classes = targets.two_classes(sample.target, np.append(sample.train, sample.test), spec.method.positive)
            update["method"] = spec.method.model_copy(update={"positive": classes[1]})
        return spec.model_copy(update=update), classes

    def _fit(self, spec: ModelRequest, classes: tuple[Label, Label] | None) -> Fit:
        problem = self.problem(spec, classes)
        _require_variation(problem, spec.target)
        with step(0, 2):
            solution, model, residuals, details = self._solve(problem, spec, classes)
        from_folds = solution.inference == "held_out" and solution.tuning_error is None
        held_out = None
        if problem.purpose == "validated" or from_folds:
            with step(1, 2):
                held_out = cross_validate(problem, solution, spec, lambda fold: self._solve(fold, spec, classes)[1])
        if solution.inference == "held_out":
            error = solution.tuning_error
            if isinstance(held_out, HeldOut):
                error = float(problem.shares @ (problem.y - held_out.line) ** 2)
            if error is not None and np.isfinite(error):
                model = calibrated(model, residuals, error * problem.mean_weight)
        reported = held_out if problem.purpose == "validated" else None
        return self._described(spec, problem, solution, model, residuals, details, reported)

    def _solve(
        self, problem: Problem, spec: ModelRequest, classes: tuple[Label, Label] | None
    ) -> tuple[Solution, FittedModel, Residuals, dict[str, Any]]:
        assert spec.method
        solution = methods.solve(problem, spec.method)
        model, residuals = assemble(problem, solution, spec, classes)
        details = solution.details | shape_details(model)
        if isinstance(spec.method, Bayes):
            model, evidence = bayes.update(model, spec.method.priors, self._references, problem.purpose == "fold")
            residuals = residuals_of(model, problem.design, problem.actual, problem.weights, residuals.df)
            details |= {"evidence": evidence, "level": bayes.centre_level(model)}
        return solution, model, residuals, details

    def problem(self, spec: ModelRequest, classes: tuple[Label, Label] | None = None) -> Problem:
        sample, rows = self.sample, self.sample.train
        actual = self.actual(spec, rows, classes)
        curved = any(isinstance(part, ColumnPredictor) and part.polynomial for part in spec.predictors)
        centred = curved and spec.form != "triad" and not (spec.method and methods.weighs_each_term(spec.method))
        key = (spec.form, spec.predictors, spec.lots, spec.intercept, centred, classes)
        if self._last and self._last[0] == key:
            return self._last[1]
        self._last = None
        logs = spec.form in forms.LOGS_PREDICTORS
        binder = Binder(sample.source, rows, self._limits, logs=logs, intercept=spec.intercept, centred=centred)
        terms = binder.bind(spec.predictors, spec.lots)
        values = input_values(sample.source, terms.inputs, rows)
        terms = terms.with_knots_from(values)
        design = checked_design(terms, values, rows + 1)
        if design.lots is not None:
            refuse_overlaps(design.lots, rows + 1)
        problem = Problem(
            form=spec.form,
            terms=terms,
            values=values,
            design=design,
            actual=actual,
            weights=sample.weights_of(rows),
            intercept=spec.intercept,
            folds=sample.folds,
            purpose="validated" if sample.validation.folds else "unvalidated",
            limits=self._limits,
        )
        self._last = key, problem
        return problem

    def actual(self, spec: ModelRequest, rows: Ints, classes: tuple[Label, Label] | None) -> Floats:
        if classes:
            return targets.outcomes(self.sample.target, rows, classes)
        name, reason = spec.method.name if spec.method else "ols", None
        if name in ("mupe", "zmpe"):
            reason = f"{name} works in percentage errors"
        elif spec.form in forms.LOG_LINE and name != "nls":
            reason = f"the {spec.form} form takes its logarithm"
        return targets.quantities(self.sample.target, rows, reason)

    def _described(
        self,
        spec: ModelRequest,
        problem: Problem,
        solution: Solution,
        model: FittedModel,
        residuals: Residuals,
        details: dict[str, Any],
        held_out: HeldOut | Refusal | None,
    ) -> Fit:
        fitted, actual, binary = solution.narrowed or problem, problem.actual, model.noise == "binary"
        estimate = model.estimate(fitted.design, residuals.line)
        count = len(model.parameters) - (not model.intercept)
        if solution.inference == "held_out":
            count = int(np.count_nonzero(model.parameters[1:])) + model.intercept
        metrics = Metrics(
            train=score(actual, estimate, count, binary),
            test=self._test_scores(spec, model, count),
            cv=score(actual, held_out.estimate, count, binary) if isinstance(held_out, HeldOut) else None,
        )
        has_priors = bool(details.get("evidence"))
        support: Support = (
            "bounds" if has_priors else "tests" if solution.inference in ("exact", "asymptotic") else "estimates"
        )
        inflation = (
            variance_inflation(model, fitted.decomposition) if fitted.has_full_rank and model.intercept else None
        )
        precise = solution.refined[0] if solution.refined and not has_priors else None
        advice = cautions.advise(problem, spec.target, binary)
        warnings = [*self.sample.notices, *cautions.about_the_data(problem, model, advice)]
        if inflation is not None and spec.method and not methods.weighs_each_term(spec.method):
            warnings += cautions.collinearity(model, inflation)
        warnings += cautions.about_the_residuals(residuals, actual, self.sample.train + 1)
        warnings += [*cautions.overfit(metrics), *cautions.about_the_shape(model)]
        warnings += [cautions.POST_SELECTION] if solution.narrowed else []
        warnings += [cautions.unvalidated(held_out.detail)] if isinstance(held_out, Refusal) else []
        return Fit(
            spec=spec,
            model=model,
            equation=equation_text(model, float(np.median(np.abs(actual)) or np.abs(actual).mean())),
            coefficients=coefficient_table(model, support, inflation, precise),
            statistics=fit_statistics(
                residuals, actual, estimate, model.intercept, solution.inference == "exact" and not has_priors
            ),
            metrics=metrics,
            details=details,
            advice=advice,
            warnings=warnings,
            actual=actual,
            held_out=held_out,
        )

    def _test_scores(self, spec: ModelRequest, model: FittedModel, count: int) -> Scores | None:
        rows = self.sample.test
        if not rows.size:
            return None
        design = checked_design(model.terms, input_values(self.sample.source, model.terms.inputs, rows), rows + 1)
        estimate = model.estimate(design, model.line(design))
        return score(self.actual(spec, rows, model.classes), estimate, count, model.noise == "binary")


def shape_details(model: FittedModel) -> dict[str, Any]:
    """What an analyst reads off a model of this shape."""
    details: dict[str, Any] = {}
    if model.classes:
        details["positive"] = model.classes[1]
    if model.noise == "log":
        details["bias_factor"] = model.bias.factor
    if model.terms.has_lots:
        rate = [term.factors[0].transform for term in model.terms.terms[1:2]] == ["lot_size"]
        details["first_unit_cost"] = float(np.exp(model.parameters[0]))
        details["learning_slope"] = float(np.exp2(model.parameters[1]))
        details["rate_slope"] = float(np.exp2(model.parameters[2])) if rate else None
    return details


def _require_variation(problem: Problem, target: str) -> None:
    if problem.constant.any():
        names = [problem.terms.names[index] for index in np.flatnonzero(problem.constant)]
        raise Refusal(
            "constant_term",
            f"{quoted(names)} has the same value in every row fitted, so its effect cannot be measured. "
            "Leave it out of the predictors"
            + (", or use a spline of lower degree." if problem.terms.has_splines else "."),
        )
    size = np.abs(problem.actual).max()
    if (np.ptp(problem.actual) if problem.intercept else size) <= 1e-15 * size + 1e-100:
        raise Refusal("constant_term", f"The target '{target}' has the same value in every row fitted.")
