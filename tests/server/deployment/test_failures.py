"""Crashes, outages and full disks."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import numpy as np
import psutil
import pytest

from tests.support.calls import (
    AS_JOB,
    LINE_CSV,
    compare,
    estimate,
    every,
    fit,
    ok,
    predict,
    refused,
    study,
    upload,
)
from tests.support.postgres import running_postgres
from tests.support.service import eventually
from tests.support.tools import require


def test_after_kill_9_all_that_was_acknowledged_is_there_and_whole(start, database_url):
    server = start("serve", database_url=database_url, max_concurrent_fits=8).ready()
    datasets, comparisons = [], []

    def write_until_killed():
        with suppress(httpx2.TransportError):
            for _ in range(1000):
                datasets.append(id := upload(server.client))
                comparisons.append(compare(server.client, id))

    with ThreadPoolExecutor(8) as pool:
        writers = [pool.submit(write_until_killed) for _ in range(8)]
        eventually(lambda: len(comparisons) >= 20)
        server.system.kill()
    client = start("serve", database_url=database_url).ready().client
    stored = every(client, "/v1/comparisons")
    model_ids = {model["id"] for model in every(client, "/v1/models")}
    dataset_ids = {dataset["id"] for dataset in every(client, "/v1/datasets")}

    assert [writer.exception() for writer in writers] == [None] * 8
    assert dataset_ids >= set(datasets)
    assert all(comparison in stored for comparison in comparisons)
    assert model_ids == {comparison["recommendation"]["model_id"] for comparison in stored}
    assert {len(every(client, f"/v1/datasets/{id}/rows")) for id in dataset_ids} == {5}
    assert [estimate(client, id) for id in model_ids] == pytest.approx([30.8] * len(model_ids))


def test_while_postgres_is_down_requests_get_503_and_afterwards_all_works(start):
    with running_postgres() as postgres:
        server = start("serve", database_url=postgres.new_database()).ready()
        client = server.client
        dataset_id = upload(client)
        model_id = fit(client, dataset_id)
        ok(predict(client, model_id))

        postgres.stop()
        for response in (
            client.get("/ready"),
            client.get("/v1/models"),
            client.post("/v1/datasets", content=LINE_CSV),
            client.post("/v1/models", json=study(dataset_id)),
            client.post("/v1/models", json=study(dataset_id), headers=AS_JOB),
        ):
            assert "database" in refused(response, 503, "busy")
            assert "retry-after" in response.headers
        ok(client.get("/health"))
        eventually(lambda: predict(client, model_id).status_code == 503)

        postgres.start()
        assert estimate(client, model_id) == pytest.approx(30.8)
        job = ok(client.post("/v1/models", json=study(dataset_id), headers=AS_JOB), 202)
        eventually(lambda: ok(client.get(f"/v1/jobs/{job['id']}"))["status"] == "succeeded")


def test_while_the_disk_is_full_writes_get_503_and_reads_go_on(start):
    require(hasattr(psutil, "RLIMIT_FSIZE"), "limits on a process's file size")
    server = start("serve").ready()
    client = server.client
    model_id = fit(client, upload(client))
    large = {"columns": {"x": np.random.default_rng(0).random(600_000).tolist()}}
    unlimited = server.system.rlimit(psutil.RLIMIT_FSIZE)

    server.system.rlimit(psutil.RLIMIT_FSIZE, (3_000_000, unlimited[1]))
    assert "disk is full" in refused(client.post("/v1/datasets", json=large), 503, "busy")
    assert estimate(client, model_id) == pytest.approx(30.8)
    assert len(every(client, "/v1/datasets")) == 1

    server.system.rlimit(psutil.RLIMIT_FSIZE, unlimited)
    assert ok(client.post("/v1/datasets", json=large), 201)["row_count"] == 600_000


def test_a_postgres_backup_restores_with_the_same_predictions(make_client, postgres):
    source, restored = postgres.new_database(), postgres.new_database()
    client = make_client(database_url=source)
    model_id = fit(client, upload(client))
    postgres.run("pg_dump", "--format=custom", "--file=backup.dump", source)
    postgres.run("pg_restore", "--no-owner", f"--dbname={restored}", "backup.dump")
    copy = make_client(database_url=restored)

    assert predict(copy, model_id).content == predict(client, model_id).content
    ok(copy.post("/v1/models", json=study(upload(copy)), headers=AS_JOB), 202)
