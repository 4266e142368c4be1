"""Finds every route that may write, uses it, and watches the database while it does."""

import json
from collections import defaultdict

import pytest
import sqlalchemy as sa
from fastapi.routing import iter_route_contexts

from costline.server.api.docs import examples
from tests.server.web.plain import Plain
from tests.support.calls import LINE_CSV, every, fit, ok, submit, upload
from tests.support.people import BOARD, NAMED_KEYS, acts

STORES_NOTHING = {
    "predict",
    "preview_estimate",
    "find_analogies",
    "score_model",
    "sign_in",
    "sign_out",
    "edit_draft",
    "price_items",
}


class Watcher:
    """Notes, for each route, the tables that each of its committed transactions changed."""

    def __init__(self, client):
        self.client, self.commits = client, defaultdict(list)
        self.routes = {
            (method, route.path): route
            for route in iter_route_contexts(client.app.routes)
            for method in route.methods or ()
        }
        self._committed = []
        engine = client.app.state.service.workspace.database.engine
        sa.event.listen(engine, "after_execute", self._note_change, named=True)
        sa.event.listen(
            engine, "commit", lambda connection: self._committed.append(connection.info.pop("changed", set()))
        )
        sa.event.listen(engine, "rollback", lambda connection: connection.info.pop("changed", None))
        client.event_hooks["response"].append(self._note_request)

    def _note_change(self, conn, clauseelement, result, **_):
        if getattr(clauseelement, "is_dml", False) and result.rowcount:
            conn.info.setdefault("changed", set()).add(clauseelement.table.name)

    def _note_request(self, response):
        method, path = response.request.method, response.request.url.path
        route = next(key for key, one in self.routes.items() if key[0] == method and one.path_regex.match(path))
        self.commits[route] += filter(None, self._committed)
        self._committed = []

    def check(self, is_wanted):
        may_write = {key for key in self.routes if key[0] not in ("GET", "HEAD") and is_wanted(key[1])}
        writers = {key for key in may_write if self.routes[key].name not in STORES_NOTHING}
        unrecorded = {key: one for key, commits in self.commits.items() for one in commits if "events" not in one}

        assert unrecorded == {}
        assert writers - {key for key, commits in self.commits.items() if commits} == set(), "Use these in this test"
        assert {by for by, _, _ in acts(self.client)} == {"board"}
        for kind in ("datasets", "models", "comparisons", "estimates"):
            assert {one["created_by"] for one in every(self.client, f"/v1/{kind}")} <= {"board"}


@pytest.fixture
def watcher(make_client, monkeypatch):
    monkeypatch.setattr("costline.server.web.submit._PATIENCE_SECONDS", 600)
    client = make_client(api_keys=NAMED_KEYS)
    client.headers.update(BOARD)
    return Watcher(client)


def one_of_each(client):
    """By the names that paths give them."""
    dataset = ok(client.post("/v1/datasets", json=examples.DATASETS["Columns"]), 201)["id"]
    study = {"dataset_id": dataset, "target": "cost", "predictors": ["weight", "power", "band"]}
    model = ok(client.post("/v1/models", json=study), 201)["id"]
    project = {"elements": [{"name": "One", "cost": 1}], "trials": 100}
    ok(client.post(f"/v1/library/{model}/versions", json={"model_id": model}), 201)
    ok(client.put(f"/v1/library/{model}/aliases/approved", json={"version": 1}))
    return {
        "dataset_id": dataset,
        "model_id": model,
        "comparison_id": ok(client.post("/v1/comparisons", json=study | {"candidates": [{}]}), 201)["id"],
        "estimate_id": ok(client.post("/v1/estimates", json=project), 201)["id"],
        "job_id": submit(client, study).rpartition("/")[2],
        "name": model,
        "alias": "approved",
    }


def test_in_the_api(watcher):
    """Each operation is sent its first example from /docs."""
    client = watcher.client
    ids = one_of_each(client)
    for path, operations in ok(client.get("/openapi.json"))["paths"].items():
        for method in operations.keys() - {"get"}:
            its_ids = one_of_each(client) if method == "delete" else ids
            shown = operations[method].get("requestBody", {}).get("content", {}).get("application/json", {})
            body = json.dumps(next(iter(shown["examples"].values()))["value"]) if shown else ""
            body = body.replace("DATASET_ID", ids["dataset_id"]).replace("MODEL_ID", ids["model_id"])
            body = client.get(f"/v1/library/{ids['name']}/export").content if path == "/v1/imports" else body
            query = {one["name"]: True for one in operations[method].get("parameters", ()) if one["name"] == "cascade"}
            answer = client.request(method, path.format(**its_ids), content=body, params=query)
            assert answer.is_success, (method, path, answer.text)

    watcher.check(lambda path: path.startswith("/v1/"))


def test_on_the_pages(watcher):
    client = watcher.client
    page = Plain(client).press("A learning curve")
    page.open("/").upload(LINE_CSV.replace(b"y", b"cost"))
    data = page.follow("Set a unit").fill({"Unit": "$M"}).press("Apply").path
    first = page.press("Find the best model").path
    page.follow(next(one.text for one in page.page.all("a") if one.text.startswith("See how all")))
    page.fill({"Candidate": "2"}).press("Keep it")
    second = page.open(f"{data}/fit?target=cost&use=x").fill({"Form": "Linear"}).press("Fit").path
    page.follow("Add what you know").choose("I know", "level").fill({"Its cost": "30", "Give or take": "20%"})
    page.press("Update the model")
    later = upload(client)
    page.open(f"/app/models/{fit(client, upload(client))}/refit")
    page.fill({"The data, with both old and new projects": later}).press("Fit it again")
    page.send("post", "/app/equation", [("target", "cost"), ("intercept.estimate", "5")])
    page.open(f"{first}/approval").fill({"Name in the library": "line"}).press("File it")
    page.open(f"{second}/approval").fill({"Name in the library": "line"}).press("File it").press("File it")
    page.fill({"Version": "1"}).press("Approve it").follow("Remove from the library").press("Remove it")
    page.open(second).press("Use in a project").fill({"Name": "One", "Value": "3", "Trials": "100"}).press("Save")
    page.send("post", f"{page.path}/reruns", [])
    page.open("/app/estimates").upload(b"Name,Cost\nHull,5\n")
    exported = page.open(second).follow("Export").press("Download the file").response.content
    page.open("/app/import").upload(exported, button="Import it")
    page.open(data).follow("Rename").fill({"Name": "Another"}).press("Rename it")
    page.open(data).follow("Delete").press("Delete them all")
    job = submit(client, {"dataset_id": upload(client), "target": "y", "predictors": ["x"]})
    page.open(job.replace("/v1/", "/app/")).press("Cancel")

    watcher.check(lambda path: not path.startswith("/v1/"))
