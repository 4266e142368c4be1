"""Charts of a method's search: the penalty path, the tuning error and the loss during a descent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from costline.documents.details import DescentDetails, PathPoint, PenaltyPoint, TunedDetails
from costline.estimation.arrays import Floats, scattered
from costline.estimation.fit import Fit
from costline.reports.html.charts.canvas import BLUE, GREY, ORANGE, PALE, PALETTE, Canvas, Chart
from costline.reports.html.examined import Examined, largest


@dataclass(frozen=True)
class _Path:
    """The points that tuning tried, along the `setting` that varies among them."""

    points: Sequence[PathPoint]
    setting: str
    chosen: float | None

    @property
    def title(self) -> str:
        return str(type(self.points[0]).model_fields[self.setting].title)

    def column(self, field: str) -> Floats:
        return np.array([getattr(point, field) for point in self.points], dtype=float)


def method_charts(fit: Fit, seen: Examined | None) -> Iterator[Chart]:
    details = fit.document.details
    if isinstance(details, DescentDetails) and details.loss:
        yield _descent(fit, details)
    if isinstance(details, TunedDetails) and (path := _tuned_path(details)):
        if seen and path.points[0].is_penalty:
            yield _coefficient_path(fit, seen, path)
        if path.points[0].cv_mse is not None:
            yield _error_path(fit, path)


def _tuned_path(details: TunedDetails) -> _Path | None:
    points: Sequence[PathPoint] = details.path
    for setting in points[0].settings if points else ():
        if len({getattr(point, setting) for point in points}) > 1:
            # A penalty of zero has no place on a log scale.
            drawn = [point for point in points if getattr(point, setting) > 0 or not point.is_penalty]
            return _Path(drawn, setting, getattr(details, setting, None))
    return None


def _squared_error(fit: Fit) -> str:
    scale = fit.model.link.scale_name
    return f"Mean squared error, in {scale}s" if scale else "Mean squared error"


def _mark_the_choice(canvas: Canvas, path: _Path) -> None:
    if path.points[0].is_penalty:
        canvas.log_if_wide("x", path.column(path.setting), span=10)
    else:
        canvas.whole_x_ticks()
    if path.chosen:
        canvas.axes.axvline(path.chosen, color=GREY, linewidth=1, linestyle="--")
        canvas.key("Chosen", "dashes", GREY)


def _coefficient_path(fit: Fit, seen: Examined, path: _Path) -> Chart:
    slopes = [point.coefficients for point in path.points if isinstance(point, PenaltyPoint)]
    names, x = list(slopes[0]), seen.train.design.x
    columns = [fit.model.terms.names.index(name) for name in names]
    deviations = x[scattered(len(x), 20_000)[:, None], columns].std(axis=0)
    effects = np.array([[own[name] for name in names] for own in slopes], dtype=float) * deviations
    shown = largest(np.abs(effects).max(axis=0), len(PALETTE))
    canvas = Canvas(path.title, "Standardised coefficient")
    for index, colour in zip(shown, PALETTE, strict=False):
        canvas.line(path.column(path.setting), effects[:, index], names[index], colour)
    _mark_the_choice(canvas, path)
    caption = "A larger penalty pulls the coefficients towards zero."
    if len(shown) < x.shape[1]:
        caption += f" These are {len(shown)} leading terms of {x.shape[1]:,}."
    return canvas.chart("Penalty path", caption)


def _error_path(fit: Fit, path: _Path) -> Chart:
    x, error, spread = (path.column(field) for field in (path.setting, "cv_mse", "cv_std_error"))
    canvas = Canvas(path.title, _squared_error(fit))
    canvas.band(x, np.maximum(error - spread, 0), error + spread, "One standard error", PALE)
    canvas.line(x, error, "Cross-validated error", BLUE)
    canvas.log_if_wide("y", error)
    _mark_the_choice(canvas, path)
    return canvas.chart("Tuning", "The error on held-out rows, at each setting that was tried.")


def _descent(fit: Fit, details: DescentDetails) -> Chart:
    loss = np.array(details.loss, dtype=float)
    steps = np.minimum(np.arange(len(loss), dtype=float) * details.loss_every, details.iterations)
    canvas = Canvas("Iteration", _squared_error(fit))
    canvas.line(steps, loss, colour=ORANGE)
    canvas.log_if_wide("y", loss)
    canvas.whole_x_ticks()
    return canvas.chart("Loss during the descent", "It levels off at the least-squares answer.")
