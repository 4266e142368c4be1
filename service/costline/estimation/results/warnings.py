"""The warnings on a fit. Each says what it means and what to try, and none quotes a cell's value."""

from collections.abc import Iterator

import numpy as np
from scipy.special import entr

from costline.documents.common import Notice
from costline.documents.models import ClassMetrics, Metrics, RegressionMetrics
from costline.errors import listing, quoted, row_list
from costline.estimation.arrays import Floats, Ints, Mask
from costline.estimation.error_models.spread import quantile
from costline.estimation.faults import BY_SIZE, method_code, sole
from costline.estimation.model.fitted import FittedModel
from costline.estimation.problem import Anchoring, FitProblem
from costline.estimation.results.advice import has_predictors_to_spare
from costline.estimation.results.description import Scored
from costline.estimation.results.observations import Observations
from costline.figures import rounded
from costline.messages import joined, option

_HIGH_VIF = 10
_CLEAR_CORRELATION = 0.3
# The share of the target's variance, in the fit's own space, that no honest cost driver explains.
_ALL_BUT_EXACT = 0.9999
_SOME_SKILL = 0.05

POST_SELECTION = Notice(
    code="post_selection",
    message="The data chose these predictors, so the usual standard errors and p-values would flatter them and "
    "are left out. Judge the model by its cross-validated error, on which its intervals rest.",
)


def _or_shrink(model: FittedModel) -> str:
    if model.classes:
        return ", or set " + option("l2", "l2")
    if "least_squares" in model.form.methods:
        return ", or use the " + method_code("shrinkage") + " method"
    return ", or fix a coefficient"


def _column_of(model: FittedModel, terms: Ints) -> str | None:
    """The column that these terms read, if there is only one."""
    factors = (factor for index in terms for factor in model.terms.terms[index].factors)
    return sole(model.terms.inputs[factor.input].name for factor in factors)


def _stands_alone(model: FittedModel) -> Mask:
    """The terms that are a whole predictor, and free. Powers, levels and products overlap by construction."""
    terms = model.terms
    joint = {other for owner, group in enumerate(terms.predictors) if group.parts for other in (owner, *group.parts)}
    alone = np.bincount(terms.owners, minlength=len(terms.predictors)) == 1
    alone[list(joint)] = False
    return alone[terms.owners] & ~model.is_held


def collinearity(model: FittedModel, inflation: Floats) -> Iterator[Notice]:
    if (high := np.flatnonzero((inflation > _HIGH_VIF) & _stands_alone(model))).size and np.sum(~model.is_held) > 1:
        yield Notice(
            code="collinearity",
            message=f"The other predictors nearly determine {quoted([model.terms.names[index] for index in high])} "
            f"(VIF up to {inflation[high].max():,.0f}). Estimates for similar projects hold, but the separate "
            "coefficients are unreliable. Drop one of the overlapping predictors" + _or_shrink(model) + ".",
            column=_column_of(model, high),
        )


def reversed_signs(problem: FitProblem, model: FittedModel) -> Iterator[Notice]:
    """A trend is clear when its correlation is both sizeable and significant at 1%."""
    if problem.width < 2 or problem.rows < 4 or not problem.intercept:
        return
    trend, deviations = problem.correlations, problem.deviations
    t = quantile(0.995, problem.rows - 2)
    is_clear = np.abs(trend) > max(_CLEAR_CORRELATION, t / np.sqrt(t**2 + problem.rows - 2))
    opposed = is_clear & (trend * model.form.effects(model.parameters) < 0) & _stands_alone(model)
    # A slope that is zero but for rounding has no sign.
    opposed &= np.abs(model.slopes) * deviations > 1e-9 * (np.abs(model.slopes) @ deviations)
    if names := [model.terms.names[index] for index in np.flatnonzero(opposed)]:
        yield Notice(
            code="sign_reversed",
            message=f"Taken alone, {quoted(names)} moves with '{model.target}' one way, but its coefficient points the "
            "other way. Overlapping predictors can do that. If the sign makes no sense, drop the predictor, or state "
            "the sign as " + option("bounds", '"bounds"') + " with a method that takes them.",
            column=_column_of(model, np.flatnonzero(opposed)),
        )


def about_the_residuals(scored: Scored) -> Iterator[Notice]:
    train, residuals = scored.train, scored.residuals
    model = train.model
    response = model.loss.response(model.link, train.actual)
    unexplained = residuals.raw @ residuals.raw / (residuals.df * response.var())
    has_predictors = len(model.terms.inputs) > 2 * model.terms.has_lots
    # One very large project can make R² nearly 1 by itself, so the usual miss must be small too.
    if unexplained < 1 - _ALL_BUT_EXACT and residuals.df >= 2 and has_predictors and _usual_miss(train) < 0.02:
        yield Notice(
            code="leakage",
            message=f"The predictors reproduce '{model.target}' almost exactly, as when one was computed from it, "
            "such as a cost per unit. Use only predictors that are known before the cost is.",
            column=model.target,
        )
    size = 1.0 if model.loss.works_in_logs(model.link) else np.abs(response).max()
    if model.anchor or np.abs(residuals.raw).max() <= 1e-9 * size:
        return
    yield from _influential_rows(scored)
    if model.errors.assumes_even_scatter:
        yield from _uneven_scatter(scored)


