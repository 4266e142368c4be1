"""Through the service: what a file's answer looks like, and what its reading leaves in a model's documents."""

import csv
import io

import openpyxl
import polars as pl
import pytest

from costline.data.tables import write_csv
from tests.support.calls import fit, ok, refused, upload

ITEMS = 'New items\nname,x\n,kg\n"Two\nlines",2\nSubtotal gastrectomy,8\n\nHernia repair,1\nTotal,11\n\nSource: plans\n'
# Least squares gives y = 1.1 + 9.9 x.
ESTIMATES = [None, 20.9, 80.3, None, 11, None, None, None]
ROWS = [None, 4, 6, None, 8, None, None, None]


@pytest.fixture
def path(client):
    return f"/v1/models/{fit(client, upload(client))}/predictions"


def test_each_answer_carries_its_row(client, path):
    answers = ok(client.post(path, content=ITEMS))["predictions"]
    assert [(one["row"], round(one["estimate"], 9)) for one in answers] == [(4, 20.9), (6, 80.3), (8, 11)]
    assert "row" not in ok(client.post(path, json={"rows": [{"x": 1}]}))["predictions"][0]


@pytest.mark.parametrize(("accept", "parse"), [("text/csv", pl.read_csv), ("application/parquet", pl.read_parquet)])
def test_an_answer_pastes_beside_its_input(client, path, accept, parse):
    answer = parse(client.post(path, content=ITEMS, headers={"Accept": accept}).content)
    assert (answer["estimate"].round(9).to_list(), answer["row"].to_list()) == (ESTIMATES, ROWS)
    assert set(answer.row(0)) == {None}


def test_a_refusal_names_the_line_of_the_file(client, path):
    response = client.post(path, content="New items\nname,x\nBow,2\n\n# 2 Hull,\n")
    assert "row 5" in refused(response, 422, "missing_value")


def test_a_label_is_matched_as_it_was_in_training(client):
    sites = ["North.", "South", "North", "South", "North", "South"]
    dataset = upload(client, {"site": sites, "y": [10, 20, 11, 21, 12, 22]})
    path = f"/v1/models/{fit(client, dataset, predictors=['site'])}/predictions"
    for request in (
        {"content": "site\nNorth.\nＳｏｕｔｈ\n"},
        {"json": {"rows": [{"site": "north."}, {"site": "South."}]}},
    ):
        assert [one["estimate"] for one in ok(client.post(path, **request))["predictions"]] == pytest.approx([11, 21])


def test_csv_answers_keep_every_digit_and_run_no_formula():
    answer = {"estimate": pl.Series([0.1 + 0.2, -1e-300, None]), "class": pl.Series(["=1+1", "-x", "a, b"])}
    _, *rows = csv.reader(io.StringIO(write_csv(answer).decode()))
    assert [float(row[0]) for row in rows[:2]] == [0.1 + 0.2, -1e-300]
    assert [row[1] for row in rows] == ["'=1+1", "'-x", "a, b"]


def test_rows_left_out_and_values_changed_reach_the_report_and_the_workbook(client):
    text = "name,x,y\n,kg,$\nA,1,$12\nB,2,$ -\nC,3,$33\nD,4,TBD\nE,5,$52\nF,7,$70\nTotal,22,$167\nSource: bids\n"
    model = fit(client, ok(client.post("/v1/datasets", content=text), 201)["id"])
    book = openpyxl.load_workbook(io.BytesIO(client.get(f"/v1/models/{model}/workbook").content))
    in_workbook = " ".join(str(cell) for sheet in book for row in sheet.values for cell in row)
    for document in in_workbook, client.get(f"/v1/models/{model}/report").text:
        assert all(f"line {line}" in document for line in (2, 4, 6, 9, 10))
