"""Draws a model's rows together. They share its coefficients and its sigma, and each has an error of its own."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Self

import numpy as np

from costline.estimation.arrays import Floats, Mask, ratio
from costline.estimation.error_models.spread import Spread, quantile
from costline.estimation.error_models.wandering import PATH_SCORES
from costline.estimation.links import IDENTITY
from costline.estimation.model.fitted import FittedModel
from costline.estimation.prediction.forecast import Forecast, NamedModel
from costline.estimation.sample.levels import UNKNOWN_LEVEL
from costline.simulation.correlation import variance_of_sum
from costline.simulation.distributions import sigma_ratio
from costline.simulation.sources import Identity, Source, Sources

# With this many degrees of freedom or fewer, Student's t has no variance.
FEW_DEGREES = 2
_CLIPPED_AT, _NEVER_CLIPPED_WITHIN = 0.999, 0.99
_HUNDREDFOLD = np.log(100)


@dataclass(frozen=True)
class Rows:
    """A forecast, with each row's spread split into what the rows share and what is its own.

    Arrays are rows by trials, where inputs that are certain have one trial for all.
    """

    estimate: Floats
    # The units in each lot, or else 1.
    quantity: Floats
    extrapolation: Mask
    # The first and the last units, for a learning curve.
    lots: Floats | None
    item: Spread | None = None
    # How far each of the model's scores moves the row: a first axis of those.
    shared: Floats | None = None
    own: Floats | None = None

    @classmethod
    def of(cls, model: FittedModel, values: Floats, forecast: Forecast, rows: int) -> Self:
        """`values` is inputs by rows, or by each row's trials in turn."""

        def shaped(array: Floats) -> Floats:
            return array.reshape(rows, -1)

        estimate, item, line = shaped(forecast.estimate), forecast.item, forecast.line
        lots = values[:2] if model.terms.has_lots else None
        quantity = np.ones((rows, 1)) if lots is None else shaped(lots[1] - lots[0] + 1)
        extrapolation = forecast.extrapolation.reshape(rows, -1)
        if item is None or line is None:
            return cls(estimate, quantity, extrapolation, lots)
        shared, variance = _scaled_to_length(_directions(model, values), line.scale), item.scale**2 - line.scale**2
        if model.anchor:
            weights = model.relative_weights(forecast.weights)
            paths = model.uncertainty.unit * model.anchor.path_directions(model.terms.design(values), weights)
            shared, variance = np.vstack([shared, paths.T]), variance - np.vecdot(paths, paths)
        shared, own = shared.reshape(score_count(model), *estimate.shape), shaped(np.sqrt(np.maximum(variance, 0)))
        symmetric = None if item.symmetric is None else item.symmetric.reshape(rows, -1)
        zero = None if item.zero is None else shaped(item.zero)
        item = replace(item, location=shaped(item.location), scale=shaped(item.scale), symmetric=symmetric, zero=zero)
        return cls(estimate, quantity, extrapolation, lots, item, shared, own)

    @property
    def point_by_row(self) -> Floats:
        return self.estimate * self.quantity

    @property
    def point(self) -> Floats:
        return np.asarray(self.point_by_row.sum(axis=0))

    def error_weights(self) -> Floats:
        """How far each row's own error moves the cost, scaled so that the squares add up to 1."""
        if self.item is None or self.own is None:
            return np.zeros_like(self.estimate)
        return _scaled_to_length(np.abs(self.own * self.item.link.slopes(self.estimate)[0]) * self.quantity, 1)

    def with_fewest_scores(self) -> Self:
        """The same distribution without the shared scores that these rows do not need. For certain inputs."""
        if self.shared is None:
            return self
        used = self.shared[self.shared.any(axis=(1, 2)), :, 0]
        if len(used) > used.shape[1]:
            used = np.asarray(np.linalg.qr(used, mode="r"))
        return replace(self, shared=used[..., None])

    def exact_total(self, correlation: float = 0) -> Spread | None:
        """A sum of Student's t with one sigma is Student's t. For certain inputs."""
        item = self.item
        if item is None or self.shared is None or self.own is None or item.link is not IDENTITY:
            return None
        shared = (self.shared * self.quantity).sum(axis=1)
        own = self.own * self.quantity
        variance = np.sum(shared**2, axis=0) + np.sum(own**2, axis=0)
        variance += correlation * (own.sum(axis=0) ** 2 - np.sum(own**2, axis=0))
        return Spread(IDENTITY, (item.location * self.quantity).sum(axis=0), np.sqrt(variance), item.df)

    def drawn_total(
        self, of_model: Floats, errors: Floats, noise: np.random.Generator | None, correlation: float = 0
    ) -> Floats:
        """By trials. `of_model` is the scores of its `ModelSources`. `errors` has a score for each row, or one for all.

        Where there is one for all, `noise` shares it among the rows, whose errors then have that `correlation`.
        """
        item = self.item
        if item is None or self.shared is None or self.own is None:
            return self.point
        coefficients, sigma, certain = of_model[:-1], of_model[-1], self.shared.shape[2] == 1
        miss = self.shared[..., 0].T @ coefficients if certain else np.einsum("srt,st->rt", self.shared, coefficients)
        miss += self.own * (errors if len(errors) == len(miss) else self._shared_out(errors[0], noise, correlation))
        if item.df is not None:
            miss *= sigma
            if (reach := _clipping_limit(item)) is not None:
                np.clip(miss, -reach, reach, out=miss)
        return np.asarray((item.in_target_units(item.location + miss) * self.quantity).sum(axis=0))

    def _shared_out(self, whole: Floats, noise: np.random.Generator | None, correlation: float) -> Floats:
        """A normal error for each row, conditioned so that their cost-weighted sum equals the score `whole`."""
        weights = self.error_weights()
        if noise is None:
            errors = weights * whole
        else:
            errors = noise.standard_normal((len(weights), len(whole)))
            errors += weights * (whole - (weights * errors).sum(axis=0))
        if correlation:
            own, mean = np.sqrt(1 - correlation), errors.mean(axis=0)
            errors *= own
            errors += (np.sqrt(variance_of_sum(len(errors), correlation, "rows")) - own) * mean
        return errors


