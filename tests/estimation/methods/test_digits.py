"""Thirteen correct digits on ill-conditioned problems, against exact rational arithmetic."""

from fractions import Fraction

import numpy as np
import pytest

from tests.estimation.driver import LOO, NO_FOLDS, close, read
from tests.support.rational import exact_least_squares

DIGITS = 1e-13


def exact(values):
    return np.array([Fraction(value) for value in np.asarray(values, dtype=float).tolist()], dtype=object)


def solve(columns, y, weights=None):
    return exact_least_squares(columns, exact(y), None if weights is None else exact(weights))


def powers(x, degree):
    return [exact(x) ** power for power in range(degree + 1)]


def noisy(line, size):
    return line + size * np.random.default_rng(0).normal(size=len(line))


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    ("x", "degree", "noise"),
    [
        (np.arange(1990, 2025), 3, 1),
        (np.arange(1990, 2025), 6, 1),
        (np.linspace(2001.1, 2003.7, 30), 4, 1e4),
        (np.linspace(-9, -3, 40), 10, 0.01),
        (np.arange(25), 7, 1e9),
        (np.geomspace(1e5, 3e6, 20), 4, 0.01),
    ],
    ids=["cubic in years", "sextic in years", "narrow years", "degree ten", "large residuals", "millions"],
)
def test_polynomials(x, degree, noise, weights):
    columns = {"x": x, "y": noisy(100 + 10 * np.sin(np.arange(len(x)) / 7), noise), "w": np.geomspace(1, 1e4, len(x))}
    model = read(columns).fit([{"column": "x", "polynomial": degree}], weights=weights, validation=NO_FOLDS)
    expected = solve(powers(x, degree), columns["y"], columns.get(weights))
    close(model.column(), expected.astype(float), DIGITS)
    close(model.estimates(columns), (np.column_stack(powers(x, degree)) @ expected).astype(float), 1e-8)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("gap", [1e-4, 1e-7, 1e-10])
def test_nearly_dependent_columns(gap, intercept):
    a, b, wobble = np.random.default_rng(1).uniform(1, 9, (3, 20))
    columns = {"a": a, "b": b, "c": a + b + gap * wobble, "y": noisy(a + 2 * b, 5)}
    model = read(columns).fit(["a", "b", "c"], intercept=intercept)
    design = [exact(np.ones(20))] * intercept + [exact(columns[name]) for name in "abc"]
    close(model.column(), solve(design, columns["y"]).astype(float), DIGITS)


def test_an_interaction_of_columns_far_from_zero():
    a, b = np.random.default_rng(2).uniform(0, 3, (2, 25)) + np.array([[2000], [1e5]])
    y = noisy(a - b, 2)
    model = read({"a": a, "b": b, "y": y}).fit(["a", "b", {"interaction": ["a", "b"]}])
    close(model.column(), solve([*powers(a, 1), exact(b), exact(a) * exact(b)], y).astype(float), DIGITS)


def test_a_flag_beside_dollars_in_the_billions():
    dollars, flag = np.random.default_rng(3).uniform(1e9, 9e9, 16), np.resize([0, 1], 16)
    y = noisy(2e-8 * dollars + 50 * flag, 1)
    model = read({"dollars": dollars, "flag": flag, "y": y}).fit(["dollars", "flag"])
    close(model.column(), solve([*powers(dollars, 1), exact(flag)], y).astype(float), DIGITS)


def test_a_long_ill_conditioned_table_is_refined_too():
    random = np.random.default_rng(4)
    a = random.integers(10**8, 10**9, 11_000)
    b, y = a + random.integers(-9, 9, len(a)), random.integers(0, 1000, len(a))
    model = read({"a": a, "b": b, "y": y}).fit(["a", "b"], validation=NO_FOLDS)
    close(model.column(), solve([*powers(a, 1), exact(b)], y).astype(float), DIGITS)


def test_the_spread_and_the_folds_of_a_polynomial_in_years():
    x = np.arange(2005, 2019)
    y, design = noisy(100 + np.cos(x), 1), np.column_stack(powers(x, 4))
    model = read({"x": x, "y": y}).fit([{"column": "x", "polynomial": 4}], validation=LOO)
    residuals = exact(y) - design @ solve(design.T, y)
    variance = residuals @ residuals / 9
    close(model["statistics"]["sigma"], float(variance) ** 0.5, DIGITS)
    # A coefficient's variance is sigma² over the sum of squares of what the other terms leave of its column.
    top = design[:, 4] - design[:, :4] @ solve(design.T[:4], x**4)
    close(model.column("std_error")[4], float(variance / (top @ top)) ** 0.5, 1e-11)
    unseen = [design[row] @ solve(np.delete(design, row, 0).T, np.delete(y, row)) for row in range(14)]
    close(model["metrics"]["cv"]["rmse"], float(np.mean((exact(y) - unseen) ** 2)) ** 0.5, 1e-9)
