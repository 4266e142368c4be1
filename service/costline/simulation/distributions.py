"""Distributions, each as the value that it has at a standard normal score."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, chdtri, ndtr

from costline.estimation.arrays import BLOCK, Floats, pieces
from costline.specs.estimates import Distribution, Lognormal, Normal, ThreePoint, Uniform
from costline.threads import in_threads

# One trial in a million has a score beyond this on each side.
FARTHEST_SCORE = 4.75
_TABLE_SCORES = np.linspace(-FARTHEST_SCORE, FARTHEST_SCORE, 257)

# Takes distributions by their parameters, and distributions by scores. Gives their values at those scores.
Family = Callable[[Floats, Floats], Floats]


class Quantity(NamedTuple):
    # Its value in the point estimate.
    centre: float
    family: Family
    parameters: Floats

    @property
    def has_long_tail(self) -> bool:
        return self.family is _lognormals


def quantity(stated: Distribution) -> Quantity:
    match stated:
        case Normal(mean=mean, sd=sd):
            return Quantity(mean, _normals, np.array([mean, sd]))
        case Lognormal():
            return _lognormal(stated)
    return _bounded(stated)


def draw(quantities: Mapping[int, Quantity], scores: Floats) -> None:
    """Puts each quantity's values in place of its row of `scores`. Each family is drawn in blocks, across threads."""
    by_family: dict[Family, list[int]] = {}
    for source, one in quantities.items():
        by_family.setdefault(one.family, []).append(source)

    def draw_block(sources: list[int]) -> None:
        parameters = np.array([quantities[source].parameters for source in sources])
        scores[sources] = quantities[sources[0]].family(parameters, scores[sources])

    width = scores.shape[1] + len(_TABLE_SCORES)
    in_threads(draw_block, [alike[rows] for alike in by_family.values() for rows in pieces(len(alike), width, BLOCK)])


@lru_cache(maxsize=256)
def sigma_ratio(df: float) -> Quantity:
    """The true sigma over its estimate. Times a normal score, it makes Student's t."""
    return Quantity(1, _tabled_logs, -np.log(chdtri(df, ndtr(_TABLE_SCORES)) / df) / 2)


def lognormal_factor(sd_of_logs: float) -> Quantity:
    return Quantity(1, _lognormals, np.array([1, sd_of_logs]))


def _normals(parameters: Floats, scores: Floats) -> Floats:
    mean, sd = parameters.T[..., None]
    return np.asarray(mean + sd * scores)


def _lognormals(parameters: Floats, scores: Floats) -> Floats:
    median, sd = parameters.T[..., None]
    return np.asarray(median * np.exp(sd * scores))


def _lognormal(stated: Lognormal) -> Quantity:
    variance, centre = np.log1p(stated.cv**2), stated.mean or stated.median
    assert centre is not None
    median, sd = centre * np.exp(-variance / 2) if stated.mean else centre, np.sqrt(variance)
    return Quantity(centre, _lognormals, np.array([median, sd]))


def _bounded(stated: Uniform | ThreePoint) -> Quantity:
    span = stated.high - stated.low
    centre = stated.mode if isinstance(stated, ThreePoint) else stated.low + span / 2
    table = _between_bounds(stated.distribution, (centre - stated.low) / span if span else 0.5, stated.bounds_at)
    values = stated.low + span * table
    if stated.low >= 0 > values[0]:
        # What is stated as never negative stays so: the tail below `low` is shortened to end at zero.
        end = 2 * values[0] - values[1]
        values = np.where(values < stated.low, stated.low * (values - end) / (stated.low - end), values)
    return Quantity(centre, _tabled, values)


def _triangular(mode: float, shares: Floats) -> Floats:
    return np.where(shares < mode, np.sqrt(shares * mode), 1 - np.sqrt((1 - shares) * (1 - mode)))


# Quantiles of each shape between 0 and 1, given its mode.
_SHAPES: dict[str, Callable[[float, Floats], Floats]] = {
    "uniform": lambda mode, shares: shares,
    "triangular": _triangular,
    "pert": lambda mode, shares: betaincinv(1 + 4 * mode, 5 - 4 * mode, shares),
}


@lru_cache(maxsize=1024)
def _between_bounds(shape: str, mode: float, bounds_at: tuple[float, float]) -> Floats:
    """The table of a distribution whose stated low is 0 and whose stated high is 1."""
    quantiles, ends = _SHAPES[shape], np.array(bounds_at) / 100

    def stated_scale(whole_mode: float, values: Floats | float) -> Floats:
        low, high = quantiles(whole_mode, ends)
        return np.asarray((values - low) / (high - low))

    if bounds_at != (0, 100):
        from scipy.optimize import brentq  # 15 MB to import, and most bounds are absolute.

        # Where the mode lies in the whole range, so that it keeps its place between the stated bounds.
        mode = brentq(partial(lambda wanted, whole: stated_scale(whole, whole) - wanted, mode), 0, 1)
    return stated_scale(mode, quantiles(mode, ndtr(_TABLE_SCORES)))


def _tabled_logs(tables: Floats, scores: Floats) -> Floats:
    return np.exp(_tabled(tables, scores))


def _tabled(tables: Floats, scores: Floats) -> Floats:
    """Quantiles are slow to work out and smooth in the score, so they are read from evenly spaced tables."""
    rises, last = np.zeros_like(tables), tables.shape[1] - 1
    rises[:, :-1] = tables[:, 1:] - tables[:, :-1]
    places = scores * (last / (2 * FARTHEST_SCORE))
    places += last / 2
    below = np.clip(places, 0, last, out=places).astype(np.intp)
    places -= below
    below += np.arange(0, tables.size, last + 1)[:, None]
    places *= rises.take(below, mode="clip")
    places += tables.take(below, mode="clip")
    return places
