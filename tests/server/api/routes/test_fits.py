"""Fits and comparisons as resources: what is stored, what a refusal leaves, and the settings that limit them."""

import io
import json

import openpyxl
import polars as pl

from tests.estimation.driver import listed
from tests.estimation.samples import DRIVERS, correlated, projects
from tests.support.calls import compare, every, fit, ok, refused, study, upload

DATA = listed(projects())


def test_a_refusal_stores_nothing(client):
    dataset_id = upload(client, DATA | {"tenth": [0.1] * 24, "twice": [2 * mass for mass in DATA["mass"]]})
    for path, request, code in [
        ("models", {"predictors": ["wieght"]}, "unknown_column"),
        ("models", {"predictors": ["tenth"]}, "constant_term"),
        ("models", {"predictors": ["mass", "twice"]}, "collinear_terms"),
        ("models", {"predictors": ["mass"], "validation": {"folds": 25}}, "too_few_rows"),
        (
            "comparisons",
            {"predictors": ["new"], "candidates": [{"form": "triad", "method": "ridge"}]},
            "invalid_request",
        ),
        ("comparisons", {"predictors": ["mass"], "rank_by": "auc"}, "invalid_request"),
    ]:
        refused(client.post(f"/v1/{path}", json=study(dataset_id, **request)), 422, code)
    assert every(client, "/v1/models") == every(client, "/v1/comparisons") == []


def test_an_update_names_its_parent_and_leaves_it_alone(shared):
    def update(model_id, mean):
        priors = [{"kind": "level", "mean": mean, "sd": 3}]
        return ok(shared.post(f"/v1/models/{model_id}/updates", json={"priors": priors}), 201)

    parent = update(fit(shared, upload(shared)), 30)
    assert update(parent["id"], 32)["parent_id"] == parent["id"]
    assert ok(shared.get(f"/v1/models/{parent['id']}")) == parent


def test_a_ranked_spec_can_be_posted_as_it_is(shared):
    for entry in compare(shared, upload(shared))["ranking"]:
        assert ok(shared.post("/v1/models", json=entry["spec"]), 201)["equation"] == entry["equation"]


def test_the_upload_format_changes_no_fit(shared):
    def fitted(**request):
        dataset_id = ok(shared.post("/v1/datasets", **request), 201)["id"]
        spec = study(dataset_id, predictors=["mass", "power", "new", "site"], method="lasso", validation={"folds": 4})
        model = ok(shared.post("/v1/models", json=spec), 201)
        return model["coefficients"], model["metrics"]

    columns = {name: cells.round(4) if cells.dtype == float else cells for name, cells in projects().items()}
    frame, parquet, workbook, xlsx = pl.DataFrame(columns), io.BytesIO(), openpyxl.Workbook(), io.BytesIO()
    frame.write_parquet(parquet)
    for row in [frame.columns, *frame.rows()]:
        workbook.active.append(row)
    workbook.save(xlsx)
    expected = fitted(json={"columns": listed(columns)})
    for request in (
        {"json": {"rows": json.loads(frame.write_json())}},
        {"content": frame.write_csv()},
        {"content": frame.write_csv(separator=";").replace(".", ",")},
        {"files": {"file": ("costs.tsv", frame.write_csv(separator="\t").encode())}},
        {"content": parquet.getvalue()},
        {"content": xlsx.getvalue()},
    ):
        assert fitted(**request) == expected


def test_each_limit_admits_its_own_value_and_names_its_setting(make_client):
    client = make_client(max_terms=4, max_polynomial_degree=3, max_folds=5, max_candidates=2, max_prediction_rows=3)
    dataset_id = upload(client, DATA)

    def post(path, predictors, folds=5, **options):
        request = study(dataset_id, predictors=predictors, validation={"folds": folds}, **options)
        return client.post(f"/v1/{path}", json=request)

    def requests(extra):
        yield "TERMS", post("models", ["site", *DRIVERS[: 2 + extra]])
        yield "POLYNOMIAL_DEGREE", post("models", [{"column": "mass", "polynomial": 3 + extra}])
        yield "POLYNOMIAL_DEGREE", post("models", [{"column": "mass", "spline": 3 + extra}])
        yield "FOLDS", post("models", ["mass"], folds=5 + extra)
        yield "CANDIDATES", post("comparisons", ["mass"], candidates=[{}] * (2 + extra))
        url = f"/v1/models/{ok(post('models', ['mass']), 201)['id']}/predictions"
        yield "PREDICTION_ROWS", client.post(url, json={"rows": [{"mass": 5}] * (3 + extra)})

    for _, response in requests(0):
        assert response.is_success, response.text
    for setting, response in requests(1):
        assert f"COSTLINE_MAX_{setting}" in refused(response, 422, "too_large")


def test_the_setting_limits_a_subset_search(make_client):
    client, (columns, names) = make_client(max_subset_nodes=500), correlated(40, 30)
    request = study(upload(client, listed(columns)), predictors=names, method="best_subsets")
    assert "max_size" in refused(client.post("/v1/models", json=request), 422, "too_large")
