"""Ratings, and interactions of categories."""

import numpy as np
import pytest

from tests.estimation import oracles
from tests.estimation.driver import close, read, refused
from tests.estimation.samples import projects, with_ones

DATA = projects(36) | {
    "risk": np.resize(["Low", "High", "Nominal", "High"], 36),
    "kind": np.resize(["a", "a", "b"], 36),
}
ORDER = ["low", "nominal", "raised", "high", "extreme"]
CELLS = 1.0 * (np.char.add(DATA["site"], DATA["kind"])[:, None] == np.unique(np.char.add(DATA["site"], DATA["kind"])))


def test_a_rating_counts_steps_and_is_never_logged():
    model = read(DATA).fit(["mass", {"column": "risk", "order": ORDER}], form="power")
    steps = np.array([ORDER.index(level.lower()) for level in DATA["risk"]])
    expected = oracles.least_squares(with_ones(np.log(DATA["mass"]), steps), np.log(DATA["y"]))
    close(model.column(), expected)
    answer = model.predict({"mass": [50] * 5, "risk": [level.upper() for level in ORDER]})
    close(np.log(answer["median"]), with_ones(np.full(5, np.log(50)), np.arange(5)) @ expected)
    assert answer["extrapolation"] == [False, False, True, False, True]
    refused("unknown_category", model.predict_rows, [{"mass": 50, "risk": "dire"}])


def test_a_rating_written_in_numbers_and_inside_an_interaction():
    grade = np.resize([10, 2, 5], 36)
    predictors = ["mass", {"column": "grade", "order": [10, 5, 2]}, {"interaction": ["mass", "grade"]}]
    steps = np.resize([0, 2, 1], 36)
    expected = oracles.least_squares(with_ones(DATA["mass"], steps, steps * DATA["mass"]), DATA["y"])
    close(read(DATA | {"grade": grade}).fit(predictors).column(), expected)


@pytest.mark.parametrize(
    ("predictor", "code", "cause"),
    [
        ({"order": ["low", "high"]}, "unknown_category", "'Nominal' in rows 3, 7"),
        ({"order": [*ORDER, "LOW"]}, "invalid_request", "twice"),
        ({"order": ORDER, "transform": "log"}, "invalid_request", "rating"),
        ({"order": ORDER, "pool": True}, "invalid_request", "only one"),
    ],
)
def test_an_order_that_cannot_be_meant_is_refused(predictor, code, cause):
    assert cause in read(DATA).refusal(code, [{"column": "risk"} | predictor])


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("parts", [[], ["site"], ["kind"], ["site", "kind"]])
def test_every_cell_has_its_own_level_with_or_without_the_parts(parts, intercept):
    model = read(DATA).fit([*parts, {"interaction": ["site", "kind"]}], intercept=intercept)
    close(model.estimates(DATA), CELLS @ oracles.least_squares(CELLS, DATA["y"]))
    assert len(model.terms) == 6


@pytest.mark.parametrize("parts", [[], ["mass"], ["mass", {"interaction": ["mass", "site"]}]])
def test_every_cell_has_its_own_slope(parts):
    model = read(DATA).fit([*parts, {"interaction": ["mass", "site", "kind"]}])
    x = with_ones(CELLS * DATA["mass"][:, None])
    close(model.estimates(DATA), x @ oracles.least_squares(x, DATA["y"]))


def test_no_two_terms_share_a_name():
    columns = DATA | {"log(mass)": DATA["speed"], "intercept": DATA["w"], "mass:power": DATA["speed"] ** 2}
    predictors = [{"column": "mass", "transform": "log"}, "log(mass)", "intercept", "mass:power"]
    model = read(columns).fit([*predictors, {"interaction": [{"column": "mass", "transform": "none"}, "power"]}])
    assert model.terms == ["intercept", "log(mass)", "[log(mass)]", "[intercept]", "[mass:power]", "mass:power"]


@pytest.mark.parametrize("degree", [2, 3])
def test_a_spline_on_a_column_that_is_mostly_zero(degree):
    x = np.array([0] * 9 + [5, 9, 14, 20, 27])
    model = read({"x": x, "y": 10 + x + 0.1 * x**2}).fit([{"column": "x", "spline": degree}])
    assert len(model.terms) == degree + 1 and model["statistics"]["r2"] > 0.998


def test_a_shift_lets_zeros_be_logged():
    x = np.array([0, 1, 3, 8, 20])
    model = read({"x": x, "y": 3 * (x + 2) ** 0.5}).fit([{"column": "x", "shift": 2}], form="power")
    assert model["equation"] == "y = 3 * (x + 2)^0.5" and model.terms[1] == "log(x + 2)"
    assert "'x' plus 2" in refused("non_positive_value", model.predict_rows, [{"x": -2}])
