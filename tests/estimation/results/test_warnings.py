"""Warnings and advice are given when due, and not on clean data."""

import re

import numpy as np
import pytest

from tests.estimation.driver import codes, message, read
from tests.estimation.samples import DRIVERS, correlated, lots, outcomes, production, projects


def clean(rows=120, seed=0):
    random = np.random.default_rng(seed)
    a, b = random.uniform(10, 50, (2, rows))
    return {"a": a, "b": b, "y": 100 + 3 * a + 2 * b + random.normal(0, 8, rows)}


@pytest.mark.parametrize("method", ["ols", "ridge", "lasso", "pls", "shrinkage", "gradient_descent", "bayes", "nls"])
def test_clean_data_raise_nothing(method):
    assert read(clean()).fit(["a", "b"], method=method)["warnings"] == []


def test_false_alarms_are_rare():
    alarms = [bool(read(clean(80, seed)).fit(["a", "b"])["warnings"]) for seed in range(30)]
    assert sum(alarms) <= 3


@pytest.mark.parametrize(("rows", "warned"), [(59, True), (60, False)])
def test_eighty_rows_are_advised_and_ten_to_a_coefficient_spare_the_warning(rows, warned):
    model = read(projects(rows)).fit([{"column": "mass", "polynomial": 2}, "power", "site"])
    assert model["advice"]["rows_recommended"] == 80 and len(model["coefficients"]) == 6
    assert ("priors" in message(model, "small_sample")) == warned


@pytest.mark.parametrize(("rows", "warned"), [(29, True), (30, False)])
def test_under_thirty_rows_are_always_a_small_sample(rows, warned):
    assert ("small_sample" in codes(read(projects(rows)).fit(["mass"]))) == warned


@pytest.mark.parametrize(
    ("x_span", "y_span", "shape"),
    [(10, 10, "linear"), (11, 5, "unclear"), (5, 100, "unclear"), (101, 5, "nonlinear"), (5, 101, "nonlinear")],
)
def test_the_likely_shape_follows_the_orders_of_magnitude(x_span, y_span, shape):
    columns = {"x": [1, 2, 3, 4, x_span], "signed": [-900, 5, 0.01, 7, 3], "y": [1, 3, 2, 4, y_span]}
    dataset = read(columns)
    model = dataset.fit(["x", "signed"])
    assert model["advice"]["likely_shape"] == shape
    assert ("wide_range" in codes(model)) == (shape == "nonlinear")
    assert "wide_range" not in codes(dataset.fit(["x"], form="power"))


def test_collinearity_names_the_overlapping_predictors():
    columns = clean()
    dataset = read(columns | {"twin": columns["a"] + np.resize([0.5, -0.5], 120)})
    warning = message(dataset.fit(["a", "b", "twin"]), "collinearity")
    assert "'a'" in warning and "'twin'" in warning and "'b'" not in warning
    assert "collinearity" not in codes(dataset.fit([{"column": "a", "polynomial": 3}, "b"]))


def test_an_influential_row_keeps_its_number_after_exclusions():
    columns = clean()
    columns["a"][40], columns["y"][40] = 90, 100
    assert "row 41 " in message(read(columns).fit(["a", "b"], exclude=[{"row": 2}]), "influential_rows")


def test_an_outlier_that_hardly_moves_the_fit_is_not_said_to_be_leant_on():
    x = np.arange(48.0)
    y = 100 + x + np.resize([1, -1], 48)
    y[24] += 6
    said = message(read({"x": x, "y": y}).fit(["x"]), "influential_rows")
    assert said.startswith("The fit misses by more than chance explains in row 25 (")
    x[47], y[47] = 150, 247
    said = message(read({"x": x, "y": y}).fit(["x"]), "influential_rows")
    assert re.match(r"The fit leans heavily on row 48 \(.*\), and misses .* in row 25 \(", said)


def test_percentage_errors_are_heteroscedastic_only_for_a_straight_line():
    dataset = read(projects(200, noise=0.3))
    assert "grow" in message(dataset.fit(DRIVERS), "heteroscedastic")
    for method in ("ols", "mupe"):
        assert "heteroscedastic" not in codes(dataset.fit(DRIVERS, form="power", method=method))


def test_many_terms_on_few_rows_overfit():
    columns, names = correlated(16, 12)
    assert "shrinkage" in message(read(columns).fit(names), "overfit")


@pytest.mark.parametrize(
    "method",
    ["shrinkage", {"name": "ridge", "l2": 1e-3}, {"name": "lasso", "l1": 1e-2}, {"name": "logistic", "l2": 1e-3}],
    ids=str,
)
def test_a_fit_that_is_shrunk_is_not_told_to_shrink(method):
    columns, names = correlated(16, 12, 0.9)
    if "logistic" in str(method):
        columns["y"] = 1.0 * (columns["y"] > np.median(columns["y"]))
    model = read(columns).fit(names, method=method)
    assert "overfit" in codes(model) and "collinearity" not in codes(model)
    assert not re.search("shrinkage|l2", " ".join(warning["message"] for warning in model["warnings"]))


