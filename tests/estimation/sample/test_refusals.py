"""A fit with no sound answer is refused by name."""

from functools import partial

import numpy as np
import pytest

from costline import Limits
from tests.estimation.driver import read, refused, take
from tests.estimation.samples import DRIVERS, correlated, lots, projects

DATA = projects()
DATA |= {
    "tenth": np.full(24, 0.1),
    "total": DATA["mass"] + DATA["power"],
    "region": np.where(DATA["site"] == "sea", "wet", "dry"),
    "signed": DATA["speed"] - 5,
    "vast": DATA["mass"] * 1e200,
}
NEED_FULL_RANK = ["ols", "gradient_descent", "stepwise", "best_subsets", "bayes", "lasso", "nls", "mupe", "zmpe"]


@pytest.fixture(scope="module")
def dataset():
    return read(DATA)


@pytest.mark.parametrize("method", [*NEED_FULL_RANK, "ridge", "elastic_net", "pcr", "pls"])
def test_a_constant_predictor(dataset, method):
    assert "'tenth'" in dataset.refusal("constant_term", ["mass", "tenth"], method=method)


@pytest.mark.parametrize("method", NEED_FULL_RANK)
def test_dependent_predictors(dataset, method):
    detail = dataset.refusal("collinear_terms", [*DRIVERS, "total"], method=method)
    assert all(f"'{name}'" in detail for name in ("mass", "power", "total")) and "speed" not in detail


@pytest.mark.parametrize("method", ["ols", "gradient_descent", "bayes", "nls", "mupe", "zmpe"])
def test_no_residual_degree_of_freedom(dataset, method):
    dataset.refusal("too_few_rows", DRIVERS, method=method, exclude=[{"row": row} for row in range(5, 25)])


@pytest.mark.parametrize(
    ("options", "code", "named"),
    [
        ({"predictors": ["wieght"]}, "unknown_column", "wieght"),
        ({"target": "cots"}, "unknown_column", "cots"),
        ({"predictors": ["mass", "Mass "]}, "collinear_terms", "mass"),
        ({"predictors": ["site", "region"]}, "collinear_terms", "region"),
        ({"predictors": ["y"]}, "invalid_request", "'y'"),
        ({"predictors": ["vast"]}, "invalid_request", "vast"),
        ({"target": "tenth"}, "constant_term", "tenth"),
        ({"target": "site"}, "invalid_request", "site"),
        ({"target": "signed", "method": "mupe"}, "non_positive_value", "signed"),
        ({"weights": "signed"}, "invalid_request", "signed"),
        ({"weights": "site"}, "invalid_request", "site"),
        ({"exclude": [{"row": 25}]}, "invalid_request", "25"),
        ({"validation": {"test_rows": [25]}}, "invalid_request", "25"),
        ({"validation": {"test_fraction": 0.99}}, "too_few_rows", "24"),
        ({"validation": {"folds": 1}}, "invalid_request", "fold"),
        ({"validation": {"folds": 25}}, "too_few_rows", "25"),
        ({"validation": {"group_by": "tenth"}}, "too_few_rows", "tenth"),
        ({"form": "triad", "method": "ridge"}, "invalid_request", "mupe"),
        ({"form": "unit_curve"}, "invalid_request", "lots"),
        ({"lots": lots() | {"first_unit": "new", "last_unit": "speed"}}, "invalid_request", "lots"),
        ({"bias_correction": "smearing"}, "invalid_request", "bias_correction"),
        ({"method": {"name": "ridge", "l1": 1}}, "invalid_request", "l1"),
        ({"method": {"name": "lasso", "l1": -1}}, "invalid_request", "l1"),
    ],
)
def test_a_mistake_is_named(dataset, options, code, named):
    assert named in dataset.refusal(code, **{"predictors": ["mass"], **options})


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"candidates": [{"form": "power"}]}, "non_positive_value"),
        ({"validation": {"folds": 0}}, "invalid_request"),
        ({"rank_by": "auc"}, "invalid_request"),
        ({"candidates": []}, "invalid_request"),
    ],
)
def test_a_comparison_that_cannot_rank(dataset, options, code):
    refused(code, dataset.compare, ["signed"], **options)


def test_each_limit_admits_its_own_value_and_refuses_more():
    limits = Limits(max_terms=4, max_polynomial_degree=3, max_folds=5, max_candidates=2, max_prediction_rows=3)
    dataset, five = read(DATA, limits=limits), {"validation": {"folds": 5}}

    def calls(extra):
        yield "terms", partial(dataset.fit, ["site", *DRIVERS[: 2 + extra]], **five)
        yield "polynomial_degree", partial(dataset.fit, [{"column": "mass", "polynomial": 3 + extra}], **five)
        yield "polynomial_degree", partial(dataset.fit, [{"column": "mass", "spline": 3 + extra}], **five)
        yield "folds", partial(dataset.fit, ["mass"], validation={"folds": 5 + extra})
        yield "candidates", partial(dataset.compare, ["mass"], candidates=[{}] * (2 + extra), **five)
        yield "prediction_rows", partial(dataset.fit(["mass"], **five).predict_rows, [{"mass": 5}] * (3 + extra))

    for _, call in calls(0):
        assert call()
    for limit, call in calls(1):
        assert f"Limits.max_{limit}" in refused("too_large", call)


def test_a_subset_search_too_large_to_finish():
    columns, names = correlated(40, 30)
    limits = Limits(max_subset_nodes=500)
    for dataset in (read(columns, limits=limits), read(take(columns, slice(20)), limits=limits)):
        assert "max_size" in dataset.refusal("too_large", names, method="best_subsets")
        assert dataset.fit(names, method={"name": "best_subsets", "max_size": 1})
