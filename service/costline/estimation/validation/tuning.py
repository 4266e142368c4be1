"""Runs a method's path over every training set, and picks a point on it by cross-validation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from costline.documents.details import PathPoint
from costline.errors import Refusal
from costline.estimation.arrays import Floats, Ints
from costline.estimation.batches import Batch
from costline.estimation.problem import FitProblem
from costline.specs.methods import Rule

Notes = TypeVar("Notes")
Point = TypeVar("Point", bound=PathPoint)
# Gives standardised slopes as sets by points by terms, simplest point first and NaN where a set has no answer,
# and whatever the method wants to report of the batch's first set.
Path = Callable[[Batch], tuple[Floats, Notes]]


@dataclass(frozen=True)
class TunedPath(Generic[Notes]):
    """The path on all rows, the point chosen on it, and each fold's own choice as parameters."""

    path: Floats
    chosen: int
    parameters: Floats
    notes: Notes
    # Mean squared held-out errors along the path and their standard errors, if it was tuned.
    errors: Floats | None
    std_errors: Floats | None
    by_fold: Floats | Refusal | None = None

    @property
    def slopes(self) -> Floats:
        """The standardised slopes at the chosen point."""
        return self.path[self.chosen]

    @property
    def tuning_error(self) -> float | None:
        return None if self.errors is None else float(self.errors[self.chosen])

    def curve(self, points: list[Point], along: Ints | slice = slice(None)) -> list[Point]:
        """`points` with their errors, on the line's scale. Points without an answer are left out."""
        if self.errors is None or self.std_errors is None:
            return points
        for point, error, std_error in zip(
            points, self.errors[along].tolist(), self.std_errors[along].tolist(), strict=True
        ):
            point.cv_mse, point.cv_std_error = error, std_error
        return [point for point, error in zip(points, self.errors[along], strict=True) if error < np.inf]


def search(
    problem: FitProblem,
    path: Path[Notes],
    points: int = 1,
    rule: Rule = "min",
    fold_failure: Refusal | None = None,
) -> TunedPath[Notes]:
    """Runs the path on all rows and on each fold. If it has several `points`, nested cross-validation picks one."""
    tuned = points > 1
    # An untuned fit's interval may rest on its folds' errors, even when they are not reported.
    with_folds = problem.purpose == "validated" or (problem.purpose == "unvalidated" and not tuned)
    parameters: list[Floats] = []
    for batch in problem.batcher.batches(with_folds=with_folds, tuned=tuned, path_length=points):
        slopes, notes = path(batch)
        errors, std_errors = _held_out(batch, slopes) if tuned else np.zeros((2, batch.fits, 1))
        chosen = _choose(errors, std_errors, rule)
        parameters.append(batch.summary.parameters(slopes[np.arange(batch.fits), chosen]))
        if len(parameters) == 1:
            on_all_rows = TunedPath(
                path=slopes[0].copy(),
                chosen=int(chosen[0]),
                parameters=parameters[0][0],
                notes=notes,
                errors=errors[0] if tuned else None,
                std_errors=std_errors[0] if tuned else None,
            )
    if not with_folds:
        return on_all_rows
    by_fold = np.concatenate(parameters)[1:]
    failure = fold_failure or Refusal("too_few_rows", "A fold has too few rows for this many terms.")
    return replace(on_all_rows, by_fold=by_fold if np.isfinite(by_fold).all() else failure)


def _held_out(batch: Batch, slopes: Floats) -> tuple[Floats, Floats]:
    """Each fit's pooled error along the path, and its standard error over the inner folds."""
    sums, weights = batch.summary.held_out_errors(slopes[batch.fits :], batch.held)
    parent = batch.parent[batch.fits :]
    starts, folds = np.searchsorted(parent, np.arange(batch.fits)), np.bincount(parent)
    totals = np.add.reduceat(weights, starts)[:, None]
    errors = np.add.reduceat(sums, starts) / totals
    scatter = np.add.reduceat(weights[:, None] * (sums / weights[:, None] - errors[parent]) ** 2, starts)
    answered = np.isfinite(errors) & np.isfinite(slopes[: batch.fits, :, :1]).all(axis=2)
    return np.where(answered, errors, np.inf), np.sqrt(scatter / totals / np.maximum(folds - 1, 1)[:, None])


def _choose(errors: Floats, std_errors: Floats, rule: Rule) -> Ints:
    fits, best = np.arange(len(errors)), errors.argmin(axis=1)
    # Points that differ only by rounding are ties, and the simplest wins.
    good_enough = errors[fits, best] * (1 + 1e-10)
    if rule == "one_se":
        good_enough = good_enough + np.nan_to_num(std_errors[fits, best])
    return (errors <= good_enough[:, None]).argmax(axis=1)