@pytest.mark.parametrize(
    ("predictors", "options", "has_several"),
    [
        ([], {"form": "unit_curve", "method": "ols", "lots": lots(rate=True), "validation": {"folds": "loo"}}, False),
        ([{"column": "a", "polynomial": 2}], {}, False),
        (["a", {"column": "b", "fixed": 1}], {}, False),
        (["a", "b"], {}, True),
    ],
)
def test_only_a_model_with_several_predictors_is_told_to_use_fewer(predictors, options, has_several):
    columns = {"first": [1, 3, 9, 20, 50], "last": [2, 8, 19, 49, 60], "a": [1, 2, 3, 4, 9], "b": [3, 1, 4, 1, 5]}
    model = read(columns | {"y": [90, 50, 60, 30, 55]}).fit(predictors, **options)
    for code in ("small_sample", "overfit"):
        assert code in codes(model) and ("fewer predictors" in message(model, code)) == has_several


def test_an_exact_fit_raises_no_alarm_over_rounding():
    columns = clean()
    model = read(columns | {"y": 0.1 + 0.3 * columns["a"] + 0.7 * columns["b"]}).fit(["a", "b"])
    assert codes(model) == {"leakage"}


def test_a_cost_per_unit_among_the_predictors_is_leakage():
    columns = projects(40)
    dataset = read(columns | {"per_kg": np.round(columns["y"] / columns["mass"], 2)})
    assert "leakage" in codes(dataset.fit(["mass", "per_kg"], form="power"))
    assert "leakage" in codes(dataset.compare(["mass", "per_kg"]).model)
    assert "leakage" not in codes(dataset.fit(["mass", "power"], form="power"))


def test_one_huge_project_is_no_leakage():
    x = np.append(np.arange(1.0, 20), 1e5)
    model = read({"x": x, "y": 3 * x * np.append(np.resize([0.7, 1.3], 19), 1)}).fit(["x"])
    assert model["statistics"]["r2"] > 0.9999 and "leakage" not in codes(model)


@pytest.mark.parametrize("options", [{}, {"form": "power"}, {"method": "logistic"}])
def test_predictors_that_are_noise_have_no_skill(options):
    columns = outcomes() if "method" in options else projects(30)
    noise = {
        f"u{index}": cells for index, cells in enumerate(np.random.default_rng(3).uniform(1, 9, (4, len(columns["y"]))))
    }
    dataset = read(columns | noise)
    assert "no_skill" in codes(dataset.fit(list(noise), **options))
    assert "no_skill" not in codes(dataset.fit(["mass"], **options))


@pytest.mark.parametrize("options", [{}, {"form": "power"}, {"method": "ridge"}])
def test_a_sign_against_the_predictors_own_trend(options):
    columns = clean()
    b = columns["a"] + 0.3 * columns["b"]
    dataset = read(columns | {"b": b, "y": 200 + 9 * columns["a"] - 4 * b + np.resize([5, -5], 120)})
    warning = message(dataset.fit(["a", "b"], **options), "sign_reversed")
    assert re.match(r"Taken alone, '(b|log\(b\))' moves", warning)


def test_a_negative_effect_that_the_trend_shows_is_not_reversed():
    columns = clean()
    assert not codes(read(columns | {"b": -columns["b"]}).fit(["a", "b"]))


@pytest.mark.parametrize("form", ["triad", "unit_curve", "logistic"])
def test_no_warning_suggests_what_the_form_refuses(form):
    columns = {"triad": projects(9), "unit_curve": production(), "logistic": outcomes(29)}[form]
    rows = len(columns["y"])
    a = np.linspace(1, 3, rows)[np.random.default_rng(0).permutation(rows)]
    options = {"unit_curve": {"form": form, "lots": lots()}, "triad": {"form": form}}.get(form, {"method": form})
    model = read(columns | {"a": a, "b": a * np.resize([1.03, 0.97, 1], rows)}).fit(["a", "b"], **options)
    assert {"small_sample", "collinearity"} <= codes(model)
    said = " ".join(warning["message"] for warning in model["warnings"])
    assert not [method for method in ("bayes", "ridge", "lasso", "shrinkage") if method in said]


@pytest.mark.parametrize("rate", [False, True])
def test_ten_lots_are_enough_and_the_next_lot_is_expected(rate):
    model = read(production(rate_slope=0.95)).fit([], form="unit_curve", lots=lots(rate))
    assert "small_sample" not in codes(model)
    answer = model.predict({"first": [792, 1100, 90_000], "last": [1100, 1400, 90_300]})
    assert answer["extrapolation"] == [False, False, True]
