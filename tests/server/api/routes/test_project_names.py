"""Projects have names for those who may see the data, and only numbers for an `estimate` key."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.calls import ok, refused
from tests.support.service import ESTIMATE_KEY, KEYS, WRITE_KEY, bearer

NAMES = ["Alder", "Birch 2", "Cedar", "Dogwood", "Elm", "Fir", "Ginkgo", "Hazel", "Ivy"]
PLANTS = {
    "site": ["a"] * 9,
    "plant": NAMES,
    "x": [1, 2, 3, None, 5, 6, 7, 8, 30],
    "y": [9, 21, 29, 40, 52, 58, 71, 80, 90],
}


def upload(client, columns=PLANTS):
    return ok(client.post("/v1/datasets", json={"columns": columns}), 201)


def post(client, dataset, path="models", **more):
    return client.post(f"/v1/{path}", json={"dataset_id": dataset["id"], "target": "y", "predictors": ["x"], **more})


def test_warnings_exclusions_and_diagnostics_name_their_projects(any_client):
    dataset = upload(any_client)
    model = ok(post(any_client, dataset, exclude=[{"label": " birch 2"}, {"row": 3}]), 201)
    said = {warning["code"]: warning["message"] for warning in model["warnings"]}
    assert dataset["label"] == "plant"
    assert "row 9 is Ivy" in said["influential_rows"] and "row 4 is Dogwood" in said["rows_dropped"]
    assert [(one["row"], one["label"]) for one in model["spec"]["exclude"]] == [(2, "Birch 2"), (3, "Cedar")]
    assert [one["labels"] for one in model["rows"]["left_out"]] == [["Birch 2", "Cedar"], ["Dogwood"]]
    diagnostics = ok(any_client.get(f"/v1/models/{model['id']}/diagnostics"))["items"]
    assert [row["label"] for row in diagnostics] == ["Alder", *NAMES[4:]]


def test_a_spec_on_a_reordered_upload_excludes_the_same_project(client):
    first = ok(post(client, upload(client), exclude=[{"row": 9}]), 201)
    reordered = upload(client, {name: cells[::-1] for name, cells in PLANTS.items()})
    second = ok(client.post("/v1/models", json=first["spec"] | {"dataset_id": reordered["id"]}), 201)
    assert second["equation"] == first["equation"] and second["spec"]["exclude"][0]["row"] == 1


def test_an_estimate_key_sees_no_name(make_client, url_to_migrate):
    client = make_client(database_url=url_to_migrate, api_keys=KEYS)
    client.headers.update(bearer(WRITE_KEY))
    exclude = [{"label": "Cedar", "reason": "Turnkey"}, {"row": 1, "reason": "Built with BIRCH 2, and shares its cost"}]
    dataset = upload(client)
    model = ok(post(client, dataset, exclude=exclude), 201)
    ok(client.post(f"/v1/models/{model['id']}/updates", json={"priors": [{"kind": "level", "mean": 60, "sd": 9}]}), 201)
    ok(post(client, dataset, "comparisons", exclude=exclude, predictors=["x", "plant"]), 201)
    for path in ("/v1/models", f"/v1/models/{model['id']}"):
        seen = client.get(path, headers=bearer(ESTIMATE_KEY)).text.lower()
        assert "turnkey" not in seen and not [name for name in NAMES if name.lower() in seen]
        assert "Cedar" in client.get(path).text


@pytest.mark.parametrize(
    ("more", "code", "cause"),
    [
        ({"exclude": [{"label": "Cedars"}]}, "unknown_category", "Did you mean 'Cedar'"),
        ({"exclude": [{"reason": "Odd"}]}, "invalid_request", "row or its label"),
        ({"predictors": ["plant"], "method": "shrinkage"}, "invalid_request", "names the rows"),
    ],
)
def test_a_name_that_cannot_be_used(client, more, code, cause):
    assert cause in refused(post(client, upload(client), **more), 422, code)


def test_without_a_label_column_rows_have_only_numbers(client):
    dataset = upload(client, PLANTS | {"plant": ["Alder", *NAMES[:-1]]})
    assert dataset["label"] is None
    assert "no label" in refused(post(client, dataset, exclude=[{"label": "Cedar"}]), 422, "invalid_request")


def test_an_estimate_key_reads_no_reason_of_the_analysts_but_does_read_costlines(make_client):
    client = make_client(api_keys=KEYS)
    client.headers.update(bearer(WRITE_KEY))
    steps = [{"kind": "filter", "where": "plant <> 'Ivy'"}]
    without_ivy = ok(client.post(f"/v1/datasets/{upload(client)['id']}/derivations", json={"steps": steps}), 201)
    model = ok(post(client, without_ivy, exclude=[{"row": 2, "reason": "Shared tooling with Ivy"}]), 201)
    priors = [{"kind": "level", "mean": 60, "sd": 9}]
    update = ok(client.post(f"/v1/models/{model['id']}/updates", json={"priors": priors}), 201)

    for id in (model["id"], update["id"]):
        assert "with Ivy" in client.get(f"/v1/models/{id}").text
        assert ok(client.get(f"/v1/models/{id}", headers=bearer(ESTIMATE_KEY)))["rows"]["left_out"] == [
            {"reason": "Excluded by the analyst", "rows": [2]},
            {"reason": "'x' is missing", "rows": [4]},
        ]
        for path in ("/v1/models", f"/v1/models/{id}", f"/app/models/{id}", f"/app/draft?model={id}"):
            seen = client.get(path, headers=bearer(ESTIMATE_KEY))
            assert seen.status_code == 200 and "Ivy" not in seen.text


def test_a_reason_that_an_earlier_release_stored_for_an_estimate_key_is_withheld_too(make_client, tmp_path):
    client = make_client(api_keys=KEYS)
    client.headers.update(bearer(WRITE_KEY))
    model = ok(post(client, upload(client), exclude=[{"row": 2, "reason": "Shared tooling with Blackbird"}]), 201)
    for stored in ("NULL", "document"):
        with closing(sqlite3.connect(tmp_path / "costline.db")) as connection, connection:
            connection.execute(f"UPDATE models SET unnamed_document = {stored}")
        shown = ok(client.get(f"/v1/models/{model['id']}", headers=bearer(ESTIMATE_KEY)))

        assert "Blackbird" not in str(shown) and "Birch" not in str(shown)
        assert shown["coefficients"] == model["coefficients"]


def test_an_estimate_key_reads_no_analogy_but_does_read_other_priors(make_client):
    client = make_client(api_keys=KEYS)
    client.headers.update(bearer(WRITE_KEY))
    dataset, level = (
        upload(client, {"x": [1, 2, 3, 4, 5], "y": [12, 19, 33, 38, 52]}),
        {"kind": "level", "mean": 30, "sd": 9},
    )
    priors = [{"kind": "analogy", "inputs": {"x": 4.123456}, "actual": 43.654321, "cv": 0.2}, level]
    equation = {"target": "y", "intercept": {"estimate": 30, "std_error": 2}, "sigma": 3, "n": 9}
    equation["terms"] = [{"column": "x", "estimate": 10, "center": 3, "std_error": 1}]
    parents = [ok(post(client, dataset), 201), ok(client.post("/v1/models/from-equation", json=equation), 201)]
    models = [ok(client.post(f"/v1/models/{one['id']}/updates", json={"priors": priors}), 201) for one in parents]
    models.append(ok(post(client, dataset, method={"name": "bayes", "priors": priors}), 201))

    for model in models:
        assert "43.654321" in client.get(f"/v1/models/{model['id']}").text
        shown = ok(client.get(f"/v1/models/{model['id']}", headers=bearer(ESTIMATE_KEY)))
        assert shown["details"]["evidence"] == model["details"]["evidence"][1:]
        assert shown["coefficients"] == model["coefficients"]
        for path in ("/v1/models", f"/v1/models/{model['id']}", f"/app/models/{model['id']}"):
            seen = client.get(path, headers=bearer(ESTIMATE_KEY))
            assert seen.status_code == 200 and "43.654321" not in seen.text and "4.123456" not in seen.text
