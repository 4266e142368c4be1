"""One chart's axes, in the reports' style, and its SVG. Each has its own figure, so threads share nothing."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from io import StringIO
from typing import Literal

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import TextToPath
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullLocator

from costline.estimation.arrays import Floats
from costline.figures import abbreviated
from costline.reports.html.charts.point_labels import BESIDE, Box, clear_place
from costline.reports.wording import clipped

BLUE, ORANGE, INK, GREY, PALE, BAND = "#1f5c8b", "#c8641e", "#26323c", "#8793a0", "#e3edf5", "#b9d2e6"
PALETTE = (BLUE, ORANGE, "#2f8a6b", "#8a5aa8", "#b3424f", "#a08a1f", "#45a5c4", INK)

# Set once, at import, and only read from then on. Text stays text, so the browser's fonts draw every script.
matplotlib.rcParams.update(
    {
        "svg.fonttype": "none",
        "text.parse_math": False,
        "font.family": "DejaVu Sans",
        "font.size": 8,
        "text.color": INK,
        "axes.labelcolor": INK,
        "axes.edgecolor": GREY,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e9edf1",
        "grid.linewidth": 0.6,
        "lines.linewidth": 1.5,
        "xtick.major.size": 0,
        "ytick.major.size": 0,
        # Marks of no length would still be drawn, and a title's place worked out though there is none.
        "xtick.bottom": False,
        "ytick.left": False,
        "axes.titley": 1.0,
    }
)
warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font|Matplotlib currently does not support")

WIDE_SPAN = 50
WIDE_INCHES = 7.6
# In points: how far a label may reach past the top and the right of the axes.
_MARGIN = 7
Mark = Literal["dot", "diamond", "ring", "line", "dashes", "band", "text"]


@dataclass(frozen=True)
class Key:
    """A legend's entry. Legends are HTML, where long names can wrap."""

    text: str
    mark: Mark
    colour: str


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    drawing: Markup
    size: tuple[float, float]
    keys: Sequence[Key]
    wide: bool


class _Ticks(Formatter):
    """Plain figures, with no offset or power of ten in a corner to overlook."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return abbreviated(x).replace("-", "−")


class _SingleTickAxis(Artist):
    """Draws an axis by moving one tick along it. Matplotlib's tick objects would take a third of a report's time."""

    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self._axis = axis
        self.set_zorder(axis.get_zorder())
        axis.set_visible(False)

    def draw(self, renderer: RendererBase) -> None:
        axis, places = self._axis, list(self._axis.get_majorticklocs())
        [tick], (low, high) = axis.get_major_ticks(1), sorted(axis.get_view_interval())
        for place, label in zip(places, axis.get_major_formatter().format_ticks(places), strict=True):
            if low - 1e-10 * abs(low) <= place <= high + 1e-10 * abs(high):
                tick.update_position(place)
                tick.label1.set_text(label)
                tick.draw(renderer)
        axis.label.draw(renderer)


class _Renderer(RendererSVG):
    """Matplotlib would measure the same labels again for each chart, which takes a quarter of a report's time."""

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: object) -> tuple[float, float, float]:
        return _text_size(s, prop)


@lru_cache(maxsize=4096)
def _text_size(text: str, font: FontProperties) -> tuple[float, float, float]:
    return TextToPath().get_text_width_height_descent(text, font, ismath=False)


def _even_ticks(whole: bool = False) -> MaxNLocator:
    return MaxNLocator(5 if whole else 7, steps=[1, 2, 5, 10], integer=whole)


