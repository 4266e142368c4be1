"""Draws a model's rows together. They share its coefficients and its sigma, and each has an error of its own."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from costline.estimation.arrays import Floats, Mask, ratio
from costline.estimation.error_models.spread import Spread, quantile
from costline.estimation.links import IDENTITY
from costline.estimation.model.fitted import FittedModel
from costline.estimation.prediction.forecast import Forecast
from costline.estimation.sample.levels import UNKNOWN_LEVEL
from costline.simulation.distributions import sigma_ratio
from costline.simulation.sources import Source, Sources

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
        shared = _scaled_to_length(_directions(model, values), line.scale).reshape(score_count(model), *estimate.shape)
        own = shaped(np.sqrt(np.maximum(item.scale**2 - line.scale**2, 0)))
        symmetric = None if item.symmetric is None else item.symmetric.reshape(rows, -1)
        item = replace(item, location=shaped(item.location), scale=shaped(item.scale), symmetric=symmetric)
        return cls(estimate, quantity, extrapolation, lots, item, shared, own)

    @property
    def point(self) -> Floats:
        return np.asarray((self.estimate * self.quantity).sum(axis=0))

    def exact_total(self) -> Spread | None:
        """A sum of Student's t with one sigma is Student's t. For certain inputs."""
        item = self.item
        if item is None or self.shared is None or self.own is None or item.link is not IDENTITY:
            return None
        shared = (self.shared * self.quantity).sum(axis=1)
        variance = np.sum(shared**2, axis=0) + np.sum((self.own * self.quantity) ** 2, axis=0)
        return Spread(IDENTITY, (item.location * self.quantity).sum(axis=0), np.sqrt(variance), item.df)

    def drawn_total(
        self, coefficients: Floats, sigma: Floats, error: Floats, noise: np.random.Generator | None
    ) -> Floats:
        """By trials: the coefficients' scores, sigma's ratio to its estimate, and the score of these rows' errors."""
        item = self.item
        if item is None or self.shared is None or self.own is None:
            return self.point
        certain = self.shared.shape[2] == 1
        miss = self.shared[..., 0].T @ coefficients if certain else np.einsum("srt,st->rt", self.shared, coefficients)
        miss += self.own * self._errors(item, self.own, error, noise)
        if item.df is not None:
            miss *= sigma
            if (reach := _clipping_limit(item)) is not None:
                np.clip(miss, -reach, reach, out=miss)
        return np.asarray((item.in_target_units(item.location + miss) * self.quantity).sum(axis=0))

    def _errors(self, item: Spread, own: Floats, whole: Floats, noise: np.random.Generator | None) -> Floats:
        """A normal error for each row, conditioned so that their cost-weighted sum equals the score `whole`."""
        if len(own) == 1:
            return whole[None]
        weights = _scaled_to_length(np.abs(own * item.link.slopes(self.estimate)[0]) * self.quantity, 1)
        if noise is None:
            return weights * whole
        errors = noise.standard_normal((len(own), len(whole)))
        errors += weights * (whole - (weights * errors).sum(axis=0))
        return errors


@dataclass(frozen=True)
class ModelSources:
    """Where a model's scores stand among the sources. Every element that uses the model reads the same ones."""

    coefficients: slice
    sigma: int

    @classmethod
    def added_to(cls, sources: Sources, model: FittedModel, name: str) -> Self:
        coefficients, df = sources.add_many(Source(name, "coefficients"), score_count(model)), model.uncertainty.df
        return cls(coefficients, sources.add(Source(name, None), None if df is None else sigma_ratio(df)))


def score_count(model: FittedModel) -> int:
    return int(model.uncertainty.root.shape[1]) + len(model.uncertainty.new_levels)


def _clipping_limit(item: Spread) -> Floats | None:
    """Draws are clipped because log-t has no mean. On few rows even its 99.9th percentile is far too large."""
    assert item.df is not None
    reach = quantile(_CLIPPED_AT, item.df) * item.scale
    if item.link.multiplies:
        return np.minimum(reach, np.maximum(quantile(_NEVER_CLIPPED_WITHIN, item.df) * item.scale, _HUNDREDFOLD))
    return reach if item.df <= FEW_DEGREES else None


def _directions(model: FittedModel, values: Floats) -> Floats:
    """How each shared score moves each row. Rows with a pooled level that is new all share one new level."""
    root, new_levels = model.uncertainty.root, model.uncertainty.new_levels
    of_coefficients = root[1:].T @ model.form.gradient(model.parameters, model.terms.design(values)).T + root[:1].T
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
