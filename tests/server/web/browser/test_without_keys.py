"""An analyst's work on their own machine."""

import shutil
import threading
from zipfile import is_zipfile

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from costline.errors import Refusal
from costline.server.jobs import running
from costline.server.schemas.problems import Problem
from tests.server.web.browser.analyst import analyst_at
from tests.server.web.browser.serving import serving
from tests.server.web.plain import shown
from tests.support.calls import every, fit, ok, upload
from tests.support.examples import ROOT
from tests.support.projects import coefficients, least_squares, projects
from tests.support.typing_in_calc import edited


@pytest.fixture(scope="module")
def served(database):
    with serving(database_url=database) as server:
        yield server


@pytest.fixture
def api(served):
    return served.api


@pytest.fixture
def analyst(page, api):
    with analyst_at(page, str(api.base_url)) as analyst:
        yield analyst


def estimate_on(analyst):
    return shown(next(iter(analyst.headlines.values())))


def test_three_screens_lead_from_a_dropped_file_to_the_apis_estimate(analyst, api):
    analyst.drop((ROOT / "examples/software_sustainment.csv").read_text())
    assert analyst.field("Estimate this column").input_value() == "hours"
    assert [analyst.field(name).is_checked() for name in ("software_changes", "release")] == [True, False]

    analyst.press("Find the best model").fill({"software_changes": "1,200", "duration_months": "12"})
    expect(analyst.page.locator("#estimate")).to_contain_class("stale")
    analyst.press("Estimate")
    rows = [{"software_changes": 1200, "duration_months": 12}]
    (answer,) = ok(api.post(f"/v1/models/{analyst.id}/predictions", json={"rows": rows}))["predictions"]
    figures = [estimate_on(analyst), *map(shown, analyst.headlines["80% interval"].split(" to "))]
    assert figures == pytest.approx([answer[name] for name in ("estimate", "lower", "upper")], rel=1e-3)

    assert is_zipfile(analyst.download("Excel workbook"))
    assert estimate_on(analyst.press("Report")) == figures[0]


def test_a_refused_file_is_put_right_and_prepared(analyst, api):
    analyst.drop("year\tprice\n" + "".join(f"{2019 + n}\t{n + 1},000\n" for n in range(5)))
    assert "Decimal mark" in analyst.fault_at("Decimal mark")
    analyst.choose("Decimal mark", "Point: 1,200.5").press("Read it")

    analyst.press("Choose comparable projects", "price").fill({"price from": "2,000"}).press("Apply")
    analyst.press("Work out a column").fill({"Name of the column": "cost", "Formula": "prize / 10"}).press("Apply")
    assert "Did you mean 'price'?" in analyst.fault_at("Formula")
    expect(analyst.field("Formula")).to_be_focused()
    analyst.fill({"Formula": "price / 10"}).press("Apply", "Adjust for inflation")
    analyst.fill({"They are in the money of": "year", "Base year": "2023"}).press("Apply")

    lines = [line.split(",") for line in (ROOT / "examples/us_price_indices.csv").read_text().splitlines()[1:]]
    index = {int(year): float(level) for year, level, _ in lines}
    expected = [100 * (year - 2018) * index[2023] / index[year] for year in range(2020, 2024)]
    assert [row["cost"] for row in every(api, f"/v1/datasets/{analyst.id}/rows")] == pytest.approx(expected)


def test_options_outlive_a_reload_and_back_and_a_double_click_fits_once(analyst, api):
    dataset = upload(api, projects(range(12)))
    analyst.open(f"/app/datasets/{dataset}?target=y").press("More options")
    analyst.choose("Form", "Power").fill({"At most": "0.5"}).press("Leave projects out").fill({"Project": "Plant 3"})
    analyst.page.wait_for_function("() => String(history.state?.typed).includes('Plant 3')")
    analyst.page.reload()
    analyst.settle().control("Fit").dblclick()
    analyst.page.wait_for_url("**/models/*")

    (model,) = ok(api.get("/v1/models", params={"dataset_id": dataset}))["items"]
    assert (model["form"], coefficients(model)[1], model["rows"]["train"]) == ("power", 0.5, 11)
    analyst.page.go_back()
    assert analyst.settle().field("At most").input_value() == "0.5"


def test_a_published_equation_and_a_prior(analyst):
    analyst.press("Enter a published equation")
    analyst.fill({"What it estimates": "cost", "Multiplier": "2.5", "Input x": "matches", "Exponent": "0.5"})
    analyst.fill({"Percentage error": "30", "Projects that it was fitted to": "12"}).press("Save the equation")
    assert "Type 30%" in analyst.fault_at("Percentage error")
    analyst.fill({"Percentage error": "30%"}).press("Save the equation")
    assert estimate_on(analyst.fill({"matches": "1,600"}).press("Estimate")) == 2.5 * 40

    analyst.press("Add what you know").choose("I know", "What a similar item cost")
    analyst.fill({"matches": "1,600", "Its cost": "120", "Give or take": "10%"}).press("Update the model")
    assert 105 < estimate_on(analyst.fill({"matches": "1,600"}).press("Estimate")) < 120


