"""Estimates as a resource: what they record, what they keep in use, and who may ask for one."""

import threading

import pytest

from costline.server.jobs import running
from costline.server.operations import estimates, jobs
from costline.server.operations.caller import Caller
from costline.specs.estimates import EstimateSpec
from tests.support.calls import AS_JOB, every, fit, ok, refused, upload
from tests.support.service import ESTIMATE_KEY, bearer

STORED, PREVIEWS = "/v1/estimates", "/v1/estimates/previews"
TRIANGLE = {"distribution": "triangular", "low": 1, "mode": 2, "high": 4}
# Least squares gives y = 2.2 + 19.8 x, twice the usual line.
DOUBLED = {"x": [1, 2, 3, 4, 5], "y": [24, 38, 66, 76, 104]}


def project(*models, **more):
    elements = [{"name": f"Part {place}", "model": one, "inputs": {"x": 3}} for place, one in enumerate(models, 1)]
    return {"elements": [*elements, {"name": "Quote", "cost": 100}], "trials": 100, **more}


def indexed(client):
    dataset_id = upload(client, {"year": [2025, 2026], "level": [100, 110]})
    elements = [{"name": "Quote", "cost": 100, "spend": {"start": 2026, "years": 1}}]
    index = {"dataset_id": dataset_id, "year": "year", "raw": "level"}
    return {"elements": elements, "base_year": 2025, "index": index, "trials": 100}


def approve(client, name, model_id):
    filed = ok(client.post(f"/v1/library/{name}/versions", json={"model_id": model_id, "note": "Nightjar"}), 201)
    assert client.put(f"/v1/library/{name}/aliases/approved", json={"version": filed["version"]}).is_success


def queue(client, request):
    return ok(client.post(STORED, json=request, headers=AS_JOB), 202)["id"]


def work(client, job_id):
    running.run(client.app.state.service.workspace, job_id, threading.Event())
    return ok(client.get(f"/v1/jobs/{job_id}"))


def before_storing(monkeypatch, client, action):
    store = client.app.state.service.workspace.store
    add = store.add_estimate

    def interrupted(record):
        action()
        return add(record)

    monkeypatch.setattr(store, "add_estimate", interrupted)


@pytest.fixture(scope="module")
def model_id(shared):
    return fit(shared, upload(shared))


def test_an_estimate_is_stored_read_found_and_deleted(any_client):
    model_id = fit(any_client, upload(any_client))
    response = any_client.post(STORED, json=project(model_id, name="Trainer Aircraft"))
    stored, other = ok(response, 201), ok(any_client.post(STORED, json=project()), 201)
    location = response.headers["location"]

    assert stored["total"]["point"] == pytest.approx(130.8)
    assert any_client.get(location).content == response.content
    assert every(any_client, STORED, limit=1) == [other, stored]
    assert ok(any_client.get(STORED, params={"name": "trainer"}))["items"] == [stored]
    assert any_client.delete(location).status_code == 204
    refused(any_client.get(location), 404, "not_found")
    assert any_client.delete(f"/v1/models/{model_id}").status_code == 204


def test_a_preview_and_a_stored_spec_give_the_same_figures(shared, model_id):
    request = project(model_id, inputs={"rate": TRIANGLE}, seed=7)
    request["elements"][0]["times"] = "rate"
    stored = ok(shared.post(STORED, json=request), 201)
    before = every(shared, STORED)

    for sent in (request, stored["spec"]):
        preview = ok(shared.post(PREVIEWS, json=sent, headers=bearer(ESTIMATE_KEY)))
        assert preview == {
            name: stored[name] for name in stored.keys() - {"id", "created_at", "created_by", "software_version"}
        }
    assert every(shared, STORED) == before


def test_versions_are_those_that_were_meant_or_else_the_last_filed(shared):
    dataset_id = upload(shared)
    twice, by_id, unfiled = (fit(shared, dataset_id) for _ in range(3))
    for one in (twice, twice, by_id):
        approve(shared, "wing", one)
    preview = ok(shared.post(PREVIEWS, json=project(twice, "wing@1", by_id, unfiled)))

    assert preview["versions"] == {twice: "wing@1", by_id: "wing@3"}
    assert [one["model_id"] for one in preview["elements"]] == [twice, twice, by_id, unfiled, None]


