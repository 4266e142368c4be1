"""Jobs in real processes."""

import httpx2
import pytest

from tests.support.calls import ended, estimate, every, fit, ok, part_done, slow_comparison, study, submit, upload
from tests.support.held_jobs import hold_jobs
from tests.support.service import eventually

QUICK_TAKEOVER = {"worker_timeout_seconds": 2}


def assert_stored_once(client, job):
    result = ok(client.get(ended(client, job)["result_url"]))
    assert every(client, "/v1/comparisons") == [result]
    assert [model["id"] for model in every(client, "/v1/models")] == [result["recommendation"]["model_id"]]


def test_cancelling_frees_the_worker_for_the_next_job(start, url_to_migrate):
    client = start("serve", database_url=url_to_migrate, max_concurrent_jobs=1).ready().client
    endless = submit(client, slow_comparison(client))
    part_done(client, endless)
    waiting = submit(client, study(upload(client)), "/v1/models")

    assert ok(client.get(waiting))["status"] == "queued"
    assert client.delete(endless).status_code == 204
    model = ok(client.get(ended(client, waiting)["result_url"]))
    assert estimate(client, model["id"]) == pytest.approx(30.8)
    assert ok(client.get(endless))["status"] == "cancelled"
    assert every(client, "/v1/comparisons") == []


def test_a_killed_job_is_finished_after_a_restart(start):
    server = start("serve", prepare=hold_jobs, **QUICK_TAKEOVER).ready()
    job = submit(server.client, study(upload(server.client)))
    part_done(server.client, job)
    server.kill()

    assert_stored_once(start("serve", **QUICK_TAKEOVER).ready().client, job)


def test_a_killed_job_is_finished_by_another_worker(start, postgres):
    settings = {"database_url": postgres.new_database(), **QUICK_TAKEOVER}
    first = start("worker", prepare=hold_jobs, **settings)
    client = start("serve", run_jobs=False, **settings).ready().client
    job = submit(client, study(upload(client)))
    part_done(client, job)
    first.kill()
    start("worker", **settings)

    assert_stored_once(client, job)


def test_sigterm_stops_a_fit_and_hands_its_job_back_to_the_queue(start):
    worker = start("worker", forked=False)
    client = start("serve", run_jobs=False).ready().client
    job = submit(client, slow_comparison(client))
    part_done(client, job)
    worker.system.terminate()

    assert worker.exit_code() == 0
    assert ok(client.get(job))["status"] == "queued"


def test_a_job_that_was_handed_back_is_finished_after_a_restart(start):
    server = start("serve", prepare=hold_jobs).ready()
    job = submit(server.client, study(upload(server.client)))
    part_done(server.client, job)
    server.system.terminate()

    assert server.exit_code() == 0
    # With the default timeout this would also pass by a takeover, only later.
    assert_stored_once(start("serve", worker_timeout_seconds=3600).ready().client, job)


def test_a_job_whose_worker_dies_every_time_is_given_up(start):
    client = start("serve", run_jobs=False).ready().client
    job = submit(client, study(upload(client)))
    for _ in range(3):
        before = ok(client.get(job))["progress"]
        worker = start("worker", prepare=hold_jobs, worker_timeout_seconds=1)
        eventually(lambda: ok(client.get(job))["progress"] != before)  # noqa: B023
        part_done(client, job)
        worker.kill()
    start("worker", worker_timeout_seconds=1)

    assert "given up" in ended(client, job)["error"]["detail"]


def test_a_fit_stops_when_its_caller_hangs_up(start):
    server = start("serve", max_concurrent_fits=1).ready()
    client = server.client
    with pytest.raises(httpx2.ReadTimeout):
        client.post("/v1/comparisons", json=slow_comparison(client), timeout=0.5)
    eventually(lambda: any(line.get("status") == 499 for line in server.log))

    assert estimate(client, fit(client, upload(client))) == pytest.approx(30.8)
    assert every(client, "/v1/comparisons") == []
