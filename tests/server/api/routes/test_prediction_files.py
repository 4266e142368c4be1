"""What the answer to a file of items looks like."""

import polars as pl
import pytest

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