def test_each_model_has_a_name_of_its_own_among_the_drivers(shared):
    dataset_id = upload(shared)
    forms = [
        ("Tail", "linear", "ols"),
        ("Tail", "power", "ols"),
        ("Nose", "power", "mupe"),
        ("Filed", "linear", "mupe"),
    ]
    ids = [fit(shared, dataset_id, name=name, form=form, method=method) for name, form, method in forms]
    approve(shared, "fin", ids[3])
    drivers = ok(shared.post(PREVIEWS, json=project(*ids)))["drivers"]

    names = {one["name"] for one in drivers if one["kind"] == "coefficients"}
    assert names == {f"Tail ({ids[0][:8]})", f"Tail ({ids[1][:8]})", "Nose", "fin@1"}


def test_an_estimate_key_sees_no_project_and_no_note(shared):
    columns = {"x": [1, 2, 3, 4, 5, 6], "y": [12, 19, 33, 38, 52, 900], "project": [f"Nightjar {n}" for n in "ABCDEF"]}
    dataset_id = ok(shared.post("/v1/datasets", json={"columns": columns, "label": "project"}), 201)["id"]
    approve(shared, "hull", fit(shared, dataset_id, exclude=[{"label": "Nightjar F", "reason": "Nightjar F sank"}]))
    preview = shared.post(PREVIEWS, json=project("hull@approved"), headers=bearer(ESTIMATE_KEY))

    assert ok(preview)["total"]["point"] == pytest.approx(130.8)
    assert "Nightjar" not in preview.text


def test_only_a_write_key_reads_an_index(shared):
    request = indexed(shared)
    absent = request | {"index": request["index"] | {"dataset_id": "absent"}}
    details = {
        refused(shared.post(PREVIEWS, json=one, headers=bearer(ESTIMATE_KEY)), 403, "forbidden")
        for one in (request, absent)
    }

    assert len(details) == 1
    assert ok(shared.post(PREVIEWS, json=request))["years"][0]["then_year"] == pytest.approx(110)


def test_its_models_and_its_index_are_in_use_until_a_cascade(any_client):
    dataset_id, with_index = upload(any_client), indexed(any_client)
    first, second = fit(any_client, dataset_id), fit(any_client, dataset_id)
    requests = {
        f"/v1/models/{first}": project(first, second),
        f"/v1/datasets/{dataset_id}": project(second),
        f"/v1/datasets/{with_index['index']['dataset_id']}": with_index,
    }
    left = [ok(any_client.post(STORED, json=one), 201)["id"] for one in requests.values()]

    for path in requests:
        assert f"estimate {left.pop(0)}" in refused(any_client.delete(path), 409, "in_use")
        assert any_client.delete(path, params={"cascade": True}).status_code == 204
        assert [one["id"] for one in every(any_client, STORED)] == left[::-1]


def test_what_is_deleted_during_the_simulation_leaves_no_estimate(any_client, monkeypatch):
    model_id, with_index = fit(any_client, upload(any_client)), indexed(any_client)
    doomed = [("model", model_id), ("dataset", with_index["index"]["dataset_id"])]
    before_storing(monkeypatch, any_client, lambda: any_client.app.state.service.workspace.store.delete(*doomed.pop(0)))

    for request in (project(model_id), with_index):
        assert "may have been deleted" in refused(any_client.post(STORED, json=request), 404, "not_found")
    assert every(any_client, STORED) == []


def test_a_job_uses_what_an_alias_meant_when_it_was_queued(shared, model_id):
    approve(shared, "engine", model_id)
    request = project("engine@approved", inputs={"rate": TRIANGLE})
    request["elements"][0]["times"] = "rate"
    direct, job_id = ok(shared.post(STORED, json=request), 201), queue(shared, request)
    approve(shared, "engine", fit(shared, upload(shared, DOUBLED)))
    job = work(shared, job_id)
    made = ok(shared.get(job["result_url"]))

    assert (job["kind"], job["status"]) == ("estimate", "succeeded")
    assert made == direct | {"id": job_id, "created_at": made["created_at"]}
    assert (made["spec"]["elements"][0]["model"], made["versions"]) == ("engine@approved", {model_id: "engine@1"})
    assert ok(shared.post(PREVIEWS, json=request))["elements"][0]["point"] == pytest.approx(2 * 61.6)


