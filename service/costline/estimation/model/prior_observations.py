"""Restates each kind of prior as a noisy observation of some combination of a model's parameters."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from costline.columns import Names, folded
from costline.errors import Refusal, quoted, within
from costline.estimation.arrays import Floats, Mask
from costline.estimation.error_models.spread import quantile
from costline.estimation.faults import form_code, method_code
from costline.estimation.links import IDENTITY
from costline.estimation.model.fitted import FittedModel, References
from costline.estimation.prediction.inputs import one_row
from costline.estimation.results.coefficients import in_raw_powers
from costline.estimation.sample.checks import checked_design, one_item
from costline.figures import rounded
from costline.messages import option
from costline.specs.priors import AnalogyPrior, Belief, CoefficientPrior, LevelPrior, ModelPrior, Prior

_INFORMS_ALL = option("informs", '"informs": "all"', "all")


@dataclass(frozen=True)
class PriorObservation:
    """rows @ parameters = values, each with independent noise of `sd`. `report` has fields of its `Evidence`."""

    rows: Floats
    values: Floats
    sd: float
    report: dict[str, Any]


def keeps_slopes(prior: Prior) -> bool:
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


class PriorReader:
    """Reads priors for one model. In a fold, those on terms that it lacks observe nothing."""

    def __init__(self, model: FittedModel, references: References, in_fold: bool) -> None:
        self._model, self._references, self._in_fold = model, references, in_fold
        self._at_centre = np.append(float(model.intercept), model.center)
        self._to_raw = in_raw_powers(model, np.eye(len(model.parameters)))

    def observation(self, prior: Prior, parameters: Floats) -> PriorObservation:
        """`parameters` are the model's after the priors so far. Their slopes move an analogy to the centre."""
        if not (self._model.uncertainty.formal or keeps_slopes(prior) or isinstance(prior, LevelPrior)):
            raise Refusal(
                "invalid_prior",
                "This model's method gives its slopes no standard errors to weigh a prior against. "
                "Update only its level, or fit with the " + method_code("bayes") + " method.",
                path=("kind",),
            )
        match prior:
            case CoefficientPrior():
                return self._coefficient(prior)
            case LevelPrior() if not self._model.has_center:
                raise Refusal(
                    "invalid_prior",
                    "A level is the cost at the centre of the data, and this equation gives no center for its terms. "
                    'Publish it with them, use an analogy, or put a coefficient prior on "intercept".',
                    path=("kind",),
                )
            case LevelPrior():
                return self._cost(self._at_centre, prior.mean, prior, "The level")
            case AnalogyPrior():
                return self._analogy(prior, parameters)
            case ModelPrior():
                return self._similar_model(prior)

    def _coefficient(self, prior: CoefficientPrior) -> PriorObservation:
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
        return PriorObservation(rows, np.full(len(rows), prior.mean), sd, report | self._data_sd(rows))

    def _data_sd(self, rows: Floats) -> dict[str, float]:
        uncertainty = self._model.uncertainty
        return {"data_sd": float(np.linalg.norm(rows @ uncertainty.root)) * uncertainty.unit}

    def _cost(self, row: Floats, cost: float, belief: Belief, what: str) -> PriorObservation:
        """A belief that the line, at `row`, gives this cost."""
        link = self._model.link
        if link is not IDENTITY and cost <= 0:
            raise self._not_positive(what, "mean" if isinstance(belief, LevelPrior) else "actual")
        value, sd = link.to_line(np.array(cost)), link.line_sd(cost, _deviation(belief, cost, what))
        report = {"mean": float(value), "sd": sd, "data_mean": float(row @ self._model.parameters)}
        return PriorObservation(row[None], np.array([value]), sd, report | self._data_sd(row[None]))

    def _not_positive(self, what: str, field: str) -> Refusal:
        message = f"{what} must be positive in a " + form_code(self._model.form.name) + " form."
        return Refusal("invalid_prior", message, path=(field,))

    def _analogy(self, prior: AnalogyPrior, parameters: Floats) -> PriorObservation:
        model = self._model
        with within("inputs"), one_item():
            design = checked_design(model.terms, one_row(model.terms, prior.inputs))
        row = np.append(float(model.intercept), design.x[0])
        if model.link is not IDENTITY and prior.actual <= 0:
            raise self._not_positive("Its actual", "actual")
        offset = (row - self._at_centre) @ parameters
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

    def _no_surer_than_its_cost(self, seen: PriorObservation, prior: AnalogyPrior) -> PriorObservation:
        """A large analogy's error passes whole to the level, which may be far smaller, when the slopes are subtracted.

        An equation published without its scatter keeps the rule of Roye, Jardine and Smart: a share of the level.
        """
        if prior.actual <= 0:
            return seen
        sd = max(seen.sd, self._model.link.line_sd(prior.actual, _deviation(prior, prior.actual, "Its actual")))
        return replace(seen, sd=sd, report=seen.report | {"sd": sd})

    def _similar_model(self, prior: ModelPrior) -> PriorObservation:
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
        return PriorObservation(whitened[:, :-1], whitened[:, -1], prior.weight**-0.5, {"model": prior.model})

    def _matching_parameters(self, other: FittedModel) -> tuple[list[int], Mask]:
        """Where each of the other model's parameters is in this one, and whether it is there at all."""
        model, names = self._model, Names(self._model.terms.names)
        found = [names.matches(name) for name in other.terms.names]
        shared = np.array([True, *(len(matches) == 1 for matches in found)])
        alike = other.link is model.link and other.takes_priors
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