@dataclass(frozen=True)
class ModelSources:
    """The scores that every element of one model shares. Only this and `Rows.drawn_total` know what each one is."""

    # Its coefficients', an anchored curve's `paths`, and last the ratio of its true sigma to the estimate.
    scores: slice
    paths: range

    @classmethod
    def added_to(
        cls, sources: Sources, model: FittedModel, name: str, identity: Identity, rows: Rows | None = None
    ) -> Self:
        """With `rows`, only for those, which may need fewer scores."""
        first, df = len(sources), model.uncertainty.df
        count, along_paths = score_count(model), _path_scores(model)
        if rows and rows.shared is not None:
            count, along_paths = len(rows.shared), 0
        sources.add_many(Source(name, "coefficients", ("coefficients", *identity)), count - along_paths)
        paths = sources.add_many(Source(name, "error", ("path", *identity)), along_paths)
        sources.add(Source(name, None, ("sigma", *identity)), None if df is None else sigma_ratio(df))
        return cls(slice(first, len(sources)), range(paths.start, paths.stop))


def sources_of_models(sources: Sources, models: Mapping[str, NamedModel]) -> dict[str, ModelSources]:
    """By reference. Models with the same content are one.

    Its draws belong to its library name, so that a new version keeps them. Without one, they belong to its content.
    """
    by_key = {named.key: named for named in models.values()}
    contents = {key: _fingerprint(named.forecaster.model) for key, named in by_key.items()}
    names: dict[str, str] = {}
    for reference in sorted(models):
        if "@" in reference:
            names.setdefault(contents[models[reference].key], reference.partition("@")[0])
    uses, added = Counter(names.values()), dict[str, ModelSources]()
    for key, content in contents.items():
        if content not in added:
            identity = names[content] if content in names and uses[names[content]] == 1 else content
            added[content] = ModelSources.added_to(sources, by_key[key].forecaster.model, by_key[key].name, (identity,))
    return {reference: added[contents[named.key]] for reference, named in models.items()}


def _fingerprint(model: FittedModel) -> str:
    """In single precision, so that the last digits of a fit on another machine make no other model."""
    known = model.uncertainty
    words = (model.target, model.form.name, model.parameter_names, score_count(model), known.df and float(known.df))
    digest = blake2b(ascii(words).encode(), digest_size=16)
    for numbers in (model.parameters, model.line_root, np.array([known.sigma or 0])):
        mantissas, exponents = np.frexp(numbers)
        digest.update(mantissas.astype("<f4").tobytes() + exponents.astype("<i2").tobytes())
    return digest.hexdigest()


def score_count(model: FittedModel) -> int:
    return int(model.uncertainty.root.shape[1]) + len(model.uncertainty.new_levels) + _path_scores(model)


def _path_scores(model: FittedModel) -> int:
    """An anchored curve has one path for the units already built, and one for the later ones."""
    return 2 * PATH_SCORES if model.anchor else 0


def _clipping_limit(item: Spread) -> Floats | None:
    """Draws are clipped because log-t has no mean. On few rows even its 99.9th percentile is far too large."""
    assert item.df is not None
    reach = quantile(_CLIPPED_AT, item.df) * item.scale
    if item.link.multiplies:
        return np.minimum(reach, np.maximum(quantile(_NEVER_CLIPPED_WITHIN, item.df) * item.scale, _HUNDREDFOLD))
    return reach if item.df <= FEW_DEGREES else None


def _directions(model: FittedModel, values: Floats) -> Floats:
    """How each shared score moves each row. Rows with a pooled level that is new all share one new level."""
    root, new_levels = model.line_root, model.uncertainty.new_levels
    of_coefficients = root[1:].T @ model.line_gradient(model.terms.design(values)).T + root[:1].T
    place = {known.name: index for index, known in enumerate(model.terms.inputs)}
    of_levels = [
        np.sqrt(variance) * (values[place[name]] == UNKNOWN_LEVEL if name in place else np.zeros(values.shape[1]))
        for name, variance in new_levels.items()
    ]
    return np.vstack([of_coefficients, *of_levels]) if of_levels else of_coefficients


def _scaled_to_length(vectors: Floats, wanted: Floats | float) -> Floats:
    """Rescales each column to the `wanted` Euclidean length. A column of zeros is unchanged."""
    lengths = np.sqrt(np.einsum("vc,vc->c", vectors, vectors))
    return vectors * ratio(wanted, lengths, lengths > 0)
