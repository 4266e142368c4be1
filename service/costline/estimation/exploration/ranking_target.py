"""The target of a ranking of drivers: which rows are used, and on what scale errors are measured."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from costline.columns import Column
from costline.documents.common import Notice
from costline.documents.exploration import Scale
from costline.errors import Refusal, row_list, within
from costline.estimation.arrays import Floats, Ints, Mask, scattered
from costline.estimation.sample.targets import quantities

FEWEST_ROWS = 4
# Odd rows are set aside only while they are this share of all, or a single one. More are part of the picture.
_FEW = 0.05
_ROWS_TO_CALL_ONE_ODD = 8
# Tukey's "far out", in interquartile ranges beyond a quartile.
_FAR_OUT = 3
# The mean over the median.
_SKEWED = 1.1
_ROUNDING = 1e-10


@dataclass(frozen=True)
class RankingTarget:
    """`rows` are ascending positions in the table, and `actual` is the target in them."""

    name: str
    rows: Ints
    actual: Floats
    notices: list[Notice]

    @classmethod
    def of(cls, target: Column, most_rows: int) -> Self:
        is_missing, notices = np.isnan(target.values), []
        rows = np.flatnonzero(~is_missing)
        with within("target"):
            actual = target.values[rows] if len(target.labels) == 2 else quantities(target, rows, None)
        if is_missing.any():
            notices.append(_left_out(np.flatnonzero(is_missing), target.name, "is missing"))
        for find, reason in (_without_a_log, "is zero or negative"), (_far_out, "is far from every other row's"):
            is_odd = find(actual) if len(actual) >= _ROWS_TO_CALL_ONE_ODD else np.zeros(len(actual), dtype=bool)
            if 0 < is_odd.sum() <= max(1, _FEW * len(rows)) and np.ptp(actual[~is_odd]) > 0:
                notices.append(_left_out(rows[is_odd], target.name, reason))
                rows, actual = rows[~is_odd], actual[~is_odd]
        if len(rows) < FEWEST_ROWS:
            message = f"'{target.name}' has a value in {len(rows)} rows, and a ranking needs {FEWEST_ROWS}. Add rows."
            raise Refusal("too_few_rows", message, path=("target",))
        kept = scattered(len(rows), most_rows)
        if np.ptp(actual[kept]) <= _ROUNDING * np.abs(actual[kept]).max():
            raise Refusal(
                "constant_term",
                f"'{target.name}' does not vary, so nothing drives it. Choose another.",
                path=("target",),
            )
        return cls(target.name, rows[kept], actual[kept], notices)

    @cached_property
    def scale(self) -> Scale:
        return "log" if self.actual.min() > 0 else "asinh"

    @cached_property
    def scaled(self) -> Floats:
        return self._on_scale(self.actual)

    def r2(self, estimates: Floats) -> float:
        """R² with estimates clipped to half the range beyond the data, so that one wild estimate cannot decide it."""
        low, high = self.scaled.min(), self.scaled.max()
        reach = (high - low) / 2
        # An estimate below zero has no log, and `fmax` takes the bound in its place.
        misses = self.scaled - np.fmin(np.fmax(self._on_scale(estimates), low - reach), high + reach)
        return float(1 - misses @ misses / (len(misses) * self.scaled.var()))

    @cached_property
    def average_of_the_others(self) -> Floats:
        """The leave-one-out mean: the estimate that uses no driver."""
        average = (self.scaled.sum() - self.scaled) / (len(self.scaled) - 1)
        return np.exp(average) if self.scale == "log" else np.sinh(average) * self._usual_size

    @cached_property
    def _usual_size(self) -> float:
        return float(np.median(np.abs(self.actual[self.actual != 0])))

    def _on_scale(self, values: Floats) -> Floats:
        return np.log(values) if self.scale == "log" else np.arcsinh(values / self._usual_size)


def _without_a_log(actual: Floats) -> Mask:
    """Marks costs that are not positive, but only in skewed data, where a log scale is worth losing rows for."""
    return (actual <= 0) & (actual.mean() > _SKEWED * np.median(actual))


def _far_out(actual: Floats) -> Mask:
    scaled = np.log(actual) if actual.min() > 0 else actual
    low, high = np.quantile(scaled, [0.25, 0.75])
    reach = _FAR_OUT * (high - low) or np.inf
    return (scaled < low - reach) | (scaled > high + reach)


def _left_out(rows: Ints, column: str, reason: str) -> Notice:
    message = f"The ranking leaves out {row_list(rows + 1)}, where '{column}' {reason}."
    return Notice(code="rows_dropped", message=message, column=column, rows=tuple((rows[:100] + 1).tolist()))
