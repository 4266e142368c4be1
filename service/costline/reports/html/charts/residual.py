"""How well the model fits its rows: actual against predicted, residuals, normal quantiles and influence."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from costline.estimation.fit import Fit
from costline.reports.html.charts.canvas import BAND, WIDE_SPAN, Canvas, Chart
from costline.reports.html.examined import MOST_POINTS, Examined, largest, thinned
from costline.reports.listings import Listing
from costline.reports.projects import side_by_side
from costline.reports.wording import Value, clipped, estimated, estimated_in_money, with_money

_GROUPS = 10
_ROWS_LISTED = 5
_LONGEST_NAME = 22
_STANDARDISED = "Standardised residual"


def residual_charts(fit: Fit, seen: Examined) -> Iterator[Chart]:
    binary = seen.train.model.classes is not None
    yield _calibration(seen) if binary else _actual_against_predicted(fit, seen)
    if seen.is_perfect or not np.isfinite(seen.residuals.standardized).any():
        return
    yield _residuals(fit, seen)
    if not binary:
        yield _normal_quantiles(seen)
    if np.isfinite(seen.residuals.cooks_distance).any():
        yield _influence(fit, seen)


def _span(seen: Examined) -> float:
    """Errors that grow with the estimate read best on a log scale, so it is used sooner for them."""
    return 10 if seen.train.model.misses_by_shares else WIDE_SPAN


def _worst_misses(seen: Examined) -> list[int]:
    """The furthest over and the furthest under."""
    misses = seen.residuals.standardized
    return list({*largest(misses, 1).tolist(), *largest(-misses, 1).tolist()})


def _name(fit: Fit, seen: Examined, place: int) -> str:
    row = int(seen.train.row_numbers[place])
    return clipped(fit.name_of(row) or f"row {row:,}", _LONGEST_NAME)


def _actual_against_predicted(fit: Fit, seen: Examined) -> Chart:
    model = fit.model
    canvas, drawn = Canvas(f"Predicted {estimated_in_money(model)}", with_money("Actual", model.money)), []
    for rows, key, most in (seen.train, "Fitted rows", MOST_POINTS), (seen.test, "Test rows", MOST_POINTS // 4):
        kept = thinned(rows.estimate, rows.actual, rows.actual - rows.estimate, most=most)
        legend = key if seen.test.actual.size else ""
        canvas.points(rows.estimate[kept], rows.actual[kept], legend, test=rows is seen.test)
        drawn += [rows.estimate[kept], rows.actual[kept]]
    every = np.concatenate(drawn)
    ends = [every.min(), every.max()]
    canvas.guide(ends, ends)
    canvas.log_if_wide("x", every, span=_span(seen))
    canvas.log_if_wide("y", every, span=_span(seen))
    if not seen.is_perfect:
        x, y = seen.train.estimate, seen.train.actual
        for place in _worst_misses(seen):
            canvas.label(_name(fit, seen, place), x[place], y[place])
    return canvas.chart("Actual against predicted", "A row above the dashed line came in over its estimate.")


def _calibration(seen: Examined) -> Chart:
    rows = seen.train
    count = int(np.clip(len(rows.actual) // 8, 2, _GROUPS))
    # Equal estimates share a group, or the order of the rows would show as a pattern.
    edges = np.quantile(rows.estimate, np.arange(1, count) / count)
    group = np.unique(edges.searchsorted(rows.estimate), return_inverse=True)[1]
    sizes = np.bincount(group)
    canvas = Canvas(f"Predicted {estimated(rows.model)}", "Actual share")
    canvas.guide([0, 1], [0, 1])
    canvas.points(np.bincount(group, rows.estimate) / sizes, np.bincount(group, rows.actual) / sizes)
    return canvas.chart(
        "Actual against predicted", "The fitted rows, grouped by their estimates. Sound probabilities lie on the line."
    )


def _residuals(fit: Fit, seen: Examined) -> Chart:
    estimate, misses, model = seen.train.estimate, seen.residuals.standardized, seen.train.model
    kept = thinned(estimate, misses)
    canvas = Canvas(f"Predicted {estimated_in_money(model)}", _STANDARDISED)
    canvas.points(estimate[kept], misses[kept])
    canvas.guide([estimate.min(), estimate.max()], [0, 0])
    if not model.classes:
        canvas.log_if_wide("x", estimate, span=_span(seen))
    for place in _worst_misses(seen):
        canvas.label(_name(fit, seen, place), estimate[place], misses[place])
    if model.classes:
        return canvas.chart("Residuals", "Each class forms its own curve. A row far from zero was a surprise.")
    return canvas.chart("Residuals", "These should form an even band. A curve or a funnel suggests another form.")


def _normal_quantiles(seen: Examined) -> Chart:
    misses = seen.residuals.standardized
    ordered = np.sort(misses[np.isfinite(misses)])
    kept = thinned(ordered)
    expected = ndtri((kept + 0.625) / (len(ordered) + 0.25))
    canvas = Canvas("Normal quantile", _STANDARDISED)
    canvas.guide(expected[[0, -1]], expected[[0, -1]])
    canvas.points(expected, ordered[kept])
    return canvas.chart("Normal quantiles", "The intervals assume that these lie near the dashed line.")


def _influence(fit: Fit, seen: Examined) -> Chart:
    numbers, distance = seen.train.row_numbers.astype(float), seen.residuals.cooks_distance
    kept = thinned(distance)
    canvas = Canvas("Row", "Cook's distance")
    stems = np.column_stack([np.zeros(len(kept)), distance[kept], np.full(len(kept), np.nan)])
    canvas.axes.plot(numbers[kept].repeat(3), stems.ravel(), color=BAND, linewidth=1)
    canvas.points(numbers[kept], distance[kept])
    top = largest(distance, 1)[0]
    canvas.axes.set_ylim(bottom=0)
    canvas.label(_name(fit, seen, top), numbers[top], distance[top])
    canvas.whole_x_ticks()
    caption = "How far the fit would move without each row."
    if lone := np.count_nonzero(np.isnan(distance)):
        caption += f" It passes through {lone:,} of them whatever their value; those have no residual to show."
    return canvas.chart("Influence", caption)


def influential_rows(fit: Fit, seen: Examined) -> Listing:
    rows, residuals = seen.train, seen.residuals
    top = largest(residuals.cooks_distance, 0 if seen.is_perfect else _ROWS_LISTED)
    numbers = rows.row_numbers[top].tolist()
    measures = {
        with_money("Actual", fit.model.money): rows.actual,
        "Estimate": rows.estimate,
        _STANDARDISED: residuals.standardized,
        "Leverage": residuals.leverage,
        "Cook's distance": residuals.cooks_distance,
    }
    columns: list[tuple[str, list[Value]]] = [("Row", numbers), ("Project", list(map(fit.name_of, numbers)))]
    columns += [(title, measure[top].tolist()) for title, measure in measures.items()]
    return side_by_side("The most influential projects", columns, [])
