"""Sources of uncertainty. Each is one standard normal score, with a value in every trial."""

from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from costline.documents.estimates import DriverKind
from costline.estimation.arrays import Floats
from costline.limits import Limits
from costline.simulation.distributions import Quantity

_NINETIETH = float(ndtri(0.9))

# What an uncertainty is, wherever it stands in the request: its kind first, and then whose it is.
Identity = tuple[str | int, ...]


def hash_of(seed: int, identity: Identity) -> int:
    return int.from_bytes(blake2b(ascii((seed, *identity)).encode(), digest_size=16).digest())


class Source(NamedTuple):
    """Sources that share a name and kind are reported as one cost driver. One with no kind is not reported."""

    name: str
    kind: DriverKind | None
    identity: Identity
    # The scores that show how it moves the total. Where they are equal, it is not tried alone.
    low: float = -_NINETIETH
    high: float = _NINETIETH
    # Turns the swing between them into the total's covariance with the score.
    per_swing: float = 1 / (2 * _NINETIETH)


class Sources(list[Source]):
    def __init__(self, limits: Limits) -> None:
        self._limits, self._counted = limits, 0
        # Of the sources that stand for a distribution, by their places.
        self.quantities: dict[int, Quantity] = {}

    def add(self, source: Source, quantity: Quantity | None = None) -> int:
        place = int(self.add_many(source, 1).start)
        if quantity:
            self.quantities[place] = quantity
        return place

    def add_many(self, source: Source, count: int) -> slice:
        what = "distributions, events, errors and coefficients"
        self._counted += count
        self._limits.check("max_uncertainties", self._counted, what, "Let elements and rows share their inputs.")
        self.extend(source._replace(identity=(*source.identity, number)) for number in range(count))
        return slice(len(self) - count, len(self))

    def add_errors(self, source: Source, rows: int) -> slice:
        """One for each row. The first stands for them all as a cost driver, and against the limit."""
        first = self.add(source)
        self.extend(Source(source.name, None, (*source.identity, row), 0, 0) for row in range(1, rows))
        return slice(first, len(self))


@dataclass(frozen=True)
class Trials:
    """`scores` is sources by trials. Without them there is one trial: the point estimate."""

    scores: Floats | None = None
    # Only random trials have one. The others move one source at a time.
    seed: int | None = None
    # Whether a risk event that is not being moved costs its probability's share.
    averages_events: bool = False

    @property
    def count(self) -> int:
        return 1 if self.scores is None else self.scores.shape[1]

    def noise(self, identity: Identity) -> np.random.Generator | None:
        """Draws what is not worth a source, such as how lots share their element's error."""
        return None if self.seed is None else np.random.default_rng(hash_of(self.seed, ("noise", *identity)))
