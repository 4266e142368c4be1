"""Names, versions and aliases on both databases, and the search of lists."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from costline.server.operations.predictions import serving
from tests.support.calls import LINE, estimate, every, fit, ok, predict, refused, study, submit, upload
from tests.support.service import ESTIMATE_KEY, KEYS, WRITE_KEY, bearer

DOUBLED = {"x": LINE["x"], "y": [2 * y for y in LINE["y"]]}
# A doubled copy would be refused as a prior, since it is the same projects in other money.
OTHER_PROJECTS = {"x": [6, 7, 9, 12, 13, 15], "y": [64, 66, 95, 117, 135, 146]}


def file(client, model_id, name="line", **more):
    return ok(client.post(f"/v1/library/{name}/versions", json={"model_id": model_id, **more}), 201)


def point(client, version, alias="approved", **more):
    return client.put(f"/v1/library/line/aliases/{alias}", json={"version": version, **more})


def two_versions(client, second=DOUBLED):
    ids = [fit(client, upload(client, columns)) for columns in (LINE, second)]
    assert [file(client, id)["version"] for id in ids] == [1, 2]
    return ids


def test_an_alias_moves_and_remembers_and_a_number_is_never_used_again(any_client):
    client = any_client
    first, second = two_versions(client)
    ok(point(client, 1, note="Board 1"))
    assert [estimate(client, f"line@{which}") for which in ("approved", 1, "latest")] == pytest.approx(
        [30.8, 30.8, 61.6]
    )
    ok(point(client, 2, note="Board '2'"))
    assert ok(predict(client, "line@approved"))["model_id"] == second
    assert ok(client.get("/v1/library"))["items"] == [{"name": "line", "latest": 2, "aliases": {"approved": 2}}]

    assert client.delete("/v1/library/line/aliases/approved").status_code == 204
    entry = ok(client.get("/v1/library/line"))
    assert [version["model_id"] for version in entry["versions"]] == [first, second]
    moves = [(move["previous_version"], move["version"], move["note"]) for move in entry["history"]]
    assert moves == [(None, 1, "Board 1"), (1, 2, "Board '2'"), (2, None, None)]
    for unknown in ("line@approved", "line@3", "line@0", f"line@{10**30}", "other@1", "@", "line@", "a%00@b%00"):
        refused(predict(client, unknown), 404, "not_found")
    for alias in ("latest", "Latest", "7", "a.b", "x" * 101):
        refused(point(client, 1, alias), 422, "invalid_request")
    refused(point(client, 3), 404, "not_found")
    refused(point(client, 1, note="\0"), 422, "invalid_request")
    refused(client.post("/v1/library/a@b/versions", json={"model_id": first}), 422, "invalid_request")

    removal = client.delete("/v1/library/line")
    assert (removal.status_code, removal.headers.get("content-type")) == (204, None)
    refused(predict(client, "line@1"), 404, "not_found")
    assert every(client, "/v1/library") == []
    with ThreadPoolExecutor(8) as pool:
        numbers = pool.map(lambda _: file(client, first)["version"], range(16))
    assert sorted(numbers) == list(range(3, 19))


def test_a_cascade_withdraws_a_version_and_nothing_falls_back_to_another(any_client):
    client = any_client
    _, second = two_versions(client)
    ok(point(client, 2))
    ok(point(client, 1, "old"))
    dataset = f"/v1/datasets/{ok(client.get('/v1/models/line@approved'))['dataset_id']}"
    assert estimate(client, "line@latest") == pytest.approx(61.6)

    for path in (dataset, f"/v1/models/{second}"):
        assert "library version line@2" in refused(client.delete(path), 409, "in_use")
    assert client.delete(f"{dataset}?cascade=true").status_code == 204

    refused(predict(client, "line@approved"), 404, "not_found")
    assert "deleted" in refused(predict(client, "line@latest"), 404, "not_found")
    entry = ok(client.get("/v1/library/line"))
    assert (entry["aliases"], entry["history"][-1]["note"]) == ({"old": 1}, "Its model was deleted")


def test_a_reference_goes_wherever_an_id_does_and_the_id_is_stored(client):
    first, second = two_versions(client, OTHER_PROJECTS)
    name = "n" * 100
    assert file(client, "line@1", name)["model_id"] == first
    priors = [{"kind": "model", "model_id": f"{name}@latest"}]
    bayes, dataset_id = {"name": "bayes", "priors": priors}, upload(client, OTHER_PROJECTS)

    update = ok(client.post("/v1/models/line@2/updates", json={"priors": priors}), 201)
    fitted = client.post("/v1/models", json=study(dataset_id, method=bayes))
    compared = client.post("/v1/comparisons", json=study(dataset_id, candidates=[{"method": bayes}]))
    job_id = submit(client, study(dataset_id, method=bayes), "/v1/models").rpartition("/")[2]
    _, queued = client.app.state.service.workspace.jobs.request(job_id)

    assert (update["parent_id"], update["spec"]["priors"][0]["model_id"]) == (second, first)
    for stored in (fitted.text, compared.text, queued):
        assert first in stored and "@" not in stored
    assert ok(client.get("/v1/models/line@2/changes?from=line@1"))["from_id"] == first
    assert len(ok(client.get("/v1/models/line%401/diagnostics"))["items"]) == 5


def test_another_replica_trusts_an_alias_for_less_than_two_seconds_and_never_to_store(make_client, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr(serving, "time", clock)
    here, there = make_client(), make_client()
    first, second = two_versions(here)
    ok(point(here, 1))
    ok(predict(there, "line@approved"))
    ok(point(here, 2))

    assert ok(predict(there, "line@approved"))["model_id"] == first
    assert ok(there.post("/v1/models/line@approved/updates", json={"priors": []}), 201)["parent_id"] == second
    clock.monotonic = lambda: 1.9
    assert ok(predict(there, "line@approved"))["model_id"] == second


def test_an_estimate_key_reads_the_library_without_its_notes(make_client):
    client = make_client(api_keys=KEYS)
    client.headers.update(bearer(WRITE_KEY))
    file(client, fit(client, upload(client)), note="Without Nightjar")
    ok(point(client, 1, note="Nightjar cost 944"))
    client.headers.update(bearer(ESTIMATE_KEY))

    entry = ok(client.get("/v1/library/line"))
    assert entry["aliases"] == {"approved": 1} and "Nightjar" not in str(entry)
    assert estimate(client, "line@approved") == pytest.approx(30.8)


def test_lists_are_searched_page_after_page(any_client):
    client = any_client
    one, other = upload(client), upload(client)
    names = ["Größe A", "100% of_it", "GRÖSSE b", "a b", "größe c"]
    ids = [fit(client, one, name=name) for name in names]
    reverse = fit(client, other, name="Größe of x", target="x", predictors=["y"])
    comparison = study(other, name="Trade study", candidates=[{"name": "plain"}])
    comparison_id = ok(client.post("/v1/comparisons", json=comparison), 201)["id"]
    file(client, ids[0], "Air_frame")
    file(client, reverse, "airXframe")

    def found(path, field="id", **search):
        items, following = [], {}
        while following is not None:
            page = ok(client.get(f"/v1/{path}", params={"limit": 2, **search, **following}))
            items += [item[field] for item in page["items"]]
            following = page["next"] and {"cursor": page["next"]}
        return items

    assert found("models", name="grösse") == [reverse, ids[4], ids[2], ids[0]]
    assert found("models", name="grösse", dataset_id=one) == [ids[4], ids[2], ids[0]]
    assert found("models", name="%") == found("models", name="f_") == [ids[1]]
    assert found("models", name="_") == [ids[1], ids[0]]
    assert found("models", name="AIR") == [reverse, ids[0]]
    assert found("models", target="X") == [reverse]
    assert found("models", name="' OR '1'='1") == found("models", dataset_id="absent") == []
    assert found("comparisons", name="TRADE", target="y", dataset_id=other) == [comparison_id]
    assert found("library", "name", name="AIR_") == found("library", "name", dataset_id=one) == ["Air_frame"]
    assert found("library", "name", target="x") == ["airXframe"]
    refused(client.get("/v1/models?nmae=a"), 422, "invalid_request")
