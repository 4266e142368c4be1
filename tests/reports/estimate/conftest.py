"""Estimates that the tests of the report and of the workbook share."""

import pytest

import costline
from tests.reports.catalogue import HOSTILE
from tests.support.calls import LINE
from tests.support.projects import projects


def estimated(elements, **options):
    return costline.estimate({"elements": elements, "trials": 1000}, **options)


@pytest.fixture(scope="package")
def index():
    prices = costline.read({"year": [2024, 2025], "level": [100, 104]})
    return {"dataset": prices, "year": "year", "raw": "level", "future_rate": 0.1}


@pytest.fixture(scope="package")
def estimate(index):
    """Children come before their parents, a model in older money serves twice, and one element has no years."""
    money = {"kind": "describe", "column": "y", "unit": "$M", "base_year": 2024}
    model = costline.fit(costline.read(projects(range(12))).prepare([money]), "y", ["x"], name="Plants")
    weight = {"distribution": "triangular", "low": 35, "mode": 40, "high": 70, "bounds_at": [15, 85]}
    elements = [
        {"name": "Hull", "parent": "Build", "model": model, "inputs": {"x": "weight"}, "basis": "Like the last one"},
        {"name": "Retest", "cost": 40, "probability": 0.3},
        {"name": "Build", "spend": {"start": 2026, "years": 2}},
        {"name": "Tenders", "parent": "Build", "model": model, "rows": [{"x": 20}, {"x": 300}], "times": 0.5},
    ]
    inputs = {"weight": weight}
    return estimated(elements, unit="$M", base_year=2025, index=index, inputs=inputs, fund_at=70, seed=7)


@pytest.fixture(scope="package")
def project(estimate):
    return estimate.document.model_dump()


@pytest.fixture(scope="package")
def unruly():
    """Every text is hostile, and the costs are negative."""
    model = costline.fit(LINE, "y", ["x"], name=HOSTILE[0])
    cost = {"distribution": "normal", "mean": -50, "sd": 5}
    names = [*HOSTILE, "W" * 200]
    elements = [{"name": name, "cost": cost, "basis": name, "spend": {"start": 2030, "years": 1}} for name in names]
    elements.append({"name": "Modelled", "model": model, "inputs": {"x": 3}})
    return estimated(elements, name=HOSTILE[0], unit="=Curve!A1")


@pytest.fixture(scope="package")
def certain():
    return estimated([{"name": "Rent", "cost": 12}, {"name": "Rebate", "cost": -2}])


@pytest.fixture(scope="package")
def crowded():
    """Two parents, over parts that cost 1 to 400."""
    parts = [{"name": f"Part {n}", "parent": "Odd" if n % 2 else "Even", "cost": n} for n in range(1, 401)]
    return estimated([*parts, {"name": "Odd"}, {"name": "Even"}], trials=100)
