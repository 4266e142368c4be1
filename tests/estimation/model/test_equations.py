"""The printed equation, the Excel formula and the prediction are one function."""

from datetime import date

import numpy as np
import pytest

from tests.estimation.catalogue import CASES
from tests.estimation.driver import NO_FOLDS, close, read, take
from tests.estimation.formulas import by_equation, by_excel_formula
from tests.estimation.samples import correlated, projects

DATA = projects()


def check(model, columns):
    estimates = model.estimates(columns)
    size = np.abs(estimates).mean()
    close(by_excel_formula(model, columns), estimates, 1e-9, 1e-10 * size)
    # The text is rounded for reading.
    close(by_equation(model, columns), estimates, 1e-4, 1e-5 * size)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_method_and_form(case):
    check(case.model, take(case.columns(seed=1), slice(8)))


@pytest.mark.parametrize("form", ["linear", "power", "exponential"])
@pytest.mark.parametrize(
    "predictors",
    [
        [{"column": "year", "polynomial": 4}],
        ["year", "mass", {"interaction": ["year", "mass"]}],
        [{"column": "year", "spline": 3}],
        [{"column": "mass", "transform": "sqrt", "polynomial": 2}, {"column": "offset", "transform": "none"}],
        [{"column": "offset", "transform": "none", "spline": 2}, {"column": "mass", "transform": "inverse"}],
        ["mass", {"interaction": ["mass", "site"]}, {"column": "grade", "categorical": True}, "reused"],
    ],
    ids=["quartic in years", "product of years", "spline in years", "root", "negative knots", "levels"],
)
def test_terms_that_cancel_or_need_brackets(predictors, form):
    columns = DATA | {
        "year": np.arange(2000, 2024),
        "offset": -DATA["speed"],
        "grade": np.resize([1, 2.5, 10, 10], 24),
        "reused": DATA["new"] == 1,
    }
    check(read(columns).fit(predictors, form=form, validation=NO_FOLDS), columns)


@pytest.mark.parametrize("form", ["linear", "power", "exponential"])
def test_a_steep_trend_over_calendar_years(form):
    columns = {"year": np.arange(2000, 2024), "y": DATA["y"] * 1.6 ** np.arange(24)}
    check(read(columns).fit(["year"], form=form), columns)


def test_names_and_levels_that_look_like_arithmetic():
    columns = {
        "a-b (kg)": DATA["mass"],
        "2": DATA["power"],
        "Type ^ class": np.resize(['5" gun', "A & B", "x * y"], 24),
        "y": DATA["y"],
    }
    check(read(columns).fit(list(columns)[:3], form="power"), columns)


def test_inputs_beyond_column_z():
    columns, names = correlated(40, 30)
    check(read(columns).fit(names, validation=NO_FOLDS), take(columns, slice(3)))


def test_a_formula_reads_a_spreadsheets_dates():
    days = [date(2000 + index, 1 + index % 12, 1 + index) for index in range(24)]
    written = {"start": [day.isoformat() for day in days]}
    model = read(written | {"y": DATA["y"]}).fit(["start"])
    close(by_excel_formula(model, {"start": days}), model.estimates(written))