def _influential_rows(scored: Scored) -> Iterator[Notice]:
    """Rows that move the fit a long way, and outliers that move it more than most rows do."""
    residuals, numbers = scored.residuals, scored.train.row_numbers
    distance, rows = residuals.cooks_distance, len(numbers)
    heavy = distance > np.clip(8 / rows, 0.5, 1)
    outlying = np.abs(residuals.studentized) > quantile(1 - 0.025 / rows, max(1, round(residuals.df - 1)))
    outlying &= ~heavy & (distance > 4 / rows)
    findings, named = [], []
    for verb, flagged in (("leans heavily on", heavy), ("misses by more than chance explains in", outlying)):
        if flagged.any():
            strongest_first = numbers[flagged][np.argsort(-distance[flagged])].tolist()
            findings.append(f"{verb} {row_list(strongest_first)} (Cook's distance up to {distance[flagged].max():.2g})")
            named += strongest_first
    if findings:
        yield Notice(
            code="influential_rows",
            message=f"The fit {', and '.join(findings)}. Check that data. Leave a row out only for a reason that you "
            "can state.",
            rows=tuple(named),
        )


def jumps(anchoring: Anchoring, numbers: Ints) -> Iterator[Notice]:
    """An anchored curve expects its lots to stray from the plain curve, so only a sudden change stands out."""
    sizes, df = np.abs(anchoring.surprises), anchoring.df
    studentized = sizes * np.sqrt((df - 1) / np.maximum(df - sizes**2, 0))
    if rows := numbers[studentized > quantile(1 - 0.025 / len(sizes), df - 1)].tolist():
        yield Notice(
            code="influential_rows",
            message=f"The cost jumps in {row_list(rows)} by more than chance explains, which widens every interval. "
            "Check that data. Exclude a lot only for a reason that you can state, or mark a lasting change with a "
            "yes/no predictor.",
            rows=tuple(rows),
        )


def _usual_miss(train: Observations) -> float:
    return float(np.median(np.abs(train.actual - train.estimate)) / np.median(np.abs(train.actual)))


def _uneven_scatter(scored: Scored) -> Iterator[Notice]:
    model, trend = scored.train.model, scored.residuals.scatter_trend
    if not abs(trend) > quantile(0.995, None):
        return
    remedies = [option("weights", "weights")]
    if scored.train.actual.min() > 0:
        remedies += [method_code("mupe")] if trend > 0 and not model.misses_by_shares else []
        remedies += [method_code("ols") + " with " + BY_SIZE] if model.form.methods & {"least_squares", "ols"} else []
    yield Notice(
        code="heteroscedastic",
        message=f"The errors {'grow' if trend > 0 else 'shrink'} as the estimate grows, beyond what this fit "
        "assumes, so intervals are too wide at one end and too narrow at the other. Try "
        + joined(remedies, " or ")
        + ".",
    )


def about_unseen_rows(problem: FitProblem, scored: Scored, metrics: Metrics, is_shrunk: bool) -> Iterator[Notice]:
    model, seen, unseen = scored.train.model, metrics.train, metrics.cv or metrics.test
    if scored.forward:
        # Later lots differ little from one another, so their R² says nothing of skill.
        return
    if isinstance(seen, ClassMetrics) and isinstance(unseen, ClassMetrics):
        name, seen_error, error, falls = "log loss", seen.log_loss, unseen.log_loss, True
        share = scored.train.actual.mean()
        has_no_skill = (error or 0) >= entr(share) + entr(1 - share)
    elif isinstance(seen, RegressionMetrics) and isinstance(unseen, RegressionMetrics):
        name, seen_error, error, falls = "RMSE", seen.rmse, unseen.rmse, (seen.r2 or 0) - (unseen.r2 or 0) > 0.05
        has_no_skill = unseen.r2 is not None and unseen.r2 <= 0 and not _has_skill_in_logs(scored)
    else:
        return
    if falls and seen_error and error and error > 1.5 * seen_error:
        remedy = "Add rows if you can"
        if has_predictors_to_spare(problem):
            remedy = "Try fewer predictors" + (", or add rows" if is_shrunk else _or_shrink(model))
        yield Notice(
            code="overfit",
            message=f"The {name} on unseen rows is {error / seen_error:,.1f} times that on the rows fitted, so the "
            "training figures flatter this model. Quote the cross-validated ones. " + remedy + ".",
        )
    if has_no_skill and metrics.cv and model.terms.terms:
        yield Notice(
            code="no_skill",
            message=f"On unseen rows this model is no better than the average of '{model.target}'. These predictors "
            "tell little about it: look for others, or quote the average with its range.",
        )


def _has_skill_in_logs(scored: Scored) -> bool:
    """One large project can sink R² in the target's units, though every other is estimated well."""
    if not scored.held_out or min(scored.train.actual.min(), scored.held_out.estimate.min()) <= 0:
        return False
    actual = np.log(scored.train.actual)
    return bool(np.var(actual - np.log(scored.held_out.estimate)) < (1 - _SOME_SKILL) * actual.var())


def unvalidated(cause: str) -> Notice:
    return Notice(
        code="unstable_fit",
        message="There is no cross-validated error, because the fit fails once some rows are left out. "
        + cause
        + " It rests on a few rows: try a simpler model.",
    )


def about_the_parameters(model: FittedModel) -> Iterator[Notice]:
    if (on_bound := np.flatnonzero(model.is_held & ~model.terms.is_fixed)).size:
        which = [f"'{model.terms.names[index]}' at {rounded(model.slopes[index])}" for index in on_bound]
        yield Notice(
            code="at_bound",
            message=f"The data would take a coefficient past its bound, which holds {listing(which)}. That value "
            "comes from you and not from the data, so it has no standard error.",
            column=_column_of(model, on_bound),
        )
    yield from model.form.warnings(model.equation, model.uncertainty.root if model.region else None)