def test_a_job_s_progress_never_falls_and_cancelling_stops_it(shared, model_id, monkeypatch):
    queued, reported = shared.app.state.service.workspace.jobs, []
    advance = queued.advance

    def cancel_half_way(job_id, done):
        reported.append(done)
        if done > 0.3:
            queued.end(job_id, "cancelled")
        return advance(job_id, done)

    monkeypatch.setattr(running, "_REPORT_SECONDS", -1)
    monkeypatch.setattr(queued, "advance", cancel_half_way)
    job = work(shared, queue(shared, project(model_id, trials=30_000)))

    assert job["status"] == "cancelled"
    assert reported == sorted(reported)
    assert 0.3 < reported[-1] < 0.8
    refused(shared.get(f"{STORED}/{job['id']}"), 404, "not_found")


def test_a_job_cancelled_as_it_stores_leaves_its_model_and_no_estimate(shared, model_id, monkeypatch):
    job_id = queue(shared, project(model_id))
    before_storing(monkeypatch, shared, lambda: jobs.cancel(shared.app.state.service.workspace, job_id))

    assert work(shared, job_id)["status"] == "cancelled"
    refused(shared.get(f"{STORED}/{job_id}"), 404, "not_found")
    ok(shared.get(f"/v1/models/{model_id}"))


def test_a_job_that_runs_twice_stores_once(shared, model_id):
    workspace = shared.app.state.service.workspace
    pinned = estimates.pin(workspace, EstimateSpec(**project(model_id, name="Run twice")))
    with Caller.of_job(None).acting():
        for _ in range(2):
            jobs.make(workspace, pinned, "twice")

    assert [one["id"] for one in ok(shared.get(STORED, params={"name": "Run twice"}))["items"]] == ["twice"]


@pytest.mark.parametrize("headers", [{}, AS_JOB])
@pytest.mark.parametrize(
    ("request_", "status", "code", "words"),
    [
        (project("absent"), 404, "not_found", "'Part 1'"),
        (project("absent@approved"), 404, "not_found", "'Part 1'"),
        (project(index={"dataset_id": "absent", "year": "a", "raw": "b"}), 404, "not_found", "no dataset"),
        (project("absent", trials=1_000_001), 422, "too_large", "COSTLINE_MAX_TRIALS"),
    ],
)
def test_what_can_be_refused_at_once_is(shared, headers, request_, status, code, words):
    assert words in refused(shared.post(STORED, json=request_, headers=headers), status, code)


@pytest.mark.parametrize(
    ("setting", "words"),
    [({"max_fit_seconds": 1e-9}, "COSTLINE_MAX_FIT_SECONDS"), ({"memory_budget_bytes": 2**22}, "MEMORY_BUDGET")],
)
def test_the_time_limit_and_the_memory_budget_hold(make_client, setting, words):
    client, request = make_client(**setting), project(trials=1_000_000)

    for path in (STORED, PREVIEWS):
        assert words in refused(client.post(path, json=request), 422, "too_large")
    assert words in work(client, queue(client, request))["error"]["detail"]
    assert every(client, STORED) == []


@pytest.mark.parametrize(
    ("cost", "said"),
    [
        (TRIANGLE | {"low": "a"}, "`elements[1].cost.low` (in 'Wing') should be a valid number."),
        ({"distribution": "normal", "mean": 1}, "`elements[1].cost.sd` (in 'Wing') is required."),
        (TRIANGLE | {"mode": 9}, "`elements[1].cost` (in 'Wing') is refused: 'mode' must lie between"),
        (TRIANGLE | {"bounds_at": [15]}, "`elements[1].cost.bounds_at[1]` (in 'Wing') is required."),
        ({"distribution": "beta"}, "`elements[1].cost.distribution` (in 'Wing') cannot be 'beta': the choices are"),
        ({"low": 1}, "`elements[1].cost` (in 'Wing') needs the field 'distribution'."),
    ],
)
def test_a_mistake_is_named_by_its_path_and_its_element(shared, cost, said):
    request = {"elements": [{"name": "Tail", "cost": 1}, {"name": "Wing", "cost": cost}]}

    assert refused(shared.post(PREVIEWS, json=request), 422, "invalid_request").startswith(said)
