"""Several processes on one database."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.calls import estimate, every, fit, ok, predict, refused, study, upload
from tests.support.service import eventually


def test_replicas_start_together_and_share_models_aliases_and_deletions(start, database_url):
    starting = [start("serve", database_url=database_url) for _ in range(3)]
    first, *others = (server.ready().client for server in starting)
    dataset_id = upload(first)
    model_id = fit(others[0], dataset_id)

    assert [estimate(client, model_id) for client in (first, *others)] == pytest.approx([30.8] * 3)
    for version in (model_id, fit(first, upload(first, {"x": [1, 2, 4], "y": [2, 4, 8]}))):
        ok(first.post("/v1/library/line/versions", json={"model_id": version}), 201)
    for version, expected in ((2, 6), (1, 30.8)):
        ok(others[0].put("/v1/library/line/aliases/approved", json={"version": version}))
        assert estimate(others[0], "line@approved") == pytest.approx(expected)
        eventually(lambda: estimate(first, "line@approved") == pytest.approx(expected))  # noqa: B023
    assert first.delete(f"/v1/datasets/{dataset_id}?cascade=true").status_code == 204
    refused(others[0].post("/v1/models", json=study(dataset_id)), 404, "not_found")
    for client in others:
        eventually(lambda: predict(client, model_id).status_code == 404)  # noqa: B023
        eventually(lambda: predict(client, "line@approved").status_code == 404)  # noqa: B023


def assert_sixteen_writers_succeed(*servers):
    def write(number):
        with servers[number % len(servers)].new_client() as client:
            kept, dropped = (upload(client) for _ in range(2))
            fit(client, dropped)
            assert client.delete(f"/v1/datasets/{dropped}?cascade=true").status_code == 204
            return fit(client, kept)

    with ThreadPoolExecutor(16) as pool:
        acknowledged = set(pool.map(write, range(32)))

    for server in servers:
        assert {model["id"] for model in every(server.client, "/v1/models")} == acknowledged
        assert "locked" not in server.output


def test_sixteen_writers_on_two_workers_all_succeed_and_are_all_counted(start):
    server = start("serve", "--workers", "2", forked=False, max_concurrent_fits=16).ready()
    eventually(lambda: server.output.count("startup complete") == 2)

    assert_sixteen_writers_succeed(server)
    counted = r'costline_requests_total\{method="POST",route="/v1/models",status="201"\} (\S+)'
    assert re.findall(counted, server.client.get("/metrics").text) == ["64.0"]


def test_sixteen_writers_on_two_replicas_of_postgres_all_succeed(start, postgres):
    settings = {"database_url": postgres.new_database(), "max_concurrent_fits": 16}
    starting = [start("serve", **settings) for _ in range(2)]

    assert_sixteen_writers_succeed(*(server.ready() for server in starting))
