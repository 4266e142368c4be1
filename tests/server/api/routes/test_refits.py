"""Refits, and the changes between two models."""

import threading

import numpy as np
import pytest

from costline.reports.html.changes import changes_section
from costline.server.jobs import running
from costline.server.schemas.models import Changes
from costline.server.storage.migrations.versions import r0005_asked_of_older_models
from tests.support.calls import compare, every, fit, ok, refused, study, submit, upload
from tests.support.in_process import run_revision
from tests.support.projects import coefficients, in_money, least_squares, projects, refit, warned
from tests.support.service import ESTIMATE_KEY, bearer

OLD, NEW = list(range(12)), [14, 13, 12, *range(11, -1, -1)]
TURNKEY = [{"row": 4, "reason": "Turnkey"}]
LEVEL = {"priors": [{"kind": "level", "mean": 200, "cv": 0.02}]}


def without(numbers, *gone):
    return [number for number in numbers if number not in gone]


def with_cell(columns, name, row, value):
    return columns | {name: [value if at == row else cell for at, cell in enumerate(columns[name], start=1)]}


def changes(client, model_id, before):
    return ok(client.get(f"/v1/models/{model_id}/changes", params={"from": before}))


def left_out(model):
    return [row for entry in model["rows"]["left_out"] for row in entry["rows"]]


@pytest.mark.parametrize(("named_before", "named_after"), [(True, True), (False, False), (True, False), (False, True)])
def test_exclusions_and_test_rows_follow_their_projects(shared, named_before, named_after):
    first = fit(shared, upload(shared, projects(OLD, named_before)), exclude=TURNKEY, validation={"test_rows": [1, 6]})
    model = ok(refit(shared, first, upload(shared, projects(NEW, named_after))), 201)

    assert coefficients(model) == least_squares(without(NEW, 3, 0, 5))
    assert (model["refit_of"], left_out(model), model["rows"]["test_rows"]) == (first, [12], [10, 15])
    assert changes(shared, model["id"], first)["rows"] == {"added": 3, "removed": 0, "changed": 0, "unchanged": 11}


@pytest.mark.parametrize(("column", "value"), [("y", 1.5), ("project", "Renamed"), ("project", " PLANT  3")])
def test_a_corrected_or_renamed_project_stays_out(shared, column, value):
    first = fit(shared, upload(shared, projects(OLD)), exclude=TURNKEY)
    model = ok(refit(shared, first, upload(shared, with_cell(projects(NEW), column, 12, value))), 201)

    assert coefficients(model) == least_squares(without(NEW, 3))


@pytest.mark.parametrize(
    ("named", "columns"),
    [
        (True, projects(without(NEW, 3))),
        (True, with_cell(projects(NEW), "project", 1, "Plant 3")),
        (True, projects(NEW) | {"project": projects(range(15))["project"]}),
        (False, with_cell(projects(NEW, False), "y", 12, 1.5)),
        (False, projects([*NEW, 3], False)),
    ],
    ids=["gone", "a namesake", "renumbered", "corrected without a name", "a twin"],
)
def test_an_exclusion_in_doubt_is_refused_with_a_way_out(shared, named, columns):
    first, dataset_id = fit(shared, upload(shared, projects(OLD, named)), exclude=TURNKEY), upload(shared, columns)
    detail = refused(refit(shared, first, dataset_id), 422, "invalid_request")

    assert "excluded row 4" in detail and ("Plant 3" in detail) == named
    assert left_out(ok(refit(shared, first, dataset_id, forget_rows=[4], exclude=[{"row": 2}]), 201)) == [2]


@pytest.mark.parametrize(("asked", "then"), [(None, 10), ("loo", "loo"), (4, 4), (0, 0)])
def test_folds_and_penalties_are_chosen_again_unless_the_caller_chose(shared, asked, then):
    options, dataset_id = {"method": "ridge", "validation": {"folds": asked}}, upload(shared, projects(range(40)))
    first = fit(shared, upload(shared, projects(OLD)), **options)
    between = ok(refit(shared, first, upload(shared, projects(NEW))), 201)
    model = ok(refit(shared, between["id"], dataset_id), 201)
    afresh = ok(shared.post("/v1/models", json=study(dataset_id, **options)), 201)

    assert model["spec"]["validation"]["folds"] == then
    assert (model["details"], model["coefficients"]) == (afresh["details"], afresh["coefficients"])


