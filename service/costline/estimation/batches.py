"""Cuts a problem's rows into cells by fold, and gathers its training sets into batches that fit in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from costline.estimation.arrays import BATCH, Floats, Ints, Mask, pieces, renumbered
from costline.estimation.numerics.gram import Cells, Summary, products_take_less_room
from costline.estimation.sample.folds import INNER_FOLDS, Folds
from costline.estimation.terms.design import Terms
from costline.progress import DesignSize, report_size


@dataclass(frozen=True)
class Batch:
    """Training sets that are solved together: first some `fits`, then the inner sets that tune them."""

    summary: Summary
    fits: int
    # For each set, the fit that it belongs to. For each inner set, the cells that it holds out.
    parent: Ints
    held: Mask


class _FoldCells(NamedTuple):
    """The cells, with each one's outer and inner fold."""

    cells: Cells
    outer: Ints
    inner: Ints


@dataclass(frozen=True, eq=False)
class Batcher:
    """Makes the batches of one problem, and caches the small ones for the next method. `x` is rows by terms."""

    terms: Terms
    x: Floats
    y: Floats
    weights: Floats | None
    intercept: bool
    categories: list[Ints]
    folds: Folds
    tunes_each_fold: bool
    _cuts: dict[bool, _FoldCells] = field(default_factory=dict, init=False)
    _batches: dict[tuple[bool, bool], Batch] = field(default_factory=dict, init=False)

    def batches(self, *, with_folds: bool, tuned: bool = False, path_length: int = 1) -> Iterator[Batch]:
        """The fit on all rows, then one without each fold."""
        rows, width = self.x.shape
        fits = 1 + self.folds.count * with_folds
        cells = self._cells(tuned).cells
        per_set = max(width * max(path_length, min(width, rows)), len(cells.sizes))
        if not cells.as_products:
            per_set = max(per_set, rows * min(width, rows))
        per_fit = per_set * (1 + INNER_FOLDS if tuned else 1)
        if fits * per_fit > BATCH:
            yield from (self._batch(chosen, tuned) for chosen in pieces(fits, per_fit))
            return
        if (with_folds, tuned) not in self._batches:
            self._batches[with_folds, tuned] = self._batch(slice(0, fits), tuned)
        yield self._batches[with_folds, tuned]

    def report_search(self, numbers: int) -> None:
        self._report_size(numbers, any(not cut.cells.as_products for cut in self._cuts.values()))

    def _report_size(self, searched: int, is_copied: bool) -> None:
        report_size(DesignSize(len(self.y), len(self.terms.inputs), len(self.terms.terms), searched, is_copied))

    def _cells(self, tuned: bool) -> _FoldCells:
        """Only tuning inside each fold needs the folds cut again."""
        nested = tuned and self.tunes_each_fold
        if nested not in self._cuts:
            self._cuts[nested] = self._cut(self.folds.inner if nested else np.zeros(1, dtype=np.intp))
        return self._cuts[nested]

    def _cut(self, inner: Ints) -> _FoldCells:
        stride = int(inner.max()) + 1
        cell, keys = renumbered(self.folds.outer * stride + inner)
        self._report_size(0, not products_take_less_room(len(self.y), self.x.shape[1], len(keys)))
        cells = Cells(self.x, self.y, self.weights, cell, self.intercept, self.categories)
        return _FoldCells(cells, *np.divmod(keys, stride))

    def _batch(self, chosen: slice, tuned: bool) -> Batch:
        cells, outer, inner = self._cells(tuned)
        left_out = np.arange(chosen.start, chosen.stop) - 1
        fits = outer != left_out[:, None]
        parent, held = [np.arange(len(fits))], [fits[:0]]
        for index, fold in enumerate(left_out if tuned else []):
            labels = outer if fold < 0 else inner
            held.append(fits[index] & (labels == np.unique(labels[fits[index]])[:, None]))
            parent.append(np.full(len(held[-1]), index))
        parents, held_cells = np.concatenate(parent), np.concatenate(held)
        members = np.concatenate([fits, fits[parents[len(fits) :]] & ~held_cells])
        return Batch(cells.summarise(members), len(fits), parents, held_cells)
