"""`FitProblem`, which a method solves, and the `Solution` that it returns."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from costline.documents.details import Details
from costline.errors import FieldPath, Refusal, quoted
from costline.estimation.arrays import Floats, Ints, Mask, squared_lengths, summed
from costline.estimation.batches import Batcher
from costline.estimation.error_models.losses import LEAST_SQUARES, Loss
from costline.estimation.faults import codes
from costline.estimation.forms.form import Form
from costline.estimation.model.anchor import Anchor
from costline.estimation.numerics.qr import WELL_CONDITIONED, Decomposition, Refined
from costline.estimation.numerics.surface import Restrictions
from costline.estimation.sample.folds import Folds
from costline.estimation.terms.design import Design, Terms
from costline.limits import Limits

# What theory supports: standard errors that are `exact` or `asymptotic`, or only an interval, from the `residuals`
# or from `held_out` errors.
Support = Literal["exact", "asymptotic", "residuals", "held_out"]
# Cross-products square the condition number, so past this each fold gets its own QR.
FOLDS_BY_PRODUCTS_UP_TO = 3_000
_ROWS_PROBED = 500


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
    # How many of `terms.predictors` are a learning curve's own. They come before the spec's.
    lot_terms: int = 0

    def field_of(self, term: int) -> FieldPath:
        """Where the spec asks for this term."""
        place = self.terms.terms[term].predictor - self.lot_terms
        return ("lots",) if place < 0 else ("predictors", place)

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
        """The problem without its fixed terms, which become an offset."""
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
        shares, x = self.shares, self.design.x
        return summed(lambda rows: shares[rows] @ x[rows], len(x), self.width, 1 + self.width)

    @cached_property
    def shares(self) -> Floats:
        """The rows' weights, scaled to sum to 1."""
        return np.full(self.rows, 1 / self.rows) if self.weights is None else self.weights / self.weights.sum()

    def shares_without(self, folds: Ints) -> Floats:
        """Folds by rows: the shares once each of these folds is left out."""
        shares = (self.folds.outer != folds[:, None]) * self.shares
        return shares / shares.sum(axis=1, keepdims=True)

    def weighted(self, by_row: Floats) -> Floats:
        return by_row if self.weights is None else by_row * self.weights

    @cached_property
    def constant(self) -> Mask:
        """Marks the terms that are constant, to rounding. Without an intercept, those that are zero."""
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
        """A small matrix M whose M.T @ M is the covariance of [x, y], uncentred if there is no intercept."""
        if self.is_tall:
            return self.decomposition.r[1:, 1:] / np.sqrt(self.rows * self.mean_weight)
        table = np.column_stack([self.design.x, self.y])
        return (table - self.intercept * (self.shares @ table)) * np.sqrt(self.shares[:, None])

    @cached_property
    def deviations(self) -> Floats:
        """The terms' standard deviations."""
        return np.linalg.norm(self.scaled_rows[:, :-1], axis=0)

    @property
    def correlations(self) -> Floats:
        """Each term's correlation with the target."""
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
        """Each row's leverage, before it is multiplied by the row's weight."""
        return squared_lengths(self.design.x, self.decomposition.root)

    def require_variation(self, target: str) -> None:
        if (constant := self.constant & ~self.terms.is_fixed).any():
            names = [self.terms.names[index] for index in np.flatnonzero(constant)]
            or_else = ", or use a spline of lower degree" if self.terms.has_splines else ""
            raise Refusal(
                "constant_term",
                f"{quoted(names)} has the same value in every row fitted, so its effect cannot be measured. "
                f"Leave it out of the predictors{or_else}.",
                path=self.field_of(int(constant.argmax())),
            )
        size = np.abs(self.actual).max()
        if (np.ptp(self.actual) if self.intercept else size) <= 1e-15 * size + 1e-100:
            raise Refusal(
                "constant_term", f"The target '{target}' has the same value in every row fitted.", path=("target",)
            )

    @property
    def _or_shrink(self) -> str:
        shrinking = codes("method", ["shrinkage", "ridge", "lasso"], " or ")
        return ", or use " + shrinking if "least_squares" in self.form.methods else ""

    def require_rows(self, extra: int = 0) -> None:
        needed = self.width + self.intercept + extra
        if self.rows <= needed:
            raise Refusal(
                "too_few_rows",
                f"This fit uses up {needed} degrees of freedom, so it needs at least {needed + 1} rows, and has "
                f"{self.rows}. Add rows, or drop predictors" + self._or_shrink + ".",
                path=("predictors",),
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
                f"apart. {way_out}" + self._or_shrink + ".",
                path=self.field_of(int(max(dependent))),
            )

    def keeping(self, kept: Ints) -> Self:
        """The same rows with only these terms, and only the inputs that they read."""
        if len(kept) == self.width:
            return self
        terms, inputs = self.terms.keeping(kept).without_unused_inputs()
        values = self.values[inputs]
        return replace(self, terms=terms, values=values, design=terms.design(values))

    @cached_property
    def batcher(self) -> Batcher:
        return Batcher(
            self.terms,
            self.design.x,
            self.y,
            self.weights,
            self.intercept,
            self.categories,
            self.folds,
            tunes_each_fold=self.purpose == "validated",
        )


def _is_constant(x: Floats, intercept: bool) -> Mask:
    low, high = x.min(axis=0), x.max(axis=0)
    size = np.maximum(np.abs(low), np.abs(high))
    return (high - low <= 1e-15 * size + 1e-100) if intercept else size <= 1e-100


class Anchoring(NamedTuple):
    """An anchored curve's sigma is that of the change from lot to lot, which its residuals do not give."""

    anchor: Anchor
    sigma: float
    df: float
    has_priors: bool
    # Each row's miss from what the lots before it foretold, in sigmas.
    surprises: Floats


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
    anchoring: Anchoring | None = None