def test_a_comparisons_own_exclusions_are_made_again_among_the_new_rows(shared):
    request = study(upload(shared, with_cell(projects(OLD), "y", 2, 0)), exclude=TURNKEY)
    first = ok(shared.post("/v1/comparisons", json=request), 201)["recommendation"]["model_id"]
    slips = with_cell(with_cell(projects(NEW), "y", 1, 0), "y", 2, 250_000)
    model = ok(refit(shared, first, upload(shared, slips)), 201)
    again = ok(refit(shared, model["id"], upload(shared, projects(NEW))), 201)

    assert left_out(ok(shared.get(f"/v1/models/{first}"))) == [4, 2]
    assert left_out(model) == [12, 1, 2] and "Plant 13" in warned(model)["rows_dropped"]
    assert left_out(again) == [12]


@pytest.mark.parametrize("stored_by", ["this version", "0.1.0", "0.1.0, with its comparison deleted"])
def test_a_row_lost_to_another_candidates_gap_comes_back(shared, stored_by):
    dataset_id = upload(shared, projects(OLD) | {"z": [None, *range(11)]})
    request = study(dataset_id, exclude=TURNKEY, candidates=[{}, {"predictors": ["z"]}])
    comparison = ok(shared.post("/v1/comparisons", json=request), 201)
    first = comparison["recommendation"]["model_id"]
    if "0.1.0" in stored_by:
        with shared.app.state.service.workspace.database.write() as connection:
            connection.exec_driver_sql("UPDATE models SET asked = NULL WHERE id = ?", (first,))
    if "deleted" in stored_by:
        shared.delete(f"/v1/comparisons/{comparison['id']}")
    run_revision(shared.app.state.service.workspace.database, r0005_asked_of_older_models)
    model = ok(refit(shared, first, upload(shared, projects(range(40)))), 201)

    assert left_out(ok(shared.get(f"/v1/models/{first}"))) == [4, 1]
    assert coefficients(model) == least_squares(without(range(40), 3))
    assert model["spec"]["validation"]["folds"] == 10


def test_constraints_and_updates_carry_over_also_in_a_job(shared):
    def updated_twice(dataset_id):
        id = fit(shared, dataset_id, predictors=[{"column": "x", "bounds": [0, 2.5]}])
        for _ in range(2):
            id = ok(shared.post(f"/v1/models/{id}/updates", json=LEVEL), 201)["id"]
        return ok(shared.get(f"/v1/models/{id}"))

    first, dataset_id = updated_twice(upload(shared, projects(OLD))), upload(shared, projects(NEW))
    job = submit(shared, {"dataset_id": dataset_id}, f"/v1/models/{first['id']}/refits")
    running.run(shared.app.state.service.workspace, job.rpartition("/")[2], threading.Event())
    model = ok(shared.get(ok(shared.get(job))["result_url"]))

    assert model["coefficients"] == updated_twice(dataset_id)["coefficients"] != first["coefficients"]
    assert model["refit_of"] == first["id"]
    assert ok(shared.get(f"/v1/models/{model['parent_id']}"))["refit_of"] == first["parent_id"]
    assert shared.delete(f"/v1/datasets/{first['dataset_id']}?cascade=true").status_code == 204
    ok(shared.get(f"/v1/models/{model['id']}"))


def test_what_cannot_be_repeated_is_refused_and_stores_nothing(shared):
    first = fit(shared, upload(shared, projects(OLD) | {"band": ["A", "B", "C"] * 4}), predictors=["x", "band"])
    belief = {"priors": [{"kind": "analogy", "inputs": {"x": 50, "band": "C"}, "actual": 170, "cv": 0.1}]}
    update = ok(shared.post(f"/v1/models/{first}/updates", json=belief), 201)["id"]
    equation = {"target": "y", "intercept": {"estimate": 3}}
    published = ok(shared.post("/v1/models/from-equation", json=equation), 201)["id"]
    fewer_levels = upload(shared, projects(OLD) | {"band": ["A", "B"] * 6})
    worded = upload(shared, projects(OLD) | {"x": ["small", "large", "huge"] * 4, "band": ["A", "B"] * 6})
    stored = len(every(shared, "/v1/models"))

    assert update in refused(refit(shared, update, fewer_levels), 422, "unknown_category")
    assert "published" in refused(refit(shared, published, fewer_levels), 422, "invalid_request")
    assert "'x' held numbers" in refused(refit(shared, first, worded), 422, "invalid_request")
    refused(refit(shared, first, upload(shared, projects(OLD))), 422, "unknown_column")
    assert len(every(shared, "/v1/models")) == stored


