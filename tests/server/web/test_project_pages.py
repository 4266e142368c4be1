"""Building and copying a project's estimate, with no script."""

import pytest

from tests.reports.catalogue import LOTS, projects
from tests.server.web.plain import Plain, shown
from tests.support.calls import fit, ok, upload


@pytest.fixture(scope="module")
def models(site):
    columns = projects(24)
    dataset = upload(site, columns | {"cum.n": columns["twin"], "cv": columns["power"]})
    drivers = ["cum.n", "cv", "site", "crewed", "started", {"column": "block", "categorical": True}]
    return {
        "mixed": fit(site, dataset, predictors=drivers, weights="trust"),
        "curve": fit(site, dataset, target="unit cost", predictors=[], lots=LOTS, form="unit_curve"),
        "line": fit(site, upload(site), name="Line"),
    }


def everything(site, models):
    index = upload(site, {"fy": [2020, 2021], "raw": [1, 1.1], "outlay": [1.05, 1.2]})
    item = {"cum.n": 12.5, "cv": "weight / 100", "site": "sea", "crewed": True, "started": "2012-02-29", "block": 3}
    normal = {"distribution": "normal", "mean": 4, "sd": 0.1}
    return {
        "name": "All of it",
        "unit": "$M",
        "base_year": 2020,
        "index": {"dataset_id": index, "year": "fy", "raw": "raw", "weighted": "outlay", "future_rate": 0.25},
        "inputs": {
            "weight": {"distribution": "pert", "low": 900, "mode": 1000.125, "high": 1400, "bounds_at": [0, 85]},
            "a.b: c": {"distribution": "lognormal", "median": 2, "cv": 1.5},
            "is_new": False,
            "first": 2021,
            "where": "'air'",
        },
        "elements": [
            {"name": "Air: 1.1", "spend": {"start": 2021, "profile": [0.1, 0.2, 0.7]}, "times": 1.1},
            {"name": "Frame", "parent": "AIR: 1.1", "model": models["mixed"], "inputs": item | {"trust": 2}},
            {"name": "Labels", "model": models["mixed"], "inputs": item | {"site": "where", "block": "2", "stray": 1}},
            {"name": "Twins", "model": models["line"], "inputs": {"x": normal}, "rows": [{}, {}]},
            {"name": "Sisters", "model": models["line"], "inputs": {"x": 2}, "rows": [{"x": normal}, {}, {"x": 5}]},
            {"name": "Lots", "model": models["curve"], "rows": [{"first": 1, "last": 6}, {"first": 7, "last": "9+9"}]},
            {"name": "Formula", "cost": "(300)", "basis": 'Two\nlines, with <b> & "quotes"', "probability": 1},
            {"name": "Difference", "cost": "20-5", "spend": {"start": 2020, "years": 3, "profile": "rayleigh"}},
            {"name": "Phase", "code": "7"},
            {"name": "Care", "code": "7.1", "cost": 3},
            {"name": "Care", "code": "7.10", "cost": "2 * [7.1]"},
            {"name": "Nothing", "cost": 0, "probability": 0, "spend": {"start": 2020, "years": 1}},
            {"name": "Quote", "cost": {"distribution": "triangular", "low": -1, "mode": 0, "high": 1e-7}},
            {"name": "Range", "cost": {"distribution": "uniform", "low": 1, "high": 2, "bounds_at": [2.5, 97.5]}},
            {"name": "Hours", "cost": 9, "unit": "hours", "base_year": 2021, "convert": normal},
            {"name": "Firm", "cost": 9, "then_year": True, "spend": {"start": "first + 1", "years": 2}},
            {"name": "Even", "cost": 9, "spend": {"start": 2021, "years": 2, "profile": "uniform"}},
            {
                "name": "In order",
                "model": models["line"],
                "rows": [{"x": 1}, {"x": 2}],
                "convert": "1 / 1000",
                "spend": {"start": 2021, "years": 2, "profile": "by_row"},
            },
            {"name": "Factor", "cost": "[a.b: c]", "times": {"distribution": "lognormal", "mean": 1, "cv": 0.07}},
        ],
        "correlation": 0,
        "correlations": [{"between": ["Quote", "Range"], "value": -0.5}],
        "trials": 200,
        "seed": 2**63 - 1,
        "percentiles": [0.5, 100 / 3],
        "fund_at": 72.5,
        "budget": 1234.5,
    }


def saved(page):
    assert not page.press("Save the estimate").faults
    return ok(page.client.get(f"/v1/estimates/{page.id}"))


def test_a_copy_with_every_part_opened_and_kept_is_the_same_request(site, models):
    request = everything(site, models)
    original = ok(site.post("/v1/estimates", json=request), 201)
    page = Plain(site, f"/app/estimates/{original['id']}").follow("Change a copy")
    for part in [*({"name": name} for name in request["inputs"]), *request["elements"]]:
        name = part["name"]
        assert not page.press(f"{part.get('code', '')} {name}".strip()).faults
        assert page.value("Name") == name
    copy = saved(page)

    assert copy["id"] != original["id"]
    assert copy["spec"] == original["spec"]
    assert copy["total"] == original["total"]


