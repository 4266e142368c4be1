from datetime import date

import numpy as np
import polars as pl
import pytest

from costline.columns import Column
from costline.data.tables import Table, read_columns, read_rows
from costline.data.tables.stored import from_bytes, to_bytes
from costline.errors import Refusal
from costline.limits import Limits
from tests.data.tables.reading import cells, columns, read, refusal, warned


def column_of(*texts, **options):
    return read("id|x\n" + "".join(f"i{at}|{text}\n" for at, text in enumerate(texts)), **options)


@pytest.mark.parametrize(
    ("texts", "type", "values"),
    [
        (["0", "1"], "number", [0, 1]),
        (["Yes", "no", "", "NA"], "boolean", [True, False, None, None]),
        (["TRUE", "0"], "boolean", [True, False]),
        (["yes", "no", "maybe"], "category", ["yes", "no", "maybe"]),
        (["NA", "EU", "None", "#N/A"], "category", ["NA", "EU", "None", None]),
        (["TBD", "TBD", "n/a", "4"], "number", [None, None, None, 4]),
        (["1", "A", "B", "1.0"], "category", ["1", "A", "B", "1"]),
        (["1.1.1", "1.2.10", "1.10"], "category", ["1.1.1", "1.2.10", "1.10"]),
        (["1,2", "1,2,3", "4,5,6"], "category", ["1,2", "1,2,3", "4,5,6"]),
        (["1.0", "1.1.1", "2.0.1"], "category", ["1.0", "1.1.1", "2.0.1"]),
        (["10E2", "2E1", "1E3"], "category", ["10E2", "2E1", "1E3"]),
        (["1e6", "2.5e6"], "number", [1e6, 2.5e6]),
        (["1:50", "1:20"], "category", ["1:50", "1:20"]),
        (["Jan-20", "March 2021", "2022-07"], "date", ["2020-01-01", "2021-03-01", "2022-07-01"]),
        (["31.01.24", "01.02.24"], "date", ["2024-01-31", "2024-02-01"]),
        (["01.01.01", "01.02.01"], "category", ["01.01.01", "01.02.01"]),
        (["2010-11", "2011-12"], "category", ["2010-11", "2011-12"]),
        (["2024-01-31", "TBD", "45000", "2024-02-29"], "date", ["2024-01-31", None, None, "2024-02-29"]),
    ],
)
def test_every_row_decides_the_type(texts, type, values):
    upload = column_of(*texts)
    assert (upload.table.column("x").type, columns(upload)["x"]) == (type, values)


def test_spellings_of_a_label_are_one_category():
    upload = column_of("Sea", " air", "AIR ", "air", "air", "Sea", "Cafe\u0301", "Café")
    assert upload.table.column("x").labels == ("air", "Café", "Sea")
    assert "'AIR '" in warned(upload)["categories_merged"]


@pytest.mark.parametrize(
    ("texts", "labels", "levels"),
    [
        (["10", "2.5", "2", "2.0"], ("2", "2.5", "10"), [2, 1, 0, 0]),
        (["1.10", "1.1", "1.2", "1.2.1"], ("1.1", "1.10", "1.2", "1.2.1"), [1, 0, 2, 3]),
        (["1,10", "1,1"], ("1.1", "1.10"), [1, 0]),
        (["007", "7", "rotary", "4"], ("4", "7", "007", "rotary"), [2, 1, 3, 0]),
        (["12345678901234567", "12345678901234568"], ("12345678901234567", "12345678901234568"), [0, 1]),
        (["1E3", "1000", "2E1"], ("2E1", "1E3", "1000"), [1, 2, 0]),
        (["yes", "no"], ("false", "true"), [1, 0]),
        (["31 Jan 2024", "2023-05-01"], ("2023-05-01", "2024-01-31"), [1, 0]),
    ],
)
def test_any_column_can_be_a_category_even_after_storage(texts, labels, levels):
    column = from_bytes(to_bytes(column_of(*texts).table)).column("x", as_category=True)
    assert (column.labels, column.values.tolist()) == (labels, levels)


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31",
        "2024/1/31",
        "2024-01-31T10:20:30Z",
        "31/01/2024",
        "1/31/24",
        "1/31/2024 4:00 PM",
        "31.01.2024",
        "31-Jan-24",
        "31JAN2024",
        "31st January 2024",
        "Wednesday, January 31, 2024",
    ],
)
def test_a_date_is_a_decimal_year(text):
    upload = column_of(text)
    assert columns(upload)["x"] == ["2024-01-31"]
    assert upload.table.column("x").values[0] == 2024 + 30 / 366


