"""Correcting data, carrying choices from screen to screen, and refitting."""

import json

import pytest

from tests.server.web.browser.analyst import analyst_at
from tests.server.web.browser.serving import serving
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
