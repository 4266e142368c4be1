"""The Gram matrices of many training sets at once, which is all that the linear methods read.

A cell is the rows that share an outer and an inner fold, so each training set is a union of cells and its Gram matrix
is a sum of theirs. Arrays have one entry per set on their first axis: `gram` is sets by terms by terms, and `xy` sets
by terms.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from costline.estimation.arrays import BATCH, BLOCK, Floats, Ints, Mask, pieces, ratio, summed

# Below this share of the largest, an eigenvalue or a pivot of a cross-product matrix is rounding noise.
NEGLIGIBLE = 1e-11
# Elements to decompose between two checkpoints.
_EIGEN_BATCH = 500_000


def drop_stand_ins(usable: Mask, means: Floats, categories: Sequence[Ints]) -> None:
    """A set that lacks a category's reference level takes its first level as the reference, and so not as a term.

    `usable` and the terms' `means` are sets by terms. Each of `categories` lists one category's terms.
    """
    for levels in categories:
        lacking = np.flatnonzero(means[:, levels].sum(axis=1) > 1 - 1e-12)
        usable[lacking, levels[usable[lacking][:, levels].argmax(axis=1)]] = False


def products_take_less_room(rows: int, terms: int, cells: int) -> bool:
    """Whether a cross-product matrix for each cell takes no more room than the rows themselves."""
    return terms < rows and cells * terms**2 <= max(BATCH, rows * terms)


class Cells:
    """The rows as [x, y, 1], shifted near their medians so that sums of squares do not cancel."""

    def __init__(
        self,
        x: Floats,
        y: Floats,
        weights: Floats | None,
        cell: Ints,
        intercept: bool,
        categories: Sequence[Ints],
    ) -> None:
        rows, terms = x.shape
        self.intercept, self.categories = intercept, categories
        self.sizes = np.bincount(cell)
        # Small integers sort in linear time.
        cell = cell.astype(np.min_scalar_type(len(self.sizes)))
        stride = 1 + rows // 500
        probes = np.column_stack([x[::stride], y[::stride]])
        self.shift = np.sort(probes, axis=0)[len(probes) // 2] * intercept
        relative = None if weights is None else weights / weights.mean()
        self.as_products = products_take_less_room(rows, terms, len(self.sizes))
        if self.as_products:

            def products_of(part: slice) -> Floats:
                return self._products(x[part], y[part], None if relative is None else relative[part], cell[part])

            self.data = summed(products_of, rows, terms, len(self.sizes) * (terms + 2) ** 2)
        else:
            self.data, order = self._by_cell(x, y, cell)
            self.weights = np.ones(rows) if relative is None else relative[order]

    def _by_cell(self, x: Floats, y: Floats, cell: Ints) -> tuple[Floats, Ints]:
        order = np.argsort(cell, kind="stable")
        table = np.empty((x.shape[1] + 2, len(y)))
        np.subtract(x.T, self.shift[:-1, None], out=table[:-2])
        table[-2], table[-1] = y - self.shift[-1], 1
        return table.take(order, axis=1), order

    def _products(self, x: Floats, y: Floats, weights: Floats | None, cell: Ints) -> Floats:
        width = x.shape[1] + 2
        by_cell = np.zeros((len(self.sizes), width, width))
        for rows in pieces(len(y), 1, max(2 * BLOCK // width, 200 * len(self.sizes))):
            table, order = self._by_cell(x[rows], y[rows], cell[rows])
            if weights is not None:
                table *= np.sqrt(weights[rows][order])
            ends = np.cumsum(np.bincount(cell[rows])).tolist()
            for products, start, end in zip(by_cell, [0, *ends], ends, strict=False):
                products += table[:, start:end] @ table[:, start:end].T
        return by_cell

    def products_over(self, members: Mask) -> Floats:
        """For each choice of cells, the sum of their cross-products."""
        return (members.astype(float) @ self.data.reshape(len(self.data), -1)).reshape(-1, *self.data.shape[1:])

    def summarise(self, members: Mask) -> "Summary":
        return (_FromProducts if self.as_products else _FromRows)(self, members)


class Summary(ABC):
    """In each set, with z the standardised terms: `gram` is z'z/n, `xy` is z'y/n and `yy` is y'y/n.

    A term that a set cannot use, such as a constant, is all zeros in z.
    """

    gram: Floats
    xy: Floats

    def __init__(self, cells: Cells, members: Mask, means: Floats, squares: Floats) -> None:
        self._cells = cells
        self.rows = members @ cells.sizes
        self.intercept = cells.intercept
        variance = squares - means**2
        varies = variance > 1e-12 * squares + (1e-15 * cells.shift) ** 2
        self._means = means * cells.intercept
        spread = variance if cells.intercept else squares
        self.yy = np.maximum(spread[:, -1], 0)
        self.usable: Mask = (varies if cells.intercept else squares > 0)[:, :-1]
        self.term_means = means[:, :-1] + cells.shift[:-1]
        drop_stand_ins(self.usable, self.term_means, cells.categories)
        self.per_deviation = ratio(1.0, np.sqrt(np.where(varies, variance, squares)[:, :-1]), self.usable)
        self.diagonal = spread[:, :-1] * self.per_deviation**2

    @abstractmethod
    def times(self, vectors: Floats) -> Floats:
        """gram @ v, for several vectors v in each set."""

    @abstractmethod
    def _squared_errors(self, contrasts: Floats, held: Mask) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def compact(self, term: Ints) -> Floats:
        """Rows of the Gram matrix for several terms in each set, in the form that is cheapest to hold.

        That is the row itself, or the term's column of z if the data are held as rows. Both are linear in the Gram row.
        """

    @abstractmethod
    def expanded(self, compacts: Floats) -> Floats:
        """Turns the results of `compact`, or linear combinations of them, into rows of the Gram matrix."""

    @abstractmethod
    def entries(self, compacts: Floats, term: Ints, compact: Floats) -> Floats:
        """The Gram entries between one `term`, whose compact row is `compact`, and each of `compacts`."""

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """The gram's eigenvalues, largest first and 0 where negligible, and its eigenvectors as rows."""
        return self.scaled_spectrum(np.ones_like(self.xy))

    def scaled_spectrum(self, scales: Floats) -> tuple[Floats, Floats]:
        """The same, once each standardised term is multiplied by its entry in `scales`."""
        return _eigen(self.gram * scales[:, None] * scales[..., None])

    @property
    def rank(self) -> Ints:
        return (self.spectrum[0] > 0).sum(axis=1)

    def lacks_freedom(self, extra: int = 0) -> Mask:
        """The sets in which a fit of every term leaves no residual degree of freedom."""
        return self.rows <= self.rank + self.intercept + extra

    def parameters(self, slopes: Floats) -> Floats:
        """The intercept and slopes in the terms' own units, from standardised slopes of the first sets."""
        own = slopes * self.per_deviation[: len(slopes)]
        means = self._means[: len(slopes)] + self._cells.shift
        return np.column_stack([means[:, -1] - np.vecdot(own, means[:, :-1]), own])

    def held_out_errors(self, slopes: Floats, held: Mask) -> tuple[Floats, Floats]:
        """The weighted squared errors of the last sets' paths on their `held` cells, and those cells' weights."""
        last = slice(len(self.rows) - len(held), None)
        contrasts = np.empty((*slopes.shape[:2], slopes.shape[2] + 2))
        np.multiply(slopes, -self.per_deviation[last, None], out=contrasts[..., :-2])
        contrasts[..., -2] = 1
        contrasts[..., -1] = -(contrasts[..., :-1] @ self._means[last, :, None])[..., 0]
        return self._squared_errors(contrasts, held)


