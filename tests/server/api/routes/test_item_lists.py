"""A list of items comes back with its own columns, and with a problem for each bad row."""

import csv
import io
from datetime import date, datetime

import polars as pl
import pytest
from openpyxl import Workbook, load_workbook

from costline.server.api.responses import MEDIA_TYPES
from tests.support.calls import fit, ok, refused, upload

BOTH = {"echo": True, "on_fault": "skip"}
ITEMS = {
    "wbs": ["007", "1.10", "1.1"],
    "note": ["=1+1", None, "plain"],
    "x": [2, None, 3],
    "estimate": [5.5, 6.5, 7.25],
}
# Least squares gives 1 + 9.6 x.
ESTIMATES = [pytest.approx(20.2), None, pytest.approx(29.8)]
LINE = {"x": [1, 2, 3, 4], "y": [11, 19, 31, 39], "trust": [1, 1, 1, 1]}


@pytest.fixture(scope="module")
def url(shared):
    return f"/v1/models/{fit(shared, upload(shared, LINE), weights='trust')}/predictions"


def as_xlsx(rows, corner=(1, 1)):
    book, file = Workbook(), io.BytesIO()
    for down, row in enumerate(rows, corner[0]):
        for across, value in enumerate(row, corner[1]):
            cell = book.active.cell(down, across, value)
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    book.save(file)
    return file.getvalue()


def request_as(source):
    frame, file = pl.DataFrame(ITEMS), io.BytesIO()
    if source in ("rows", "columns"):
        return {"json": {source: frame.to_dicts() if source == "rows" else ITEMS, **BOTH}}
    frame.write_parquet(file)
    files = {"csv": frame.write_csv(), "parquet": file.getvalue(), "xlsx": as_xlsx([frame.columns, *frame.rows()])}
    return {"content": files[source], "params": BOTH}


def columns_of(response, output):
    assert response.status_code == 200, response.text
    if output == "json":
        answer = response.json()
        return answer.get("columns") or pl.DataFrame(answer["predictions"]).to_dict(as_series=False)
    if output == "parquet":
        return pl.read_parquet(response.content).to_dict(as_series=False)
    if output == "xlsx":
        # A formula would have no value.
        rows = load_workbook(io.BytesIO(response.content), data_only=True).active.values
        return {name: cells for name, *cells in zip(*rows, strict=True)}
    texts = {name: cells for name, *cells in zip(*csv.reader(io.StringIO(response.text)), strict=True)}
    read = {"x": int, "estimate": float, "estimate (yours)": float}
    return {name: [read.get(name, str)(one) if one else None for one in cells] for name, cells in texts.items()}


@pytest.mark.parametrize("output", MEDIA_TYPES)
@pytest.mark.parametrize("source", ["rows", "columns", "csv", "xlsx", "parquet"])
def test_every_source_in_every_format(shared, url, source, output):
    answer = columns_of(shared.post(url, **request_as(source), headers={"Accept": MEDIA_TYPES[output]}), output)

    assert list(answer)[:5] == ["wbs", "note", "x", "estimate (yours)", "estimate"]
    assert [answer[name] for name in ("wbs", "x", "estimate (yours)")] == [ITEMS["wbs"], ITEMS["x"], ITEMS["estimate"]]
    assert answer["note"] == ["'=1+1" if output == "csv" else "=1+1", None, "plain"]
    assert answer["estimate"] == ESTIMATES
    assert answer["problem"] == [None, "'x' is missing or is not a number in this row.", None]
    assert [answer[name][1] for name in ("lower", "upper", "extrapolation")] == [None] * 3


def test_a_sheets_cells_keep_their_types(shared, url):
    own = [("123", date(2024, 1, 31), True, 2), (123, datetime(2024, 2, 1, 9, 30), "n/a", 3)]
    content = as_xlsx([["Items"], [], ["part", "due", "firm", "x"], *own], corner=(2, 3))
    response = shared.post(url, content=content, params=BOTH, headers={"Accept": MEDIA_TYPES["xlsx"]})
    answer = columns_of(response, "xlsx")

    assert (answer["part"], answer["firm"], answer["row"]) == (["123", 123], [True, "n/a"], [5, 6])
    assert answer["due"] == [datetime(2024, 1, 31), "2024-02-01 09:30:00"]


def test_a_files_rows_are_numbered_and_spelled_as_it_has_them(shared, url):
    content = "Items\n\nsite;x;price;trust\nA;tbd;1.200;1\nB;2,5;2.350;\n\nC;50,5;3.100;1\nD;2;4.100;high\nTotal;;;\n"
    answer = ok(shared.post(url, content=content, params=BOTH))
    rows = [(one["row"], one["x"], one["price"], one["estimate"]) for one in answer["predictions"]]

    assert rows == [
        (4, "tbd", "1.200", None),
        (5, "2,5", "2.350", pytest.approx(25)),
        (7, "50,5", "3.100", pytest.approx(485.8)),
        (8, "2", "4.100", None),
    ]
    assert "weight 'trust'" in answer["predictions"][3]["problem"]
    warned = {one["code"]: one["rows"] for one in answer["warnings"]}
    assert (warned["row_skipped"], warned["extrapolation"]) == ([4, 8], [7])
    sheet = shared.post(url, content=content, params=BOTH, headers={"Accept": MEDIA_TYPES["xlsx"]})
    assert columns_of(sheet, "xlsx")["site"] == ["A", "B", None, "C", "D"]
    assert any("In row 7" in line for (line,) in load_workbook(io.BytesIO(sheet.content))["Notes"].values)


def test_an_unreadable_weight_in_a_file_is_not_taken_for_a_blank(shared, url):
    assert "row 3" in refused(shared.post(url, content="x,trust\n2,\n2,high\n3,1\n"), 422, "invalid_request")


def test_an_empty_line_in_a_single_column_is_a_bad_row(shared, url):
    answer = ok(shared.post(url, content="x\n2\n\n3\n", params=BOTH))["predictions"]

    assert [(one["row"], one["x"]) for one in answer] == [(2, 2), (3, None), (4, 3)]
    assert [one["estimate"] for one in answer] == ESTIMATES


def test_a_long_answer_keeps_each_row_with_its_own_cells(shared, url):
    rows = [{"id": at, "x": 2 if at % 2 else None} for at in range(6_000)]
    answer = ok(shared.post(url, json={"rows": rows, **BOTH}))["predictions"]

    assert [one["id"] for one in answer if one["estimate"] and not one["problem"]] == list(range(1, 6_000, 2))


def test_a_fault_of_the_whole_request_is_still_refused(shared, url):
    assert "No row gives 'x'" in refused(shared.post(url, json={"rows": [{"z": 1}], **BOTH}), 422, "missing_value")
    with_total = shared.post(url, json={"rows": [{"x": 1}], "total": True, **BOTH})
    assert "total" in refused(with_total, 422, "invalid_request")


def test_rows_that_each_have_columns_of_their_own_are_counted(make_client):
    client = make_client(max_answer_cells=1_000)
    url, rows = f"/v1/models/{fit(client, upload(client))}/predictions", [{"x": 1, f"c{at}": 1} for at in range(40)]

    assert "echo" in refused(client.post(url, json={"rows": rows, "echo": True}), 422, "too_large")
