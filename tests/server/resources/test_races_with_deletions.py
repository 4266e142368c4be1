"""A deletion lands before each of a request's visits to the database in turn. Nothing fails, or is left dangling."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from costline.server.operations import catalog
from costline.server.operations.caller import Caller
from costline.server.storage.database import Database
from tests.support.calls import every, ok, upload

EQUATION = {"target": "y", "form": "linear", "intercept": {"estimate": 1}, "terms": [{"column": "x", "estimate": 2}]}
PLAIN = {"trials": 100, "elements": [{"name": "Wing", "cost": 1}]}


def made(client, path, body):
    return ok(client.post(path, json=body), 201)["id"]


def lookup(client, kept):
    rates = upload(client, {"x": [1, 2], "rate": [3, 4]})
    step = {"kind": "lookup", "dataset_id": rates, "on": ["x"], "take": ["rate"]}
    return ("dataset", rates), ("POST", f"/v1/datasets/{kept}/derivations", {"json": {"steps": [step]}})


def like(client, kept):
    doomed, (_, path, body) = lookup(client, kept)
    return doomed, ("POST", path, {"json": {"like": made(client, path, body["json"])}})


def breakdown(client, _):
    model = made(client, "/v1/models/from-equation", EQUATION | {"terms": []})
    return ("model", model), ("POST", "/v1/estimates?trials=100", {"content": f"Name,Cost,Model\nWing,,{model}\n"})


def rerun(client, _):
    earlier = made(client, "/v1/estimates", PLAIN)
    return ("estimate", earlier), ("POST", f"/v1/estimates/{earlier}/reruns", {})


def changes(client, _):
    earlier = made(client, "/v1/estimates", PLAIN)
    later = made(client, "/v1/estimates", PLAIN | {"revision_of": earlier})
    return ("estimate", earlier), ("GET", f"/v1/estimates/{later}/changes", {})


def exported(client, _):
    model = made(client, "/v1/models/from-equation", EQUATION)
    estimate = made(client, "/v1/estimates", PLAIN | {"elements": [{"name": "A", "model": model, "inputs": {"x": 1}}]})
    return ("model", model), ("GET", f"/v1/estimates/{estimate}/export", {})


def imported_again(client, kept):
    file = client.get(exported(client, kept)[1][1]).content
    (model,) = ok(client.post("/v1/imports", content=file), 201)["models"]
    return ("model", model["id"]), ("POST", "/v1/imports", {"content": file})


def events(client, _):
    return ("dataset", upload(client)), ("GET", "/app/events", {})


def send_and_delete(client, request, doomed, visit):
    """The answer, or None if the request made fewer visits."""
    workspace, visits, deletions = client.app.state.service.workspace, itertools.count(), []

    def delete():
        with Caller("approve").acting():
            catalog.delete(workspace, *doomed, cascade=True)

    def preceded(enter):
        def entering(database, **options):
            is_its_turn = next(visits) == visit
            # Once a write has begun, a deletion waits for it.
            if is_its_turn or enter is write:
                patch.undo()
            if is_its_turn:
                with ThreadPoolExecutor(1) as other:
                    deletions.append(other.submit(delete))
            return enter(database, **options)

        return entering

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Database, "read", preceded(Database.read))
        patch.setattr(Database, "write", preceded(write := Database.write))
        response = client.request(request[0], request[1], **request[2])
    return response if [one.result() for one in deletions] else None


def test_a_deletion_at_any_moment(any_client):
    client, kept = any_client, upload(any_client)
    for prepare in (lookup, like, breakdown, rerun, changes, exported, imported_again, events):
        for visit in range(100):
            doomed, request = prepare(client, kept)
            if (response := send_and_delete(client, request, doomed, visit)) is None:
                break
            # What revised a deleted estimate now revises none, and so has no changes.
            assert response.status_code in (200, 201, 404) or "revises no other" in response.text, (request, visit)
        assert 0 < visit < 99, prepare

    stored = {kind: every(client, f"/v1/{kind}s") for kind in ("dataset", "model", "estimate")}
    ids = {one["id"] for items in stored.values() for one in items}
    named = {step["dataset_id"] for one in stored["dataset"] for step in one.get("steps") or ()}
    named |= {one.get("revision_of") for one in stored["estimate"]}
    named |= {part["model_id"] for one in stored["estimate"] for part in one["elements"]}
    recorded = set()
    for event in reversed(every(client, "/v1/events")):
        kind, action = event["action"].split(".")
        (recorded.remove if action == "deleted" else recorded.add)(event["subject"][f"{kind}_id"])

    assert named - {None} <= ids == recorded
