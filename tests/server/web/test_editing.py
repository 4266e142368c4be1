"""Renaming, removing and refusing in the project editor, with no script."""

import json

import pytest

from costline.server.operations import public_index
from tests.reports.catalogue import projects
from tests.server.web.plain import Plain
from tests.server.web.test_project_pages import saved
from tests.support.calls import fit, ok, upload

RANGE = {"distribution": "uniform", "low": 1, "high": 2}


@pytest.fixture(scope="module")
def model(site):
    return fit(site, upload(site, projects(24)), predictors=["power", "site"])


def copy_of(site, **request):
    stored = ok(site.post("/v1/estimates", json=request | {"trials": 100}), 201)
    return Plain(site, f"/app/estimates/{stored['id']}/copy"), stored


def test_every_kind_of_reference_follows_a_rename_and_nothing_else_does(site, model):
    elements = [
        {"name": "sea", "cost": 2, "spend": {"start": "ln + 1", "years": 1}},
        {"name": "seal", "cost": "ln(ln)+ SEA*[sea] + if(kind = 'sea', 1, 0)", "times": "sea", "probability": 1},
        {"name": "Hull", "model": model, "inputs": {"site": "sea"}, "rows": [{"power": "seal"}, {"power": "sea"}]},
        {"name": "Mast", "model": model, "inputs": {"site": "kind", "power": 9}, "convert": "ln / 2026"},
    ]
    page, stored = copy_of(site, elements=elements, inputs={"ln": 2026, "kind": "'sea'", "twice": "2 * ln"})
    page.press("sea").fill({"Name": "At [sea]"}).press("ln").fill({"Name": "start"})
    copy = saved(page.press("kind").fill({"Name": "its kind"}))
    sea, seal, hull, mast = copy["spec"]["elements"]

    assert copy["spec"]["inputs"] == {"start": 2026, "its kind": "'sea'", "twice": "2 * start"}
    assert sea["spend"]["start"] == "start + 1"
    assert seal["cost"] == "ln(start)+ [At [sea]]]*[At [sea]]] + if([its kind] = 'sea', 1, 0)"
    assert (hull["inputs"], hull["rows"]) == ({"site": "sea"}, [{"power": "seal"}, {"power": "[At [sea]]]"}])
    assert (mast["inputs"]["site"], mast["convert"]) == ("[its kind]", "start / 2026")
    assert copy["total"]["point"] == stored["total"]["point"]


def test_codes_and_repeated_names_keep_their_meanings(site):
    elements = [
        {"code": "1", "name": "Air", "times": 2},
        {"code": "1.1", "name": "Test", "cost": 10},
        {"code": "2", "name": "Fee", "cost": "0.5 * Test + [1]"},
    ]
    page, _ = copy_of(site, elements=elements)
    page.press("1 Air").fill({"Code": "7"}).press("Add an element").fill({"Name": "Test", "Code": "2", "Value": "100"})
    assert list(page.press("Keep it").faults) == ["Code"]
    copy = saved(page.fill({"Code": "3"}))

    assert copy["spec"]["elements"][2]["cost"] == "0.5 * [1.1 Test] + [7]"
    assert [one["point"] for one in copy["elements"]] == [20, 20, 30, 100]


def test_removing_what_is_read_asks_first_and_undo_brings_back_its_pairs(site):
    elements = [{"name": "A", "cost": RANGE}, {"name": "B", "cost": RANGE}, {"name": "C", "cost": "A + x"}]
    page, stored = copy_of(site, elements=elements, inputs={"x": 1}, correlations=[{"between": ["A", "B"], "value": 0}])

    assert "It is read by 'C'" in page.press("x").press("Remove it").text
    assert "It is read by 'C'" in page.press("Leave it in").press("A").press("Remove it").text
    assert "named 'A'" in page.press("Remove it anyway").press("Try it").faults["Value"]
    assert saved(page.press("Undo"))["spec"] == stored["spec"]


def quote(**more):
    return {"name": "A", "cost": 1, **more}


INDEX = {"index.dataset_id": public_index.ID, "index.year": "year", "index.raw": "cpi_u", "base_year": "2024"}
LATER = {"start": 2040, "years": 1}
PAIR = {"correlations.0.between.0": "A", "correlations.0.between.1": "B", "correlations.0.value": "0.5"}


@pytest.mark.parametrize(
    ("elements", "fields", "control"),
    [
        ([], {}, "Name"),
        ([{"name": "A"}], {}, "Its cost is"),
        ([quote(), quote(name="B", parent="A")], {}, "Its cost is"),
        ([quote(parent="Gone")], {}, "Part of"),
        ([quote(cost="A")], {}, "Value"),
        ([quote(cost="1 / 0")], {}, "Value"),
        ([quote(cost="50 +- 10")], {}, "Value"),
        ([quote(convert=0)], {}, "Value"),
        ([quote(unit="hours")], {"unit": "$M"}, "Value"),
        ([quote(), quote(name="B", cost="A", unit="$K")], {}, "Its unit"),
        ([{"name": "A", "model": "gone@approved"}], {}, "Model"),
        ([quote(then_year=True)], {}, "First year"),
        ([quote(then_year=True, spend=LATER)], {}, "Price index"),
        ([quote(base_year=2000)], {"base_year": "2024"}, "Price index"),
        ([quote(base_year=1900)], INDEX, "Price index"),
        ([quote(spend=LATER)], INDEX, "Growth past its last year"),
        ([quote()], INDEX | {"base_year": ""}, "Base year"),
        ([quote(spend=LATER | {"profile": "by_row"})], {}, "Spread"),
        ([quote(spend=LATER | {"start": "1 / 3"})], {}, "First year"),
        ([quote()], {"discount_rate": "2%"}, "Real discount rate"),
        ([quote()], {"trials": "1e12"}, "Trials"),
        ([quote()], {"percentiles": "0.5, 0.8"}, "Percentiles to show"),
        ([quote()], {"fund_at": "0.8"}, "Budget at"),
        ([quote(cost=RANGE)], PAIR, "Pair 1"),
        ([quote(), quote(name="B", cost=RANGE)], PAIR, "Pair 1"),
        ([quote(name=name, cost=RANGE) for name in "ABC"], {"correlation": "-1"}, "Correlation between elements"),
    ],
)
def test_a_refusal_stands_beside_the_control_that_mends_it(site, elements, fields, control):
    sent = {"draft": json.dumps({"elements": elements}), "do": "try", **fields}
    faults = Plain(site).send("post", "/app/draft", sent).faults

    assert list(faults) == [control], faults
    assert "`" not in faults[control]