def test_a_copy_keeps_its_discount_rate(site):
    elements = [{"name": "A", "cost": 103.5, "spend": {"start": 2026, "years": 1}}]
    request = {"elements": elements, "base_year": 2025, "discount_rate": 0.035}
    page = Plain(site, f"/app/estimates/{ok(site.post('/v1/estimates', json=request), 201)['id']}")

    assert "At a real rate of 3.5%, the budget's present value in 2025 is 100.0." in page.text
    assert saved(page.follow("Change a copy"))["spec"]["discount_rate"] == 0.035


def test_a_name_with_stray_spaces_still_opens_its_element(site):
    original = ok(site.post("/v1/estimates", json={"elements": [{"name": " Wing\ntip ", "cost": 5}]}), 201)
    page = Plain(site, f"/app/estimates/{original['id']}/copy").press("Wing tip").fill({"Value": "6"})

    assert [(one["name"], one["point"]) for one in saved(page)["elements"]] == [("Wing tip", 6)]


@pytest.mark.parametrize(
    ("text", "way_out"),
    [("15%", "0.15 *"), ("10-20", "Given as"), ("€500", "number alone"), ("5M", "neither"), ("", "Fill this in")],
)
def test_a_cost_that_would_be_misread_is_refused_at_its_field(site, text, way_out):
    page = Plain(site, "/app/draft").fill({"Name": "Wing", "Value": text}).press("Keep it")

    assert way_out in page.faults["Value"]
    assert (page.value("Name"), page.value("Value")) == ("Wing", text)


def test_a_standard_deviation_in_percent_is_not_taken_for_an_amount(site):
    page = Plain(site, "/app/draft").fill({"Name": "Mass"}).press("Cancel").press("Add a shared input")
    page.choose("Given as", "Normal").fill({"Name": "mass", "Mean": "900", "Standard deviation": "10%"})

    assert list(page.press("Keep it").faults) == ["Standard deviation"]


def test_a_range_out_of_order_is_refused_in_the_forms_words(site):
    page = Plain(site, "/app/draft").choose("Given as", "uniform").fill({"Name": "Wing", "Low": "9", "High": "5"})

    assert page.press("Keep it").faults == {"Cost": "“Low” is above “High”."}
    page.fill({"High": "19", "High is at": "P90"})
    assert saved(page)["spec"]["elements"][0]["cost"]["bounds_at"] == [0, 90]


def test_a_refusal_opens_the_element_that_it_is_about(site):
    page = Plain(site, "/app/draft").fill({"Name": "Fee", "Value": "0.1 * Wnig"}).press("Add an element")
    page.fill({"Name": "Wing", "Value": "1,200"}).press("Try it")

    assert page.value("Name") == "Fee"
    assert "Did you mean 'Wing'?" in page.faults["Value"]
    page.fill({"Value": "0.1 * Wing", "Percentiles to show": "50,100"}).press("Try it")
    assert page.faults == {"Percentiles to show": "This should be less than 100."}
    page.fill({"Percentiles to show": "50,80"})
    assert saved(page)["total"]["percentiles"] == {"50": 1320, "80": 1320}


def test_the_lots_of_a_model_that_was_replaced_do_not_count_as_items(site, models):
    page = Plain(site, f"/app/models/{models['curve']}").press("Use in a project")
    page.fill({"Name": "Run", "first": "1", "last": "5"}).press("Add another lot")
    page.fill({("first", 1): "6", ("last", 1): "9", "Model": "Line"}).press("Try it")
    assert "needs 'x'" in page.faults["Value"]

    assert shown(page.fill({"Value": "3"}).press("Try it").headlines["Point estimate"]) == 30.8


def test_correlations_follow_an_element_that_is_renamed_or_removed(site):
    elements = [{"name": name, "cost": {"distribution": "uniform", "low": 1, "high": 2}} for name in "ABC"]
    pairs = [{"between": ["a", "B"], "value": 0.5}, {"between": ["B", "C"], "value": 0.1}]
    original = ok(site.post("/v1/estimates", json={"elements": elements, "correlations": pairs, "trials": 100}), 201)
    page = Plain(site, f"/app/estimates/{original['id']}/copy").press("A").fill({"Name": "b"})
    assert list(page.press("Keep it").faults) == ["Name"]

    page.fill({"Name": "D"}).press("C").press("Remove it")
    assert saved(page)["spec"]["correlations"] == [{"between": ["D", "B"], "value": 0.5}]


def test_a_cancelled_estimate_returns_to_its_draft(site, as_jobs):
    page = Plain(site, "/app/draft").fill({"Project": "Long", "Name": "Wing", "Value": "7"}).press("Save")

    assert "cancelled" in page.press("Cancel").faults[""]
    assert (page.value("Project"), page.press("Wing").value("Value")) == ("Long", "7")


def test_a_dropped_breakdown_shows_all_its_faults_or_its_estimate(site):
    page = Plain(site, "/app/estimates").upload(b"Name,Cost\nHull,<b>\nMast,\n")
    assert page.status == 422
    assert [row.all("td")[0].text for row in page.page.all("tbody")[0].all("tr")] == ["B2", "B3"]

    example = site.get(next(link for link in page.links if link.endswith(".csv"))).content
    stored = ok(site.get(f"/v1/estimates/{page.fill({'Project': 'Station'}).upload(example).id}"))
    assert (stored["name"], stored["total"]["point"]) == ("Station", pytest.approx(1.1 * 220 + 1.08 * 1570))
