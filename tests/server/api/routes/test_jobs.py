"""A job's states, with the test playing the worker so that each race has one outcome."""

import threading

import pytest

from costline import progress
from costline.server.api.docs import examples
from costline.server.jobs import running
from costline.server.operations import jobs
from costline.server.storage.database import Unavailable
from tests.support.calls import AS_JOB, compare, estimate, every, fit, ok, refused, study, upload


def submit(client, path="/v1/models", **more):
    return ok(client.post(path, json=study(upload(client), **more), headers=AS_JOB), 202)["id"]


def work(client, job_id):
    running.run(client.app.state.service.workspace, job_id, threading.Event())
    return ok(client.get(f"/v1/jobs/{job_id}"))


@pytest.mark.parametrize("prefer", ["respond-async", "wait=10, Respond-Async"])
def test_a_job_is_queued_and_then_points_to_its_result(any_client, prefer):
    response = any_client.post("/v1/models", json=study(upload(any_client)), headers={"Prefer": prefer})
    queued = ok(response, 202)

    assert ok(any_client.get(response.headers["location"])) == queued
    assert (queued["status"], queued["progress"], queued["result_url"]) == ("queued", 0, None)
    done = work(any_client, queued["id"])
    assert (done["status"], done["progress"], done["error"]) == ("succeeded", 1, None)
    assert estimate(any_client, ok(any_client.get(done["result_url"]))["id"]) == pytest.approx(30.8)


def test_a_job_gives_the_same_comparison_as_a_request(client):
    direct = compare(client, upload(client))
    job_id = submit(client, "/v1/comparisons", candidates=[{"method": "ols"}, {"method": "ridge"}])
    queued = ok(client.get(work(client, job_id)["result_url"]))

    assert [one["metrics"] for one in queued["ranking"]] == [one["metrics"] for one in direct["ranking"]]


def test_an_equation_and_an_update_give_the_same_model_as_a_job(any_client):
    requests = {
        "/v1/models/from-equation": examples.EQUATIONS["A published line"],
        f"/v1/models/{fit(any_client, upload(any_client))}/updates": {
            "priors": [{"kind": "level", "mean": 35, "sd": 2}]
        },
    }
    for path, request in requests.items():
        direct = ok(any_client.post(path, json=request), 201)
        queued = ok(any_client.post(path, json=request, headers=AS_JOB), 202)
        done = work(any_client, queued["id"])
        made = ok(any_client.get(done["result_url"]))

        assert queued["kind"] == done["kind"] == "model"
        assert made == direct | {"id": queued["id"], "created_at": made["created_at"]}


def test_a_failed_job_holds_the_problem_that_a_request_would_get(any_client):
    job = work(any_client, submit(any_client, predictors=["z"]))

    assert job["status"] == "failed"
    assert job["error"] == any_client.post("/v1/models", json=study(upload(any_client), predictors=["z"])).json()


def test_what_can_be_refused_at_once_makes_no_job(client):
    refused(client.post("/v1/models", json=study("absent"), headers=AS_JOB), 404, "not_found")
    refused(client.post("/v1/models", json={}, headers=AS_JOB), 422, "invalid_request")
    refused(client.post("/v1/models/absent/updates", json={"priors": []}, headers=AS_JOB), 404, "not_found")
    refused(client.delete("/v1/jobs/absent"), 404, "not_found")


def test_a_job_has_the_time_limit_too(make_client):
    client = make_client(max_fit_seconds=1e-9)

    assert "COSTLINE_MAX_FIT_SECONDS" in work(client, submit(client, "/v1/comparisons"))["error"]["detail"]


def test_a_job_cancelled_in_the_queue_never_runs_and_one_that_ended_stays(any_client):
    waiting, ended = submit(any_client), submit(any_client)
    work(any_client, ended)

    assert [any_client.delete(f"/v1/jobs/{id}").status_code for id in (waiting, ended)] == [204, 204]
    assert [work(any_client, id)["status"] for id in (waiting, ended)] == ["cancelled", "succeeded"]
    assert len(every(any_client, "/v1/models")) == 1


def test_cancelling_stops_the_work_at_a_checkpoint(client, monkeypatch):
    job_id, reached = submit(client), []

    def steps(*_):
        for step in range(1, 10):
            progress.checkpoint(step / 10)
            reached.append(ok(client.get(f"/v1/jobs/{job_id}"))["progress"])
            if step == 3:
                client.delete(f"/v1/jobs/{job_id}")

    monkeypatch.setattr(jobs, "create_model", steps)
    monkeypatch.setattr(running, "_REPORT_SECONDS", -1)

    assert work(client, job_id)["status"] == "cancelled"
    assert reached == [0.1, 0.2, 0.3]


@pytest.mark.parametrize("kind", ["model", "comparison"])
def test_a_cancellation_at_the_last_moment_leaves_no_result(any_client, monkeypatch, kind):
    job_id, create = submit(any_client, f"/v1/{kind}s"), getattr(jobs, f"create_{kind}")

    def cancelled_as_it_ends(*arguments):
        create(*arguments)
        any_client.delete(f"/v1/jobs/{job_id}")

    monkeypatch.setattr(jobs, f"create_{kind}", cancelled_as_it_ends)

    assert work(any_client, job_id)["status"] == "cancelled"
    assert every(any_client, "/v1/models") == every(any_client, "/v1/comparisons") == []


def test_a_job_that_loses_the_database_after_storing_runs_again_and_stores_once(any_client, monkeypatch):
    job_id, create, attempts = submit(any_client, "/v1/comparisons"), jobs.create_comparison, []

    def loses_the_first_reply(*arguments):
        attempts.append(create(*arguments))
        if len(attempts) == 1:
            raise Unavailable

    monkeypatch.setattr(jobs, "create_comparison", loses_the_first_reply)
    monkeypatch.setattr(running, "_RETRY_SECONDS", 0)

    assert work(any_client, job_id)["status"] == "succeeded"
    assert len(attempts) == 2
    assert len(every(any_client, "/v1/models")) == len(every(any_client, "/v1/comparisons")) == 1


def test_only_jobs_that_have_ended_are_forgotten(any_client):
    waiting, ended = submit(any_client), submit(any_client)
    result_url = work(any_client, ended)["result_url"]
    store = any_client.app.state.service.workspace.jobs

    store.delete_ended("2000-01-01T00:00:00Z")
    ok(any_client.get(f"/v1/jobs/{ended}"))
    store.delete_ended("9999-01-01T00:00:00Z")
    assert [any_client.get(f"/v1/jobs/{id}").status_code for id in (waiting, ended)] == [200, 404]
    ok(any_client.get(result_url))
