"""The data with the fitted line and its bands, and the S-curve."""

from collections.abc import Iterator

import numpy as np

from costline.estimation.arrays import Floats, scattered
from costline.estimation.fit import Fit
from costline.estimation.prediction.forecast import Forecast
from costline.estimation.results.observations import Observations
from costline.reports.html.charts.canvas import BAND, BLUE, INK, PALE, WIDE_SPAN, Canvas, Chart
from costline.reports.html.examined import MOST_POINTS, Examined, largest, thinned
from costline.reports.item import Item
from costline.reports.wording import clipped, estimated_in_money, figure, input_text, with_money
from costline.specs.predictions import LEVEL, TAIL

_MOST_CHARTS = 4
_MOST_LEVELS = 12
_STEPS = 100
_LOTS_AHEAD = 6
_ITEM_BAND, _LINE_BAND = f"Item, {LEVEL:.0%}", f"Line, {LEVEL:.0%}"


def line_charts(fit: Fit, seen: Examined | None) -> Iterator[Chart]:
    """One for each of the inputs that move the estimate most."""
    sweeps = [_Sweep(fit, seen, index) for index in _leading_inputs(fit, seen)]
    drawable = [(sweep, forecast) for sweep in sweeps if (forecast := fit.forecast(sweep.values))]
    for sweep, forecast in drawable:
        yield sweep.chart(forecast, wide=len(drawable) == 1)


def _leading_inputs(fit: Fit, seen: Examined | None) -> list[int]:
    model, inputs = fit.model, fit.model.terms.inputs
    swings = np.zeros(len(inputs))
    if seen:
        x = seen.train.design.x
        sizes = np.abs(model.slopes) * x[scattered(len(x), 2_000)].std(axis=0)
        for term, size in zip(model.terms.terms, sizes, strict=True):
            swings[[factor.input for factor in term.factors]] += size
    else:
        swings[[known.min is None for known in inputs]] = np.nan
    if model.terms.has_lots:
        swings[:2] = np.inf if seen else np.nan, np.nan
    return largest(swings, _MOST_CHARTS).tolist()