def test_day_and_month_are_never_guessed():
    error = refusal("id,start\na,01/02/2024\nb,03/03/2024\n")
    assert error.code == "ambiguous_number" and "'date_order'" in error.detail and "line 2" in error.detail
    assert refusal("id,start\na,13/02/2024\nb,02/13/2024\n").code == "ambiguous_number"
    assert columns(column_of("01/02/2024", date_order="mdy"))["x"] == ["2024-01-02"]
    assert cells("start,end\n01/02/2024,25/02/2024\n")["start"] == ["2024-02-01"]


def test_every_day_survives_storage():
    days = [date.fromordinal(day).isoformat() for day in range(693_000, 745_000, 13)]
    table = from_bytes(to_bytes(read_columns({"day": [*days, None]}, Limits()).table))
    assert [row["day"] for row in table.rows(0, table.row_count)] == [*days, None]


def test_storage_keeps_every_type_and_any_name():
    data = {
        "*": [1.5, None],
        "^a.*$": ["b", None],
        "ok": [None, True],
        "none": [None, None],
        "OK ": ["x", "y"],
    }
    stored = to_bytes(read_columns(data, Limits()).table)
    assert from_bytes(stored).rows(1, 5) == [{name: values[1] for name, values in data.items()}]


def test_summaries():
    table = read("cost,kind,day,ok\n1,b,2020-01-02,yes\n,a,2019-05-06,no\n4,b,,no\n7,b,,no\n").table
    assert [one.model_dump(exclude_none=True, exclude={"name"}) for one in table.summaries()] == [
        {"type": "number", "missing": 1, "min": 1, "max": 7, "mean": 4},
        {"type": "category", "missing": 0, "distinct": 2, "labels": ["a", "b"]},
        {"type": "date", "missing": 2, "min": "2019-05-06", "max": "2020-01-02"},
        {"type": "boolean", "missing": 0, "mean": 0.25},
    ]


def test_a_shared_column_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        read("x\n1\n").table.column("X ").values[0] = 2


def test_json_follows_the_same_rules():
    rows = [
        {"cost": "$1,200", "ok": True},
        {"cost": 3, "kind": "a\0\ud800"},
        {"cost": float("inf")},
        {"cost": 10**400},
    ]
    upload = read_rows([*rows, {"cost": 5}], Limits())
    assert columns(upload) == {
        "cost": [1200, 3, None, None, 5],
        "ok": [True, None, None, None, None],
        "kind": [None, "a", None, None, None],
    }
    assert "row 3" in warned(upload)["unreadable_cell"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"a": [1], "b": [1, 2]}, "'b' has 2"),
        ({"a": [1, [2]]}, "Row 2"),
        ({"a": []}, "no rows"),
        ({}, "no rows"),
    ],
)
def test_json_that_is_no_table_is_refused(data, cause):
    with pytest.raises(Refusal, match=cause):
        read_columns(data, Limits())


@pytest.mark.parametrize("text", ["date,n\n01.02.24,1\n03.02.24,2\n", "date,n\n24-01-31,1\n24-02-01,2\n"])
def test_a_short_date_that_has_two_readings_is_refused(text):
    error = refusal(text)
    assert error.code == "ambiguous_number" and "'date_order'" in error.detail


def test_a_name_for_every_row_is_stored_as_text_and_keeps_its_order():
    labels = tuple(f"Größe {number}" for number in range(20_000, 0, -1))
    codes = np.append(np.random.default_rng(0).permutation(19_999), [np.nan, 0])
    stored = to_bytes(Table([Column("project", "category", codes, labels)], len(codes)))
    column = from_bytes(stored).column("project")

    assert pl.read_parquet(stored)["project"].tail(2).to_list() == [None, "Größe 20000"]
    assert (column.type, column.labels) == ("category", labels)
    np.testing.assert_array_equal(column.values, codes)


def test_dates_that_have_lost_their_format_are_named():
    assert "'start'" in warned(read("start,cost\n43539,12\n,19\n44530,33\n"))["possible_date"]
