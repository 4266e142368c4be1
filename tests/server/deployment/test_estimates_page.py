"""The worked example in docs/estimates.md, run as it is written, gives the figures that the page quotes."""

import json
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from tests.support.examples import ROOT, code_blocks
from tests.support.service import serving
from tests.support.tools import require

PAGE = "docs/estimates.md"
TEXT = (ROOT / PAGE).read_text(encoding="utf-8")
EXAMPLES = ROOT / "examples"


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    """What the page's commands print: the estimate, and the total of the lots."""
    require(all(map(shutil.which, ("curl", "jq", "sh"))), "curl, jq and sh")
    with serving(tmp_path_factory.mktemp("estimates"), api_keys="") as server:
        script = "".join(code_blocks(PAGE, "sh")).replace("http://127.0.0.1:8000", server.url)
        output = subprocess.run(["sh", "-ec", script], cwd=ROOT, check=True, capture_output=True, text=True).stdout
    estimate, end = json.JSONDecoder().raw_decode(output)
    assert estimate.get("warnings") == [], estimate
    return estimate, json.loads(output[end:])


def table_under(heading):
    lines = TEXT.partition(f"### {heading}\n")[2].partition("\n#")[0].splitlines()
    return [[cell.strip(" ·*`") for cell in line.split("|")[1:-1]] for line in lines if line.startswith("| ")]


def whole(*numbers):
    return [f"{number:.0f}" for number in numbers]


def test_the_budget_is_as_quoted(printed):
    total = printed[0]["total"]
    parts = [*printed[0]["elements"], total | {"name": "Total", "allocated": total["funded"], "variance_share": 1}]

    assert table_under("The budget")[1:] == [
        [
            part["name"],
            *whole(part["point"], part["mean"], part["percentiles"]["80"], part["allocated"]),
            f"{part['variance_share']:.2f}",
        ]
        for part in parts
    ]
    assert f"**{total['funded']:.0f} is 80% sure" in TEXT
    assert f"estimate of {total['point']:.0f} has only a {total['point_percentile']:.0f}% chance" in TEXT
    assert f"{parts[1]['conversion']:.2f} for the airframe's" in TEXT


def test_the_drivers_are_as_quoted(printed):
    first = printed[0]["drivers"][:3]
    expected = [[driver["name"], driver["kind"], *whole(driver["low"], driver["high"])] for driver in first]
    assert table_under("What drives it")[1:] == expected


def test_the_years_are_as_quoted(printed):
    years = printed[0]["years"]
    expected = [[field, *whole(*(year[field] for year in years))] for field in ("year", "constant", "then_year")]
    assert table_under("When it is spent") == expected


def test_the_total_of_the_lots_is_as_quoted(printed):
    total = printed[1]
    estimate, lower, upper, budget = whole(
        total["estimate"], total["lower"], total["upper"], total["percentiles"]["80"]
    )
    assert f"come to {estimate}, with an 80% interval from {lower} to {upper}, and {budget} is 80% sure" in TEXT


def test_the_airframe_is_a_log_log_line_in_2024_dollars(printed):
    designs = pl.read_csv(EXAMPLES / "drone_designs.csv")
    line, (squares,), *_ = np.polyfit(np.log(designs["empty_kg"]), np.log(designs["cost"]), 1, full=True)
    prices = dict(pl.read_csv(EXAMPLES / "us_price_indices.csv").select("year", "gdp_price_index").iter_rows())
    # Ping's factor is exp((1 - p/n) s²/2), and (1 - p/n) s² is the mean squared residual.
    in_2020 = np.exp(np.polyval(line, np.log(1100)) + squares / len(designs) / 2)

    assert printed[0]["elements"][1]["point"] == pytest.approx(in_2020 * prices[2024] / prices[2020], rel=1e-9)


def test_the_script_writes_the_shipped_data(tmp_path):
    subprocess.run([sys.executable, shutil.copy(EXAMPLES / "make_survey_drone.py", tmp_path)], check=True)

    for name in ("drone_designs.csv", "drone_lots.csv"):
        assert (tmp_path / name).read_text() == (EXAMPLES / name).read_text()
