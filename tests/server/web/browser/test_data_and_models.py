"""Correcting data, carrying choices from screen to screen, refitting, and adding what one knows."""

import json

import pytest

from tests.server.web.browser.analyst import analyst_at
from tests.server.web.browser.serving import serving
from tests.server.web.plain import shown
from tests.support.calls import every, fit, ok, upload
from tests.support.projects import coefficients, least_squares, projects


@pytest.fixture(scope="module")
def api(database):
    with serving(database_url=database) as server:
        yield server.api


@pytest.fixture
def analyst(page, api):
    with analyst_at(page, str(api.base_url)) as analyst:
        yield analyst


def column(api, analyst, name):
    return [row[name] for row in every(api, f"/v1/datasets/{analyst.id}/rows")]


def as_csv(columns):
    return "\n".join(",".join(map(str, line)) for line in [columns, *zip(*columns.values(), strict=True)])


def click_cell(analyst, row, place):
    analyst.page.locator(".grid tbody tr").nth(row - 1).locator("button").nth(place - 1).click()
    analyst.page.wait_for_url("**/steps/correct?*")
    return analyst.settle()


def test_a_clicked_cell_is_shown_and_then_read_as_its_file_was(analyst, api):
    analyst.drop("name;mass;cost;share\nAsh;1.200,50;$10;80%\nElm;900,25;$20;70%\nFir;1.100,75;$30;90%\n")
    assert "In row 2, Elm, mass holds 900.25." in click_cell(analyst, 2, 2).text
    analyst.fill({"New value": "2.350,0"}).press("Apply")
    assert column(api, analyst, "mass") == [1200.5, 2350, 1100.75]

    click_cell(analyst, 1, 3).fill({"New value": "£20"}).press("Apply")
    assert "written with $" in analyst.fault_at("New value")
    analyst.choose("Column", "share").fill({"New value": "85"}).press("Apply")
    assert "Write 85%" in analyst.fault_at("New value")
    analyst.fill({"New value": "85%"}).press("Apply")
    assert column(api, analyst, "share") == [0.85, 0.7, 0.9]
    assert "The 2 steps that made it" in analyst.text


def test_the_row_that_a_warning_names_is_the_one_that_is_corrected(analyst, api):
    analyst.drop("Past projects\n\nname,x,cost\nAsh,1,10\nElm,2,TBD\nFir,3,30\nOak,4,45\nYew,5,50\n")
    assert "'TBD' in row 2 (line 5)" in analyst.text
    analyst.press("Correct a cell").fill({"Project": "2"}).choose("Column", "cost")
    assert "In row 2, Elm, cost holds nothing." in analyst.text
    assert column(api, analyst.fill({"New value": "20"}).press("Apply"), "cost") == [10, 20, 30, 45, 50]


def test_the_target_and_the_ticks_outlive_steps_and_back_stores_nothing_more(analyst, api):
    rows = [{"cost": 9 * n + n % 4, "mass": 3 * n + n % 5, "span": n * n % 17 + n, "crew": n % 7} for n in range(1, 20)]
    analyst.drop(json.dumps(rows), "ships.json").choose("Estimate this column", "span")
    analyst.field("mass").check()
    for name in ("cost", "crew"):
        analyst.field(name).uncheck()
    filtered = analyst.press("Choose comparable projects", "crew").fill({"crew from": "1"}).press("Apply").id
    count = len(every(api, "/v1/datasets"))
    analyst.page.go_back()
    assert analyst.settle().press("Apply").id == filtered
    assert len(every(api, "/v1/datasets")) == count

    click_cell(analyst.press("See every row"), 1, 1).fill({"New value": "11"}).press("Apply")
    assert analyst.field("Estimate this column").input_value() == "span"
    assert [analyst.field(name).is_checked() for name in ("mass", "cost", "crew")] == [True, False, False]


def test_what_is_too_long_to_show_leaves_a_sign(analyst, api):
    costs = [10 + n * 7 % 101 for n in range(600)]
    columns = {f"x{k}": [(n * (k + 3)) % 53 for n in range(600)] for k in range(15)}
    columns |= {"site": [f"S{n % 550}" for n in range(600)], "cost": costs, "cost_with_tax": [1.2 * c for c in costs]}
    analyst.open(f"/app/datasets/{upload(api, columns)}?target=cost")
    assert "cost_with_tax" in analyst.page.get_by_text("Flagged below").inner_text()

    assert "550 labels are too many to list" in analyst.press("Choose comparable projects", "site").text
    analyst.fill({"Keep these of site": "S3\nS549"}).press("Apply")
    assert column(api, analyst, "site") == ["S3", "S549", "S3"]


def test_a_refit_asks_what_becomes_of_the_projects_that_were_left_out(analyst, api):
    model = fit(api, upload(api, projects(range(12))), exclude=[{"row": row, "reason": "Odd"} for row in (1, 2, 3)])
    # The first has gone, the second has another name and cost, and the third is corrected.
    later = projects(range(1, 14))
    later["project"][0], later["y"][0], later["y"][1] = "Renamed", 5, 150
    analyst.open(f"/app/models/{model}/refit").press("Bring the file")
    analyst.drop(as_csv(later)).press("Read it", "Fit it again")
    assert analyst.fault_at("What becomes of it") == "Say what becomes of it."

    for place, fate in enumerate(
        ["It has gone, or may be used now", "It is here, and must still be left out", "Use it now"]
    ):
        analyst.choose("What becomes of it", fate, place)
    analyst.fill({"If left out, it is now": "Renamed"}, place=1).press("Fit it again")
    refitted = ok(api.get(f"/v1/models/{analyst.id}"))
    assert [(one["label"], one["reason"]) for one in refitted["spec"]["exclude"]] == [("Renamed", "Odd")]
    assert refitted["rows"]["train"] == 12


