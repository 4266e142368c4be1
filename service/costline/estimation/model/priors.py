"""Updates a model with priors. The `bayes` method and the update of a stored model both come here.

Each prior is a noisy observation of some combination of the parameters, merged by inverse variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from costline.documents.common import Notice
from costline.documents.details import Evidence, PriorDetails
from costline.errors import Refusal, within
from costline.estimation.arrays import Floats
from costline.estimation.model.fitted import Bias, FittedModel, References
from costline.estimation.model.prior_conflicts import conflict_warnings
from costline.estimation.model.prior_observations import PriorObservation, PriorReader, keeps_slopes
from costline.estimation.numerics.bounds import bounded
from costline.estimation.results.observations import Observations
from costline.estimation.results.residuals import Residuals
from costline.messages import option
from costline.specs.priors import Prior

# Past this growth in its bias factor, a log form's mean lies outside its own 80% interval.
_LARGEST_BIAS = 25


@dataclass(frozen=True)
class Update:
    model: FittedModel
    details: PriorDetails
    warnings: list[Notice]
    # How many of the parameters the priors decide, in effect. The rows keep those degrees of freedom.
    decided: float


def update(model: FittedModel, priors: Sequence[Prior], references: References, in_fold: bool = False) -> Update:
    """The posterior model, and what each prior counted for. A fold ignores priors on terms that it lacks."""
    if not model.takes_priors:
        raise Refusal(
            "invalid_prior", "Priors cannot update a triad, a learning curve or a logistic model.", path=("priors",)
        )
    posterior = _Posterior(model, references, in_fold)
    observations: dict[int, PriorObservation] = {}
    # An analogy on the level is adjusted by the slopes, so it comes after the priors that move them.
    for index in sorted(range(len(priors)), key=lambda index: keeps_slopes(priors[index])):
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
        conflict_warnings(model, observations),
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


class _Posterior:
    def __init__(self, model: FittedModel, references: References, in_fold: bool) -> None:
        self._reader, self._in_fold = PriorReader(model, references, in_fold), in_fold
        self.mean, self.root = model.parameters.copy(), model.uncertainty.root * model.uncertainty.unit

    def learn(self, prior: Prior) -> PriorObservation:
        seen = self._reader.observation(prior, self.mean)
        if not (self._in_fold or (seen.rows @ self.root).any()):
            raise Refusal(
                "invalid_prior",
                "The model states no uncertainty for this, so there is nothing to weigh the prior against. "
                "A published equation needs a "
                + option("std_error", "std_error")
                + " there, and a fit some scatter and a coefficient that is free.",
            )
        for row, value in zip(seen.rows, seen.values, strict=True):
            self._merge(row, value, seen.sd, keeps_slopes(prior))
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

    def weight_of(self, seen: PriorObservation) -> float:
        """The observation's share of the posterior precision, in the directions that it constrains."""
        return min(1.0, float(np.sum((seen.rows @ self.root / seen.sd) ** 2)) / max(1, len(seen.rows)))
