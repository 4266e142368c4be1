"""The routes of reports and workbooks, and what those say of stored things. `tests/reports` checks their content."""

import json
import re

import pytest

from tests.reports import catalogue
from tests.reports.catalogue import EQUATIONS, FITS, PRIORS, STUDY
from tests.reports.excel.spreadsheets import rows_of, values_of
from tests.reports.html.documents import Page
from tests.support.calls import compare, fit, ok, predict, refused, upload
from tests.support.projects import projects, refit


@pytest.fixture(scope="module")
def models(shared):
    def post(path, body):
        return ok(shared.post(f"/v1/models{path}", json=body), 201)

    study = {"dataset_id": upload(shared, catalogue.projects())} | STUDY
    kinds = "linear", "no predictors", "categories only", "weights", "lasso", "bayes", "unit curve"
    models = {kind: post("", study | FITS[kind]) for kind in kinds}
    models["published"] = post("/from-equation", {"target": "y"} | EQUATIONS["published"])
    once = post(f"/{models['weights']['id']}/updates", {"priors": PRIORS[:1]})
    other = post("", study | FITS["weights"] | {"dataset_id": upload(shared, catalogue.projects(30))})
    similar = {"kind": "model", "model_id": other["id"], "weight": 0.5}
    models["updated twice"] = post(f"/{once['id']}/updates", {"priors": [similar, PRIORS[2]]})
    models["published and updated"] = post(f"/{models['published']['id']}/updates", {"priors": PRIORS[1:2]})
    return models


def report(client, id, kind="models", query=None):
    response = client.get(f"/v1/{kind}/{id}/report", params=query)
    assert response.status_code == 200, response.text
    return Page(response.text)


def sheet(client, id, kind, name):
    return rows_of(values_of(client.get(f"/v1/{kind}/{id}/workbook").content)[name])


def test_a_model_cites_itself_and_its_upload(shared):
    uploaded = ok(shared.post("/v1/datasets?name=plants", json={"columns": projects(range(12))}), 201)
    steps = [{"kind": "filter", "where": "x > 0"}]
    derived = ok(shared.post(f"/v1/datasets/{uploaded['id']}/derivations", json={"steps": steps}), 201)
    model_id = fit(shared, derived["id"])
    for rows in report(shared, model_id).rows, sheet(shared, model_id, "models", "Sources"):
        assert ["Model", model_id] in rows
        assert ["Dataset", f"{derived['name']} ({derived['id']})"] in rows
        assert ["SHA-256 of the upload", derived["sha256"]] in rows
        assert any("Uploaded as json." in row for row in rows)


def test_the_query_is_the_item(shared):
    model_id = fit(shared, upload(shared))
    [answer] = ok(predict(shared, model_id, 3.8))["predictions"]
    assert report(shared, model_id, query={" X": "3.8"}).headlines["Estimate of y"] == f"{answer['estimate']:.2f}"


def test_a_comparison_prints_its_request_and_cites_its_model(shared):
    made = compare(shared, upload(shared, projects(range(12))))
    page = report(shared, made["id"], "comparisons")
    assert json.loads(page.texts["pre"][0]) == made["spec"]
    assert made["recommendation"]["model_id"] in page.texts["code"]
    assert ["Comparison", made["id"]] in sheet(shared, made["id"], "comparisons", "Ranking")


def test_a_refit_cites_the_model_before(shared):
    first = fit(shared, upload(shared, projects(range(12))))
    page = report(shared, ok(refit(shared, first, upload(shared, projects(range(15)))), 201)["id"])
    assert "What the refit changed" in page.texts["h2"]
    assert first in page.texts["code"]


def test_an_estimate_cites_itself_its_model_and_its_index(shared):
    model_id = fit(shared, upload(shared), name="Plants")
    prices = ok(shared.post("/v1/datasets", json={"name": "CPI", "columns": {"year": [2025], "level": [1]}}), 201)
    request = {
        "elements": [{"name": "Hull", "model": model_id, "inputs": {"x": 3}}],
        "base_year": 2025,
        "index": {"dataset_id": prices["id"], "year": "year", "raw": "level"},
    }
    made = ok(shared.post("/v1/estimates", json=request), 201)
    page = report(shared, made["id"], "estimates")
    assert "Model 1: Plants" in page.texts["h2"]
    assert f"id {model_id}" in page.row("Version")[0]
    assert page.row("Price index") == ["'level' in 'CPI'"]
    assert page.row("Estimate")[0].startswith(made["id"])
    assert json.loads(page.texts["pre"][0])["index"]["dataset_id"] == prices["id"]
    assert ["Used by", "'Hull'"] in sheet(shared, made["id"], "estimates", "Models")


@pytest.mark.parametrize("kind", ["lasso", "bayes", "published", "updated twice", "published and updated"])
def test_the_printed_requests_reproduce_the_model(shared, models, kind):
    page, made = report(shared, models[kind]["id"]), {"id": None}
    paths = [text.removeprefix("POST ") for text in page.texts["code"] if text.startswith("POST ")]
    for path, body in zip(paths, page.texts["pre"], strict=True):
        made = ok(shared.post(re.sub(r"\w+(?=/updates)", str(made["id"]), path), json=json.loads(body)), 201)
    assert made["coefficients"] == models[kind]["coefficients"]


@pytest.mark.parametrize("path", ["models/x/report", "models/x/workbook", "comparisons/x/report"])
def test_an_unknown_id(shared, path):
    assert "x" in refused(shared.get(f"/v1/{path}"), 404, "not_found")


@pytest.mark.parametrize(
    ("kind", "query", "code", "words"),
    [
        ("linear", "mass=3", "missing_value", "lacks 'power'"),
        ("linear", "mass=3&power=2&pwoer=2", "unknown_column", "no input 'pwoer'. Its inputs are 'mass' and 'power'"),
        ("linear", "mass=3&power=2&MASS=4", "invalid_request", "'mass' is given two values"),
        ("linear", "mass=3&power=", "missing_value", "'power' is missing or is not a number"),
        ("linear", "mass=heavy&power=2", "missing_value", "'mass' is missing or is not a number"),
        ("weights", "mass=0&power=2", "non_positive_value", "'mass' is zero or negative"),
        ("weights", "mass=1&power=2&trust=-1", "invalid_request", "The weight 'trust'"),
        ("categories only", "site=orbit&block=1", "unknown_category", "Use one of 'air', 'land' and 'sea'"),
        ("unit curve", "first=9&last=3", "invalid_request", "reversed"),
        ("no predictors", "mass=3", "unknown_column", "leave the query out"),
    ],
)
def test_inputs_that_cannot_be_estimated_are_refused(shared, models, kind, query, code, words):
    assert words in refused(shared.get(f"/v1/models/{models[kind]['id']}/report?{query}"), 422, code)


def test_the_query_is_in_the_openapi_document(shared):
    parameters = ok(shared.get("/openapi.json"))["paths"]["/v1/models/{model_id}/report"]["get"]["parameters"]
    assert [(one["name"], one["in"]) for one in parameters] == [("model_id", "path"), ("inputs", "query")]


@pytest.mark.parametrize("file", ["report", "workbook"])
def test_an_unknown_estimate_has_no_files(shared, file):
    refused(shared.get(f"/v1/estimates/{'0' * 32}/{file}"), 404, "not_found")
