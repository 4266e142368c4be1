"""What an anchored learning curve keeps beside its plain curve: where the latest lots stand, and its errors' paths."""

from collections.abc import Iterator

import numpy as np

from costline.estimation.arrays import Floats
from costline.estimation.error_models.wandering import Path
from costline.estimation.forms.form import Form
from costline.estimation.frozen import Array, Frozen
from costline.estimation.terms.design import Design
from costline.estimation.terms.notation import LevelStep


class Anchor(Frozen):
    """Units after the last one built are priced from the latest lots. The others are another programme's."""

    # How far the later units' line lies above the plain curve's, and that shift's row of the covariance's root.
    shift: float
    root: Array
    built: Path
    later: Path

    @property
    def last_unit(self) -> float:
        return self.later.start

    @property
    def step(self) -> LevelStep:
        return LevelStep(self.last_unit, float(np.exp(self.shift)))

    def next_lots(self, count: int, most: int) -> Floats:
        """The first and last units of at most `most` of the next typical lots, up to three times the units built."""
        ends = self.later.unit_at(np.linspace(0, count - 1, min(count, most)).round() + np.array([[0], [1]])).round()
        lots = np.array([ends[0] + 1, np.maximum(ends[0] + 1, ends[1])])
        return lots[:, lots[0] <= 3 * self.last_unit]

    def line(self, form: Form, parameters: Floats, design: Design) -> Floats:
        """A lot that spans the last unit built costs what its two parts do."""
        assert design.lots is not None
        (first, last), plain = design.lots, form.line(parameters, design)
        line = plain + self.shift * (first > self.last_unit)
        if (both := np.flatnonzero((first <= self.last_unit) & (last > self.last_unit))).size:
            # One row of the other terms may stand for all the lots.
            (first, last), x = design.lots[:, both], design.x if len(design.x) == 1 else design.x[both]
            rest = Design(x, np.array([np.full(len(both), self.last_unit + 1), last]))
            later = np.exp(form.line(parameters, rest) - plain[both]) * (last - self.last_unit) / (last - first + 1)
            line[both] += np.log1p(np.expm1(self.shift) * later)
        return line

    def later_share(self, design: Design) -> Floats:
        """Roughly how much of each lot's cost comes after the last unit built."""
        before, turn, through = self._ends(design) ** self.later.power
        return np.asarray((through - turn) / (through - before))

    def variance(self, design: Design, weights: Floats | float = 1.0) -> Floats:
        """Of each lot's error about its line, in units of sigma². `weights` are over the mean weight."""
        return np.sum([share**2 * path.variance(ends, weights) for path, ends, share in self._parts(design)], axis=0)

    def path_directions(self, design: Design, weights: Floats | float = 1.0) -> Floats:
        """Rows by the scores of the built units' path, and then the later units'.

        The paths are drawn in steps, so these may leave a little of a row's `variance` to be its own.
        """
        directions = np.hstack([share[:, None] * path.directions(ends) for path, ends, share in self._parts(design)])
        explained, whole = np.vecdot(directions, directions), self.variance(design, weights)
        return np.asarray(directions * np.sqrt(whole / np.maximum(explained, whole))[:, None])

    def _ends(self, design: Design) -> Floats:
        """The unit before each lot, the last of its units that is already built, and its last."""
        assert design.lots is not None
        first, last = design.lots
        return np.array([first - 1, np.clip(self.last_unit, first - 1, last), last])

    def _parts(self, design: Design) -> Iterator[tuple[Path, Floats, Floats]]:
        ends, later = self._ends(design), self.later_share(design)
        yield self.built, ends[:2], 1 - later
        yield self.later, ends[1:], later
