"""Updates a model with priors. The `bayes` method and the update of a stored model both come here.

Each prior is a noisy observation of some combination of the parameters, merged by inverse variance.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import chdtrc, fdtrc

from costline.columns import Names, folded
from costline.documents.common import Notice
from costline.documents.details import Evidence, PriorDetails
from costline.errors import Refusal, listing, quoted, within
from costline.estimation.arrays import Floats, Mask
from costline.estimation.error_models.spread import quantile
from costline.estimation.faults import form_code, method_code
from costline.estimation.links import IDENTITY
from costline.estimation.model.fitted import Bias, FittedModel
from costline.estimation.numerics.bounds import bounded
from costline.estimation.prediction.inputs import one_row
from costline.estimation.results.coefficients import in_raw_powers
from costline.estimation.results.observations import Observations
from costline.estimation.results.residuals import Residuals
from costline.estimation.sample.checks import checked_design, one_item
from costline.figures import rounded
from costline.messages import option
from costline.specs.priors import AnalogyPrior, Belief, CoefficientPrior, LevelPrior, ModelPrior, Prior

_CONFLICT = 0.01
# Past this growth in its bias factor, a log form's mean lies outside its own 80% interval.
_LARGEST_BIAS = 25
_INFORMS_ALL = option("informs", '"informs": "all"', "all")

# The models that priors draw on, by what the priors call them.
References = Mapping[str, FittedModel]


@dataclass(frozen=True)
class _Observation:
    """rows @ parameters = values, each with independent noise of `sd`."""

    rows: Floats
    values: Floats
    sd: float
    report: dict[str, Any]


@dataclass(frozen=True)
class Update:
    model: FittedModel
    details: PriorDetails
    warnings: list[Notice]
    # How many of the parameters the priors decide, in effect. The rows keep those degrees of freedom.
    decided: float


def update(model: FittedModel, priors: Sequence[Prior], references: References, in_fold: bool = False) -> Update:
    """The posterior model, and what each prior counted for. A fold ignores priors on terms that it lacks."""
    if not takes_priors(model):
        raise Refusal(
            "invalid_prior", "Priors cannot update a triad, a learning curve or a logistic model.", path=("priors",)
        )
    posterior = _Posterior(model, references, in_fold)
    observations: dict[int, _Observation] = {}
    # An analogy on the level is adjusted by the slopes, so it comes after the priors that move them.
    for index in sorted(range(len(priors)), key=lambda index: _keeps_slopes(priors[index])):
        with within("priors", index, place=f"Prior {index + 1}"):
            observations[index] = posterior.learn(priors[index])
    if not np.isfinite(posterior.mean.sum() + posterior.root.sum()):
        raise Refusal(
            "invalid_prior", "These priors give no finite answer. Check their sizes and units.", path=("priors",)
        )
    evidence = [
        Evidence(kind=priors[index].kind, weight=posterior.weight_of(seen), **seen.report)
        for index, seen in sorted(observations.items())
    ]
    parameters, root = posterior.mean, posterior.root
    if model.terms.has_bounds:
        parameters, root = bounded(parameters, root, *model.terms.bounds(len(parameters)))
    uncertainty = model.uncertainty.model_copy(update={"root": root / (model.uncertainty.unit or 1)})
    return Update(
        model.model_copy(update={"parameters": parameters, "uncertainty": uncertainty}),
        PriorDetails(evidence=evidence),
        _conflicts(model, observations),
        decided=sum(posterior.weight_of(seen) * len(seen.rows) for seen in observations.values()),
    )


def with_new_scatter(moved: Update, rows: Observations, before: Residuals) -> tuple[FittedModel, Residuals]:
    """The updated model with sigma estimated about its new line, and its residuals. `before` are its parent's."""
    model, uncertainty = moved.model, moved.model.uncertainty
    df = min(before.df + moved.decided, len(before.raw))
    after = rows.under(model).residuals(df)
    if not (moved.details.evidence and before.rss and uncertainty.sigma and uncertainty.df):
        return model, after
    if not np.isfinite(after.rss):
        raise Refusal(
            "invalid_prior",
            "These priors leave no finite fit to the rows. Check their sizes and units.",
            path=("priors",),
        )
    growth, wider = after.rss / before.rss, (after.variance / before.variance) ** 0.5
    scatter = {"sigma": uncertainty.sigma * wider, "sigma_before_priors": uncertainty.unit}
    bias = Bias(
        factor=float(np.power(model.bias.factor, wider**2 if model.bias.per_leverage else growth)),
        per_leverage=model.bias.per_leverage * wider**2,
        variance=model.bias.variance * growth,
        variance_growth=model.bias.variance_growth * growth,
    )
    if bias.factor > _LARGEST_BIAS * model.bias.factor:
        raise Refusal(
            "invalid_prior",
            "These priors move the line so far from the rows that its estimates would mean nothing. Check their sizes "
            "and units.",
            path=("priors",),
        )
    update = {
        "uncertainty": uncertainty.model_copy(update=scatter | {"df": uncertainty.df + df - before.df}),
        "errors": model.errors.widened(wider),
        "bias": bias,
    }
    return model.model_copy(update=update), after


