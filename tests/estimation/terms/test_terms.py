"""Each kind of term, against a design matrix built here."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.interpolate import CubicSpline

from tests.estimation import oracles
from tests.estimation.driver import LOO, close, read, rmse
from tests.estimation.samples import projects, with_ones

DATA = projects() | {"grade": np.resize([2, 10, 1], 24)}
MASS, POWER, FLAG = DATA["mass"], DATA["power"], DATA["new"]
AIR, LAND, SEA = (1.0 * (DATA["site"] == level) for level in ("air", "land", "sea"))

# The predictors, then each term's name and values.
LINEAR = {
    "log": ([{"column": "mass", "transform": "log"}], {"log(mass)": np.log(MASS)}),
    "sqrt": ([{"column": "mass", "transform": "sqrt"}], {"sqrt(mass)": MASS**0.5}),
    "inverse": ([{"column": "mass", "transform": "inverse"}], {"inverse(mass)": 1 / MASS}),
    "cubic": ([{"column": "mass", "polynomial": 3}], {"mass": MASS, "mass^2": MASS**2, "mass^3": MASS**3}),
    "category": (["site", "mass"], {"site[land]": LAND, "site[sea]": SEA, "mass": MASS}),
    "reference": ([{"column": "site", "reference": " SEA"}], {"site[air]": AIR, "site[land]": LAND}),
    "numbers as levels": (
        [{"column": "grade", "categorical": True}],
        {"grade[2]": DATA["grade"] == 2, "grade[10]": DATA["grade"] == 10},
    ),
    "a number as reference": (
        [{"column": "grade", "categorical": True, "reference": "10"}],
        {"grade[1]": DATA["grade"] == 1, "grade[2]": DATA["grade"] == 2},
    ),
    "interaction": (
        ["mass", "power", {"interaction": ["mass", "power"]}],
        {"mass": MASS, "power": POWER, "mass:power": MASS * POWER},
    ),
    "slope by level": (
        ["mass", {"interaction": ["mass", "site"]}],
        {"mass": MASS, "mass:site[land]": MASS * LAND, "mass:site[sea]": MASS * SEA},
    ),
    "no common slope": (
        [{"interaction": ["mass", "site"]}],
        {"mass:site[air]": MASS * AIR, "mass:site[land]": MASS * LAND, "mass:site[sea]": MASS * SEA},
    ),
}
POWER_FORM = {
    "flags and levels multiply": (
        ["mass", "new", "site"],
        {"log(mass)": np.log(MASS), "new": FLAG, "site[land]": LAND, "site[sea]": SEA},
    ),
    "unlogged": (["mass", {"column": "power", "transform": "none"}], {"log(mass)": np.log(MASS), "power": POWER}),
    "curved": ([{"column": "mass", "polynomial": 2}], {"log(mass)": np.log(MASS), "log(mass)^2": np.log(MASS) ** 2}),
    "exponent by flag": (
        ["mass", "new", {"interaction": ["mass", "new"]}],
        {"log(mass)": np.log(MASS), "new": FLAG, "log(mass):new": np.log(MASS) * FLAG},
    ),
}


@pytest.mark.parametrize("case", [*LINEAR, *POWER_FORM])
def test_names_and_values(case):
    predictors, terms = (LINEAR | POWER_FORM)[case]
    model = read(DATA).fit(predictors, form="linear" if case in LINEAR else "power")
    fit = sm.OLS(DATA["y"] if case in LINEAR else np.log(DATA["y"]), with_ones(*terms.values())).fit()
    assert model.terms == ["intercept", *terms]
    close(model.column(), fit.params, 1e-7)
    close(model.column("std_error"), fit.bse, 1e-7)
    close(model.predict(DATA)["median"], fit.fittedvalues if case in LINEAR else np.exp(fit.fittedvalues), 1e-7)


def test_without_an_intercept_a_category_keeps_every_level():
    model = read(DATA).fit(["site"], intercept=False)
    assert model.terms == ["site[air]", "site[land]", "site[sea]"]
    close(model.column(), [np.average(DATA["y"], weights=level) for level in (AIR, LAND, SEA)])


def natural_basis(training, degrees, x):
    """The natural cubics that are 1 at one knot and 0 at the rest, continued along their end tangents."""
    knots = np.quantile(training, np.linspace(0, 1, degrees + 1))
    spline, inside = CubicSpline(knots, np.eye(len(knots)), bc_type="natural"), np.clip(x, knots[0], knots[-1])
    return spline(inside) + spline(inside, 1) * (x - inside)[:, None]


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("degrees", [2, 3, 6])
def test_a_spline_is_natural_and_straight_beyond_the_data(degrees, offset):
    x, y = MASS + offset, DATA["y"]
    model = read({"x": x, "y": y}).fit([{"column": "x", "spline": degrees}], validation=LOO)
    new = offset + np.array([-50, 5, 30, 60, 100, 200, 5000])
    frame = sm.OLS(y, natural_basis(x, degrees, x)).fit().get_prediction(natural_basis(x, degrees, new))
    answer = model.predict({"x": new})
    close(answer["estimate"], frame.predicted_mean, 1e-7)
    close(answer["upper"], frame.conf_int(obs=True, alpha=0.2)[:, 1], 1e-7)
    assert len(model.terms) == 1 + degrees

    unseen = []
    for row in range(len(y)):
        basis = natural_basis(np.delete(x, row), degrees, x)
        unseen.append(basis[row] @ oracles.least_squares(np.delete(basis, row, 0), np.delete(y, row)))
    close(model["metrics"]["cv"]["rmse"], rmse(y, unseen), 1e-7)


@pytest.mark.parametrize(
    ("predictor", "code"),
    [
        ({"column": "mass", "polynomial": 2, "spline": 3}, "invalid_request"),
        ({"column": "mass", "polynomial": 1, "spline": 3}, "invalid_request"),
        ({"column": "site", "transform": "log"}, "invalid_request"),
        ({"column": "site", "polynomial": 2}, "invalid_request"),
        ({"column": "site", "reference": "moon"}, "unknown_category"),
        ({"column": "new", "polynomial": 2}, "collinear_terms"),
        ({"column": "new", "transform": "log"}, "non_positive_value"),
        ({"column": "new", "transform": "inverse"}, "non_positive_value"),
    ],
)
def test_a_term_that_cannot_be_made_is_refused_by_name(predictor, code):
    assert predictor["column"] in read(DATA).refusal(code, [predictor])


@pytest.mark.parametrize("form", ["power", "square_root"])
@pytest.mark.parametrize(
    ("name", "first", "is_a_year"),
    [
        *[(name, 1990, True) for name in ("year", "Start Year", "FY", "buildYr", "yr_built", "Baujahr")],
        *[(name, 1990, False) for name in ("mass", "hours_per_year", "kWh/yr", "yearly_output", "dryrun")],
        ("years", 3, False),
    ],
)
def test_a_calendar_year_is_never_transformed_by_default(form, name, first, is_a_year):
    dataset = read({name: first + np.arange(8), "y": [5, 7, 6, 9, 8, 12, 11, 14]})
    assert (dataset.fit([name], form=form).terms[1] == name) == is_a_year
    assert dataset.fit([{"column": name, "transform": "log"}], form=form).terms[1] == f"log({name})"
