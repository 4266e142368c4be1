"""An estimate's workbook holds its figures as numbers, and its charts read them."""

from io import BytesIO

import pytest
from openpyxl import load_workbook

from tests.reports.catalogue import HOSTILE
from tests.reports.excel.spreadsheets import as_shown, rows_of


def book_of(estimate):
    return load_workbook(BytesIO(estimate.workbook()))


def by_label(sheet):
    return {row[0]: row[1:] for row in rows_of(sheet) if row}


def series_of(book, sheet):
    """The cells that each series of the sheet's chart reads: across, and then up."""
    [chart] = book[sheet]._charts
    for series in chart.series:
        sources = (series.xVal, series.yVal) if sheet == "Summary" else (series.cat, series.val)
        addresses = [(source.numRef or source.strRef).f.split("!") for source in sources]
        ranges = [book[name][cells if ":" in cells else f"{cells}:{cells}"] for name, cells in addresses]
        yield [[cell.value for (cell,) in cells] for cells in ranges]


def exactly(values):
    return pytest.approx(list(values), rel=1e-14)


@pytest.fixture(scope="module")
def book(estimate):
    return book_of(estimate)


def test_the_tables_hold_the_figures_unrounded(book, project):
    total, summary, breakdown = project["total"], by_label(book["Summary"]), by_label(book["Breakdown"])
    assert summary["Budget, P70"] + summary["Point estimate"] == exactly([total["funded"], total["point"]])
    assert summary["Reserve for risk events"] == exactly([total["risk_reserve"]])
    assert any("do not recalculate" in label for label in summary)
    for one in project["elements"]:
        figures = [one["point"], *one["percentiles"].values(), one["variance_share"], one["mean"], one["allocated"]]
        assert breakdown[one["name"]][:8] == exactly(figures)
    assert breakdown["Build"][-1] + breakdown["Retest"][-1] == pytest.approx(1)
    assert by_label(book["Years"])["In no year"] == exactly([project["unphased"]])
    assert by_label(book["Basis"])["Hull"] == ["Basis", "Like the last one"]
    assert by_label(book["Models"])["Used by"] == ["'Hull' and 'Tenders'"]


def test_the_charts_read_the_right_cells(book, project):
    total, (curve, point, budget) = project["total"], series_of(book, "Summary")
    assert curve == [exactly(total["curve"]), exactly(n / 100 for n in range(1, 100))]
    assert point == [exactly([total["point"]]), exactly([total["point_percentile"] / 100])]
    assert budget == [exactly([total["funded"]]), [0.7]]
    for (names, changes), end in zip(series_of(book, "Drivers"), ("low", "high"), strict=True):
        assert [name.partition(" (")[0] for name in names] == [one["name"] for one in project["drivers"]]
        assert changes == exactly(one[end] for one in project["drivers"])
    for series, money in zip(series_of(book, "Years"), ("constant", "then_year"), strict=True):
        assert series == [[2026, 2027], exactly(one[money] for one in project["years"])]


def test_no_cell_is_a_formula(unruly):
    book = book_of(unruly)
    assert {cell.data_type for sheet in book for row in sheet.iter_rows() for cell in row} == {"s", "n"}
    assert set(map(as_shown, HOSTILE)) <= set(by_label(book["Breakdown"]))


def test_a_certain_estimate_lists_every_element_and_has_no_charts(crowded):
    book = book_of(crowded)
    assert book.sheetnames[:5] == ["Summary", "Breakdown", "Basis", "Assumptions", "Elements"]
    costs = by_label(book["Breakdown"])
    assert [costs[f"Part {n}"][0] for n in range(1, 401)] == list(range(1, 401))
