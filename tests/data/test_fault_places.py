"""Refusals and warnings say as data where the fault is, and which options they speak of."""

from io import BytesIO

import pytest
from xlsxwriter import Workbook

import costline

pytestmark = pytest.mark.filterwarnings("ignore::costline.errors.CostlineWarning")

PROJECTS = b"name,cost,year,kind\nA,10,2020,x\nB,0,2021,y\nC,,2030,x\nD,40,,y\nE,50,2031,y\n"
INDEX = costline.read({"fy": [2020, 2021], "raw": [1.0, 1.1], "rate": [0.0, 0.1]})


def mentioned(text, options):
    """Each option's span must hold its name."""
    assert all(text[one.start : one.end].strip("'`") == one.name for one in options)
    return [one.name for one in options]


def place_of(action):
    with pytest.raises(costline.Refusal) as caught:
        action()
    refusal = caught.value
    return refusal.field, refusal.cell, refusal.rows, mentioned(refusal.detail, refusal.detail.options)


def places_of(warnings):
    return [(one.code, one.column, list(one.rows), mentioned(one.message, one.options)) for one in warnings]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (b"1,2\n3,4\n5,6\n", {}, ("header_row", None, [1], ["header_row"])),
        (b"a,b\n1,2\n", {"header_row": 9}, ("header_row", None, [9], ["header_row"])),
        (b"a;b\nx;1.200\ny;980\n", {}, ("decimal", "B2", [2], ["decimal"])),
        (b"a;b\nx;1,5\ny;2.5\n", {}, ("decimal", "B3", [2, 3], ["decimal"])),
        (b"a,b\nx,01/02/2024\ny,03/04/2024\n", {}, ("date_order", "B2", [2], ["date_order"])),
        (b"a,b\nx,1\ny,1,200\nz,3\n", {}, ("separator", None, [3], ["separator"])),
        (b"a,b,c\nx,1,2\n3,4\nz,5,6\n", {}, ("pad_rows", None, [3], ["pad_rows"])),
        (b"a,b\nx,1\ny,2\n\nc,d\nz,3\nw,4\n", {}, ("last_row", None, [5], ["last_row", "header_row", "keep_notes"])),
        (b"a,b\n1,2\n", {"encoding": "nonsense"}, ("encoding", None, [], ["encoding"])),
    ],
)
def test_a_refused_file_names_the_option_and_the_cell(content, options, expected):
    assert place_of(lambda: costline.read(content, **options)) == expected


def test_a_workbooks_cell_has_its_sheet():
    with Workbook(file := BytesIO()) as book:
        sheet = book.add_worksheet("Costs")
        sheet.write_column("C5", ["name", "x", "y"])
        sheet.write_column("D5", ["start", "01/02/2024", "03/04/2024"])
    assert place_of(lambda: costline.read(file.getvalue())) == ("date_order", "Costs!D6", [6], ["date_order"])
    assert place_of(lambda: costline.read(file.getvalue(), sheet="Other")) == ("sheet", None, [], [])


def test_warnings_of_a_file_carry_its_own_row_numbers():
    content = b"Title\n\nname,cost,kind\nA,10,x\nB,-,X\nC,$ -,y\nD,35,y\nTotal,45,\nSource: quotes\n"
    assert places_of(costline.read(content).warnings) == [
        ("row_skipped", None, [9], ["keep_notes"]),
        ("total_row_skipped", None, [8], ["keep_totals"]),
        ("value_changed", "cost", [6], ["dash"]),
        ("unreadable_cell", "cost", [5], ["dash"]),
        ("categories_merged", "kind", [], []),
    ]
    kept = costline.read({"name": ["A", "B", "Total"], "cost": [1, 2, 3]})
    assert places_of(kept.warnings) == [("possible_total", None, [3], ["exclude"])]


def inflation(index=None, **fields):
    index = {"dataset": INDEX, "year": "fy", "raw": "raw"} | (index or {})
    return {"kind": "inflation", "column": "cost", "year": 2020, "base_year": 2021, "index": index} | fields


@pytest.mark.parametrize(
    ("step", "field", "rows", "options"),
    [
        ({"kind": "filter", "where": "cost >"}, "where", [], []),
        ({"kind": "filter", "where": "cost > 99"}, "where", [], []),
        ({"kind": "formula", "column": "z", "formula": "nope + 1"}, "formula", [], []),
        ({"kind": "formula", "column": " ", "formula": "1"}, "column", [], []),
        ({"kind": "describe", "column": "kind", "unit": "$"}, "column", [], []),
        ({"kind": "label", "column": "nope"}, "column", [], []),
        ({"kind": "correct", "row": 9, "values": {"cost": 1}}, "row", [], []),
        ({"kind": "correct", "row": 1, "label": "B", "values": {"cost": 1}}, "label", [1], []),
        ({"kind": "correct", "row": 1, "values": {"cost": "lots"}}, "values.cost", [1], ["null"]),
        ({"kind": "correct", "row": 1, "values": {"cost": 1, "COST": 2}}, "values.COST", [], ["values"]),
        ({"kind": "append", "dataset": INDEX}, "dataset_id", [], []),
        (inflation(year="year"), "year", [5], ["future_rate"]),
        (inflation(year="kind"), "year", [1, 2, 4, 5], []),
        (inflation(base_year=1990), "base_year", [], []),
        (inflation({"raw": "rate"}), "index.raw", [], ["rates"]),
        (inflation({"weighted": "nope"}), "index.weighted", [], []),
        (inflation({"year": "nope"}), "index.year", [], []),
    ],
)
def test_a_refused_step_names_its_field(step, field, rows, options):
    assert place_of(lambda: costline.read(PROJECTS).prepare([step])) == (f"steps.0.{field}", None, rows, options)


def test_an_ambiguous_correction_blames_its_value_and_its_row():
    dated = costline.read({"start": ["2024-01-31", "2024-02-29", "2024-03-31"]})
    step = {"kind": "correct", "row": 1, "values": {"start": "01/02/2024"}}
    assert place_of(lambda: dated.prepare([step])) == ("steps.0.values.start", None, [1], [])


def test_refusals_about_money_name_their_options():
    real = costline.read(PROJECTS).prepare([inflation()])
    assert place_of(lambda: real.prepare([inflation()])) == ("steps.0.year", None, [], ["year", "weighted"])
    append = {"kind": "append", "dataset": costline.read({"cost": [1, 2]})}
    assert place_of(lambda: real.prepare([append])) == ("steps.0.dataset_id", None, [], ["describe"])


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"kind": "filter", "where": "cost >= 0"}, ("rows_dropped", None, [3], [])),
        ({"kind": "formula", "column": "z", "formula": "1 / cost"}, ("result_missing", "z", [2], [])),
        ({"kind": "formula", "column": "z", "formula": "kind[x] + kind[q]"}, ("absent_label", "kind", [], [])),
        (inflation({"future_rate": 0.02}, year="year"), ("result_missing", "cost", [4], [])),
    ],
)
def test_a_steps_warning_carries_its_column_and_rows(step, expected):
    assert places_of(costline.read(PROJECTS).prepare([step]).document.effects[0].warnings)[-1] == expected