def test_building_a_project(analyst, api):
    line = fit(api, upload(api), name="Line")
    curve = {"name": "Curve", "target": "y", "form": "unit_curve", "lots": {"first_unit": "first", "last_unit": "last"}}
    curve |= {"multiplier": {"estimate": 10}, "learning": {"estimate": -0.2}, "cv": 0.1}
    lots = ok(api.post("/v1/models/from-equation", json=curve), 201)["id"]

    analyst.open(f"/app/draft?model={line}").fill({"Name": "Design", "Value": "size", "Budget at": "70%"})
    analyst.press("Add a shared input").fill({"Name": "size"}).choose("Given as", "Anywhere in a range")
    analyst.fill({"Low": "2", "High": "4"}).press("Add an element").fill({"Name": "Build"})
    analyst.choose("Its cost is", "From a model").choose("Model", "Curve").fill({"first": "1", "last": "6"})
    analyst.press("Add another lot").fill({"first": "7", "last": "18"}, place=1).press("When it is spent")
    analyst.choose("Spread", "In shares that I give").fill({"First year": "2030", "Each year’s share": "25%,75%"})
    analyst.press("Add an element").fill({"Name": "Retest"}).choose("Given as", "Low, likely and high")
    analyst.fill({"Low": "900", "Most likely": "1,000", "High": "1,500"}).press("Risk and quantity")
    analyst.fill({"Chance that it happens": "20%"}).press("Add an element")
    analyst.fill({"Name": "Fee", "Value": "0.1 * Build"}).press("Try it")
    tried = analyst.headlines
    analyst.press("Save the estimate")

    runs, quote = [{"first": 1, "last": 6}, {"first": 7, "last": 18}], {"low": 900, "mode": 1000, "high": 1500}
    elements = [
        {"name": "Design", "model": line, "inputs": {"x": "size"}},
        {"name": "Build", "model": lots, "rows": runs, "spend": {"start": 2030, "profile": [0.25, 0.75]}},
        {"name": "Retest", "cost": {"distribution": "triangular", **quote}, "probability": 0.2},
        {"name": "Fee", "cost": "0.1 * Build"},
    ]
    request = {"inputs": {"size": {"distribution": "uniform", "low": 2, "high": 4}}, "elements": elements}
    expected = ok(api.post("/v1/estimates/previews", json=request | {"fund_at": 70}))
    assert ok(api.get(f"/v1/estimates/{analyst.id}"))["spec"] == expected["spec"]
    assert analyst.headlines == tried
    assert shown(tried["Budget, P70"]) == pytest.approx(expected["total"]["funded"], rel=1e-3)
    assert is_zipfile(analyst.download("Excel workbook"))


def test_a_draft_outlives_a_reload_and_an_old_answer_is_marked(analyst):
    analyst.open("/app/draft").fill({"Name": "Wing", "Value": "5"}).press("Try it", "Wing").fill({"Value": "7"})
    analyst.page.wait_for_function("() => history.state.typed.some(([, text]) => text === '7')")
    analyst.page.reload()

    assert shown(analyst.settle().press("Try it").headlines["Point estimate"]) == 7
    expect(analyst.fill({"Budget at": "50"}).page.locator("#results")).to_contain_class("stale")


def test_approve_score_refit_and_approve_again(analyst, api):
    first = fit(api, upload(api, projects(range(10))))
    ok(api.post("/v1/datasets", json={"name": "This year", "columns": projects(range(14))}), 201)
    analyst.open(f"/app/models/{first}").press("Approve").fill({"Name in the library": "plants"}).press("File it")
    analyst.press("Refresh with new actuals").choose("The data, with both old and new projects", "This year")

    assert "On 4 projects that it had not seen" in analyst.press("Check the model on the new projects").text
    assert "4 added" in analyst.press("Fit it again").text
    assert "Version 2 is approved" in analyst.press("Approve", "File it").text
    assert coefficients(ok(api.get("/v1/models/plants@approved"))) == least_squares(range(14))


