"""Estimates of release 0.2.0 whose requests would be refused today."""

import json
import sqlite3
import threading
from contextlib import closing

import pytest

from costline.server.jobs import running
from tests.server.web.plain import Plain
from tests.storage.test_frozen import DUMPS
from tests.support.calls import every, ok


def outdated(request):
    request["elements"][0]["times"] = 1000.0
    request |= {"unit": "$K", "percentiles": [0.8]}


@pytest.fixture
def client(make_client, tmp_path):
    """The frozen estimate and job, as if they had converted with `times` and asked for the 0.8th percentile."""
    (dump,) = (dump for dump in DUMPS if dump.stem == "0.2.0")
    with closing(sqlite3.connect(tmp_path / "earlier.db")) as connection:
        connection.executescript(dump.read_text(encoding="utf-8"))
        estimate = json.loads(connection.execute("SELECT document FROM estimates").fetchone()[0]) | {"unit": "$K"}
        job = json.loads(connection.execute("SELECT request FROM jobs").fetchone()[0])
        outdated(estimate["spec"])
        outdated(job["request"])
        connection.execute("UPDATE estimates SET document = ?", [json.dumps(estimate)])
        connection.execute("UPDATE jobs SET request = ?", [json.dumps(job)])
        connection.commit()
    return make_client(database_url=f"sqlite:///{tmp_path / 'earlier.db'}")


def test_it_keeps_its_numbers_and_is_described_by_its_own_method(client):
    (estimate,) = every(client, "/v1/estimates")
    path = f"/estimates/{estimate['id']}"
    report = client.get(f"/v1{path}/report").text

    assert estimate["total"]["funded"] == 536.7583328133396
    for text in (report, Plain(client, f"/app{path}").text):
        assert "A budget of 536.8 $K" in text
        assert "its mean, plus its share of the variance" in text
        assert "for risk events" not in text
    assert "own errors and quoted ranges" in report
    assert client.get(f"/v1{path}/workbook").status_code == 200


def test_its_copy_is_told_what_to_change(client):
    (estimate,) = every(client, "/v1/estimates")
    page = Plain(client, f"/app/estimates/{estimate['id']}").follow("Change a copy")
    problem = ok(client.post("/v1/estimates", json=estimate["spec"] | {"percentiles": [80]}), 422)

    assert page.value("Name") == "Payload"
    assert ["move the rate that does to “One of its units is worth”" in one for one in page.faults.values()] == [True]
    assert "a `convert` of 1000. `times` converts nothing" in problem["detail"]


def test_its_waiting_job_fails_with_the_way_out(client):
    job_id = "87a3e12ed3724d9e852fdcde92523b96"
    running.run(client.app.state.service.workspace, job_id, threading.Event())
    job = ok(client.get(f"/v1/jobs/{job_id}"))

    assert (job["status"], job["error"]["code"]) == ("failed", "mismatched_money")
