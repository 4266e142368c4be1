"""Revisions of an estimate, in the API and on the pages."""

import threading

import pytest

from costline.server.jobs import running
from tests.server.web.plain import Plain
from tests.support.calls import every, ok, refused, submit

ESTIMATES = "/v1/estimates"
WORKS = {"name": "Works", "cost": {"distribution": "triangular", "low": 80, "mode": 100, "high": 170}}


def approve(client, slope, *more_inputs):
    terms = [{"column": column, "estimate": slope} for column in ("kg", *more_inputs)]
    equation = {"target": "cost", "intercept": {"estimate": 0}, "terms": terms}
    model = ok(client.post("/v1/models/from-equation", json=equation), 201)["id"]
    version = ok(client.post("/v1/library/hull/versions", json={"model_id": model}), 201)["version"]
    ok(client.put("/v1/library/hull/aliases/approved", json={"version": version}))
    return model


def store(client, model="hull@approved", **more):
    elements = [{"name": "Hull", "model": model, "inputs": {"kg": 100}}, WORKS]
    return ok(client.post(ESTIMATES, json={"name": "Ship", "elements": elements, "trials": 200, **more}), 201)["id"]


def listed(client, query):
    return {one["id"] for one in ok(client.get(f"{ESTIMATES}?{query}"))["items"]}


def steps(client, id, **query):
    changes = ok(client.get(f"{ESTIMATES}/{id}/changes", params=query))
    return [(step["cause"], step["names"], pytest.approx(step["change"])) for step in changes["steps"]]


def test_an_estimate_is_stale_from_when_its_alias_moves_until_it_is_revised(any_client):
    client = any_client
    first = approve(client, 2)
    aliased, latest, numbered, by_id = (store(client, one) for one in ("hull@approved", "hull@latest", "hull@1", first))
    assert listed(client, "stale=true") == set()

    second = approve(client, 2.5)
    assert listed(client, "stale=true") == {aliased, latest}
    assert listed(client, "stale=false") == {numbered, by_id}
    assert listed(client, "model=hull") == listed(client, f"model={first}") == {aliased, latest, numbered, by_id}
    assert listed(client, "model=hull@approved") == {aliased}
    assert (
        listed(client, "model=hull@2") == listed(client, "model=mast") == listed(client, "stale=true&name=z") == set()
    )

    rerun = ok(client.post(f"{ESTIMATES}/{aliased}/reruns"), 201)
    assert rerun["revision_of"] == aliased and "revision_of" not in rerun["spec"]
    assert steps(client, rerun["id"]) == [("models", ["hull@approved"], 50)]
    assert steps(client, aliased, **{"from": rerun["id"]}) == [("models", ["hull@approved"], -50)]
    assert listed(client, "stale=true") == {latest}
    assert listed(client, f"model={second}") == {rerun["id"]}

    client.delete("/v1/library/hull/aliases/approved")
    assert listed(client, "stale=true") == {latest, rerun["id"]}
    refused(client.post(f"{ESTIMATES}/{rerun['id']}/reruns", json={}), 404, "not_found")


def test_slips_are_refused(client):
    approve(client, 2)
    id = store(client)

    refused(client.get(f"{ESTIMATES}/{id}/changes"), 422, "invalid_request")
    refused(client.get(f"{ESTIMATES}/{id}/changes?from=nothing"), 404, "not_found")
    refused(client.post(f"{ESTIMATES}/{id}/reruns", json={"seed": 1}), 422, "invalid_request")
    answer = client.post(ESTIMATES, json={"elements": [WORKS], "revision_of": "nothing"})
    assert (answer.status_code, answer.json()["field"]) == (404, "revision_of")


def test_a_job_keeps_what_it_revises(client):
    approve(client, 2)
    id = store(client)

    job_id = submit(client, {}, f"{ESTIMATES}/{id}/reruns").rpartition("/")[2]
    running.run(client.app.state.service.workspace, job_id, threading.Event())

    rerun = ok(client.get(f"{ESTIMATES}/{job_id}"))
    assert (rerun["revision_of"], steps(client, rerun["id"])) == (id, [])


def test_deleting_an_estimate_passes_its_revisions_on(any_client):
    client = any_client

    def links():
        return {one["id"]: one["revision_of"] for one in every(client, ESTIMATES)}

    old_model = approve(client, 2)
    first = store(client)
    second = store(client, revision_of=first)
    third = store(client, revision_of=second)
    approve(client, 3)
    fourth = store(client, revision_of=third)

    assert client.delete(f"{ESTIMATES}/{third}").status_code == 204
    assert links() == {first: None, second: first, fourth: second}
    assert listed(client, "stale=true") == set()
    assert client.delete(f"/v1/models/{old_model}?cascade=true").status_code == 204
    assert links() == {fourth: None}


def test_one_click_reruns_what_is_out_of_date(client):
    model = approve(client, 2)
    id, page = store(client), Plain(client)
    assert "Out of date" not in page.open("/app/estimates").text
    approve(client, 2.5)

    assert "hull@approved has moved to version 2" in page.open(f"/app/estimates/{id}").text
    assert "Estimates that use it" in page.open(f"/app/models/{model}").text and "Out of date" in page.text
    page.open("/app/estimates").follow("Show only those").press("Rerun")

    assert "The budget is up by 50.0 " in page.text and "Its revisions" in page.text
    assert "The budget is up by 50.0 " in client.get(page.path.replace("/app", "/v1") + "/report").text
    assert "has been revised" in page.follow("The estimate before").text and "Out of date" not in page.text


def test_a_rerun_that_needs_another_input_opens_the_editor(client):
    approve(client, 2)
    id = store(client)
    approve(client, 2, "knots")

    page = Plain(client).open(f"/app/estimates/{id}").press("Rerun it")

    assert "knots" in page.text and "Save it as a revision" in page.text


def test_a_copy_is_saved_as_a_revision_and_any_two_are_compared(any_client):
    client = any_client
    approve(client, 2)
    id, other, page = store(client, unit="USD M"), store(client, name="In euros", unit="EUR M"), Plain(client)

    page.open(f"/app/estimates/{id}/copy").fill({"Budget at": "50%"}).press("Save")

    assert "The budget is down by" in page.text and "fund_at" not in page.text.partition("The estimate now")[0]
    page.follow("Compare with another").fill({"The other estimate": other}).press("Compare")
    assert "One estimate is in EUR M and the other in USD M" in page.text
    revision = store(client, unit="USD M", revision_of=other)
    assert "what changed cannot be shown" in page.open(f"/app/estimates/{revision}").text
