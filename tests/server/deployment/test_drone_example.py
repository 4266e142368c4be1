"""The drone's project and its data are as examples/README.md describes them."""

import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import costline
from tests.support.examples import ROOT

EXAMPLES = ROOT / "examples"


def in_dollars_of(year, name):
    step = {"kind": "describe", "column": "cost", "unit": "USD M", "base_year": year}
    return costline.read(EXAMPLES / name).prepare([step])


def test_the_airframe_is_a_log_log_line_in_2024_dollars():
    lots = {"first_unit": "first_unit", "last_unit": "last_unit"}
    models = {
        "drone-design@approved": costline.fit(
            in_dollars_of(2020, "drone_designs.csv"), "cost", ["empty_kg"], form="power"
        ),
        "drone-lots@approved": costline.fit(
            in_dollars_of(2024, "drone_lots.csv"), "cost", [], form="unit_curve", lots=lots
        ),
        "software-release@approved": costline.fit(
            EXAMPLES / "software_sustainment.csv", "hours", ["software_changes", "duration_months"], form="power"
        ),
    }
    index = pl.read_csv(EXAMPLES / "us_price_indices.csv")

    estimate = costline.estimate(EXAMPLES / "survey_drone.json", models, datasets={"PRICES_ID": index})

    designs = pl.read_csv(EXAMPLES / "drone_designs.csv")
    line, (squares,), *_ = np.polyfit(np.log(designs["empty_kg"]), np.log(designs["cost"]), 1, full=True)
    prices = dict(index.select("year", "gdp_price_index").iter_rows())
    # Ping's factor is exp((1 - p/n) s²/2), and (1 - p/n) s² is the mean squared residual.
    in_2020 = np.exp(np.polyval(line, np.log(1100)) + squares / len(designs) / 2)
    assert estimate.warnings == []
    assert estimate.elements[1].point == pytest.approx(in_2020 * prices[2024] / prices[2020], rel=1e-9)


def test_the_script_writes_the_shipped_data(tmp_path):
    subprocess.run([sys.executable, shutil.copy(EXAMPLES / "make_survey_drone.py", tmp_path)], check=True)

    for name in ("drone_designs.csv", "drone_lots.csv"):
        assert (tmp_path / name).read_text() == (EXAMPLES / name).read_text()
