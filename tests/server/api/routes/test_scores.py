"""A stored model on new actuals."""

import numpy as np
import pytest
from scipy import stats

from tests.support.calls import fit, ok, refused, upload
from tests.support.projects import in_money, projects, warned

OLD, NEW = range(12), range(12, 20)


def as_rows(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def score(client, model_id, **request):
    return client.post(f"/v1/models/{model_id}/scores", json=request)


@pytest.fixture(scope="module")
def model_id(shared):
    return fit(shared, in_money(shared, upload(shared, projects(OLD)), y=("$M", 2020)))


def test_the_misses_are_those_of_the_textbook_interval(shared, model_id):
    old, new = projects(OLD), projects(NEW)
    line, x = stats.linregress(old["x"], old["y"]), np.array(new["x"])
    misses = new["y"] - (line.intercept + line.slope * x)
    variance = line.stderr**2 * 12 * np.var(old["x"])
    scales = np.sqrt(variance * (1 + 1 / 12) + line.stderr**2 * (x - np.mean(old["x"])) ** 2)
    chances = stats.t.cdf(misses / scales, 10)

    answer = ok(score(shared, model_id, rows=as_rows(new)))

    assert [row["miss"] for row in answer["rows"]] == pytest.approx(misses)
    assert [row["percentile"] for row in answer["rows"]] == pytest.approx(100 * chances)
    assert [row["label"] for row in answer["rows"]] == new["project"]
    assert answer["covered"] == np.mean((chances > 0.1) & (chances < 0.9))
    assert answer["metrics"]["mae"] == pytest.approx(np.abs(misses).mean())
    assert answer["unit"] == "$M" and "drift" not in warned(answer)
    assert ok(score(shared, model_id, dataset_id=upload(shared, new)))["rows"] == answer["rows"]


def test_the_models_own_rows_do_not_hide_drift(shared, model_id):
    columns = projects(range(15))
    columns["y"][12:] = [1.4 * cost for cost in columns["y"][12:]]
    dataset_id = upload(shared, columns)
    everything, only_new = (ok(score(shared, model_id, dataset_id=dataset_id, only_new=only)) for only in (False, True))

    assert [row["new"] for row in everything["rows"]] == [False] * 12 + [True] * 3
    assert "3 new rows, actuals run above" in warned(everything)["drift"] and "overfit" in warned(everything)
    assert ([row["row"] for row in only_new["rows"]], only_new["covered"]) == ([13, 14, 15], 0)
    refused(score(shared, model_id, rows=as_rows(projects(OLD)), only_new=True), 422, "too_few_rows")


def test_gaps_are_named_and_what_would_mislead_is_refused(shared, model_id):
    rows = [{"x": 50, "y": None}, {"x": 40, "Y": "141"}, {"x": "heavy", "y": 3}]
    answer, dataset_id = ok(score(shared, model_id, rows=rows)), upload(shared, projects(NEW))

    assert [(row["row"], row["actual"]) for row in answer["rows"]] == [(2, 141)]
    assert "'y' in row 1 and 'x' in row 3" in warned(answer)["rows_dropped"]
    assert "no stated unit" in warned(ok(score(shared, model_id, dataset_id=dataset_id)))["value_changed"]
    refused(score(shared, model_id, dataset_id=in_money(shared, dataset_id, y=("$K", 2020))), 422, "invalid_request")
    refused(score(shared, model_id, dataset_id=upload(shared, {"x": ["a", "b"], "y": [1, 2]})), 422, "invalid_request")
    refused(score(shared, model_id, rows=[{"x": 50}]), 422, "missing_value")
    refused(score(shared, model_id, rows=[]), 422, "invalid_request")
    refused(score(shared, model_id), 422, "invalid_request")


def test_a_model_without_scatter_has_misses_and_no_verdict(shared):
    equation = {"target": "y", "intercept": {"estimate": 20}, "terms": [{"column": "x", "estimate": 3}]}
    published = ok(shared.post("/v1/models/from-equation", json=equation), 201)["id"]
    answer = ok(score(shared, published, rows=[{"x": 10, "y": 500}]))

    assert (answer["rows"][0]["miss"], answer["covered"], answer["warnings"]) == (450, None, [])


@pytest.mark.parametrize(("no", "yes"), [("no", "yes"), (False, True), (0, 1)])
def test_a_logistic_model_is_scored_on_its_classes(shared, no, yes):
    columns = {"x": [0] * 4 + [1] * 4, "y": [no, no, no, yes, no, yes, yes, yes]}
    model_id = fit(shared, upload(shared, columns), method="logistic", validation={"folds": 0})
    rows = [{"x": 0, "y": no}, {"x": 0, "y": no}, {"x": 1, "y": yes}]
    answer = ok(score(shared, model_id, rows=rows))

    assert answer["metrics"]["log_loss"] == pytest.approx(-np.log(0.75))
    assert answer["covered"] is None
    refused(score(shared, model_id, rows=[{"x": 0, "y": "maybe"}]), 422, "unknown_category")
