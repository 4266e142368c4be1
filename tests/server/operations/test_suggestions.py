import numpy as np
import pytest

from costline.data.tables import read_columns
from costline.limits import Limits
from costline.server.operations import examples, exploration, suggestions
from tests.data.preparation.steps import Prepared, formula
from tests.support.calls import every, ok


def table_of(**columns):
    return read_columns({name: list(cells) for name, cells in columns.items()}, Limits()).table


def amounts(seed, rows=30):
    return np.random.default_rng(seed).uniform(10, 90, rows)


@pytest.mark.parametrize(
    ("names", "target"),
    [
        (["weight", "Cost ($M)"], "Cost ($M)"),
        (["cost_per_km", "cost"], "cost"),
        (["N_effort", "Effort"], "Effort"),
        (["unit_cost", "planned_total_cost", "actual_sale_price", "actual_build_cost"], "actual_build_cost"),
        (["START YEAR", "y", "x"], "y"),
    ],
)
def test_the_target_is_the_plainest_final_cost(names, target):
    table = table_of(**{name: amounts(seed).tolist() for seed, name in enumerate(names)})

    assert suggestions.likely_target(table) == target


def test_text_alone_has_no_target():
    assert suggestions.likely_target(table_of(name=["a", "b", "c"])) is None


def test_identifiers_gaps_and_columns_derived_from_the_target_are_not_ticked():
    size = amounts(0)
    cost = size * amounts(1) ** 0.2
    table = table_of(
        id=range(1, 31),
        name=[f"Plant {number}" for number in range(30)],
        size=size.tolist(),
        gappy=[None] * 8 + (size * amounts(2) ** 0.1)[8:].tolist(),
        rate=(cost / size).tolist(),
        cost=cost.tolist(),
    )

    assert suggestions.likely_drivers(table, exploration.ranked(table, "cost")[1]) == ["size"]


def test_lots_are_units_that_follow_on_from_the_first():
    lots = suggestions.likely_lots(table_of(lot=[1, 2, 3], to=[4, 10, 30], start=[1, 5, 11]))

    assert (lots.first_unit, lots.last_unit) == ("start", "to")
    assert suggestions.likely_lots(table_of(start=[2001, 2005, 2011], to=[2004, 2010, 2030])) is None
    assert suggestions.likely_lots(table_of(row=[1, 2, 3], again=[1, 2, 3])) is None


def test_mixed_currencies_are_pointed_out():
    assert suggestions.currency_in_doubt(table_of(cost=[1, 2, 3], paid=["USD", "EUR", "USD"]), "cost") == "paid"
    assert suggestions.currency_in_doubt(table_of(cost=[1, 2, 3], paid=["USD"] * 3), "cost") is None


def test_the_examples_are_stored_once_and_leave_the_library_alone(client):
    def stored():
        pages = [
            client.post("/app/examples", data={"example": name}, follow_redirects=False)
            for name in ("nuclear", "project")
        ]
        return [page.headers["location"] for page in pages], [
            every(client, f"/v1/{kind}") for kind in ("datasets", "models", "estimates")
        ]

    assert stored() == stored()
    plants = ok(client.get(f"/v1/datasets/{examples.NUCLEAR.id}"))
    assert (plants["row_count"], plants["columns"][0]["unit"], plants["columns"][0]["base_year"]) == (32, "$M", 1976)
    assert every(client, "/v1/library") == []


@pytest.mark.parametrize(
    ("step", "in_doubt"),
    [
        ({"kind": "describe", "column": "cost", "unit": "M"}, True),
        (
            {
                "kind": "inflation",
                "column": "cost",
                "year": "year",
                "base_year": 2021,
                "index": {"dataset_id": "index", "year": "year", "raw": "level"},
            },
            True,
        ),
        (formula("cost", "cost / 1000"), True),
        (formula("cost", "cost * labour_rate"), True),
        (formula("cost", "cost * usd_rate"), False),
        (formula("cost", "if(paid = 'EUR', 1.1, 1) * cost"), False),
    ],
)
def test_only_a_conversion_settles_mixed_currencies(step, in_doubt):
    costs = {"cost": [1, 2], "paid": ["USD", "EUR"], "year": [2020, 2021], "usd_rate": [1, 1.1], "labour_rate": [9, 8]}
    table = Prepared(costs, step, index={"year": [2020, 2021], "level": [100, 104]}).table

    assert suggestions.currency_in_doubt(table, "cost") == ("paid" if in_doubt else None)