class _Sweep:
    """One input across its range, with the others at their typical values."""

    def __init__(self, fit: Fit, seen: Examined | None, index: int) -> None:
        self._fit, self._seen, self._index = fit, seen, index
        self._known = known = fit.model.terms.inputs[index]
        self._lots = fit.model.terms.has_lots and index == 0
        self._moving = [0, 1] if self._lots else [index]
        self._alone = len(self._moving) == len(fit.typical)
        own = seen.train.values[index] if seen else None
        two_valued = own is not None and bool(((own == known.min) | (own == known.max)).all())
        self._discrete = known.type == "category" or (two_valued and known.type != "date" and not self._lots)
        self.values = self._with_others_typical(self._steps())

    def _steps(self) -> Floats:
        low, high = self._known.min or 0.0, self._known.max or 0.0
        if self._seen and self._lots:
            lots = self._seen.train.values[:2]
            order = np.argsort(lots[0])
            past = lots[:, order[np.unique(np.geomspace(1, len(order), 4 * _STEPS).round().astype(int) - 1)]]
            anchor = self._fit.model.anchor
            return np.hstack([past, anchor.next_lots(max(_LOTS_AHEAD, len(order) // 2), _STEPS)]) if anchor else past
        if self._seen and self._discrete:
            levels, counts = np.unique(self._seen.train.values[self._index], return_counts=True)
            return np.sort(levels[largest(counts.astype(float), _MOST_LEVELS)])
        even = np.linspace(low, high, _STEPS)
        return np.union1d(even, np.geomspace(low, high, _STEPS)) if 0 < 10 * low < high else even

    def _with_others_typical(self, moving: Floats) -> Floats:
        values = np.repeat(self._fit.typical, moving.shape[-1], axis=1)
        values[self._moving] = moving
        return values

    def _position(self, values: Floats) -> Floats:
        if self._lots:
            return values[:2].mean(axis=0)
        if not self._discrete:
            return values[self._index]
        shown = values[self._index][:, None] == self.values[self._index]
        return np.where(shown.any(axis=1), shown.argmax(axis=1), np.nan)

    def _points(self, rows: Observations, most: int) -> tuple[Floats, Floats]:
        """Partial residuals: each row's own residual, added to the line that is drawn."""
        model = self._fit.model
        kept = thinned(rows.values[self._index], rows.actual, rows.actual - rows.estimate, most=most)
        values, y = rows.values[:, kept], rows.actual[kept]
        if not (self._alone or model.classes):
            design = model.terms.design(self._with_others_typical(values[self._moving]))
            drawn, own = model.estimate(design), rows.estimate[kept]
            y = y * drawn / own if model.misses_by_shares else y + drawn - own
        x = self._position(values)
        return (x + np.random.default_rng(0).uniform(-0.15, 0.15, len(x)) if self._discrete else x), y

    def chart(self, forecast: Forecast, wide: bool) -> Chart:
        model, seen, name = self._fit.model, self._seen, self._known.name
        moved = bool(seen and not (self._alone or model.classes))
        canvas = Canvas(
            "Unit, at the middle of the lot" if self._lots else with_money(name, self._fit.money_of(name)),
            f"{estimated_in_money(model)}, adjusted" if moved else estimated_in_money(model),
            wide=wide,
            height=3.2 if wide else 2.6,
        )
        x, heights = self._position(self.values), [forecast.estimate]
        # A level's estimate is a short stretch of line, broken from its neighbours'.
        across = (x[:, None] + [-0.3, 0.3, np.nan]).ravel() if self._discrete else x
        copies = 3 if self._discrete else 1
        drawn = np.arange(len(x)).repeat(copies)
        if self._lots and model.anchor:
            # The plain curve and the later units' forecast are not joined.
            turn = int(np.count_nonzero(self.values[0] <= model.anchor.last_unit))
            across, drawn = np.insert(x, turn, np.nan), np.insert(drawn, turn, 0)
        item, line = None if model.classes else forecast.item, forecast.line if model.has_line_interval else None
        bands = (item, _ITEM_BAND, PALE), (line, _LINE_BAND, BAND)
        for spread, key, colour in bands:
            if spread:
                lower, upper = spread.between(TAIL)
                canvas.band(across, lower[drawn], upper[drawn], key, colour)
                heights += [lower, upper]
        if seen:
            fitted, held = self._points(seen.train, MOST_POINTS), self._points(seen.test, MOST_POINTS // 4)
            canvas.points(*fitted, "Rows")
            canvas.points(*held, "Test", test=True)
            heights += [fitted[1], held[1]]
        canvas.line(across, forecast.estimate[drawn], "Estimate")
        if self._discrete:
            self._name_levels(canvas, 100 if wide else 44)
        # A log axis would squeeze the later lots into its last few percent.
        span = WIDE_SPAN if not self._lots else np.inf if model.anchor else 2
        logged = not self._discrete and canvas.log_if_wide("x", x, span=span)
        if not model.classes:
            # A power law is straight when both axes are logged.
            canvas.log_if_wide("y", *heights, span=1 if logged and model.link.multiplies else WIDE_SPAN)
        return canvas.chart(f"By {'unit' if self._lots else clipped(name, 120)}", self._caption())

    def _name_levels(self, canvas: Canvas, room: int) -> None:
        levels = self.values[self._index]
        names = [input_text(self._known, level) for level in levels]
        if len(levels) > 3 and max(map(len, names)) > room // len(levels):
            # Names that cannot stand side by side are numbered, and spelled out in the legend.
            for number, name in enumerate(names, start=1):
                canvas.key(f"{number}: {name}", "text", INK)
            names = [str(number) for number in range(1, len(names) + 1)]
        canvas.axes.set_xticks(range(len(levels)), [clipped(name, room // len(levels)) for name in names])
        canvas.axes.set_xlim(-0.6, len(levels) - 0.4)
        canvas.axes.grid(False, axis="x")

    def _caption(self) -> str:
        if self._lots and (anchor := self._fit.model.anchor):
            return (
                f"After unit {anchor.last_unit:,.0f}: the forecast of lots like the latest. Up to there: the plain "
                "curve, with the interval for another programme."
            )
        # A rating's levels that no row has are never drawn, so they are not counted.
        count = len(self._known.levels) - len(self._known.unseen)
        return f"The {_MOST_LEVELS} commonest of {count:,} categories." if count > _MOST_LEVELS else ""


def s_curve(fit: Fit, asked: Item | None, wide: bool) -> Iterator[Chart]:
    """For the item that was `asked` about, or else the typical one."""
    forecast = asked.forecast if asked else fit.forecast(fit.typical)
    if not (forecast and (item := forecast.item) and item.scale[0] > 0):
        return
    chances = np.linspace(0.01, 0.99, 99)
    costs = np.concatenate([item.at(chance) for chance in chances.tolist()])
    if not np.isfinite(costs).all():
        return
    canvas = Canvas(estimated_in_money(fit.model), "Chance of no more, %", wide=wide)
    canvas.line(costs, 100 * chances, colour=BLUE)
    for percent in (20, 50, 80):
        cost = item.at(percent / 100)
        canvas.points(cost, np.array([percent]))
        canvas.note(f"P{percent}: {figure(cost[0])}", cost[0], percent - 3)
    canvas.axes.set_ylim(0, 100)
    canvas.log_if_wide("x", costs)
    caption = f"For {'this' if asked else 'the typical'} item, whose estimate is {figure(forecast.estimate[0])}."
    if not fit.model.classes:
        caption += " P80 is the amount that four such items in five stay within."
    if forecast.extrapolation[0] and not asked:
        caption += " That combination of inputs is an extrapolation."
    yield canvas.chart("S-curve", caption)
