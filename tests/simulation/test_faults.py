"""A refusal carries the field at fault, and the options that its message names."""

import pytest

import costline
from tests.estimation.samples import lots, outcomes, production, projects
from tests.simulation.asking import normal, pairs, published, refusal, triangular

ITEM = {"mass": 60, "site": "sea"}
OF_A_LOG = ["shift", "transform"]
PRICES = {"year": [2020, 2025], "raw": [1, 1.25]}
TWO = {"A": normal(9, 1), "B": normal(9, 1)}


@pytest.fixture(scope="module")
def given():
    models = {
        "power": costline.fit(projects(), "y", ["mass", "site"], form="power"),
        "curve": costline.fit(production(), "y", [], form="unit_curve", lots=lots()),
        "chance": costline.fit(outcomes(), "y", ["mass"], method="logistic"),
        "old": published(1, unit="$K", base_year=2015),
    }
    return {"models": models, "datasets": {"prices": PRICES}}


def place_of(fault):
    return fault.field, [one.name for one in fault.message.options]


@pytest.mark.parametrize(
    ("code", "element", "field", "options"),
    [
        ("unknown_column", {"cost": "Z"}, ".cost", []),
        ("invalid_formula", {"cost": "sqrt(A - 8)"}, ".cost", []),
        ("invalid_formula", {"cost": 1, "times": "1 +"}, ".times", []),
        ("invalid_formula", {"cost": 1, "times": "sqrt(A - 8)"}, ".times", []),
        ("circular_reference", {"cost": "B"}, ".cost", []),
        ("circular_reference", {"parent": "B"}, ".parent", []),
        ("invalid_request", {"parent": "Z", "cost": 1}, ".parent", []),
        ("invalid_request", {"name": "a", "cost": 1}, ".name", []),
        ("invalid_request", {}, "", []),
        ("invalid_request", {"model": "chance"}, ".model", ["probability"]),
        ("mismatched_money", {"model": "old", "inputs": {"x": 1}}, ".convert", ["convert"]),
        ("missing_value", {"model": "power", "rows": [{"site": "sea"}]}, ".inputs.mass", []),
        ("missing_value", {"model": "power", "rows": [ITEM, {"site": "sea"}]}, ".rows.1.mass", []),
        ("unknown_column", {"model": "power", "inputs": {"Mass": "Z", "site": "sea"}}, ".inputs.Mass", []),
        ("unknown_category", {"model": "power", "rows": [ITEM, ITEM | {"site": "moon"}]}, ".rows.1.site", []),
        ("invalid_formula", {"model": "power", "rows": [ITEM, ITEM | {"mass": "sqrt(A - 8)"}]}, ".rows.1.mass", []),
        ("non_positive_value", {"model": "power", "inputs": ITEM | {"mass": 0}}, ".inputs.mass", OF_A_LOG),
        (
            "non_positive_value",
            {"model": "power", "rows": [ITEM, ITEM | {"mass": normal(9, 5)}]},
            ".rows.1.mass",
            OF_A_LOG,
        ),
        ("invalid_request", {"model": "curve", "rows": [{"first": 9, "last": 1}]}, ".rows.0.last", []),
    ],
)
def test_a_fault_in_an_element(given, code, element, field, options):
    fault = refusal(code, {"A": normal(9, 1), "B": element}, unit="$M", **given)
    assert place_of(fault) == (f"elements.1{field}", options)


def index(**more):
    return {"dataset": "prices", "year": "year", "raw": "raw", **more}


OLD = {"A": {"model": "old", "inputs": {"x": 1}}}
LATE = {"A": {"cost": 1, "spend": {"start": 2030, "years": 1}}}


@pytest.mark.parametrize(
    ("code", "elements", "settings", "field", "options"),
    [
        ("unknown_column", TWO, {"inputs": {"rate": "Z"}}, "inputs.rate", []),
        ("invalid_formula", TWO, {"inputs": {"x": triangular(-1, 5, 9), "rate": "sqrt(x)"}}, "inputs.rate", []),
        ("invalid_correlation", TWO | {"K": 1}, {"correlations": pairs(AB=0, AK=0)}, "correlations.1", []),
        ("invalid_correlation", TWO | {"C": normal(9, 1)}, {"correlations": pairs(AB=1, AC=-1)}, "correlations", []),
        ("invalid_correlation", TWO | {"C": normal(9, 1)}, {"correlation": -1}, "correlation", []),
        ("too_large", TWO, {"trials": 10**7}, "trials", []),
        ("invalid_request", TWO, {"index": index()}, "base_year", ["index", "base_year"]),
        ("mismatched_money", OLD, {"base_year": 2025}, "index", ["base_year", "index"]),
        ("year_not_in_index", OLD, {"base_year": 2021, "index": index()}, "base_year", []),
        ("year_not_in_index", OLD, {"base_year": 2025, "index": index()}, "index", []),
    ],
)
def test_a_fault_outside_the_elements(given, code, elements, settings, field, options):
    assert place_of(refusal(code, elements, **settings, **given)) == (field, options)


@pytest.mark.parametrize(("code", "more"), [("year_not_in_index", {}), ("unknown_column", {"raw": "cpi"})])
def test_a_fault_in_the_index(given, code, more):
    assert refusal(code, LATE, base_year=2025, index=index(**more), **given).path[0] == "index"
