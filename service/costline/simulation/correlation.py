"""A Gaussian copula: one correlation among many members, and others for named pairs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from costline.errors import Refusal, listing
from costline.estimation.arrays import Floats
from costline.progress import stoppable

_ROUNDING = 1e-9

# The sources that make up one score, each with its weight. The weights' squares add up to 1.
Combined = dict[int, float]


class Group(NamedTuple):
    """Scores that every correlation treats alike: an element's, an element's rows', or an input's."""

    name: str
    scores: list[Combined]
    # Whether the common correlation applies to them.
    is_member: bool


def variance_of_sum(count: int, correlation: float, what: str) -> float:
    """Of standard scores that all have one correlation, as a multiple of what it is for independent ones."""
    variance = 1 + (count - 1) * correlation
    if variance < -_ROUNDING:
        raise Refusal(
            "invalid_correlation",
            f"{count:,} {what} cannot all have a correlation of {correlation:g} with each other. "
            f"The least is {-1 / (count - 1):.3g}.",
            path=("correlation",),
        )
    return max(variance, 0)


class Copula:
    """Groups see each other only through their sums. The members in no pair are one group, so need no matrix."""

    def __init__(self, common: float, groups: Sequence[Group], pairs: Mapping[tuple[int, int], float]) -> None:
        """`pairs` are by the groups' places."""
        paired = {group: place for place, group in enumerate(sorted({group for pair in pairs for group in pair}))}
        rest = [
            score
            for at, one in enumerate(groups)
            if common and one.is_member and at not in paired
            for score in one.scores
        ]
        self._groups = [groups[at] for at in paired] + ([Group("", rest, True)] if rest else [])
        self._pairs = {(paired[one], paired[other]): value for (one, other), value in pairs.items()}
        sizes = np.array([len(group.scores) for group in self._groups])
        is_member = np.array([group.is_member for group in self._groups], dtype=float)
        variance_of_sum(int(sizes.max(initial=0, where=is_member > 0)), common, "elements")

        # Between two scores, by their groups.
        self._between = common * np.outer(is_member, is_member)
        for (one, other), value in self._pairs.items():
            self._between[one, other] = self._between[other, one] = value
        self._own = np.sqrt(1 - np.diag(self._between))
        self._root_sizes = np.sqrt(sizes)
        of_sums = self._between * np.outer(self._root_sizes, self._root_sizes) + np.diag(self._own**2)

        # A factor that all members share keeps each one's draws the same, whatever others are added.
        self._on_factor = np.sqrt(max(common, 0)) * is_member * self._root_sizes
        variances, directions = np.linalg.eigh(of_sums - np.outer(self._on_factor, self._on_factor))
        if (variances < -_ROUNDING).any() and self._on_factor.any():
            self._on_factor[:] = 0
            variances, directions = np.linalg.eigh(of_sums)
        if (variances < -_ROUNDING).any():
            raise self._impossible(directions[:, 0], common)
        self.is_singular = bool((variances <= _ROUNDING).any())
        self._root = (directions * np.sqrt(np.where(variances > _ROUNDING, variances, 0))) @ directions.T

    def _impossible(self, worst: Floats, common: float) -> Refusal:
        blame = {pair: abs(worst[pair[0]] * worst[pair[1]]) for pair in self._pairs}
        least, names = max(blame.values()) / 20, [group.name for group in self._groups]
        at_fault = [(*pair, value) for pair, value in self._pairs.items() if blame[pair] >= least]
        said = listing([f"'{names[one]}' with '{names[other]}' ({value:g})" for one, other, value in at_fault])
        has_members = common and any(group.is_member for group in self._groups)
        beside = f"{common:g} between other elements and rows" if has_members else "0 for the rest"
        return Refusal(
            "invalid_correlation",
            f"No distribution can have these correlations together: {said}, beside {beside}. "
            "Weaken them, or state the pairs that they imply.",
            path=("correlations",),
        )

    def correlate(self, scores: Floats, factor: Floats) -> None:
        """Changes independent scores, sources by trials, in place. `factor` is one more, which the members share.

        Only each combined score changes, so the sources within one stay independent of each other.
        """
        sums = np.zeros((len(self._groups), scores.shape[1]))
        for group, total, root_size in zip(self._groups, sums, self._root_sizes, strict=True):
            for combined in stoppable(group.scores):
                total += _score_of(combined, scores)
            total /= root_size
        shifts = self._root @ sums
        for place, group in enumerate(self._groups):
            own = self._own[place]
            shift = (shifts[place] + self._on_factor[place] * factor - own * sums[place]) / self._root_sizes[place]
            for combined in stoppable(group.scores):
                change = _score_of(combined, scores) * (own - 1)
                change += shift
                for source, weight in combined.items():
                    scores[source] += change if weight == 1 else weight * change

    def times(self, vector: Floats) -> Floats:
        """The sources' correlation matrix times a vector over the sources."""
        product = vector.copy()
        along = [[_score_of(combined, vector) for combined in group.scores] for group in self._groups]
        from_all = self._between @ np.array([sum(values) for values in along])
        for place, group in enumerate(self._groups):
            for combined, own in zip(group.scores, along[place], strict=True):
                for source, weight in combined.items():
                    product[source] += weight * (from_all[place] - self._between[place, place] * own)
        return product


def _score_of(combined: Combined, scores: Floats) -> Floats:
    first, *rest = (scores[source] if weight == 1 else weight * scores[source] for source, weight in combined.items())
    return np.asarray(sum(rest, first))
