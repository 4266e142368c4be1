"""The /docs page, and the metrics."""

import json
import mimetypes
import re

from prometheus_client.parser import text_string_to_metric_families

from tests.support.calls import fit, ok, predict, upload


def test_the_docs_page_loads_nothing_from_elsewhere(client):
    page = client.get("/docs").text
    addresses = re.findall(r'(?:src|href)="([^"]+)"', page)

    assert "://" not in page
    assert len(addresses) == 3
    assert [client.get(address).status_code for address in addresses] == [200] * 3


def test_every_request_has_examples_and_they_run_in_order(client):
    paths = ok(client.get("/openapi.json"))["paths"]
    ids = {"name": "antenna"}
    # An import's body is a file that Costline wrote, which nobody types.
    for path in (path for path in paths if "post" in paths[path] and path != "/v1/imports"):
        content = paths[path]["post"]["requestBody"]["content"]
        bodies = [
            ("application/json", json.dumps(one["value"])) for one in content["application/json"]["examples"].values()
        ]
        bodies += [("text/csv", content["text/csv"]["example"])] if "text/csv" in content else []
        assert bodies
        for media_type, body in bodies:
            response = client.post(
                path.format_map(ids),
                content=body.replace("DATASET_ID", ids.get("dataset_id", "")).replace(
                    "MODEL_ID", ids.get("model_id", "")
                ),
                headers={"Content-Type": media_type},
            )
            assert response.is_success, (path, response.text)
            if path in ("/v1/datasets", "/v1/models", "/v1/estimates"):
                ids.setdefault(f"{path[4:-1]}_id", response.json()["id"])


def test_metrics_count_by_route_template(client):
    model_id = fit(client, upload(client))
    for id in (model_id, model_id, "absent"):
        predict(client, id)
    client.get(f"/v1/models/{model_id}")
    client.request("BREW", "/no/such/path")
    text = client.get("/metrics").text
    counts = {
        (sample.labels["method"], sample.labels["route"], sample.labels["status"]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if sample.name == "costline_requests_total"
    }

    assert counts == {
        ("POST", "/v1/datasets", "201"): 1,
        ("POST", "/v1/models", "201"): 1,
        ("POST", "/v1/models/{model_id}/predictions", "200"): 2,
        ("POST", "/v1/models/{model_id}/predictions", "404"): 1,
        ("GET", "/v1/models/{model_id}", "200"): 1,
        ("other", "unmatched", "404"): 1,
    }
    assert model_id not in text


def test_the_docs_page_has_its_script_whatever_type_the_system_gives_one(make_client, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    script = make_client().get("/static-offline-docs/swagger-ui-bundle.js")

    assert script.headers["content-type"].startswith("text/javascript")
