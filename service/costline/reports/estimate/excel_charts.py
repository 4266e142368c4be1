"""The workbook's charts, which read its cells.

Even their titles come from cells, since XlsxWriter takes a title that looks like an address for a formula.
"""

from dataclasses import dataclass
from typing import Any

from costline.reports.excel.sheets import Book

_BLUE, _LIGHT_BLUE, _ORANGE = "#1F5C8B", "#8FB6D6", "#C8641E"
_GRID = {"visible": True, "line": {"color": "#E3E8ED"}}
_NO_GRID = {"visible": False}
_WIDTH, _HEIGHT = 760, 380
_PLAIN = {"name_font": {"bold": False, "size": 10}, "line": {"color": "#8793A0"}}


@dataclass(frozen=True)
class Block:
    """A table on a sheet: the row of its headings, and how many rows under them are drawn."""

    sheet: str
    headings: int
    count: int

    def column(self, column: int) -> list[str | int]:
        return [self.sheet, self.headings + 1, column, self.headings + self.count, column]

    def heading(self, column: int) -> list[str | int]:
        return [self.sheet, self.headings, column]


def _chart(book: Book, title: str, **kind: str) -> Any:
    chart = book.native.add_chart(kind)
    chart.set_title({"name": title, "name_font": {"size": 12, "color": _BLUE}})
    chart.set_legend({"position": "bottom"})
    chart.set_size({"width": _WIDTH, "height": _HEIGHT})
    chart.set_chartarea({"border": {"none": True}})
    return chart


def s_curve(book: Book, curve: Block, marks: Block, least_cost: float) -> Any:
    """`marks` has the point estimate and the budget, each as a chance, a cost and a name."""
    chart = _chart(book, "S-curve", type="scatter", subtype="straight")
    line = {"color": _BLUE, "width": 2}
    chart.add_series({"name": curve.heading(1), "categories": curve.column(1), "values": curve.column(0), "line": line})
    for number, (shape, colour) in enumerate([("diamond", _ORANGE), ("circle", _BLUE)]):
        mark = Block(marks.sheet, marks.headings + number, 1)
        marker = {"type": shape, "size": 10, "fill": {"color": colour}, "border": {"color": colour}}
        cells = {"name": mark.column(2)[:3], "categories": mark.column(1), "values": mark.column(0)}
        chart.add_series(cells | {"marker": marker, "line": {"none": True}})
    across = {"name": curve.heading(1), "min": least_cost, "num_format": "General", "major_gridlines": _GRID}
    chart.set_x_axis(_PLAIN | across)
    up = {"name": curve.heading(0), "min": 0, "max": 1, "num_format": "0%", "label_position": "low"}
    chart.set_y_axis(_PLAIN | up | {"major_gridlines": _GRID})
    return chart


def tornado(book: Book, drivers: Block, axis_title: list[str | int]) -> Any:
    chart = _chart(book, "What moves the total", type="bar")
    for column, colour in (1, _LIGHT_BLUE), (2, _BLUE):
        chart.add_series(_bars(drivers, column, colour) | {"overlap": 100, "gap": 50})
    chart.set_y_axis(
        _PLAIN | {"reverse": True, "label_position": "low", "crossing": "max", "major_gridlines": _NO_GRID}
    )
    chart.set_x_axis(_PLAIN | {"name": axis_title, "num_format": "General", "major_gridlines": _GRID})
    return chart


def yearly_profile(book: Book, years: Block, has_then_year: bool) -> Any:
    chart = _chart(book, "The budget by year", type="column")
    for column, colour in [(1, _BLUE), (2, _ORANGE)][: 1 + has_then_year]:
        chart.add_series(_bars(years, column, colour) | {"gap": 60})
    chart.set_x_axis(_PLAIN | {"label_position": "low"})
    chart.set_y_axis(_PLAIN | {"num_format": "General", "major_gridlines": _GRID})
    return chart


def _bars(block: Block, column: int, colour: str) -> dict[str, Any]:
    cells = {"name": block.heading(column), "categories": block.column(0), "values": block.column(column)}
    return {**cells, "fill": {"color": colour}}
