"""Create, read, list and delete, on both databases."""

import hashlib

import pytest

from tests.support.calls import (
    LINE,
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


def test_each_resource_reads_back_as_it_was_created(any_client):
    dataset = any_client.post("/v1/datasets", content=LINE_CSV)
    request = study(ok(dataset, 201)["id"], name="Größe <b>'; --")
    model = any_client.post("/v1/models", json=request)
    comparison = any_client.post("/v1/comparisons", json=request | {"candidates": [{"method": "ols"}]})

    for path, created in [("datasets", dataset), ("models", model), ("comparisons", comparison)]:
        assert created.headers["location"] == f"/v1/{path}/{ok(created, 201)['id']}"
        assert any_client.get(created.headers["location"]).content == created.content
        assert created.json() in every(any_client, f"/v1/{path}")
    assert dataset.json()["sha256"] == hashlib.sha256(LINE_CSV).hexdigest()
    assert model.json()["name"] == request["name"]


def test_lists_page_from_the_newest(any_client):
    ids = [upload(any_client) for _ in range(5)]

    for limit in (1, 2, 5, 10**30):
        assert [item["id"] for item in every(any_client, "/v1/datasets", limit)] == ids[::-1]


def test_rows_and_diagnostics_page_in_order(any_client):
    dataset_id = upload(any_client)
    rows = every(any_client, f"/v1/datasets/{dataset_id}/rows", 2)
    diagnostics = every(any_client, f"/v1/models/{fit(any_client, dataset_id)}/diagnostics", 2)

    assert rows == [{"x": x, "y": y} for x, y in zip(*LINE.values(), strict=True)]
    assert [item["fitted"] for item in diagnostics] == pytest.approx([1.1 + 9.9 * x for x in LINE["x"]])
    assert ok(any_client.get(f"/v1/datasets/{dataset_id}/rows?cursor=999")) == {"items": [], "next": None}


def test_what_is_in_use_is_deleted_only_by_a_cascade(any_client):
    dataset_id = upload(any_client)
    comparison = compare(any_client, dataset_id)
    model_id = comparison["recommendation"]["model_id"]
    ok(predict(any_client, model_id))

    assert model_id in refused(any_client.delete(f"/v1/datasets/{dataset_id}"), 409, "in_use")
    assert comparison["id"] in refused(any_client.delete(f"/v1/models/{model_id}"), 409, "in_use")
    assert any_client.delete(f"/v1/datasets/{dataset_id}?cascade=true").status_code == 204
    refused(predict(any_client, model_id), 404, "not_found")
    refused(any_client.get(f"/v1/comparisons/{comparison['id']}"), 404, "not_found")
    refused(any_client.get(f"/v1/datasets/{dataset_id}/rows"), 404, "not_found")
    refused(any_client.post("/v1/models", json=study(dataset_id)), 404, "not_found")


def test_a_recommended_model_outlives_its_comparison(any_client):
    comparison = compare(any_client, upload(any_client))
    model_id = comparison["recommendation"]["model_id"]

    assert any_client.delete(f"/v1/comparisons/{comparison['id']}").status_code == 204
    assert estimate(any_client, model_id) == pytest.approx(30.8)
    assert any_client.delete(f"/v1/models/{model_id}").status_code == 204
    refused(any_client.delete(f"/v1/models/{model_id}"), 404, "not_found")


def test_a_parent_is_in_use_by_its_update(any_client):
    parent = fit(any_client, upload(any_client))
    priors = [{"kind": "coefficient", "term": "x", "mean": 10, "sd": 1}]
    child = ok(any_client.post(f"/v1/models/{parent}/updates", json={"priors": priors}), 201)

    assert child["id"] in refused(any_client.delete(f"/v1/models/{parent}"), 409, "in_use")


def test_a_new_process_fits_and_predicts_identically_with_or_without_caches(make_client, url_to_migrate):
    first = make_client(database_url=url_to_migrate)
    dataset_id = upload(first)
    model_id = fit(first, dataset_id, form="power")
    second = make_client(database_url=url_to_migrate, table_cache_bytes=0, model_cache_bytes=0)

    assert predict(second, model_id).content == predict(first, model_id).content
    assert estimate(second, fit(second, dataset_id, form="power")) == estimate(first, model_id)


def test_a_refusal_stores_nothing(any_client):
    refused(any_client.post("/v1/datasets", content=b""), 422, "unreadable_file")
    assert every(any_client, "/v1/datasets") == []
    request = study(upload(any_client), predictors=["z"])
    for path in ("/v1/models", "/v1/comparisons"):
        refused(any_client.post(path, json=request), 422, "unknown_column")
        assert every(any_client, path) == []


def test_text_that_postgres_cannot_hold_is_no_error_of_the_service(any_client):
    refused(any_client.get("/v1/models/a%00b"), 404, "not_found")
    refused(any_client.get("/v1/jobs/%ed%a0%80"), 404, "not_found")
    assert "NUL" in refused(any_client.post("/v1/datasets?name=a%00", content=LINE_CSV), 422, "invalid_request")