def _conflicts(model: FittedModel, observations: Mapping[int, _Observation]) -> list[Notice]:
    """Each prior is held against the model alone, by Wald's test with both of their variances."""
    numbers, uncertainty = [], model.uncertainty
    for index, seen in sorted(observations.items()):
        if count := len(seen.rows):
            gap, image = seen.values - seen.rows @ model.parameters, seen.rows @ uncertainty.root * uncertainty.unit
            wald = gap @ np.linalg.lstsq(image @ image.T + seen.sd**2 * np.eye(count), gap)[0]
            # Only the data's share of the variance is estimated, so only it takes few degrees of freedom.
            share = np.sum(image**2) / (np.sum(image**2) + count * seen.sd**2)
            df = (uncertainty.df or np.inf) / share**2
            if (fdtrc(count, df, wald / count) if df < 1e6 else chdtrc(count, wald)) < _CONFLICT:
                numbers.append(index + 1)
    message = (
        f"The model and {'prior' if len(numbers) == 1 else 'priors'} {listing(numbers)} disagree by more than both "
        "their uncertainties allow, so the answer is a compromise that neither supports. Check the prior's units, "
        "and whether it speaks of items like these."
    )
    return [Notice(code="prior_conflict", message=message)] if numbers else []


def takes_priors(model: FittedModel) -> bool:
    return model.form.is_straight and not model.classes


def centre_level(model: FittedModel) -> float:
    """The line at the centre of the data, in the target's units."""
    level = model.parameters[0] + model.center @ model.parameters[1:]
    return float(model.link.from_line(level))


def _keeps_slopes(prior: Prior) -> bool:
    return isinstance(prior, AnalogyPrior) and prior.informs == "level"


def _levels(model: FittedModel) -> set[tuple[str, str]]:
    return {(folded(known.name), folded(level)) for known in model.terms.inputs for level in known.levels}


def _deviation(belief: Belief, about: float, what: str) -> float:
    """The belief's standard deviation, where a relative one is a share of `about`."""
    stated = [belief.sd is not None, belief.cv is not None, belief.confidence is not None]
    if sum(stated) != 1 or (belief.confidence is None) != (belief.within is None):
        sd, cv, confidence, share = (option(name, name) for name in ("sd", "cv", "confidence", "within"))
        raise Refusal(
            "invalid_prior",
            "Give its uncertainty as one of " + sd + ", " + cv + ", or " + confidence + " with " + share + ".",
        )
    if belief.sd:
        return belief.sd
    if about <= 0:
        raise Refusal(
            "invalid_prior",
            f"{what} is {rounded(about)}, and a percentage of that means nothing. Give an "
            + option("sd", "sd")
            + " instead"
            + (", or use " + _INFORMS_ALL + "." if isinstance(belief, AnalogyPrior) else "."),
            path=("cv" if belief.cv else "within",),
        )
    if belief.confidence and belief.within:
        return about * belief.within / max(quantile((1 + belief.confidence) / 2, None), 1e-20)
    return about * (belief.cv or 0)


