"""Two models side by side: their coefficients, and their estimates for the typical item."""

from collections.abc import Iterator, Sequence

import numpy as np

from costline.documents.changes import CoefficientChange, ModelChanges, TypicalChange
from costline.estimation.arrays import Floats
from costline.reports.html.charts.canvas import BLUE, GREY, Canvas, Chart
from costline.reports.wording import clipped
from costline.specs.predictions import LEVEL

_MOST_TERMS = 20
_SIDES = ("before", "after")


def change_charts(changes: ModelChanges) -> Iterator[Chart]:
    terms = [one for one in changes.coefficients if one.comparable][:_MOST_TERMS]
    height = 1.1 + 0.3 * max(len(terms), 2)
    if changes.typical.before is not None and changes.typical.after is not None and not changes.warnings:
        canvas = Canvas(changes.target, "", height=height, left=0.2)
        _draw(canvas, _figures([changes.typical]), [""])
        yield canvas.chart("The typical item", f"Each model's estimate, with its {LEVEL:.0%} interval.")
    if terms:
        names, figures = [clipped(one.term, 22) for one in terms], _figures(terms)
        largest = np.nanmax(np.abs(figures), axis=(0, 1))
        canvas = Canvas("", "", height=height, left=0.3 + 0.068 * max(map(len, names)))
        _draw(canvas, figures / np.where(largest > 0, largest, 1), names)
        canvas.guide([0, 0], [-0.5, len(terms) - 0.5])
        canvas.axes.set_xticks([0])
        caption = "With 95% bounds, where theory gives them. Each term has a scale of its own, from the same zero."
        yield canvas.chart("Coefficients", caption)


def _figures(pairs: Sequence[CoefficientChange | TypicalChange]) -> Floats:
    """An array indexed by side (before, after), figure (value, lower, upper) and pair."""
    fields = [[side, f"{side}_lower", f"{side}_upper"] for side in _SIDES]
    return np.array([[[getattr(pair, field) for pair in pairs] for field in side] for side in fields], dtype=float)


def _draw(canvas: Canvas, figures: Floats, names: list[str]) -> None:
    places = np.arange(len(names))
    for side, (value, lower, upper) in zip(_SIDES, figures, strict=True):
        colour, fill, at = (BLUE, BLUE, places + 0.16) if side == "after" else (GREY, "white", places - 0.16)
        canvas.axes.hlines(at, lower, upper, color=colour, linewidth=1.4)
        canvas.axes.plot(value, at, "o", color=colour, markerfacecolor=fill, markersize=4.6)
        canvas.key(side.capitalize(), "dot" if side == "after" else "ring", colour)
    canvas.axes.set_yticks(places, names)
    canvas.axes.set_ylim(len(names) - 0.5, -0.5)
    canvas.axes.grid(False, axis="y")
