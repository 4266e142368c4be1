"""`total` on predictions, in each shape of request."""

import numpy as np
import pytest
from scipy import stats

from costline.server.operations.predictions import requests
from tests.support.calls import LINE, fit, ok, refused, upload

XS = [2, 4, 7]
ROWS = [{"x": x} for x in XS]
CSV = b"x\n2\n4\n7\n"


@pytest.fixture(scope="module")
def line(shared):
    return f"/v1/models/{fit(shared, upload(shared))}/predictions"


@pytest.fixture(scope="module")
def power(shared):
    return f"/v1/models/{fit(shared, upload(shared), form='power')}/predictions"


def total_of_the_line(xs):
    """Student's t, with the variance of the rows' own errors and of the line that they share."""
    design = np.column_stack([np.ones(5), LINE["x"]])
    coefficients, (squares,), *_ = np.linalg.lstsq(design, LINE["y"])
    sums = np.array([len(xs), sum(xs)])
    variance = squares / 3 * (len(xs) + sums @ np.linalg.inv(design.T @ design) @ sums)
    return stats.t(3, sums @ coefficients, np.sqrt(variance))


@pytest.mark.parametrize(
    ("sent", "xs"),
    [
        ({"rows": ROWS}, XS),
        ({"rows": ROWS[:1]}, XS[:1]),
        ({"columns": {"x": XS}}, XS),
        ({"rows": ROWS * 3000}, XS * 3000),
        (CSV, XS),
    ],
    ids=["rows", "one row", "columns", "a long reply", "a file"],
)
def test_a_line_s_total_is_students_t(shared, line, sent, xs):
    options = {"total": True, "level": 0.9, "percentiles": [80]}
    request = {"content": sent, "params": options} if sent is CSV else {"json": sent | options}
    answer, expected = ok(shared.post(line, **request)), total_of_the_line(xs)

    assert answer["total"] == {
        "estimate": pytest.approx(expected.mean()),
        "lower": pytest.approx(expected.ppf(0.05)),
        "upper": pytest.approx(expected.ppf(0.95)),
        "percentiles": {"80": pytest.approx(expected.ppf(0.8))},
    }
    assert len(answer.get("predictions") or answer["columns"]["estimate"]) == len(xs)


def test_a_total_changes_nothing_else_and_repeats(shared, power):
    plain, first, second = (ok(shared.post(power, json={"rows": ROWS, "total": one})) for one in (False, True, True))

    assert first == second
    total = first.pop("total")
    assert first == plain
    assert total["estimate"] == pytest.approx(sum(row["estimate"] for row in plain["predictions"]))
    assert total["estimate"] < total["upper"] < sum(row["upper"] for row in plain["predictions"])


def test_a_total_is_never_worked_out_on_the_event_loop(shared, power, monkeypatch):
    answered_quickly = []

    def noted(*arguments):
        answered_quickly.append(arguments[2].total)
        return requests.answer_quickly(*arguments)

    monkeypatch.setattr("costline.server.api.routes.predictions.answer_quickly", noted)
    for total in (True, False):
        ok(shared.post(power, json={"rows": ROWS, "total": total}))

    assert answered_quickly == [False]


@pytest.mark.parametrize("accept", ["text/csv", "application/vnd.apache.parquet"])
def test_a_table_is_refused_a_total(shared, line, accept):
    for request in ({"json": {"rows": ROWS, "total": True}}, {"content": CSV, "params": {"total": True}}):
        detail = refused(shared.post(line, headers={"Accept": accept}, **request), 422, "invalid_request")

        assert "Accept: application/json" in detail


def test_an_equation_with_no_error_has_a_total_with_no_interval(shared):
    equation = {"target": "y", "intercept": {"estimate": 1}, "terms": [{"column": "x", "estimate": 10}]}
    model_id = ok(shared.post("/v1/models/from-equation", json=equation), 201)["id"]
    answer = shared.post(f"/v1/models/{model_id}/predictions", json={"rows": ROWS, "total": True, "percentiles": [80]})

    assert ok(answer)["total"] == {"estimate": 133, "lower": None, "upper": None, "percentiles": {"80": None}}


def test_chances_have_no_total(shared):
    dataset_id = upload(shared, {"x": list(range(12)), "y": [0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1]})
    path = f"/v1/models/{fit(shared, dataset_id, method='logistic')}/predictions"

    assert "a chance" in refused(shared.post(path, json={"rows": ROWS, "total": True}), 422, "invalid_request")
