"""Databases as earlier releases wrote them. `freeze.py` adds one."""

import json
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from costline.server.jobs import running
from tests.support.calls import every, ok
from tests.support.projects import coefficients, refit

DUMPS = sorted((Path(__file__).parent / "frozen").glob("*.sql"))
BEFORE_0_3 = [dump for dump in DUMPS if dump.stem in ("0.1.0", "0.2.0")]


def as_corrected(answer, model):
    """The two changes to a stored model's answers that the changelog lists."""
    if factor := model["details"].get("bias_factor"):
        answer = answer | {field: answer[field] * factor for field in ("mean_lower", "mean_upper")}
    # The frozen question asks a curve about the lot that comes next.
    return answer | {"extrapolation": False} if "learning_slope" in model["details"] else answer


def test_there_is_a_frozen_database():
    assert DUMPS


def opened(dump, make_client, folder):
    """The service on that database, and what its own version answered."""
    with closing(sqlite3.connect(folder / "earlier.db")) as connection:
        connection.executescript(dump.read_text(encoding="utf-8"))
    expected = json.loads(dump.with_suffix(".json").read_text(encoding="utf-8"))
    return make_client(database_url=f"sqlite:///{folder / 'earlier.db'}"), expected


@pytest.mark.parametrize("dump", [dump for dump in DUMPS if dump.stem != "0.1.0"], ids=lambda dump: dump.stem)
def test_an_earlier_database_keeps_its_library_estimates_and_jobs(dump, make_client, tmp_path):
    client, expected = opened(dump, make_client, tmp_path)

    for path, then in expected["documents"].items():
        now = ok(client.get(path))
        for field in {"versions", "history"} & then.keys() if path.startswith("/v1/library/") else ():
            then[field] = [{"by": None} | one for one in then[field]]
        assert {field: now[field] for field in then} == then, path
    estimate = every(client, "/v1/estimates")[-1]
    assert "Retest" in client.get(f"/v1/estimates/{estimate['id']}/report").text
    (job_id,) = (path.rpartition("/")[2] for path in expected["documents"] if path.startswith("/v1/jobs/"))
    running.run(client.app.state.service.workspace, job_id, threading.Event())
    again = ok(client.get(f"/v1/estimates/{job_id}"))
    assert again["total"]["funded"] == pytest.approx(estimate["total"]["funded"], rel=0.01)


@pytest.mark.parametrize("dump", BEFORE_0_3, ids=lambda dump: dump.stem)
def test_what_an_earlier_release_stored_has_no_author_and_no_event(dump, make_client, tmp_path):
    client, _ = opened(dump, make_client, tmp_path)
    kinds = ("datasets", "models", "comparisons", "estimates")
    listed = {f"/v1/{kind}/{item['id']}": item for kind in kinds for item in every(client, f"/v1/{kind}")}

    assert {item["created_by"] for item in listed.values()} == {None}
    assert {path: ok(client.get(path)) for path in listed} == listed
    assert every(client, "/v1/events") == []


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_an_earlier_database_opens_with_the_same_rows_and_predictions(dump, make_client, tmp_path):
    client, expected = opened(dump, make_client, tmp_path)
    rows = every(client, f"/v1/datasets/{expected['dataset_id']}/rows")

    assert {name: [row[name] for row in rows] for name in rows[0]} == expected["columns"]
    assert {model["id"] for model in every(client, "/v1/models")} == set(expected["answers"])
    models = every(client, "/v1/models")
    for field, text in (("name", "CURVE"), ("target", "late"), ("dataset_id", expected["dataset_id"])):
        found = ok(client.get("/v1/models", params={field: text}))["items"]
        assert found and found == [model for model in models if text.lower() in (model[field] or "")]
    for model in (model for model in models if model["dataset_id"]):
        again = ok(refit(client, model["id"], model["dataset_id"]), 201)
        assert coefficients(again) == pytest.approx(coefficients(model), rel=1e-5), model["name"]
        assert again["spec"]["validation"].get("forward") == model["spec"]["validation"].get("forward"), model["name"]
    for id, then in expected["answers"].items():
        now = ok(client.post(f"/v1/models/{id}/predictions", json=expected["question"]))["predictions"]
        for row_now, row_then in zip(now, then, strict=True):
            if dump.stem == "0.1.0":
                row_then = as_corrected(row_then, ok(client.get(f"/v1/models/{id}")))
            # A later version may add fields.
            for field, value in row_then.items():
                assert row_now[field] == pytest.approx(value, rel=1e-10), (id, field)


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_what_an_earlier_release_stored_is_listed_by_its_name(dump, make_client, tmp_path):
    client, _ = opened(dump, make_client, tmp_path)

    for kind in ("dataset", "model", "comparison", "estimate"):
        names = {one["id"]: one["name"] for one in every(client, f"/v1/{kind}s")}
        assert client.app.state.service.workspace.store.names(kind, names) == names