class Canvas:
    def __init__(
        self, x_title: str, y_title: str, *, wide: bool = False, height: float = 2.6, left: float = 0.72
    ) -> None:
        """Sizes are in inches. Margins are fixed, since fitting them would draw everything twice."""
        width = WIDE_INCHES if wide else 3.7
        self._figure, self._wide = Figure(figsize=(width, height), dpi=72), wide
        self._keys: dict[str, Key] = {}
        self._points: list[Floats] = []
        self._labels: list[Box] = []
        self.axes = self._figure.add_axes((left / width, 0.44 / height, 1 - (left + 0.14) / width, 1 - 0.54 / height))
        self._room = {"x": 100 if wide else 48, "y": int(14 * height)}
        self.axes.set_xlabel(clipped(x_title, self._room["x"]))
        self.axes.set_ylabel(clipped(y_title, self._room["y"]))
        # In fixed places too, which spares measuring every tick's label.
        self.axes.xaxis.set_label_coords(0.5, -0.24 / (height - 0.54))
        self.axes.yaxis.set_label_coords((0.16 - left) / (width - left - 0.14), 0.5)
        for axis in (self.axes.xaxis, self.axes.yaxis):
            axis.set_major_locator(_even_ticks())
            axis.set_major_formatter(_Ticks())

    def log_if_wide(self, axis: Literal["x", "y"], *values: Floats, span: float = WIDE_SPAN) -> bool:
        """Use a log scale if the values are positive and range over more than a factor of `span`."""
        low, high = min(one.min(initial=np.inf) for one in values), max(one.max(initial=0) for one in values)
        if not 0 < low * span < high < np.inf:
            return False
        own: Axis = self.axes.xaxis if axis == "x" else self.axes.yaxis
        self.axes.set(**{f"{axis}scale": "log"})
        steps = (1, 2, 5) if high < 200 * low else (1,)
        own.set_major_locator(_even_ticks() if high < 10 * low else LogLocator(subs=steps, numticks=7))
        own.set_minor_locator(NullLocator())
        own.set_major_formatter(_Ticks())
        own.set_label_text(f"{clipped(own.get_label_text(), self._room[axis] - 10)} (log scale)")
        return True

    def whole_x_ticks(self) -> None:
        self.axes.xaxis.set_major_locator(_even_ticks(whole=True))

    def key(self, text: str, mark: Mark, colour: str) -> None:
        if text:
            self._keys[text] = Key(text, mark, colour)

    def points(self, x: Floats, y: Floats, key: str = "", *, test: bool = False) -> None:
        """Test rows differ in shape as well as colour, for printers without any."""
        if not len(x):
            return
        self._points.append(np.column_stack([x, y]))
        colour, crowded = ORANGE if test else BLUE, len(x) > 120
        size = (2.8 if crowded else 4.4) * (0.85 if test else 1)
        self.axes.plot(x, y, "D" if test else "o", color=colour, ms=size, mew=0, alpha=0.5 if crowded else 0.85)
        self.key(key, "diamond" if test else "dot", colour)

    def line(self, x: Floats, y: Floats, key: str = "", colour: str = INK) -> None:
        self.axes.plot(x, y, color=colour)
        self.key(key, "line", colour)

    def band(self, x: Floats, lower: Floats, upper: Floats, key: str, colour: str) -> None:
        self.axes.fill_between(x, lower, upper, color=colour, linewidth=0, zorder=0.4)
        self.key(key, "band", colour)

    def guide(self, x: Floats | Sequence[float], y: Floats | Sequence[float]) -> None:
        self.axes.plot(x, y, color=GREY, linewidth=0.8, linestyle="--", zorder=1)

    def note(self, text: str, x: float, y: float, *, leftwards: bool = False) -> None:
        offset, edge = ((-5, -2), "right") if leftwards else ((5, -2), "left")
        self.axes.annotate(text, (x, y), xytext=offset, textcoords="offset points", ha=edge, fontsize=7.5)

    def places(self, points: Floats) -> Floats:
        """Where they are drawn, in points from the lower left. Set the scales and the limits first."""
        self.axes.autoscale_view()
        return self.axes.transData.transform(points) * 72 / self._figure.dpi

    def label(self, text: str, x: float, y: float) -> bool:
        """Names a point once all are drawn, with a line to it if need be. False if there is no clear place."""
        [point], drawn = self.places(np.array([[x, y]])), self.places(np.concatenate(self._points))
        left, bottom, right, top = np.array(self.axes.bbox.extents) * 72 / self._figure.dpi
        place = clear_place(text, point, drawn, Box(left, bottom, right + _MARGIN, top + _MARGIN), self._labels)
        if place is None:
            return False
        self._labels.append(place.box)
        offset = place.distance * np.array([place.across, place.up])
        edge, level = ("right", "center", "left")[place.across + 1], ("top", "center", "bottom")[place.up + 1]
        self.axes.annotate(text, (x, y), tuple(offset), textcoords="offset points", ha=edge, va=level, fontsize=7.5)
        if place.distance > BESIDE:
            ends = np.array([point, point + 0.9 * offset]) / 72
            self.axes.add_artist(Line2D(*ends.T, color=GREY, linewidth=0.6, transform=self._figure.dpi_scale_trans))
        return True

    def chart(self, title: str, caption: str) -> Chart:
        for axis in (self.axes.xaxis, self.axes.yaxis):
            self.axes.add_artist(_SingleTickAxis(axis))
        file = StringIO()
        width, height = self._figure.bbox.size
        renderer = _Renderer(width, height, file)  # type: ignore[no-untyped-call]
        self._figure.draw(renderer)
        renderer.finalize()  # type: ignore[no-untyped-call]
        drawing = file.getvalue().partition("</metadata>")[2].rpartition("</svg>")[0]
        # Groups are numbered from 1 in every figure, and ids must be unique in a page.
        drawing = re.sub(r'<g id="[^"]*"', "<g", re.sub(r"\n +", "\n", drawing))
        # The one rule that it holds is in the style sheet, since the web pages' policy allows no other.
        drawing = re.sub(r"<style.*?</style>", "", drawing, count=1)
        return Chart(title, caption, Markup(drawing), (width, height), list(self._keys.values()), self._wide)
