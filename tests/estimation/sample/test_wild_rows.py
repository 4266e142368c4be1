"""A mistyped cost is refused by name where it would distort a fit, and honest scatter never is."""

import numpy as np
import pytest

from tests.estimation.driver import read, refusal
from tests.estimation.samples import lots, production, projects

FITS = [
    {"form": "power"},
    {"form": "exponential", "method": "lasso"},
    {"form": "power", "method": "zmpe"},
    {"form": "power", "method": "nls"},
    {"method": "mupe"},
    {"form": "triad"},
    {"form": "fourth_root"},
]


def with_a_slip(columns, row, by):
    return columns | {"y": columns["y"] * np.where(np.arange(len(columns["y"])) == row, by, 1)}


@pytest.mark.parametrize("options", FITS, ids=str)
@pytest.mark.parametrize(("rows", "by"), [(12, 1e3), (30, 1e-6), (300, 1e3)])
def test_the_row_is_named(options, rows, by):
    dataset = read(with_a_slip(projects(rows), 6, by))
    fault = refusal("invalid_request", dataset.fit, ["mass", "power"], exclude=[{"row": 1}], **options)
    assert fault.rows == [7] and "row 7" in str(fault)


def test_on_a_learning_curve():
    dataset = read(with_a_slip(production(), 3, 1e3))
    assert "row 4" in dataset.refusal("invalid_request", [], form="unit_curve", lots=lots())


@pytest.mark.parametrize(
    "options", [{}, {"form": "power", "bias_correction": "none"}, {"form": "power", "exclude": [{"row": 7}]}]
)
def test_the_ways_out(options):
    assert read(with_a_slip(projects(30), 6, 1e3)).fit(["mass"], **options)["rows"]["uploaded"] == 30


def test_wide_ranges_and_wide_scatter_are_no_slips():
    for seed in range(40):
        random = np.random.default_rng(seed)
        x = np.exp(random.normal(0, 3, 12))
        assert read({"x": x, "y": x * random.lognormal(0, 1, 12)}).compare(["x"])["rows"]["train"] == 12


def test_among_thousands_one_slip_barely_moves_a_fit_in_logs():
    columns = projects(8000, noise=0.4)
    slipped, clean = (read(own).fit(["mass"], form="power") for own in (with_a_slip(columns, 6, 1e3), columns))
    assert slipped.estimates({"mass": [50]}) == pytest.approx(clean.estimates({"mass": [50]}), rel=0.01)