class _Posterior:
    def __init__(self, model: FittedModel, references: References, in_fold: bool) -> None:
        self._model, self._references, self._in_fold = model, references, in_fold
        self._at_centre = np.append(float(model.intercept), model.center)
        self._to_raw = in_raw_powers(model, np.eye(len(model.parameters)))
        self.mean, self.root = model.parameters.copy(), model.uncertainty.root * model.uncertainty.unit

    def learn(self, prior: Prior) -> _Observation:
        if not (self._model.uncertainty.formal or _keeps_slopes(prior) or isinstance(prior, LevelPrior)):
            raise Refusal(
                "invalid_prior",
                "This model's method gives its slopes no standard errors to weigh a prior against. "
                "Update only its level, or fit with the " + method_code("bayes") + " method.",
                path=("kind",),
            )
        match prior:
            case CoefficientPrior():
                seen = self._coefficient(prior)
            case LevelPrior() if not self._model.has_center:
                raise Refusal(
                    "invalid_prior",
                    "A level is the cost at the centre of the data, and this equation gives no center for its terms. "
                    'Publish it with them, use an analogy, or put a coefficient prior on "intercept".',
                    path=("kind",),
                )
            case LevelPrior():
                seen = self._cost(self._at_centre, prior.mean, prior, "The level")
            case AnalogyPrior():
                seen = self._analogy(prior)
            case ModelPrior():
                seen = self._similar_model(prior)
        if not (self._in_fold or (seen.rows @ self.root).any()):
            raise Refusal(
                "invalid_prior",
                "The model states no uncertainty for this, so there is nothing to weigh the prior against. "
                "A published equation needs a "
                + option("std_error", "std_error")
                + " there, and a fit some scatter and a coefficient that is free.",
            )
        for row, value in zip(seen.rows, seen.values, strict=True):
            self._merge(row, value, seen.sd, _keeps_slopes(prior))
        return seen

    def _merge(self, row: Floats, value: float, sd: float, level_only: bool) -> None:
        """One Kalman step, on the covariance's root so that it stays a covariance."""
        image = row @ self.root
        total = np.hypot(np.linalg.norm(image), sd)
        gain = self.root @ (image / total) / total
        if level_only:
            gain = np.eye(len(row))[0] * (gain @ row)
        self.mean += gain * (value - row @ self.mean)
        moved = np.column_stack([self.root - np.outer(gain, image), gain * sd])
        self.root = np.linalg.qr(moved.T).R.T if moved.shape[1] > 2 * len(row) else moved

    def weight_of(self, seen: _Observation) -> float:
        """The observation's share of the posterior precision, in the directions that it constrains."""
        return min(1.0, float(np.sum((seen.rows @ self.root / seen.sd) ** 2)) / max(1, len(seen.rows)))

    def _coefficient(self, prior: CoefficientPrior) -> _Observation:
        model = self._model
        names, first = model.parameter_names, int(not model.intercept)
        found = Names(names[first:]).matches(prior.term) or Names(names[first:]).matches(f"log({prior.term})")
        sd = _deviation(prior, abs(prior.mean), "Its mean")
        if len(found) != 1 and not self._in_fold:
            raise Refusal(
                "invalid_prior",
                f"There is no term '{prior.term}'. Use one of {quoted(names[first:], 30)}.",
                path=("term",),
            )
        rows = self._to_raw[[len(names) - 1 - names[::-1].index(name) for name in found]]
        before = (rows @ model.parameters).sum()
        report = {"term": "".join(found), "mean": prior.mean, "sd": sd, "data_mean": float(before)}
        return _Observation(rows, np.full(len(rows), prior.mean), sd, report | self._data_sd(rows))

    def _data_sd(self, rows: Floats) -> dict[str, float]:
        uncertainty = self._model.uncertainty
        return {"data_sd": float(np.linalg.norm(rows @ uncertainty.root)) * uncertainty.unit}

    def _cost(self, row: Floats, cost: float, belief: Belief, what: str) -> _Observation:
        """A belief that the line, at `row`, gives this cost."""
        link = self._model.link
        if link is not IDENTITY and cost <= 0:
            raise self._not_positive(what, "mean" if isinstance(belief, LevelPrior) else "actual")
        value, sd = link.to_line(np.array(cost)), link.line_sd(cost, _deviation(belief, cost, what))
        report = {"mean": float(value), "sd": sd, "data_mean": float(row @ self._model.parameters)}
        return _Observation(row[None], np.array([value]), sd, report | self._data_sd(row[None]))

    def _not_positive(self, what: str, field: str) -> Refusal:
        message = f"{what} must be positive in a " + form_code(self._model.form.name) + " form."
        return Refusal("invalid_prior", message, path=(field,))

    def _analogy(self, prior: AnalogyPrior) -> _Observation:
        model = self._model
        with within("inputs"), one_item():
            design = checked_design(model.terms, one_row(model.terms, prior.inputs))
        row = np.append(float(model.intercept), design.x[0])
        if model.link is not IDENTITY and prior.actual <= 0:
            raise self._not_positive("Its actual", "actual")
        offset = (row - self._at_centre) @ self.mean
        implied = float(model.link.from_line(model.link.to_line(np.array(prior.actual)) - offset))
        if prior.informs == "all":
            seen = self._cost(row, prior.actual, prior, "Its actual")
        elif not model.intercept:
            raise Refusal(
                "invalid_prior",
                "Without an intercept the level cannot move alone. Use " + _INFORMS_ALL + ".",
                path=("informs",),
            )
        else:
            # In log space an sd speaks of the actual, and carries over to the level as the same share.
            scaled = model.link.multiplies and prior.sd and prior.actual
            belief = prior.model_copy(update={"sd": (prior.sd or 0) * implied / prior.actual}) if scaled else prior
            seen = self._cost(self._at_centre, implied, belief, "The level that this analogy implies")
            if not (prior.sd or model.link.multiplies or model.uncertainty.sigma is None):
                seen = self._no_surer_than_its_cost(seen, prior)
        seen.report.update(implied_level=implied, informs=prior.informs)
        return seen

    def _no_surer_than_its_cost(self, seen: _Observation, prior: AnalogyPrior) -> _Observation:
        """A large analogy's error passes whole to the level, which may be far smaller, when the slopes are subtracted.

        An equation published without its scatter keeps the rule of Roye, Jardine and Smart: a share of the level.
        """
        if prior.actual <= 0:
            return seen
        sd = max(seen.sd, self._model.link.line_sd(prior.actual, _deviation(prior, prior.actual, "Its actual")))
        return replace(seen, sd=sd, report=seen.report | {"sd": sd})

    def _similar_model(self, prior: ModelPrior) -> _Observation:
        """The other model's level and slopes, as far as it states their uncertainty."""
        other = self._references[prior.model]
        own_place, shared = self._matching_parameters(other)
        size = len(other.parameters)
        centring = np.eye(size)
        centring[0, 1:] = other.center
        root = centring @ other.uncertainty.root * other.uncertainty.unit
        stated = root.any(axis=1) & shared & other.uncertainty.formal
        stated[0] &= other.intercept and bool(shared.all())
        if (
            not stated.any()
            or np.linalg.matrix_rank(root[stated] / np.linalg.norm(root[stated], axis=1)[:, None]) < stated.sum()
        ):
            raise Refusal(
                "invalid_prior",
                "That model does not state the uncertainty of its coefficients. Use an " + method_code("ols") + " fit.",
                path=("model_id",),
            )
        as_other = solve_triangular(in_raw_powers(other, np.eye(size)), self._to_raw[own_place] * shared[:, None])
        rows = np.column_stack([centring @ as_other, centring @ other.parameters])[stated]
        whitened = solve_triangular(np.linalg.qr(root[stated].T).R, rows, trans="T")
        return _Observation(whitened[:, :-1], whitened[:, -1], prior.weight**-0.5, {"model": prior.model})

    def _matching_parameters(self, other: FittedModel) -> tuple[list[int], Mask]:
        """Where each of the other model's parameters is in this one, and whether it is there at all."""
        model, names = self._model, Names(self._model.terms.names)
        found = [names.matches(name) for name in other.terms.names]
        shared = np.array([True, *(len(matches) == 1 for matches in found)])
        alike = other.link is model.link and takes_priors(other)
        same_terms = self._in_fold or (
            shared.all() and len(found) == len(model.terms.terms) and _levels(other) == _levels(model)
        )
        if not (alike and same_terms and other.intercept == model.intercept) or other.terms.has_splines:
            raise Refusal(
                "invalid_prior",
                "A model serves as a prior when it has the same form, terms and levels, and no spline. That one is "
                + form_code(other.form.name)
                + f" in {quoted(other.terms.names)}; this is "
                + form_code(model.form.name)
                + f" in {quoted(model.terms.names)}.",
                path=("model_id",),
            )
        return [0, *(1 + model.terms.names.index(matches[0]) if matches else 0 for matches in found)], shared
