"""A column's distribution, as bars small enough to stand in a table."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costline.columns import Column
from costline.estimation.model.equation import class_name
from costline.figures import as_typed
from costline.reports.wording import clipped, day

_BARS = 16
_LEVELS_NAMED = 3
# Positive values whose largest is this many times their median would crowd into the first bars of an even scale.
_SKEWED = 8


@dataclass(frozen=True)
class Distribution:
    # Each bar's height, as a share of the tallest.
    bars: list[float]
    # What the bars stand for, where that is not an even scale.
    note: str = ""
    # The least, the median and the most; or else words for a column that has no order.
    figures: tuple[str, ...] = ()
    summary: str = ""

    @classmethod
    def of(cls, column: Column) -> Self:
        known = column.values[~np.isnan(column.values)]
        if not known.size:
            return cls([])
        if column.type in ("category", "boolean"):
            counts = np.bincount(known.astype(np.intp))
            commonest = np.argsort(-counts, kind="stable")[: min(_BARS, np.count_nonzero(counts))]
            named = [f"{clipped(level_name(column, code), 28)} ({counts[code]:,})" for code in commonest.tolist()]
            more = np.count_nonzero(counts) - _LEVELS_NAMED
            summary = ", ".join(named[:_LEVELS_NAMED]) + (f" and {more:,} more" if more > 0 else "")
            if counts.max() == 1 and more > 0:
                return cls([], summary=f"All different, such as {clipped(level_name(column, commonest[0]), 40)}")
            return cls((counts[commonest] / counts.max()).tolist(), summary=summary)
        # Halving keeps sums and differences of the largest doubles finite.
        low, median, high = float(known.min()), 2 * float(np.median(known / 2)), float(known.max())
        is_logged = low >= 0 and 0 < _SKEWED * median < high
        scaled = np.log(known[known > 0]) if is_logged else known / 2
        places = (scaled - scaled.min()) / (np.ptp(scaled) or 1)
        counts = np.bincount(np.minimum(places * _BARS, _BARS - 1).astype(np.intp), minlength=_BARS)
        figures = tuple(_spelled(column, value) for value in (low, median, high))
        return cls((counts / counts.max()).tolist(), "log" if is_logged else "", figures)


def level_name(column: Column, code: int) -> str:
    return column.labels[code] if column.type == "category" else class_name(bool(code))


def _spelled(column: Column, value: float) -> str:
    return str(day(value)) if column.type == "date" else as_typed(value, 4).replace("-", "−")
