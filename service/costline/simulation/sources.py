"""Sources of uncertainty. Each is one standard normal score, with a value in every trial."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from costline.documents.estimates import DriverKind
from costline.estimation.arrays import Floats
from costline.limits import Limits
from costline.simulation.distributions import Quantity

_NINETIETH = float(ndtri(0.9))


class Source(NamedTuple):
    """Sources that share a name and kind are reported as one cost driver. One with no kind is not reported."""

    name: str
    kind: DriverKind | None
    # The scores that show how it moves the total.
    low: float = -_NINETIETH
    high: float = _NINETIETH
    # Turns the swing between them into the total's covariance with the score.
    per_swing: float = 1 / (2 * _NINETIETH)


class Sources(list[Source]):
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        # Of the sources that stand for a distribution, by their places.
        self.quantities: dict[int, Quantity] = {}

    def add(self, source: Source, quantity: Quantity | None = None) -> int:
        place = int(self.add_many(source, 1).start)
        if quantity:
            self.quantities[place] = quantity
        return place

    def add_many(self, source: Source, count: int) -> slice:
        what = "distributions, events, errors and coefficients"
        self._limits.check("max_uncertainties", len(self) + count, what, "Let elements and rows share their inputs.")
        self.extend([source] * count)
        return slice(len(self) - count, len(self))


@dataclass(frozen=True)
class Trials:
    """`scores` is sources by trials. Without them there is one trial: the point estimate."""

    scores: Floats | None = None
    # Draws the rows' own errors, which are too many to be sources. Without it, they are zero.
    noise: np.random.Generator | None = None

    @property
    def count(self) -> int:
        return 1 if self.scores is None else self.scores.shape[1]
