"""A new name changes nothing else."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.storage.test_frozen import DUMPS
from tests.support.calls import compare, estimate, every, fit, ok, refused, upload
from tests.support.people import ANA, EMILE, NAMED_KEYS, TOOL, acts
from tests.support.projects import projects

NAME = 'Émile’s "name":\\ <b> two'


def check_renaming(client, collection, id):
    address = f"/v1/{collection}/{id}"
    expected = ok(client.get(address)) | {"name": NAME}
    if "name" in expected.get("spec", ()):
        expected["spec"]["name"] = NAME

    assert ok(client.patch(address, json={"name": f" {NAME} "}, headers=EMILE)) == expected
    assert ok(client.get(address)) == expected
    assert id in [one["id"] for one in ok(client.get(f"/v1/{collection}", params={"name": "ÉMILE"}))["items"]]


def test_each_kind_is_renamed_with_one_event_that_holds_no_name(make_client, url_to_migrate):
    client = make_client(database_url=url_to_migrate, api_keys=NAMED_KEYS)
    client.headers.update(ANA)
    dataset, project = upload(client), {"elements": [{"name": "One", "cost": 1}], "trials": 100}
    ids = {"dataset": dataset, "model": fit(client, dataset), "comparison": compare(client, dataset)["id"]}
    ids["estimate"] = ok(client.post("/v1/estimates", json=project), 201)["id"]
    before = len(acts(client))

    for kind, id in ids.items():
        check_renaming(client, f"{kind}s", id)
        ok(client.patch(f"/v1/{kind}s/{id}", json={"name": NAME}))

    assert acts(client, before) == [("Émile Roy", f"{kind}.renamed", {f"{kind}_id": id}) for kind, id in ids.items()]
    assert estimate(client, ids["model"]) == pytest.approx(1.1 + 9.9 * 3)
    assert ok(client.post(f"/v1/models/{ids['model']}/refits", json={"dataset_id": dataset}), 201)["name"] == NAME


def test_an_estimate_key_reads_the_new_name_but_cannot_give_one(make_client):
    client = make_client(api_keys=NAMED_KEYS)
    client.headers.update(ANA)
    columns = projects(range(12)) | {"project": [f"Secret {number}" for number in range(12)]}
    columns["y"][3] *= 20
    address = f"/v1/models/{fit(client, upload(client, columns))}"

    assert "Secret 3" in json.dumps(ok(client.patch(address, json={"name": "New"})))
    seen = ok(client.get(address, headers=TOOL))
    assert seen["name"] == "New" and "Secret" not in json.dumps(seen)
    refused(client.patch(address, json={"name": "Mine"}, headers=TOOL), 403, "forbidden")


def test_only_a_real_name_of_a_stored_thing_is_taken(client):
    address = f"/v1/datasets/{upload(client)}"
    for body in ({}, {"name": " "}, {"name": None}, {"name": "x" * 501}, {"name": "A", "row_count": 1}):
        refused(client.patch(address, json=body), 422, "invalid_request")
    refused(client.patch("/v1/models/nothing", json={"name": "A"}), 404, "not_found")


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_what_an_earlier_release_stored_is_renamed(dump, make_client, tmp_path):
    with closing(sqlite3.connect(tmp_path / "earlier.db")) as connection:
        connection.executescript(dump.read_text(encoding="utf-8"))
    client = make_client(database_url=f"sqlite:///{tmp_path / 'earlier.db'}")
    for collection in ("datasets", "models", "comparisons", "estimates"):
        for item in every(client, f"/v1/{collection}")[:3]:
            check_renaming(client, collection, item["id"])


def test_another_process_serves_the_model_under_its_new_name(make_client):
    first, second = make_client(), make_client()
    model_id, served = fit(first, upload(first), name="Nightjar"), second.app.state.service.workspace.served
    assert served.load(model_id).name == "Nightjar"

    ok(first.patch(f"/v1/models/{model_id}", json={"name": "Line"}))

    assert served.load(model_id).name == "Line"
