"""Builds the fitted model from a method's solution."""

from typing import NamedTuple

import numpy as np

from costline.errors import Refusal
from costline.estimation.arrays import Floats, ratio, run_both, squared_lengths
from costline.estimation.error_models.by_size import BySize
from costline.estimation.error_models.wandering import Wandering
from costline.estimation.links import Link
from costline.estimation.model.extremes import rounded_down, with_rounded_extremes
from costline.estimation.model.fitted import Bias, Classes, FittedModel, Region, Uncertainty, Weighting
from costline.estimation.model.typical import typical_of_rows
from costline.estimation.problem import Anchoring, FitProblem, Solution
from costline.estimation.results.residuals import Residuals
from costline.specs.fitting import FitSpec

# A line that can fall to zero is held at this share of the least positive cost, where its interval must stay positive.
_FLOOR = 0.5
# One factor must turn every lot's median into a mean, or lots would not add up. It is right this many lots ahead.
_LOTS_AHEAD = 2.5


class Corrections(NamedTuple):
    """The bias correction and the floor that turn a line into a positive mean, for one training set or a stack."""

    factor: Floats
    variance: Floats
    variance_growth: Floats
    floor: Floats


def corrections(spec: FitSpec, link: Link, actual: Floats, residuals: Floats, shares: Floats) -> Corrections:
    ones = np.ones(residuals.shape[:-1])
    variance, factor, floor = 0 * ones, ones, -np.inf * ones
    if spec.bias_correction or link.needs_variance:
        residuals = np.where(shares > 0, residuals, 0)
        # (1 - p/n) * s², which the PING factor asks for, is the mean squared residual.
        variance = np.vecdot(residuals**2, shares)
    if spec.bias_correction == "ping":
        factor = np.exp(variance / 2)
    elif spec.bias_correction == "smearing":
        factor = np.vecdot(np.exp(residuals), shares)
    if spec.interval == "by_size" and not link.multiplies:
        cheapest = np.where((shares > 0) & (actual > 0), actual, np.inf).min(axis=-1)
        floor = link.to_line(rounded_down(_FLOOR * cheapest))
    growth = 0 * ones
    if link.needs_variance and actual.min() == 0:
        squares = np.maximum(link.to_line(actual) - residuals, floor[..., None]) ** 2
        has_zeros = ((shares > 0) & (actual == 0)).any(axis=-1)
        growth = has_zeros * _variance_growth(squares, actual - squares, variance, shares)
        variance = np.maximum(variance - growth * np.vecdot(squares, shares), 0)
    return Corrections(factor, variance * link.needs_variance, growth, floor)


def _variance_growth(squares: Floats, excess: Floats, variance: Floats, shares: Floats) -> Floats:
    """The slope of each cost's `excess` over its squared line, on that square. It explains at most all the `variance`.

    A zero misses its line by the whole line, so the largest items have most of the variance. Added evenly to every
    estimate, it would multiply the smallest. Rows weigh by 1 / estimate, so that the small ones count.
    """
    weights = shares / (squares + variance[..., None])
    centred = squares - (np.vecdot(weights, squares) / weights.sum(axis=-1))[..., None]
    spread = np.vecdot(weights, centred**2)
    slope = ratio(np.vecdot(weights * centred, excess), spread, spread > 1e-12 * variance)
    return np.clip(slope, 0, variance / np.vecdot(squares, shares))


