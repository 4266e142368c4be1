"""A comparison's scores with their error bars, and each candidate's training score beside them."""

import numpy as np

from costline.documents.comparisons import Challenger, ComparisonDocument, RankedCandidate
from costline.estimation.validation.metrics import HIGHER_IS_BETTER, METRIC_NAMES
from costline.reports.html.charts.canvas import BLUE, GREY, INK, PALE, Canvas, Chart
from costline.reports.wording import clipped, figure

_MOST_SHOWN = 30
# Scores this many times worse than the best are written at the edge, so that they do not flatten the rest.
_WORST_SHOWN = 4


def ranking_chart(comparison: ComparisonDocument) -> Chart:
    metric, recommended = comparison.rank_by, comparison.recommendation.name
    ranked = [one for one in comparison.ranking if one.rank <= _MOST_SHOWN or one.name == recommended]
    entries: list[RankedCandidate | Challenger] = [*ranked, *comparison.challengers]
    cv, train, test = (
        np.array([getattr(getattr(entry.metrics, rows), metric, None) for entry in entries], dtype=float)
        for rows in ("cv", "train", "test")
    )
    errors = np.array([entry.std_error or 0 for entry in entries])
    higher = metric in HIGHER_IS_BETTER
    perfect, best = float(higher), float(cv[0])
    reach = _WORST_SHOWN * max(abs(best - perfect), abs(float(np.nanmedian(cv)) - perfect) / 2) or np.inf
    near = np.abs(cv - perfect) <= reach
    names = [clipped(entry.name, 36) for entry in entries]
    title = f"{METRIC_NAMES[metric]} ({'higher' if higher else 'lower'} is better)"
    left = 0.3 + 0.068 * max(map(len, names))
    canvas = Canvas(title, "", wide=True, height=0.7 + 0.21 * len(entries), left=left)
    axes, places = canvas.axes, np.arange(len(entries), dtype=float)

    own = next(place for place, entry in enumerate(ranked) if entry.name == recommended)
    axes.axhspan(own - 0.5, own + 0.5, color=PALE, linewidth=0, zorder=0.4)
    axes.hlines(places[near], (cv - errors)[near], (cv + errors)[near], color=BLUE, linewidth=1.2)
    canvas.points(cv[near], places[near], "Cross-validated, ± one standard error")
    axes.plot(train[near], places[near], "o", color=GREY, markerfacecolor="white", markersize=4.2, zorder=1.9)
    canvas.key("Training", "ring", GREY)
    tested = near & (np.abs(test - perfect) <= 2 * reach)
    canvas.points(test[tested], places[tested], "Test", test=True)
    canvas.key("Recommended", "band", PALE)
    for place in np.flatnonzero(~near).tolist():
        text, edge = f"off the scale, at {figure(cv[place])}", axes.get_yaxis_transform()
        axes.text(0.01 if higher else 0.99, place, text, transform=edge, ha="left" if higher else "right", va="center")
    if comparison.challengers:
        axes.axhline(len(ranked) - 0.5, color=INK, linewidth=0.6, linestyle=":")
    axes.set_yticks(places, names)
    axes.set_ylim(len(entries) - 0.5, -0.5)
    axes.grid(False, axis="y")
    caption = "The challengers are below the dotted line. " if comparison.challengers else ""
    if len(ranked) < len(comparison.ranking):
        caption += f"The chart shows {len(ranked)} of the {len(comparison.ranking)} candidates in the table."
    return canvas.chart("Scores of the candidates", caption)
