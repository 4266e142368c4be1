"""Contributions, analogies and drivers: their formats, who may see them, and what they may claim."""

import csv
import json
import sqlite3
from contextlib import closing
from io import StringIO

import numpy as np
import pytest

from tests.estimation.driver import close
from tests.estimation.explaining import combined
from tests.storage.test_frozen import DUMPS
from tests.support.calls import LINE, fit, ok, refused, upload

NAMES = ["Ash", "Birch", "Cedar", "Dogwood", "Elm"]


def test_rows_columns_files_and_csv_agree_however_long(shared):
    terms = [{"column": "x", "estimate": 2, "range": [0, 10]}, {"column": "warnings", "estimate": -1}]
    equation = {"target": "y", "form": "linear", "intercept": {"estimate": 1}, "terms": terms}
    model, x = ok(shared.post("/v1/models/from-equation", json=equation), 201), np.arange(5000.0)
    url, file = f"/v1/models/{model['id']}/predictions", "x,warnings\n" + "".join(f"{one},3\n" for one in x)
    request = {"columns": {"x": x.tolist(), "warnings": [3] * len(x)}, "explain": True}
    by_columns = ok(shared.post(url, json=request))["columns"]["contributions"]
    url += "?explain=true"
    by_rows = ok(shared.post(url, content=file, headers={"content-type": "text/csv"}))["predictions"]
    text = shared.post(url, content=file, headers={"content-type": "text/csv", "accept": "text/csv"}).text
    lines = list(csv.DictReader(StringIO(text)))
    close(by_columns["x"], 2 * (x - 5), atol=1e-9)
    close([row["contributions"]["x"] for row in by_rows], 2 * (x - 5), atol=1e-9)
    close([line["contribution of x"] for line in lines], 2 * (x - 5), atol=1e-9)
    assert (lines[0]["combine"], float(lines[0]["typical_estimate"])) == ("sum", 11)


def test_contributions_count_toward_the_limit_on_an_answer(make_client):
    client, rows = make_client(max_answer_cells=19), [{"x": 1}, {"x": 2}]
    url = f"/v1/models/{fit(client, upload(client))}/predictions"
    assert len(ok(client.post(url, json={"rows": rows}))["predictions"]) == 2
    assert "20 cells in the answer" in refused(client.post(url, json={"rows": rows, "explain": True}), 422, "too_large")


def test_the_first_releases_models_are_explained_from_their_means(make_client, tmp_path):
    then = json.loads(DUMPS[0].with_suffix(".json").read_text(encoding="utf-8"))
    with closing(sqlite3.connect(tmp_path / "costline.db")) as connection:
        connection.executescript(DUMPS[0].read_text(encoding="utf-8"))
    client, weights, typical_weights = make_client(), np.array(then["columns"]["weight"]), []
    for id in then["answers"]:
        answer = ok(client.post(f"/v1/models/{id}/predictions", json=then["question"] | {"explain": True}))
        for row in answer["predictions"]:
            assert combined(row) == pytest.approx(row["estimate"], rel=1e-12)
        (itself,) = ok(client.post(f"/v1/models/{id}/predictions", json={"rows": [answer["typical_inputs"]]}))[
            "predictions"
        ]
        assert not itself["extrapolation"]
        assert itself["estimate"] == pytest.approx(row["typical_estimate"])
        typical_weights.append(answer["typical_inputs"].get("weight"))
    assert pytest.approx(weights.mean()) in typical_weights
    assert pytest.approx(np.exp(np.log(weights).mean())) in typical_weights


def test_an_estimate_key_gets_contributions_but_no_past_project(make_client):
    writer = make_client()
    dataset_id = upload(writer, LINE | {"name": NAMES})
    url, key = f"/v1/models/{fit(writer, dataset_id)}", "e" * 32
    reader = make_client(api_keys=f"estimate:{key}")
    reader.headers["Authorization"] = f"Bearer {key}"
    explained = reader.post(f"{url}/predictions", json={"rows": [{"x": 4}], "explain": True})
    close(ok(explained)["predictions"][0]["contributions"]["x"], 9.9)
    assert not any(name in explained.text for name in NAMES)
    refused(reader.post(f"{url}/analogies", json={"inputs": {"x": 4}}), 403, "forbidden")
    for path in ("drivers?target=y", "report"):
        refused(reader.get(f"/v1/datasets/{dataset_id}/{path}"), 403, "forbidden")


def test_a_ranking_claims_its_memory(make_client):
    dataset_id = upload(make_client(), {"y": list(range(1, 20_001)), "x": [1, 2] * 10_000})
    response = make_client(memory_budget_bytes=2 * 2**20).get(f"/v1/datasets/{dataset_id}/drivers?target=y")
    assert refused(response, 422, "too_large").startswith("Ranking these drivers")
