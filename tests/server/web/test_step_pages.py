"""Lots, lookups, published indices and repeated steps, with no script."""

import pytest

from tests.server.web.plain import Plain
from tests.server.web.test_data_pages import column, step
from tests.support.calls import fit, ok, upload

COSTS = {"name": ["Ash", "Elm", "Fir", "Oak"], "year": [2020, 2021, 2021, 2022], "cost": [100, 200, 300, 900]}


def derived(site, id, *steps):
    return ok(site.post(f"/v1/datasets/{id}/derivations", json={"steps": steps}), 201)["id"]


@pytest.mark.parametrize("total", ["lot_cost", "Total"])
def test_quantities_and_lot_totals_lead_to_a_learning_curve(site, total):
    lots = {"lot": [1, 2, 3, 4, 5], "qty": [2, 5, 8, 9, 9], total: [30, 60, 80, 81, 72]}
    page = step(site, "number their units", lots)
    page.fill({"Units built before these": "10"}).press("Apply")

    assert (column(page, "first_unit"), column(page, "unit_cost")) == ([11, 13, 18, 26, 35], [15, 12, 10, 9, 8])
    assert "Costline will fit learning curves" in page.text


def test_rates_with_years_across_are_refused_as_levels_and_then_compounded(site):
    index = upload(site, {"Country": ["Norland", "Sudland"], "2020": [1, 2], "2021": [3, 10], "2022": [1, 5]})
    page = step(site, "Adjust for inflation", COSTS).choose("Price index", index)
    page.fill({"They are in the money of": "year", "Base year": "2022", "Its row of index values": "Sudland"})

    assert "looks like yearly rates" in page.press("Apply").faults["Its row of index values"]
    page.fill({"Its values are": "percent"}).press("Apply")
    assert column(page, "cost") == pytest.approx([115.5, 210, 315, 900])


def test_a_lookup_offers_the_shared_columns_and_the_rest(site):
    rates = upload(site, {"year": [2020, 2021], "usd": [2, 3]})
    page = step(site, "Look up in a table", COSTS).choose("Look in", rates)

    assert column(page.press("Apply"), "usd") == [2, 3, 3, None]


def test_an_append_asks_about_repeats_and_shows_the_added_files_warnings(site):
    more = upload(site, {"name": ["Oak", "Yew", "Box"], "year": [2022, 2023, 2023], "cost": [400, "5OO", 600]})
    page = step(site, "Add rows", COSTS).fill({"Add the rows of": more}).press("Apply")

    assert "Oak" in page.faults["A project that is there already"]
    page.fill({"A project that is there already": "replace"}).press("Apply")
    assert column(page, "cost") == [100, 200, 300, 400, None, 600]
    assert "5OO" in page.text.split("Prepare it:")[0]


def test_earlier_steps_are_repeated_on_request_and_for_a_refit(site):
    steps = [{"kind": "correct", "row": 2, "values": {"cost": 210}}, {"kind": "filter", "where": "cost < 800"}]
    ready = derived(site, upload(site, COSTS), *steps)
    later = {name: [cell, *COSTS[name]] for name, cell in (("name", "Yew"), ("year", 2023), ("cost", 450))}
    page = step(site, "Repeat earlier steps", later).fill({"Prepare it like": ready}).press("Apply")
    assert column(page, "cost") == [450, 100, 210, 300]

    raw = upload(site, later)
    page = Plain(site, f"/app/models/{fit(site, ready, target='cost', predictors=['year'])}/refit")
    page.fill({"The data, with both old and new projects": raw}).press("Fit it again")
    assert "remove 1 of its 5 rows" in page.faults["Prepare it"]
    assert "On 1 project " in page.fill({"Prepare it": "true"}).press("Check the model on the new projects").text
    model = ok(site.get(f"/v1/models/{page.press('Fit it again').id}"))
    assert ok(site.get(f"/v1/datasets/{model['dataset_id']}"), 200)["parent_id"] == raw
