"""The S-curve, the tornado and the yearly profile, as SVG."""

import numpy as np

from costline.reports.estimate import results
from costline.reports.estimate.answer import chance
from costline.reports.estimate.project import CostedProject
from costline.reports.html.charts.canvas import BLUE, GREY, INK, ORANGE, PALE, WIDE_INCHES, Canvas, Chart
from costline.reports.html.charts.point_labels import width_in_letters

_LIGHT_BLUE = "#8fb6d6"
_INCHES_A_LETTER, _LONGEST_NAME = 0.056, 36
_INCHES_A_DIGIT = 0.068
_MOST_YEARS_NAMED = 16


def s_curve(project: CostedProject) -> Chart:
    total, fund_at = project.document.total, project.document.spec.fund_at
    costs, chances = np.array(total.curve), np.arange(1.0, 100)
    canvas = Canvas(project.in_money("Total cost"), "Chance of being enough, %", wide=True, height=2.9)
    canvas.line(costs, chances, colour=BLUE)
    # The marks may stand anywhere, even together, so only the legend has room that no line crosses.
    canvas.key(f"Point estimate: {project.amount(total.point)} ({chance(total.point_percentile)})", "diamond", ORANGE)
    canvas.key(f"{project.budget_title}: {project.amount(total.funded)}", "dot", BLUE)
    marks = (total.point, total.point_percentile, "D", ORANGE), (total.funded, fund_at, "o", BLUE)
    for cost, percent, shape, colour in marks:
        canvas.axes.plot([cost, cost], [0, percent], color=colour, linewidth=0.8, linestyle="--")
        canvas.axes.plot(cost, percent, shape, color=colour, markersize=6, clip_on=False, zorder=3)
    canvas.axes.axhspan(10, 90, color=PALE, alpha=0.45, linewidth=0, zorder=0.4)
    canvas.key("P10 to P90", "band", PALE)
    canvas.axes.set_ylim(0, 100)
    return canvas.chart("S-curve", "Read up from any budget to the curve, and across to its chance of being enough.")


def _room_for(name: str) -> int:
    return int(_LONGEST_NAME * len(name) / width_in_letters(name))


def tornado(project: CostedProject) -> Chart:
    every = project.document.drivers
    drivers = every[: results.MOST_BARS]
    names, places = [results.driver_title(one, _room_for(one.name)) for one in drivers], np.arange(len(drivers))
    left = 0.3 + _INCHES_A_LETTER * max(map(width_in_letters, names))
    canvas = Canvas(project.in_money("Change in the total"), "", wide=True, height=0.8 + 0.23 * len(names), left=left)
    low, high = np.array([[one.low, one.high] for one in drivers]).T
    # Where both ends move the total the same way, each takes half of the bar's height.
    halved = low * high > 0
    for changes, key, colour, side in (low, results.LOW_SWING, _LIGHT_BLUE, -1), (high, results.HIGH_SWING, BLUE, 1):
        middles, widths = places + 0.17 * side * halved, np.where(halved, 5.5, 11)
        canvas.axes.hlines(middles, 0, changes, color=colour, linewidth=widths, capstyle="butt")
        canvas.key(key, "band", colour)
    falls, rises = np.minimum(np.minimum(low, high), 0), np.maximum(np.maximum(low, high), 0)
    for place, fall, rise in zip(places.tolist(), falls.tolist(), rises.tolist(), strict=True):
        if fall:
            canvas.note(project.amount(fall), fall, place, leftwards=True)
        if rise:
            canvas.note(f"+{project.amount(rise)}", rise, place)
    # The share of the axes' width that the longest amount needs, at each end.
    longest = max(len(project.amount(one)) for one in [*falls.tolist(), *rises.tolist()])
    share = min(0.35, _INCHES_A_DIGIT * (longest + 3) / (WIDE_INCHES - left))
    room = share / (1 - 2 * share) * (rises.max() - falls.min())
    canvas.axes.axvline(0, color=INK, linewidth=0.7)
    canvas.axes.set_xlim(falls.min() - room, rises.max() + room)
    canvas.axes.set_yticks(places, names)
    canvas.axes.set_ylim(len(names) - 0.4, -0.6)
    canvas.axes.grid(False, axis="y")
    left_out = f" These are the {len(drivers)} widest of {len(every):,}." if len(every) > len(drivers) else ""
    return canvas.chart("Tornado chart", results.SWINGS + left_out)


def yearly_profile(project: CostedProject) -> Chart:
    spent = project.document.years
    years = np.array([one.year for one in spent])
    amounts = [[one.constant for one in spent], [one.then_year for one in spent if one.then_year is not None]]
    series = [one for one in zip(amounts, results.year_titles(project), (BLUE, ORANGE), strict=True) if one[0]]
    canvas = Canvas("Year", project.document.unit or "Amount", wide=True, height=2.4)
    width = 0.76 / len(series)
    for number, (heights, key, colour) in enumerate(series):
        # One outline for all the bars, since a patch for each is slow over centuries.
        starts = years - 0.38 + number * width
        edges = np.column_stack([starts, starts, starts + width, starts + width]).ravel()
        canvas.axes.fill_between(edges, np.outer(heights, [0, 1, 1, 0]).ravel(), color=colour, linewidth=0)
        canvas.key(key, "band", colour)
    canvas.axes.axhline(0, color=GREY, linewidth=0.6)
    if min(min(heights) for heights, _, _ in series) >= 0:
        canvas.axes.set_ylim(bottom=0)
    canvas.axes.set_xticks(years[:: 1 + (len(years) - 1) // _MOST_YEARS_NAMED])
    spare = max(0.6, (6 - len(years)) / 2)
    canvas.axes.set_xlim(years[0] - spare, years[-1] + spare)
    canvas.axes.grid(False, axis="x")
    return canvas.chart("Yearly profile", "")
