"""A Gaussian copula: one correlation among many sources, and others for named pairs."""

from collections.abc import Mapping, Sequence

import numpy as np

from costline.errors import Refusal, listing
from costline.estimation.arrays import Floats

_ROUNDING = 1e-9


class Copula:
    """No matrix is made for the members that are in no pair. The pairs see them only through their mean."""

    def __init__(
        self, common: float, members: Sequence[int], pairs: Mapping[tuple[int, int], float], names: Sequence[str]
    ) -> None:
        """`members`, `pairs` and `names` are by source."""
        self._common, self._members = common, list(members) if common else []
        is_member = set(self._members)
        # What each pair has beyond the common correlation.
        self._extras = {pair: value - common * is_member.issuperset(pair) for pair, value in pairs.items()}
        self._paired = sorted({source for pair in pairs for source in pair})
        self._unpaired = sorted(is_member.difference(self._paired))
        count = len(self._unpaired)
        self._variance_of_mean = (1 + (count - 1) * common) / count if count else 1.0
        if self._variance_of_mean < -_ROUNDING:
            raise Refusal(
                "invalid_correlation",
                f"{count:,} elements cannot all have a correlation of {common:g} with each other. "
                f"The least is {-1 / (count - 1):.3g}.",
                path=("correlation",),
            )
        self._sd_of_mean = np.sqrt(self._variance_of_mean if self._variance_of_mean > _ROUNDING else 0)
        # Each paired source's correlation with the mean of the unpaired ones.
        self._on_mean = np.isin(self._paired, self._members) * (
            common / (self._sd_of_mean or _ROUNDING) if count else 0.0
        )
        self._root = self._root_given_mean(pairs, names)

    def _root_given_mean(self, pairs: Mapping[tuple[int, int], float], names: Sequence[str]) -> Floats:
        place = {source: index for index, source in enumerate(self._paired)}
        is_member = np.isin(self._paired, self._members)
        matrix = self._common * np.outer(is_member, is_member).astype(float)
        np.fill_diagonal(matrix, 1)
        for (first, second), value in pairs.items():
            matrix[place[first], place[second]] = matrix[place[second], place[first]] = value
        variances, directions = np.linalg.eigh(matrix - np.outer(self._on_mean, self._on_mean))
        if (variances < -_ROUNDING).any():
            worst = directions[:, 0]
            blame = {pair: worst[place[pair[0]]] * worst[place[pair[1]]] for pair in pairs}
            most = max(map(abs, blame.values()))
            at_fault = [pair for pair in pairs if abs(blame[pair]) >= most / 20]
            said = listing([f"'{names[one]}' with '{names[other]}' ({pairs[one, other]:g})" for one, other in at_fault])
            beside = (
                f", beside {self._common:g} between other elements" if is_member.any() else ", beside 0 for the rest"
            )
            raise Refusal(
                "invalid_correlation",
                f"No distribution can have these correlations together: {said}{beside}. "
                "Weaken them, or state the pairs that they imply.",
                path=("correlations",),
            )
        return (directions * np.sqrt(np.where(variances > _ROUNDING, variances, 0))) @ directions.T

    def correlate(self, scores: Floats) -> None:
        """Changes independent scores, sources by trials, in place."""
        standard_mean = np.zeros(scores.shape[1])
        if self._unpaired:
            is_unpaired = np.isin(np.arange(len(scores)), self._unpaired)
            mean = np.einsum("s,st->t", is_unpaired / len(self._unpaired), scores)
            standard_mean += mean * np.sqrt(len(self._unpaired))
            own = np.sqrt(1 - self._common)
            scores *= np.where(is_unpaired, own, 1)[:, None]
            np.add(scores, self._sd_of_mean * standard_mean - own * mean, out=scores, where=is_unpaired[:, None])
        if self._paired:
            scores[self._paired] = self._root @ scores[self._paired] + np.outer(self._on_mean, standard_mean)

    def times(self, vector: Floats) -> Floats:
        """The correlation matrix times a vector over the sources."""
        product, members = vector.copy(), vector[self._members]
        product[self._members] += self._common * (members.sum() - members)
        for (first, second), extra in self._extras.items():
            product[first] += extra * vector[second]
            product[second] += extra * vector[first]
        return product