def _eigen(matrices: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.empty(matrices.shape[:2]), np.empty_like(matrices)
    for part in pieces(len(matrices), matrices.shape[1] ** 2, _EIGEN_BATCH):
        values[part], vectors[part] = np.linalg.eigh(matrices[part])
    values = np.where(values > NEGLIGIBLE * values[:, -1:], values, 0)
    return values[:, ::-1], np.ascontiguousarray(vectors.mT[:, ::-1])


class _FromProducts(Summary):
    def __init__(self, cells: Cells, members: Mask) -> None:
        sums = cells.products_over(members)
        sums /= np.maximum(sums[:, -1:, -1:], 1e-300)
        super().__init__(cells, members, sums[:, -1, :-1], sums.diagonal(0, 1, 2)[:, :-1])
        covariance = sums[:, :-2, :-1] - self._means[:, :-1, None] * self._means[:, None]
        covariance *= self.per_deviation[..., None]
        self.gram = covariance[..., :-1] * self.per_deviation[:, None]
        self.xy = covariance[..., -1].copy()

    def times(self, vectors: Floats) -> Floats:
        return vectors @ self.gram

    def compact(self, term: Ints) -> Floats:
        return self.gram[np.arange(len(term))[:, None], term]

    def expanded(self, compacts: Floats) -> Floats:
        return compacts

    def entries(self, compacts: Floats, term: Ints, compact: Floats) -> Floats:
        return compacts[np.arange(len(compacts)), :, term]

    def _squared_errors(self, contrasts: Floats, held: Mask) -> tuple[Floats, Floats]:
        sums = self._cells.products_over(held)
        return np.maximum(np.vecdot(contrasts @ sums, contrasts), 0), sums[:, -1, -1]


class _FromRows(Summary):
    def __init__(self, cells: Cells, members: Mask) -> None:
        self._x, y = cells.data[:-2], cells.data[-2]
        weights = np.repeat(members, cells.sizes, axis=1) * cells.weights
        self._shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        super().__init__(cells, members, self._shares @ cells.data[:-1].T, self._shares @ cells.data[:-1].T ** 2)
        self.xy = ((y - self._means[:, -1:]) * self._shares) @ self._x.T * self.per_deviation

    def times(self, vectors: Floats) -> Floats:
        own = vectors * self.per_deviation[:, None]
        scores = _product(own, self._x) - own @ self._means[:, :-1, None]
        return self.expanded(scores * self._roots)

    def compact(self, term: Ints) -> Floats:
        """The term's own column of z."""
        each = np.arange(len(term))[:, None]
        return (self._x[term] - self._means[each, term, None]) * self.per_deviation[each, term, None] * self._roots

    def expanded(self, compacts: Floats) -> Floats:
        full = _product(compacts * self._roots, self._x.T)
        full *= self.per_deviation[:, None]
        return full

    def entries(self, compacts: Floats, term: Ints, compact: Floats) -> Floats:
        return np.matvec(compacts, compact)

    @cached_property
    def _roots(self) -> Floats:
        return np.sqrt(self._shares)[:, None]

    def _standardised(self, index: int, rows: slice = slice(None)) -> Floats:
        centred = self._x[:, rows] - self._means[index, :-1, None]
        return centred * self.per_deviation[index, :, None] * np.sqrt(self._shares[index, rows])

    @cached_property
    def gram(self) -> Floats:  # type: ignore[override]
        terms, rows = self._x.shape
        gram = np.zeros((len(self.rows), terms, terms))
        for index, own in enumerate(gram):
            for block in pieces(rows, terms):
                z = self._standardised(index, block)
                own += z @ z.T
        return gram

    def scaled_spectrum(self, scales: Floats) -> tuple[Floats, Floats]:
        if self._x.shape[0] < self._x.shape[1]:
            return super().scaled_spectrum(scales)
        # With more terms than rows, the rows' own Gram matrix is the smaller, and has the same eigenvalues.
        z = np.stack([self._standardised(index).T * own for index, own in enumerate(scales)])
        values, vectors = _eigen(z @ z.mT)
        return values, vectors @ z * ratio(1.0, np.sqrt(values), values > 0)[..., None]

    def _squared_errors(self, contrasts: Floats, held: Mask) -> tuple[Floats, Floats]:
        rows, weights = np.repeat(held, self._cells.sizes, axis=1), self._cells.weights
        errors = [
            (path @ self._cells.data[:, own]) ** 2 @ weights[own] for path, own in zip(contrasts, rows, strict=True)
        ]
        return np.stack(errors), rows @ weights


def _product(stack: Floats, matrix: Floats) -> Floats:
    """One large product, where `@` would make a small one for each set."""
    return (stack.reshape(-1, stack.shape[-1]) @ matrix).reshape(*stack.shape[:-1], -1)
