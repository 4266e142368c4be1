"""The tree of subsets below some models, walked in large batches (Gatu and Kontoghiorghes 2006).

A node's free predictors stand in order, least important first. Each of its children moves one, fixes those after it,
and leaves those before it free. Fixed terms are never read again, so a node holds the swept matrix of its free terms
alone, and the children that move the term at one place are one batch whatever their parents.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from costline.estimation.arrays import BLOCK, Floats, Ints, Mask, ratio
from costline.estimation.numerics.gram import NEGLIGIBLE
from costline.estimation.numerics.sweep import EXACT_FIT, Models
from costline.progress import checkpoint

Lines = TypeVar("Lines", int, Ints)

# Elements of the matrices that may wait for their children, before those are finished first.
_WAITING = 8 * BLOCK


def elements_needed(sets: int, predictors: int, terms: int) -> int:
    """About the most that a walk holds: batches that wait at a few depths, and the temporaries of one."""
    return min(4 * _WAITING, sets * 2**predictors * terms**2)


class Incumbents(Protocol):
    """The best models found so far, which give branch and bound its bounds."""

    def consider(self, chosen: Mask, sets: Ints, movers: Ints, rss: Floats, sizes: Ints, among: Mask | bool) -> None:
        """Records any better model one move from those `chosen`. The last four arguments are models by moves."""
        ...

    @property
    def rss_to_beat(self) -> Floats:
        """Sets by number of terms: the RSS that a model must get under to matter. It never rises with size."""
        ...

    def spend(self, nodes: int) -> None: ...


class _Nodes(NamedTuple):
    """Each has as many free terms as the others. `triangles` is entries by nodes, and the rest has nodes first.

    A node's entries are the lower triangle of its matrix, line by line: the target's, then each free term's. So the
    matrix of its first terms is the first of its entries.
    """

    triangles: Floats
    owners: Ints
    set: Ints
    size: Ints
    chosen: Mask


class _Parents(NamedTuple):
    """Nodes with their terms in order. `wanted` is nodes by places: whether to expand the child that ends there."""

    nodes: _Nodes
    wanted: Mask


class Walk:
    """Either `adding` predictors to empty models, or dropping them from full ones, to end with no more than `most`."""

    def __init__(self, roots: Models, adding: bool, most: int, incumbents: Incumbents) -> None:
        self._roots, self._adding, self._most, self._incumbents = roots, adding, most, incumbents
        self._direction, self._widths = 1 if adding else -1, roots.widths
        self._group_widths = np.unique(roots.widths[roots.widths > 1]).tolist()
        self._line_of, self._column_of = np.tril_indices(len(roots.owners) + 1)

    def run(self) -> None:
        roots = self._roots
        # A term that a set could not use is not there to be dropped.
        there = np.column_stack([roots.inside | self._adding, np.ones(len(roots.set))])
        # Counted from -1, since a model's matrix has the target last.
        triangles = (roots.matrix * there[:, None] * there[..., None]).T[self._line_of - 1, self._column_of - 1]
        owners = np.tile(roots.owners, (len(roots.set), 1))
        nodes = _Nodes(triangles, owners, roots.set, roots.inside.sum(axis=1), roots.chosen)
        self._descend([self._paid_for(nodes)], len(roots.owners) - 1)

    def _descend(self, given: Sequence[_Parents], highest: int) -> None:
        waiting: list[_Parents] = []
        for place in range(highest, 0, -1):
            checkpoint()
            waiting += map(self._paid_for, self._children([*given, *waiting], place))
            if sum(parents.nodes.triangles.size for parents in waiting) > _WAITING:
                self._descend(waiting, place - 1)
                waiting = []

    def _paid_for(self, nodes: _Nodes) -> _Parents:
        """Every wanted child will be expanded, so counting them now refuses a hopeless search before it is made."""
        parents = self._as_parents(nodes)
        self._incumbents.spend(int(parents.wanted.sum()))
        return parents

    def _children(self, batches: Sequence[_Parents], place: int) -> Iterator[_Nodes]:
        """A batch for each number of terms that move."""
        parts, terms = [], place + 1
        for (triangles, owners, sets, size, chosen), wanted in batches:
            if place < wanted.shape[1] and (own := wanted[:, place].nonzero()[0]).size:
                entries = triangles[: _start(terms + 1)].take(own, axis=1)
                parts.append((entries, owners[own, :terms], sets[own], size[own], chosen.take(own, axis=0)))
        if not parts:
            return
        all_entries, *others = zip(*parts, strict=True)
        triangles, (owners, sets, size, chosen) = np.hstack(all_entries), map(np.concatenate, others)
        chosen[np.arange(len(sets)), owners[:, -1]] ^= True
        widths = self._widths[owners[:, -1]]
        for width in np.bincount(widths).nonzero()[0].tolist():
            alike = widths == width if self._group_widths else slice(None)
            left, moved = self._swept(np.ascontiguousarray(triangles[:, alike]), terms, width)
            yield _Nodes(left, owners[alike, :-width], sets[alike], size[alike] + moved, chosen[alike])

    def _swept(self, triangles: Floats, terms: int, count: int) -> tuple[Floats, Ints]:
        """What is left once the last `count` of the `terms` have moved, and the change in each model's size."""
        moved = np.zeros(triangles.shape[1], dtype=np.intp)
        for start in map(_start, range(terms, terms - count, -1)):
            line, pivot = triangles[start:-1], triangles[-1]
            moves = self._direction * pivot > NEGLIGIBLE
            products = (line * ratio(1.0, pivot, moves)).take(self._line_of[:start], axis=0)
            products *= line.take(self._column_of[:start], axis=0)
            triangles = np.subtract(triangles[:start], products, out=products)
            moved += moves
        return triangles, self._direction * moved

    def _among(self, triangles: Floats, nodes: Ints, places: Ints) -> Floats:
        """These nodes' triangles, for the target and then the terms at each one's `places`."""
        lines = np.zeros((places.shape[1] + 1, len(nodes)), dtype=np.intp)
        lines[1:] = places.T + 1
        count = _start(len(lines))
        starts, columns = _start(lines) * triangles.shape[1] + nodes, lines * triangles.shape[1]
        one, other = self._line_of[:count], self._column_of[:count]
        # Of an entry's two positions, the one in the lower triangle is the later.
        return triangles.take(np.maximum(starts[one] + columns[other], starts[other] + columns[one]))

    def _after_moves(self, nodes: _Nodes) -> tuple[Floats, Ints]:
        """Nodes by places: the RSS, and the change in the number of terms, were the predictor there to move."""
        triangles, lines = nodes.triangles, np.arange(1, nodes.owners.shape[1] + 1)
        pivots = triangles[_start(lines) + lines]
        moves = self._direction * pivots > NEGLIGIBLE
        rss = (triangles[0] - triangles[_start(lines)] ** 2 / np.where(moves, pivots, np.inf)).T.copy()
        moved = self._direction * moves.T.astype(np.intp, order="C")
        for width in self._group_widths:
            node, place = (part.reshape(-1, width) for part in np.nonzero(self._widths[nodes.owners] == width))
            left, together = self._swept(self._among(triangles, node[:, 0], place), width, width)
            rss[node, place], moved[node, place] = left.T, together[:, None]
        return rss, moved

    def _as_parents(self, nodes: _Nodes) -> _Parents:
        """Records the nodes' children, and keeps the nodes that have one worth expanding."""
        rss, moved = self._after_moves(nodes)
        # A predictor's terms tie, so a stable sort keeps them together.
        order = rss.argsort(axis=1, kind="stable")
        in_order = order + order.shape[1] * np.arange(len(order))[:, None]
        owners, moved, rss = (
            nodes.owners.take(in_order),
            moved.take(in_order),
            np.maximum(rss.take(in_order), EXACT_FIT),
        )
        ends = np.ones(owners.shape, dtype=bool)
        np.not_equal(owners[:, :-1], owners[:, 1:], out=ends[:, :-1])
        self._incumbents.consider(nodes.chosen, nodes.set, owners, rss, nodes.size[:, None] + moved, ends)

        # The first predictor's child has nothing left to move.
        wanted = ends & (owners != owners[:, :1])
        rss_to_beat, count = self._incumbents.rss_to_beat, nodes.chosen.sum(axis=1, keepdims=True)
        if self._adding:
            return self._keeping(nodes._replace(owners=owners), order, wanted & (count + 1 < self._most))[0]
        if self._most < len(self._widths):
            wanted &= count - ends.cumsum(axis=1) <= self._most
        # No model below a child has a smaller RSS than it, and the smallest of them has the highest RSS to beat.
        fewest = nodes.size[:, None] + (moved * ends).cumsum(axis=1)
        wanted &= rss < looked_up(rss_to_beat, nodes.set, fewest)
        (nodes, wanted), kept = self._keeping(nodes._replace(owners=owners), order, wanted)
        # That one model can mostly be shown to miss its bound, which leaves the next size's.
        fewest = fewest[kept]
        fewest += wanted & (self._least_without_first(nodes) >= looked_up(rss_to_beat, nodes.set, fewest))
        return _Parents(nodes, wanted & (rss[kept] < looked_up(rss_to_beat, nodes.set, fewest)))

    def _keeping(self, nodes: _Nodes, order: Ints, wanted: Mask) -> tuple[_Parents, Ints]:
        """The nodes that have a child to expand, with their triangles put in `order`, and which those are."""
        kept = np.bincount(wanted.ravel().nonzero()[0] // wanted.shape[1]).nonzero()[0]
        triangles = self._among(nodes.triangles, kept, order[kept])
        left = _Nodes(triangles, nodes.owners[kept], nodes.set[kept], nodes.size[kept], nodes.chosen[kept])
        return _Parents(left, wanted[kept]), kept

    def _least_without_first(self, nodes: _Nodes) -> Floats:
        """Nodes by places: a floor under the RSS once every term up to there is dropped.

        That adds b'V⁻¹b, for slopes b and their covariance V, which is no less than (u'b)² / u'Vu for any u.
        """
        triangles, lines = nodes.triangles, np.arange(1, nodes.owners.shape[1] + 1)
        slopes, pivots = triangles[_start(lines)], triangles[_start(lines) + lines]
        u = slopes / np.where(pivots < 0, pivots, np.inf)
        across = [np.einsum("kn,kn->n", triangles[_start(line) + 1 :][:line], u[:line]) for line in lines.tolist()]
        variance = np.cumsum(u * (slopes - 2 * np.array(across)), axis=0)
        return (triangles[0] + np.cumsum(u * slopes, axis=0) ** 2 / np.where(variance > 0, variance, np.inf)).T


def looked_up(table: Floats, sets: Ints, sizes: Ints) -> Floats:
    """table[set, size], for several sizes in each of these sets."""
    return table.take(sizes + table.shape[1] * sets[:, None])


def _start(line: Lines) -> Lines:
    """Where a line of a triangle starts, which is the number of entries before it."""
    return line * (line + 1) >> 1
