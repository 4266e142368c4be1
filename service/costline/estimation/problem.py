"""What a method is given, and what it gives back."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from costline.errors import Refusal, quoted
from costline.estimation import footprint
from costline.estimation.arrays import BATCH, Floats, Ints, Mask, pieces, renumbered, squared_lengths
from costline.estimation.data.folds import INNER_FOLDS, Folds
from costline.estimation.error_models.losses import LEAST_SQUARES, Loss
from costline.estimation.forms.form import Form
from costline.estimation.numerics.gram import Cells, Summary, fit_as_products
from costline.estimation.numerics.qr import WELL_CONDITIONED, Decomposition, Refined
from costline.estimation.numerics.surface import Restrictions
from costline.estimation.terms.design import Design, Terms
from costline.limits import Limits
from costline.schemas.details import Details

# What theory supports: standard errors that are `exact` or `asymptotic`, or only an interval, from the `residuals`
# or from `held_out` errors.
Support = Literal["exact", "asymptotic", "residuals", "held_out"]
# Cross-products square the condition number, so past this each fold gets its own QR.
FOLDS_BY_PRODUCTS_UP_TO = 3_000
_ROWS_PROBED = 500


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
class FitProblem:
    """Training rows under one form and one set of terms. Candidates that share it share its caches."""

    form: Form
    terms: Terms
    values: Floats
    design: Design
    actual: Floats
    weights: Floats | None
    intercept: bool
    folds: Folds
    # `fold` is one fold's training rows, fitted only to predict the rest.
    purpose: Literal["validated", "unvalidated", "fold"]
    limits: Limits
    # What the fixed terms add in each row, once they have been taken out.
    offset: Floats | None = None
    _cuts: dict[bool, _FoldCells] = field(default_factory=dict, init=False)
    _batches: dict[tuple[bool, bool], Batch] = field(default_factory=dict, init=False)

    @property
    def rows(self) -> int:
        return len(self.actual)

    @property
    def width(self) -> int:
        return len(self.terms.terms)

    @cached_property
    def y(self) -> Floats:
        """The target on the line's scale, less any offset. Only `nls` admits values with no log, to start from."""
        link, actual = self.form.link, self.actual
        if link.multiplies:
            actual = np.maximum(actual, actual.min(initial=np.inf, where=actual > 0))
        return link.to_line(actual) if self.offset is None else link.to_line(actual) - self.offset

    @property
    def free(self) -> "FitProblem":
        """What is left to fit once the fixed terms are an offset."""
        return self._without_fixed if self.terms.is_fixed.any() else self

    @cached_property
    def _without_fixed(self) -> "FitProblem":
        form, offset = self.form.fixing(self.terms, self.design)
        return replace(self.keeping(np.flatnonzero(~self.terms.is_fixed)), form=form, offset=offset)

    @property
    def restrictions(self) -> Restrictions:
        return Restrictions(self.offset, self.terms.bounds(self.width) if self.terms.has_bounds else None)

    @cached_property
    def mean_weight(self) -> float:
        return 1.0 if self.weights is None else float(self.weights.mean())

    @cached_property
    def center(self) -> Floats:
        return self.shares @ self.design.x

    @cached_property
    def shares(self) -> Floats:
        return np.full(self.rows, 1 / self.rows) if self.weights is None else self.weights / self.weights.sum()

    def shares_without(self, folds: Ints) -> Floats:
        """Folds by rows: the shares once each of these folds is left out."""
        shares = (self.folds.outer != folds[:, None]) * self.shares
        return shares / shares.sum(axis=1, keepdims=True)

    def weighted(self, by_row: Floats) -> Floats:
        return by_row if self.weights is None else by_row * self.weights

    @cached_property
    def constant(self) -> Mask:
        """Terms that tell no row from another, to rounding. Without an intercept, those that are zero."""
        x = self.design.x
        # A few rows clear nearly every term.
        constant = _is_constant(x[:: 1 + self.rows // _ROWS_PROBED], self.intercept)
        for index in np.flatnonzero(constant):
            constant[index] = _is_constant(x[:, index], self.intercept)
        return constant

    @cached_property
    def categories(self) -> list[Ints]:
        """The terms of each category whose reference level lives in the intercept."""
        return list(self.terms.levels_about_reference.values()) if self.intercept else []

    @cached_property
    def decomposition(self) -> Decomposition:
        products_up_to = FOLDS_BY_PRODUCTS_UP_TO if self.purpose == "fold" else WELL_CONDITIONED
        return Decomposition.of(self.design.x, self.y, self.weights, self.intercept, self.center, products_up_to)

    @cached_property
    def scaled_rows(self) -> Floats:
        """Few rows with the same cross-products as [x, y], about their means where there is an intercept, over n."""
        if self.is_tall:
            return self.decomposition.r[1:, 1:] / np.sqrt(self.rows * self.mean_weight)
        table = np.column_stack([self.design.x, self.y])
        return (table - self.intercept * (self.shares @ table)) * np.sqrt(self.shares[:, None])

    @cached_property
    def deviations(self) -> Floats:
        """Of the terms."""
        return np.linalg.norm(self.scaled_rows[:, :-1], axis=0)

    @property
    def correlations(self) -> Floats:
        """Of each term with the target."""
        x, y = self.scaled_rows[:, :-1], self.scaled_rows[:, -1]
        return y @ x / (self.deviations * np.linalg.norm(y))

    @property
    def is_tall(self) -> bool:
        """Whether least squares on every term leaves a degree of freedom."""
        return self.rows > self.width + self.intercept

    @property
    def has_full_rank(self) -> bool:
        return self.is_tall and self.decomposition.has_full_rank

    @cached_property
    def leverage(self) -> Floats:
        """Each row's, before its weight."""
        return squared_lengths(self.design.x, self.decomposition.root)

    def require_variation(self, target: str) -> None:
        if (constant := self.constant & ~self.terms.is_fixed).any():
            names = [self.terms.names[index] for index in np.flatnonzero(constant)]
            or_else = ", or use a spline of lower degree" if self.terms.has_splines else ""
            raise Refusal(
                "constant_term",
                f"{quoted(names)} has the same value in every row fitted, so its effect cannot be measured. "
                f"Leave it out of the predictors{or_else}.",
            )
        size = np.abs(self.actual).max()
        if (np.ptp(self.actual) if self.intercept else size) <= 1e-15 * size + 1e-100:
            raise Refusal("constant_term", f"The target '{target}' has the same value in every row fitted.")

    @property
    def _or_shrink(self) -> str:
        return ", or use shrinkage, ridge or lasso" if "least_squares" in self.form.methods else ""

    def require_rows(self, extra: int = 0) -> None:
        needed = self.width + self.intercept + extra
        if self.rows <= needed:
            raise Refusal(
                "too_few_rows",
                f"This fit uses up {needed} degrees of freedom, so it needs at least {needed + 1} rows, and has "
                f"{self.rows}. Add rows, or drop predictors{self._or_shrink}.",
            )

    def require_independent_terms(self) -> None:
        if self.is_tall and not self.decomposition.has_full_rank:
            dependent = self.decomposition.dependent()
            names = [self.terms.names[index] for index in dependent]
            one_curve = len(set(self.terms.owners[dependent])) == 1
            way_out = "The column has too few distinct values: lower its degree" if one_curve else "Drop one of them"
            raise Refusal(
                "collinear_terms",
                f"The terms {quoted(names)} depend on each other exactly, so their effects cannot be told "
                f"apart. {way_out}{self._or_shrink}.",
            )

    def keeping(self, kept: Ints) -> Self:
        """The same rows with only these terms, and only the inputs that they read."""
        if len(kept) == self.width:
            return self
        terms, inputs = self.terms.keeping(kept).without_unused_inputs()
        values = self.values[inputs]
        return replace(self, terms=terms, values=values, design=terms.design(values))

    def batches(self, *, with_folds: bool, tuned: bool = False, path_length: int = 1) -> Iterator[Batch]:
        """The fit on all rows, then one without each fold."""
        fits = 1 + self.folds.count * with_folds
        cells = self._cells(tuned).cells
        per_set = max(self.width * max(path_length, min(self.width, self.rows)), len(cells.sizes))
        if not cells.as_products:
            per_set = max(per_set, self.rows * min(self.width, self.rows))
        per_fit = per_set * (1 + INNER_FOLDS if tuned else 1)
        if fits * per_fit > BATCH:
            yield from (self._batch(chosen, tuned) for chosen in pieces(fits, per_fit))
            return
        if (with_folds, tuned) not in self._batches:
            self._batches[with_folds, tuned] = self._batch(slice(0, fits), tuned)
        yield self._batches[with_folds, tuned]

    def claim_for_search(self, elements: int) -> None:
        holds_rows = any(not cut.cells.as_products for cut in self._cuts.values())
        copies = footprint.ROWS_IN_CELLS if holds_rows else footprint.DESIGN_ALONE
        footprint.claim(self.rows, self.terms, copies, elements)

    def _cells(self, tuned: bool) -> _FoldCells:
        """Only tuning inside each fold needs the folds cut again."""
        nested = tuned and self.purpose == "validated"
        if nested not in self._cuts:
            self._cuts[nested] = self._cut(self.folds.inner if nested else np.zeros(1, dtype=np.intp))
        return self._cuts[nested]

    def _cut(self, inner: Ints) -> _FoldCells:
        stride = int(inner.max()) + 1
        cell, keys = renumbered(self.folds.outer * stride + inner)
        if not fit_as_products(self.rows, self.width, len(keys)):
            footprint.claim(self.rows, self.terms, footprint.ROWS_IN_CELLS)
        cells = Cells(self.design.x, self.y, self.weights, cell, self.intercept, self.categories)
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


def _is_constant(x: Floats, intercept: bool) -> Mask:
    low, high = x.min(axis=0), x.max(axis=0)
    size = np.maximum(np.abs(low), np.abs(high))
    return (high - low <= 1e-15 * size + 1e-100) if intercept else size <= 1e-100


@dataclass(frozen=True)
class Solution:
    """A method's answer on all of a problem's rows. `root` is the covariance's root, in units of sigma."""

    parameters: Floats
    root: Floats
    # Degrees of freedom used up: fractional for a penalised fit.
    used: float
    inference: Support
    loss: Loss = LEAST_SQUARES
    details: Details = field(default_factory=Details)
    # The parameters without each fold; or why some fold has none; or None to have each fold fitted afresh.
    by_fold: Floats | Refusal | None = None
    # For each pooled category, what a level never seen adds to the line's variance.
    new_levels: dict[str, float] = field(default_factory=dict)
    # The problem cut down to the terms that were selected, which `parameters` and `root` then follow.
    narrowed: FitProblem | None = None
    # The mean squared held-out error at the chosen point of a tuning path.
    tuning_error: float | None = None
    refined: Refined | None = None