def test_long_work_shows_progress_can_be_cancelled_and_returns_to_its_form(analyst, served, as_jobs):
    dataset = upload(served.api)
    analyst.open(f"/app/datasets/{dataset}/fit?target=y&use=x").choose("Form", "Linear").press("Fit")
    served.workspace.jobs.advance(analyst.id, 0.4)
    expect(analyst.page.locator("#progress")).to_contain_text("40% done")
    assert "cancelled" in analyst.press("Cancel").text

    analyst.press("Fit")
    served.workspace.jobs.end(
        analyst.id, "failed", Problem.of(Refusal("too_few_rows", "'y' has too few rows.", path=("target",)))
    )
    expect(analyst.field("Form")).to_have_value("linear")
    assert analyst.settle().fault_at("Estimate this column") == "'y' has too few rows."

    running.run(served.workspace, analyst.press("Fit").id, threading.Event())
    analyst.page.wait_for_url("**/models/*")
    assert estimate_on(analyst.settle()) == 30.8


def test_estimating_and_deleting_by_keyboard(analyst, api):
    def reach(target):
        for _ in range(60):
            analyst.page.keyboard.press("Tab")
            if target.evaluate("one => one === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {target}")

    def enter():
        with analyst.page.expect_navigation():
            analyst.page.keyboard.press("Enter")
        return analyst.settle()

    dataset = upload(api, {"x": [1, 2, 3, 4, 5, 6], "cost": [12, 19, 33, 38, 52, 58]})
    reach(analyst.open(f"/app/datasets/{dataset}").control("Find the best model"))
    reach(enter().field("x"))
    analyst.page.keyboard.type("5")
    assert "With x = 5." in enter().text

    model = f"/v1/models/{analyst.id}"
    reach(analyst.control("Delete"))
    reach(enter().control("Delete them all"))
    assert api.get(model).status_code == 200
    enter()
    assert api.get(model).status_code == 404


def breakdown():
    """100 lines in three levels. Each part has one firm price, and its names repeat in every other."""
    lines = ["WBS,Name,Low,Most likely,High"]
    for top, system in enumerate(["Air vehicle", "Ground segment", "Training", "Support"], 1):
        lines.append(f"{top},{system},,,")
        for middle, part in enumerate(["Design", "Build", "Test", "Integration"], 1):
            lines += [f"{top}.{middle},{part},,,", f"{top}.{middle}.1,Licences,,20,"]
            for last in range(2, 6):
                cost = 10 * (top + middle + last)
                lines.append(f"{top}.{middle}.{last},Package {last},{cost - 10},{cost},{cost + 40}")
    return lines


def test_a_breakdown_is_edited_in_a_spreadsheet_and_its_revision_says_what_changed(analyst, api, page, tmp_path):
    lines = breakdown()
    assert len(lines) == 1 + 100
    first = analyst.press("Projects").drop("\n".join(lines), "Trainer.csv").id
    workbook = shutil.copy(analyst.download("Excel workbook"), tmp_path / "Trainer.xlsx")

    sheet = load_workbook(workbook)["Elements"]
    column = {cell.value: cell.column_letter for cell in sheet[1]}
    row = {cell.value: cell.row for cell in sheet[column["WBS"]]}
    code, name, low, cost, high = (column[one] for one in ("WBS", "Name", "Low", "Most likely", "High"))
    # A firm price rises by 25, a whole range falls by 30, and a line of 45 is added.
    cells = {f"{cost}{row['2.3.1']}": "=20+25"}
    cells |= {f"{at}{row['4.4.5']}": value for at, value in ((low, 90), (cost, 100), (high, 140))}
    cells |= {f"{code}102": "3.2.6", f"{name}102": "Simulator", f"{cost}102": 45}
    saved = edited(workbook, "Elements", cells, tmp_path / "office")

    with page.expect_response(lambda response: "/app/estimates/" in response.url):
        analyst.press("Projects").page.set_input_files("#file", saved)
    page.get_by_role("img", name="Waterfall").wait_for()

    causes = [row.split("\t")[:2] for row in page.locator(".causes").first.locator("tbody tr").all_inner_texts()]
    assert causes == [["Scope", "+45"], ["Inputs", "−5"]]
    assert "The budget is up by 40 " in analyst.settle().text and "Its revisions" in analyst.text
    rows = [row.split("\t") for row in page.locator(".tree").first.locator("tbody tr").all_inner_texts()]
    assert ["2.3.1 Licences", "20.00", "45.00", "+25.00", "Inputs"] in rows
    assert ["3.2.6 Simulator", "–", "45.00", "+45.00", "Added"] in rows
    changes = ok(api.get(f"/v1/estimates/{analyst.id}/changes"))
    assert (changes["from_id"], changes["after"] - changes["before"]) == (first, pytest.approx(40))
    assert sum(bool(one["causes"]) for one in changes["elements"]) == 3
    assert "has been revised" in analyst.press("The estimate before").text
