"""A dataset's report."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from tests.estimation.samples import projects
from tests.reports.catalogue import HOSTILE
from tests.reports.html.documents import Page, number
from tests.support.calls import ok, refused, upload


def explored(client, dataset_id, **query):
    response = client.get(f"/v1/datasets/{dataset_id}/report", params=query)
    assert response.status_code == 200, response.text
    assert "default-src 'none'" in response.headers["content-security-policy"]
    return Page(response.text)


def test_it_tells_the_drivers_the_units_the_odd_project_and_the_lineage(shared):
    mass = np.arange(10.0, 130, 10)
    cost = (3 * mass + np.sin(mass)).round() * np.where(mass == 60, 2, 1)
    lines = [f"Project {chr(65 + row)},{x},{y},{y / x}" for row, (x, y) in enumerate(zip(mass, cost, strict=True))]
    file = "\n".join(["name,mass,cost,rate", *lines, f"Total,{mass.sum()},{cost.sum()},"])
    parent = ok(shared.post("/v1/datasets", content=file, headers={"content-type": "text/csv"}), 201)["id"]
    steps = [
        {"kind": "filter", "where": "mass > 10", "reason": "Too small to compare"},
        {"kind": "describe", "column": "cost", "unit": "$M", "base_year": 2024},
    ]
    dataset_id = ok(shared.post(f"/v1/datasets/{parent}/derivations", json={"steps": steps}), 201)["id"]
    page = explored(shared, dataset_id, target="COST")
    items = ok(shared.get(f"/v1/datasets/{dataset_id}/drivers?target=cost"))["items"]

    assert number(page.row("mass")[2]) == round(items[0]["r2"], 2)
    assert ["mass", "20", "70", "120"] in page.rows
    assert (page.row("rate")[0], page.texts["h3"]) == ("Leakage", ["mass"])
    assert {"Project F", "cost (2024 $M)"} <= set(page.texts["text"])
    assert page.texts["title"][1:] == [f"Project {letter}" for letter in "BCDEFGHIJKL"]
    assert "Too small to compare" in page.html
    assert page.row("Total row skipped")


def test_without_a_target_it_correlates_ranks_over_the_rows_that_have_both(shared):
    made = projects(30)
    mass, power = made["mass"].round(-1), made["power"]
    page = explored(shared, upload(shared, {"id": list(range(30)), "mass": mass.tolist(), "power": [None, *power[1:]]}))
    name, shown = page.row("2")
    assert name == "power"
    assert number(shown) == round(spearmanr(mass[1:], power[1:]).statistic, 2)
    assert page.texts["h3"] == ["power against mass"]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_users_text_stays_text(shared):
    target, size, kind, name = HOSTILE[:4]
    columns = {
        name: [f"{HOSTILE[row % 4]} {row}" for row in range(12)],
        target: [3, 5, 4, 9, 8, 12, 11, 30, 15, 19, 18, 25],
        size: list(range(1, 13)),
        kind: HOSTILE[:4] * 3,
    }
    page = explored(shared, upload(shared, columns), target=target)
    assert page.tags["svg"] == 2
    assert not {"script", "img", "iframe", "a"} & set(page.tags)
    assert not [name for name, _ in page.attributes if name.startswith("on")]


@pytest.mark.parametrize(
    ("columns", "target", "charts"),
    [
        ({"x": [1]}, None, 0),
        ({"x": ["a", "b", "a"], "none": [None] * 3}, None, 0),
        ({"y": [1, 2, 3, 5]}, "y", 0),
        ({"y": ["no", "yes"] * 3, "day": [f"202{n}-01-01" for n in range(6)], "new": [True] * 2 + [False] * 4}, "y", 2),
        ({"y": [1, 2, 3, 5, 8], "x": [-1.7e308, 0, 1, 2, 1.7e308]}, "y", 0),
        ({"y": [1, 2, 3, 5, 8], "x": [-1.7e308, 0, 1, 2, 1.7e308]}, None, 0),
    ],
)
def test_awkward_data_still_has_a_report(shared, columns, target, charts):
    page = explored(shared, upload(shared, columns), **({"target": target} if target else {}))
    assert page.tags["svg"] == charts
    assert "nan" not in {cell for row in page.rows for cell in row}


def test_its_size_is_bounded(shared):
    values = np.random.default_rng(0).normal(size=(130, 900)).cumsum(axis=0).round(2)
    page = explored(shared, upload(shared, {f"x{at}": x for at, x in enumerate(values.tolist())}), target="x60")
    assert len(page.html) < 750_000
    assert "the first 100 of 130 columns" in page.html


def test_an_unknown_target_or_option_is_refused(shared):
    url = f"/v1/datasets/{upload(shared)}/report"
    assert "'cost'" in refused(shared.get(f"{url}?target=cost"), 422, "unknown_column")
    assert "'target'" in refused(shared.get(f"{url}?targte=y"), 422, "invalid_request")