def assemble(problem: FitProblem, solution: Solution, spec: FitSpec, classes: Classes) -> tuple[FittedModel, Residuals]:
    problem = solution.narrowed or problem
    form, design, parameters, loss = problem.form, problem.design, solution.parameters, solution.loss
    link, is_a_fold = loss.link(form.link), problem.purpose == "fold"
    line_variance = _line_variance(problem, solution)
    line, typical = run_both(
        lambda: form.line(parameters, design),
        lambda: None if is_a_fold else typical_of_rows(problem.terms.inputs, problem.values),
        problem.rows,
    )
    raw = solution.refined.residuals if solution.refined else loss.residuals(link, problem.actual, line)
    df = problem.rows - solution.used
    residuals = Residuals(loss, link, line, raw, problem.weights, line_variance, df, 1.0 if classes else None)
    if not df >= 1e-6:
        raise Refusal(
            "too_few_rows", "This fit passes through every row. Add rows, or use a larger penalty.", path=("method",)
        )

    factor, variance, growth, floor = map(float, corrections(spec, link, problem.actual, raw, problem.shares))
    bias = Bias(factor=factor, variance=variance, variance_growth=growth)
    if spec.bias_correction == "goldberger":
        half = residuals.variance / 2
        bias = Bias(factor=float(np.exp(half / problem.mean_weight)), per_leverage=half)
    if not np.isfinite([residuals.variance, bias.factor, line_variance.sum(), parameters.sum()]).all():
        raise Refusal("not_converged", "The fit has no finite answer. Check for extreme values, or rescale them.")

    model = FittedModel(
        target=spec.target,
        form=form,
        terms=problem.terms,
        intercept=problem.intercept,
        parameters=parameters,
        loss=loss,
        errors=loss.error_model(link, problem.actual, line, problem.weights, df),
        uncertainty=Uncertainty(
            root=solution.root,
            sigma=None if classes else residuals.variance**0.5,
            df=None if classes else df,
            formal=solution.inference in ("exact", "asymptotic"),
            new_levels=solution.new_levels,
        ),
        center=problem.center,
        typical=typical,
        bias=bias,
        floor=floor if np.isfinite(floor) else None,
        region=None if is_a_fold else _region(problem, solution, line_variance),
        weighting=None if spec.weights is None else Weighting(column=spec.weights, mean=problem.mean_weight),
        signed=bool(problem.actual.min() < 0),
        classes=classes,
    )
    return (_anchored(model, solution.anchoring, spec) if solution.anchoring else model), residuals


def _anchored(plain: FittedModel, anchoring: Anchoring, spec: FitSpec) -> FittedModel:
    anchor, sigma, df = anchoring.anchor, anchoring.sigma, anchoring.df
    variance = sigma**2 * (anchor.later.noise + anchor.later.wander * _LOTS_AHEAD)
    update = {
        "anchor": anchor,
        "errors": Wandering(),
        "uncertainty": Uncertainty(root=plain.uncertainty.root, sigma=sigma, df=df),
        "bias": Bias(factor=float(np.exp(variance / 2)) if spec.bias_correction == "ping" else 1),
    }
    return plain.model_copy(update=update)


def _line_variance(problem: FitProblem, solution: Solution) -> Floats:
    if solution.anchoring and problem.purpose == "fold":
        # Only diagnostics read it, and a fold has none.
        return np.zeros(problem.rows)
    if solution.anchoring and problem.has_full_rank:
        return problem.leverage
    if problem.is_tall and solution.root is problem.decomposition.root:
        return problem.leverage
    return squared_lengths(problem.form.gradient(solution.parameters, problem.design), solution.root)


def _region(problem: FitProblem, solution: Solution, line_variance: Floats) -> Region:
    """By plain leverage where that exists, else within the directions that the method used."""
    if problem.has_full_rank:
        return Region(root=problem.decomposition.root, limit=float(problem.leverage.max()))
    return Region(root=solution.root, limit=float(line_variance.max()))


def with_held_out_sigma(model: FittedModel, residuals: Residuals, held_out_mse: float) -> FittedModel:
    """Set the noise so that the interval's variance, averaged over new rows, is the held-out error."""
    # The held-out errors are as many as the rows, however few degrees of freedom the fit left.
    df = max(2.0, residuals.df, len(residuals.raw) / 2)
    update = {"sigma": float(np.sqrt(held_out_mse / residuals.inflation_when_left_out.mean())), "df": df}
    return model.model_copy(update={"uncertainty": model.uncertainty.model_copy(update=update)})


def with_errors_by_size(model: FittedModel, residuals: Residuals, actual: Floats, held_out: Floats) -> FittedModel:
    """With percentage errors that follow the size of the estimate, as the `held_out` estimates show them."""
    weights = 1.0 if residuals.weights is None else residuals.weights
    errors = BySize.of(actual, held_out, residuals.line_variance_when_left_out, weights)
    if not np.isfinite([errors.sd, errors.taper, errors.typical]).all():
        raise Refusal("not_converged", "The fit gives no finite estimate for some rows once they are left out.")
    return with_rounded_extremes(model.model_copy(update={"errors": errors}))
