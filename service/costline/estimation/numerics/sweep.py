"""Many least-squares models at once, moving whole predictors in and out by the sweep operator (Goodnight 1979)."""

from copy import copy
from typing import Self

import numpy as np

from costline.estimation.arrays import Floats, Ints, Mask, ratio
from costline.estimation.numerics.gram import NEGLIGIBLE, Summary
from costline.estimation.terms.design import Terms

# A share of the target's variance below which a residual is rounding noise, and so no reason to add a term.
EXACT_FIT = 1e-13


class Models:
    """One model per row: `inside` marks its terms and `chosen` its predictors. Each starts empty.

    Residual sums of squares are shares of the empty model's.
    """

    def __init__(self, summary: Summary, terms: Terms) -> None:
        sets, width = summary.xy.shape
        self.predictors, self.owners = np.unique(terms.owners, return_inverse=True)
        self._first = np.searchsorted(self.owners, np.arange(len(self.predictors)))
        self.widths = np.bincount(self.owners)
        self._needs = np.zeros((len(self.predictors),) * 2)
        for index, owner in enumerate(self.predictors):
            if parts := terms.predictors[owner].parts:
                self._needs[index] = np.isin(self.predictors, parts)
        self._has_hierarchy = self._needs.any()
        lengths = np.sqrt(np.column_stack([summary.diagonal, summary.yy]))
        scale = ratio(1.0, lengths, lengths > 0)
        self._to_slopes = scale[:, :-1] * lengths[:, -1:]
        self.matrix = np.empty((sets, width + 1, width + 1))
        self.matrix[:, :-1, :-1], self.matrix[:, -1, -1] = summary.gram, summary.yy
        self.matrix[:, -1, :-1] = self.matrix[:, :-1, -1] = summary.xy
        self.matrix *= scale[:, None] * scale[..., None]
        self.set = np.arange(sets)
        self.inside = np.zeros((sets, width), dtype=bool)
        self.chosen = np.zeros((sets, len(self.predictors)), dtype=bool)

    def take(self, rows: Ints) -> Self:
        taken = copy(self)
        taken.matrix, taken.set = self.matrix[rows], self.set[rows]
        taken.inside, taken.chosen = self.inside[rows], self.chosen[rows]
        return taken

    @property
    def rss(self) -> Floats:
        return np.maximum(self.matrix[:, -1, -1], EXACT_FIT)

    @property
    def slopes(self) -> Floats:
        return self.matrix[:, -1, :-1] * self.inside * self._to_slopes[self.set]

    def respects_hierarchy(self, chosen: Mask) -> Mask:
        """Whether every interaction among `chosen` has its parts."""
        if not self._has_hierarchy:
            return np.ones(chosen.shape[:-1], dtype=bool)
        return np.logical_and.reduce(chosen | (chosen @ self._needs == 0), axis=-1)

    def may_move(self) -> Mask:
        """The predictors whose move leaves no interaction without its parts."""
        if not self._has_hierarchy:
            return np.ones_like(self.chosen)
        return np.where(self.chosen, self.chosen @ self._needs == 0, ~self.chosen @ self._needs.T == 0)

    def after_moves(self) -> tuple[Floats, Ints]:
        """Each model's RSS and number of terms, were each predictor in turn to enter or leave."""
        pivots = self.matrix.diagonal(0, 1, 2)[:, self._first]
        moves = np.where(self.chosen, self.inside[:, self._first], pivots > NEGLIGIBLE)
        rss = self.matrix[:, -1, -1:] - ratio(self.matrix[:, -1, self._first] ** 2, pivots, moves)
        moved = moves.astype(np.intp)
        for group in np.flatnonzero(self.widths > 1):
            terms = np.flatnonzero(self.owners == group)
            block = self.matrix[:, np.append(terms, -1)[:, None], np.append(terms, -1)]
            moved[:, group] = 0
            for place, term in enumerate(terms):
                sweeps = np.where(self.chosen[:, group], self.inside[:, term], block[:, place, place] > NEGLIGIBLE)
                _sweep(block, np.full(len(block), place), sweeps)
                moved[:, group] += sweeps
            rss[:, group] = block[:, -1, -1]
        return np.maximum(rss, EXACT_FIT), self.inside.sum(axis=1)[:, None] + np.where(self.chosen, -moved, moved)

    def move(self, predictor: Ints, moving: Mask) -> None:
        """In each moving model, the predictor leaves if it is in, and otherwise enters."""
        each = np.arange(len(predictor))
        leaves = self.chosen[each, predictor]
        for place in range(self.widths[predictor[moving]].max(initial=0)):
            has_more = place < self.widths[predictor]
            term = self._first[predictor] + place * has_more
            can = np.where(leaves, self.inside[each, term], self.matrix[each, term, term] > NEGLIGIBLE)
            sweeps = moving & has_more & can
            _sweep(self.matrix, term, sweeps)
            self.inside[each, term] ^= sweeps
        self.chosen[each, predictor] ^= moving

    def enter(self, wanted: Mask) -> None:
        for predictor in np.flatnonzero(wanted.any(axis=0)):
            self.move(np.full(len(wanted), predictor), wanted[:, predictor])


def _sweep(matrices: Floats, term: Ints, sweeps: Mask) -> None:
    each = np.arange(len(term))
    row = matrices[each, term]
    inverse = ratio(1.0, row[each, term], sweeps)
    matrices -= np.einsum("ni,nj->nij", row * inverse[:, None], row)
    row *= np.where(sweeps, np.abs(inverse), 1)[:, None]
    row[sweeps, term[sweeps]] = -inverse[sweeps]
    matrices[each, term] = matrices[each, :, term] = row


def criterion_factors(summary: Summary, criterion: str) -> Floats:
    """Sets by number of terms: RSS times this orders models as the criterion does. Infinite with no df left."""
    rows, size = summary.rows[:, None], np.arange(summary.xy.shape[1] + 1)
    freedom = rows - size - summary.intercept
    per_term = {"aic": 2, "bic": np.log(rows)}.get(criterion, 0)
    factor = 1 / freedom if criterion == "adj_r2" else np.exp(per_term * size / rows)
    return np.where((freedom > 0) | (size == 0), factor, np.inf)