def test_a_change_of_money_is_said_and_stated_amounts_do_not_cross_it(shared):
    before = in_money(shared, upload(shared, projects(OLD)), y=("$M", 2020))
    after = in_money(shared, upload(shared, projects(NEW)), y=("$M", 2024))
    first, slope = fit(shared, before), [{"column": "x", "fixed": 0.9}]
    model = ok(refit(shared, first, after), 201)
    differences = changes(shared, model["id"], first)
    update = ok(shared.post(f"/v1/models/{first}/updates", json=LEVEL), 201)["id"]

    assert model["base_year"] == 2024
    for answer in (model, differences):
        assert "$M of 2020 and is now in $M of 2024" in warned(answer)["value_changed"]
    assert differences["typical"]["change"] is None
    assert not any(one["comparable"] for one in differences["coefficients"])
    assert "no stated unit" in warned(ok(refit(shared, first, upload(shared, projects(NEW))), 201))["value_changed"]
    assert "priors" in refused(refit(shared, update, after), 422, "invalid_request")
    assert "'x'" in refused(refit(shared, fit(shared, before, predictors=slope), after), 422, "invalid_request")
    ok(refit(shared, fit(shared, before, predictors=slope, form="power"), after), 201)


def test_an_estimate_key_learns_no_name_from_a_refit_to_data_without_names(shared):
    first = fit(shared, upload(shared, projects(OLD)), exclude=[{"label": "Plant 3", "reason": "Plant 3 was turnkey"}])
    update = ok(shared.post(f"/v1/models/{first}/updates", json=LEVEL), 201)["id"]
    for columns in (projects(NEW, False), projects(NEW)):
        model = ok(refit(shared, update, upload(shared, columns)), 201)
        for id in (model["id"], model["parent_id"]):
            assert "Plant 3 was turnkey" in shared.get(f"/v1/models/{id}").text
            assert "Plant" not in str(ok(shared.get(f"/v1/models/{id}", headers=bearer(ESTIMATE_KEY))))


@pytest.mark.parametrize("named", [True, False])
def test_changes_count_rows_and_estimate_one_item_with_both_models(shared, named):
    old, new = projects(OLD, named), with_cell(projects(without(NEW, 0, 1), named), "y", 5, 300)
    first = fit(shared, upload(shared, old))
    model = ok(refit(shared, first, upload(shared, new)), 201)
    answer = ok(shared.get(f"/v1/models/{model['id']}/changes"))
    (before, covariance), after = np.polyfit(old["x"], old["y"], 1, cov=True), np.polyfit(new["x"], new["y"], 1)
    middle, slope, typical = np.median(new["x"]), answer["coefficients"][1], answer["typical"]

    assert answer["rows"] == {"added": 3, "removed": 2, "changed": 1, "unchanged": 9}
    assert [slope["before"], slope["after"]] == pytest.approx([before[0], after[0]])
    assert slope["before_std_error"] == pytest.approx(covariance[0, 0] ** 0.5)
    assert typical["inputs"] == {"x": middle}
    assert [typical["before"], typical["after"]] == pytest.approx([np.polyval(one, middle) for one in (before, after)])
    assert answer["metrics"]["after"] == model["metrics"]


def test_changes_between_any_two_models_of_one_target(shared):
    hostile = "<script>x</script>"
    columns = projects(OLD) | {hostile: ["B", "C", "C"] * 4, "late": [True, False] * 6}
    columns["done"] = [f"20{10 + row}-0{1 + row * 5 % 9}-15" for row in OLD]
    dataset_id = upload(shared, columns)
    first = fit(shared, dataset_id, predictors=["x", hostile, "late", "done"])
    rebased = fit(shared, dataset_id, predictors=["x", {"column": hostile, "reference": "C"}], exclude=TURNKEY)
    answer = changes(shared, rebased, first)
    section = changes_section(Changes(**answer))
    equation = {"target": "Y", "intercept": {"estimate": 20}, "terms": [{"column": "X", "estimate": 3}]}
    published = changes(shared, first, ok(shared.post("/v1/models/from-equation", json=equation), 201)["id"])

    assert [one["term"] for one in answer["coefficients"] if one["comparable"]] == ["x"]
    assert answer["rows"] == {"added": 0, "removed": 1, "changed": 0, "unchanged": 11}
    assert answer["typical"]["before"] > 0 and section.count("<svg") == 2
    assert "<script>" not in section and "&lt;script&gt;" in section
    assert published["typical"]["before"] == pytest.approx(20 + 3 * published["typical"]["inputs"]["x"])
    assert (published["rows"]["added"], published["coefficients"][1]["before"]) == (12, 3)
    in_logs = changes(
        shared, fit(shared, dataset_id, form="exponential"), compare(shared, dataset_id)["recommendation"]["model_id"]
    )
    assert not any(one["comparable"] for one in in_logs["coefficients"])
    other = fit(shared, dataset_id, target="x", predictors=["y"])
    refused(shared.get(f"/v1/models/{first}/changes?from={other}"), 422, "invalid_request")
    refused(shared.get(f"/v1/models/{first}/changes"), 422, "invalid_request")
