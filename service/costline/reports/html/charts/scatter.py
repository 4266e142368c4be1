"""One column against another, with the projects that stand out named, and every point named on hovering."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from markupsafe import Markup, escape

from costline.columns import Column
from costline.estimation.arrays import Floats, Ints
from costline.estimation.sample.checks import LARGEST
from costline.reports.html.charts.canvas import INK, ORANGE, Canvas, Chart
from costline.reports.html.charts.distribution import level_name
from costline.reports.html.examined import largest, thinned
from costline.reports.wording import clipped

_LABELLED = ("category", "boolean")
_MOST_LEVELS = 8
_LETTERS_ACROSS = 38
_NAMED = 3
_ROUNDING = 1e-9
_LONGEST_NAME = 24
_SPOT = '<circle cx="{:.1f}" cy="{:.1f}" r="3"><title>{}</title></circle>'


@dataclass(frozen=True)
class ScatterData:
    """The two columns hold the same `rows`, which are positions in the table. Their names are the axes' titles."""

    x: Column
    y: Column
    rows: Ints
    # Names a row, given its position.
    name_of: Callable[[int], str]


def can_be_drawn(column: Column) -> bool:
    """An axis's margins and ticks overflow near the largest doubles."""
    return not (np.abs(column.values) > LARGEST).any()


def scatter(data: ScatterData, title: str, caption: str) -> Chart:
    x, y = data.x.values, data.y.values
    known, has_levels = np.flatnonzero(~np.isnan(x) & ~np.isnan(y)), data.x.type in _LABELLED
    canvas = Canvas(data.x.name, data.y.name)
    axes = canvas.axes
    known, of_y = _on_a_scale(canvas, "y", y, known)
    if data.y.type in _LABELLED:
        axes.set_yticks([0, 1], [clipped(level_name(data.y, code), 6) for code in (0, 1)])
    up = axes.yaxis.get_transform().transform
    if has_levels:
        x, medians, of_x = _side_by_side(canvas, data.x, y, known)
        known = known[~np.isnan(x[known])]
        misses = up(y[known]) - up(medians[x[known].round().astype(np.intp)])
    else:
        known, of_x = _on_a_scale(canvas, "x", x, known)
        misses = _off_the_trend(axes.xaxis.get_transform().transform(x[known]), up(y[known]))
    kept = thinned(x[known], y[known], misses)
    drawn = known[kept]
    canvas.points(x[drawn], y[drawn])
    some = f" {len(kept):,} rows are drawn, with the extremes among them." if len(kept) < len(known) else ""
    names = [data.name_of(row) for row in data.rows[drawn].tolist()]
    places = _name_the_furthest(canvas, np.column_stack([x[drawn], y[drawn]]), misses[kept], names)
    return _with_names_on_hovering(canvas.chart(title, caption + of_x + of_y + some), places, names)


def _with_names_on_hovering(chart: Chart, places: Floats, names: list[str]) -> Chart:
    spots = "".join(
        _SPOT.format(across, chart.size[1] - up, escape(clipped(name, 40)))
        for (across, up), name in zip(places.tolist(), names, strict=True)
    )
    return replace(chart, drawing=chart.drawing + Markup(f'<g class="hover">{spots}</g>'))


def _on_a_scale(canvas: Canvas, axis: Literal["x", "y"], values: Floats, rows: Ints) -> tuple[Ints, str]:
    """Allows a log scale despite a few zeros. Returns the rows that can be drawn, and a note on the rest."""
    positive = rows[values[rows] > 0]
    if len(positive) < 0.8 * len(rows) or values[rows].min(initial=0) < 0:
        return rows, ""
    if not canvas.log_if_wide(axis, values[positive]) or len(positive) == len(rows):
        return rows, ""
    return positive, f" The log scale leaves out {len(rows) - len(positive):,} at zero."


def _side_by_side(canvas: Canvas, column: Column, y: Floats, known: Ints) -> tuple[Floats, Floats, str]:
    """Draws the commonest levels, cheapest first. Gives each row's place, NaN for another level, and their medians."""
    codes, counts = np.unique(column.values[known], return_counts=True)
    commonest = codes[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]].tolist()
    members = {int(code): known[column.values[known] == code] for code in commonest}
    order = sorted(members, key=lambda code: float(np.median(y[members[code]])))
    ticks, medians = np.arange(len(order)), np.array([np.median(y[members[code]]) for code in order])
    places, random = np.full(len(y), np.nan), np.random.default_rng(0)
    for place, code in enumerate(order):
        places[members[code]] = place + random.uniform(-0.25, 0.25, len(members[code]))
    canvas.axes.hlines(medians, ticks - 0.38, ticks + 0.38, INK)
    names, room = [clipped(level_name(column, code), 40) for code in order], _LETTERS_ACROSS // len(order)
    if max(map(len, names)) > room:
        # Labels alternate between two lines, which doubles the room for each.
        names = [("\n" if place % 2 else "") + clipped(name, min(2 * room, 20)) for place, name in enumerate(names)]
        canvas.axes.set_xlabel("")
    canvas.axes.set_xticks(ticks, names)
    canvas.axes.grid(False, axis="x")
    some = f" These are the commonest {len(order)} of {len(codes):,} levels." if len(codes) > len(order) else ""
    return places, medians, f" Bars are medians.{some}"


def _off_the_trend(x: Floats, y: Floats) -> Floats:
    x, y = x - x.mean(), y - y.mean()
    return y - x * (x @ y) / (x @ x or 1)


def _name_the_furthest(canvas: Canvas, points: Floats, misses: Floats, names: list[str]) -> Floats:
    """Labels the points furthest from the trend, where there is room. Returns where every point is drawn."""
    named = 0
    for at in largest(np.abs(misses), 3 * _NAMED).tolist():
        if (
            named < _NAMED
            and abs(misses[at]) > _ROUNDING
            and canvas.label(clipped(names[at], _LONGEST_NAME), *points[at])
        ):
            canvas.axes.plot(*points[at], "o", color=ORANGE, markersize=4.4, markeredgewidth=0)
            named += 1
    return canvas.places(points)