def test_new_projects_alone_are_added_to_the_old_and_prepared_with_them(analyst, api):
    steps = {"steps": [{"kind": "formula", "column": "y", "formula": "y / 1000"}]}
    model = fit(
        api, ok(api.post(f"/v1/datasets/{upload(api, projects(range(10)))}/derivations", json=steps), 201)["id"]
    )
    for new in (range(10, 13), range(13, 15)):
        analyst.open(f"/app/upload?refit={model}").drop(as_csv(projects(new))).press("Read it")
        analyst.choose("Prepare it", "Yes, repeat the steps that made the model’s data").press("Fit it again")
        assert "This data lacks" in analyst.text
        model = analyst.press("Add its rows to the old ones", "Apply", "Fit it again").id
        assert [1000 * one for one in coefficients(ok(api.get(f"/v1/models/{model}")))] == least_squares(
            range(new.stop)
        )


def test_rows_are_added_by_typing_or_from_a_file_on_the_way_to_a_refit(analyst, api):
    model, typed = fit(api, upload(api, projects(range(8)))), {name: str(one[0]) for name, one in projects([8]).items()}
    analyst.open(f"/app/models/{model}/refit").press("add new projects to the model’s data", "Or type one project")
    analyst.fill(typed | {"x": "lots"}).press("Apply")
    assert "cannot be read" in analyst.fault_at("x")
    analyst.fill({"x": f"{float(typed['x']):.4f}", "y": f"{float(typed['y']):.4f}"}).press("Apply")
    assert "On 1 project that it had not seen" in analyst.text

    analyst.press("Fit it again", "Refresh with new actuals", "add new projects to the model’s data")
    analyst.drop(as_csv(projects([9, 10]))).press("Apply", "Fit it again")
    assert coefficients(ok(api.get(f"/v1/models/{analyst.id}"))) == least_squares(range(11))


def test_one_new_category_leaves_the_other_actuals_checked(analyst, api):
    sites = ["coast", "inland"] * 6 + ["island"]
    model = fit(api, upload(api, projects(range(10)) | {"site": sites[:10]}), predictors=["x", "site"])
    analyst.open(f"/app/models/{model}/refit?dataset_id={upload(api, projects(range(13)) | {'site': sites})}")

    assert "On 2 projects that it had not seen" in analyst.text
    assert "Not scored: 'site' is 'island' in row 13" in analyst.text


def test_only_knowledge_that_can_be_weighed_is_asked_for(analyst, api):
    bare = {"target": "y", "intercept": {"estimate": 3}, "terms": [{"column": "x", "estimate": 2}]}
    published = ok(api.post("/v1/models/from-equation", json=bare), 201)["id"]
    assert "Add what you know" not in analyst.open(f"/app/models/{published}").text

    dataset = upload(api, projects(range(12)) | {"z": [n * 5 % 7 for n in range(12)]})
    held = fit(api, dataset, predictors=[{"column": "x", "bounds": [None, 1]}, "z"])
    analyst.open(f"/app/models/{held}").press("Add what you know").choose("I know", "About what a coefficient is")
    assert [one[:2] for one in analyst.field("Coefficient of").locator("option").all_inner_texts()] == ["z,"]

    fit(api, upload(api, projects(range(11))), name="Last year")
    analyst.open(f"/app/models/{fit(api, dataset)}/priors").choose("I know", "Another model of the same kind")
    analyst.field("Model").select_option(analyst.page.locator("option", has_text="Last year").get_attribute("value"))
    assert "no new evidence" in analyst.press("Update the model").fault_at("Model")


def test_a_lot_has_figures_for_one_unit_and_for_the_whole(analyst, api):
    curve = {"target": "y", "form": "unit_curve", "lots": {"first_unit": "first", "last_unit": "last"}, "cv": 0.1}
    curve |= {"multiplier": {"estimate": 10}, "learning": {"estimate": -0.2}}
    model = ok(api.post("/v1/models/from-equation", json=curve), 201)["id"]
    asked = {"rows": [{"first": 5, "last": 24}], "total": True}
    total = ok(api.post(f"/v1/models/{model}/predictions", json=asked))["total"]
    figures = analyst.open(f"/app/models/{model}?first=5&last=24").headlines

    assert shown(figures["Estimate of y for one unit"]) == pytest.approx(total["estimate"] / 20, rel=1e-3)
    ends = map(shown, figures["80% interval for the whole lot"].split(" to "))
    assert list(ends) == pytest.approx([total["lower"], total["upper"]], rel=1e-3)
    assert "reversed in this item" in analyst.fill({"last": "2"}).press("Estimate").fault_at("last")


def test_a_refusal_names_a_control_that_mends_it(analyst, api):
    dataset = upload(api, {"x": [1, 2, 3, 4, 5, 6, 7, 8], "late": [False] * 4 + [True] * 4})
    analyst.open(f"/app/datasets/{dataset}/fit?target=late&use=x").choose("Method", "Logistic").press("Fit")
    assert "add a penalty: “Ridge penalty”" in analyst.text

    analyst.press("Tuning").fill({"Ridge penalty": "0.01"}).press("Fit")
    assert ok(api.get(f"/v1/models/{analyst.id}"))["spec"]["method"]["l2"] == 0.01
