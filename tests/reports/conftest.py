"""Reports only read, so these tests share one service and one set of models."""

import pytest

from tests.reports.catalogue import hostile_study, prepared_study, store_every_kind
from tests.support.calls import ok
from tests.support.in_process import app_client, sqlite_in


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    with app_client(sqlite_in(tmp_path_factory.mktemp("reports"))) as client:
        yield client


@pytest.fixture(scope="package")
def models(service):
    return store_every_kind(service)


@pytest.fixture(scope="package")
def comparison(service, models):
    candidates = [
        {},
        {"form": "power"},
        {"method": "ridge"},
        {"name": "no lots", "form": "unit_curve"},
    ]
    request = {
        "dataset_id": models["linear"]["dataset_id"],
        "target": "y",
        "predictors": ["mass", "power"],
        "candidates": candidates,
        "challengers": True,
        "validation": {"folds": 3, "test_fraction": 0.2},
    }
    return ok(service.post("/v1/comparisons", json=request), 201)


@pytest.fixture(scope="package")
def hostile(service):
    """A comparison whose recommended model has a penalty path, so that names reach legends too."""
    study = hostile_study(service)
    candidates = [{"name": study["name"], "method": "ridge"}, {"name": study["predictors"][0], "form": "unit_curve"}]
    return ok(service.post("/v1/comparisons", json=study | {"candidates": candidates}), 201)


@pytest.fixture(scope="package", params=["models", "comparisons"])
def prepared(request, service):
    """The id and kind of a model, or of a comparison that recommends it. Least squares gives cost = 1.1 + 9.9 mw."""
    more = {"candidates": [{"method": "ols"}]} if request.param == "comparisons" else {}
    return ok(service.post(f"/v1/{request.param}", json=prepared_study(service) | more), 201)["id"], request.param
