"""The default answer: positive, steady, and the same whatever the levels are called."""

from functools import cache

import numpy as np
import pytest

from costline.reports.titles import without_codes
from tests.estimation.driver import close, codes, message, read, take
from tests.estimation.samples import lots, production, projects


@cache
def metros(rows, seed=0):
    """Costs over three orders of magnitude, between a line and a power law, with a driver that is often zero."""
    random = np.random.default_rng(seed)
    length, tunnel = np.exp(random.uniform(0, 5, rows)), random.uniform(-0.4, 1, rows).clip(0)
    country = random.choice(list("abcdef"), rows, p=[0.4, 0.2, 0.15, 0.15, 0.05, 0.05])
    mean = (40 + 90 * length) * (1 + tunnel) * np.where(country == "b", 1.8, 1)
    sd = 0.45 * (mean / 2000) ** -0.15
    return {"length": length, "tunnel": tunnel, "country": country, "y": mean * random.lognormal(-(sd**2) / 2, sd)}


DRIVERS = ["length", "tunnel", "country"]


def recommended(columns, predictors, **options):
    comparison = read(columns).compare(predictors, **options)
    return comparison.model, comparison


def names(comparison):
    return {entry["name"] for entry in comparison["ranking"]}


def test_small_and_large_projects_are_each_covered_and_none_goes_below_zero():
    new, covered = metros(2000, seed=99), []
    for seed in range(12):
        model, comparison = recommended(metros(120, seed), DRIVERS)
        assert {"linear ols", "power ols"} <= names(comparison) and comparison["rank_by"] == "pinball"
        answer = model.predict(new, percentiles=[1, 50])
        assert min(answer["p1"]) > 0
        assert (np.array(answer["mean_lower"]) < answer["estimate"]).all()
        covered.append((answer["lower"] < new["y"]) & (new["y"] < answer["upper"]))
    for quarter in np.argsort(new["length"]).reshape(4, -1)[[0, -1]]:
        assert 0.76 < np.mean(covered, axis=0)[quarter].mean() < 0.84


def test_every_candidate_takes_a_zero_and_none_explodes_on_a_large_value():
    columns = metros(60) | {"tunnel": metros(60)["tunnel"] * metros(60)["length"]}
    item = {"length": [150, 150], "tunnel": [0, 3000], "country": ["a", "a"]}
    comparison = read(columns).compare(DRIVERS)
    for entry in comparison["ranking"]:
        estimates = comparison.fit_alone(entry).estimates(item)
        assert 0 < estimates[0] < columns["y"].max() and estimates[1] < 30 * columns["y"].max(), entry["name"]


@pytest.mark.parametrize("rows", [22, 90])
@pytest.mark.parametrize("predictors", [DRIVERS, [*DRIVERS, {"interaction": ["length", "country"]}]])
def test_renaming_the_levels_changes_no_estimate(rows, predictors):
    columns = metros(rows, seed=3)
    renamed = columns | {"country": np.array([chr(219 - ord(name)) for name in columns["country"]])}
    (one, first), (other, second) = (recommended(own, predictors) for own in (columns, renamed))
    assert first["recommendation"]["name"] == second["recommendation"]["name"]
    for field in ("estimate", "upper"):
        close(other.predict(renamed)[field], one.predict(columns)[field], 1e-7)


def test_plain_least_squares_wins_when_the_truth_is_a_line():
    wins = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        a, b = random.uniform(10, 50, (2, 40))
        columns = {"a": a, "b": b, "y": 100 + 3 * a + 2 * b + random.normal(0, 12, 40)}
        wins += read(columns).compare(["a", "b"])["recommendation"]["name"] == "linear ols"
    assert wins >= 15


def test_a_line_whose_interval_goes_below_zero_is_passed_over():
    x = np.linspace(0.5, 60, 200)
    y = np.abs(5 + 10 * x + np.random.default_rng(0).normal(0, 12, 200))
    model, comparison = recommended({"x": x, "y": y}, ["x"])
    assert comparison["recommendation"]["name"] != "linear ols"
    answer = model.predict({"x": [0.5, 30]})
    assert answer["lower"][0] > 0
    close(answer["estimate"][1], 305, 0.02)


def test_the_model_takes_the_comparisons_name():
    assert recommended(projects(), ["mass"], name="Bus cost")[0]["name"] == "Bus cost"


def test_a_few_zero_costs_are_left_out_and_named():
    columns = metros(60) | {"y": metros(60)["y"] * ~np.isin(np.arange(60), [4, 30])}
    model, comparison = recommended(columns, DRIVERS)
    (left_out,) = comparison["rows"]["left_out"]
    assert left_out["rows"] == [5, 31] and "is zero" in left_out["reason"]
    assert all("rows 5 and 31" in message(document, "rows_dropped") for document in (model, comparison))
    without, _ = recommended(take(columns, columns["y"] > 0), DRIVERS)
    close(model.estimates(columns), without.estimates(columns))


@pytest.mark.parametrize("low", [np.zeros(20), [-5]], ids=["many zeros", "a negative"])
def test_a_target_that_really_reaches_zero_keeps_its_rows(low):
    columns = metros(60) | {"y": np.append(low, metros(60)["y"][len(low) :])}
    model, comparison = recommended(columns, DRIVERS)
    assert comparison["rows"]["train"] == 60 and (model["form"] == "linear" or low[0] == 0)


@pytest.mark.parametrize("slips", [{7: 1e-6}, {7: 1e3}, {7: 1e-6, 20: 1e-6}, {2: 1e3, 20: 1e-3}])
def test_a_mistyped_cost_is_left_out_and_named(slips):
    columns = projects(32)
    columns["y"][list(slips)] *= list(slips.values())
    model, comparison = recommended(columns, ["mass", "power"])
    assert comparison["rows"]["left_out"][0]["rows"] == [row + 1 for row in slips]
    without, _ = recommended(take(columns, np.delete(np.arange(32), list(slips))), ["mass", "power"])
    close(model.estimates(columns), without.estimates(columns))


def test_a_rate_slope_above_100_percent_yields_to_a_tied_curve_without_one():
    comparison = read(production(rate_slope=1.03, noise=0.06)).compare([], lots=lots(), rank_by="rmse")
    best = comparison["ranking"][0]
    assert "rate slope" in message(best, "negative_learning")
    assert comparison.model["details"]["rate_slope"] is None
    assert f"{without_codes(best['name'])} scores" in comparison["recommendation"]["reason"]


@pytest.mark.parametrize(
    ("constraint", "form"),
    [
        ({"fixed": 0.9}, "linear"),
        ({"fixed": 0.9}, "power"),
        ({"bounds": [0.9, 1]}, "power"),
        ({"bounds": [None, 0]}, None),
    ],
)
def test_constraints_hold_for_every_candidate(constraint, form):
    comparison = read(projects()).compare([{"column": "mass", **constraint}, "power"], form=form)
    assert {f"{one} ols" for one in ([form] if form else ["linear", "power"])} <= names(comparison)
    assert not comparison["failed"]
    for entry in comparison["ranking"]:
        model = comparison.fit_alone(entry)
        low, high = constraint.get("bounds", [0.9, 0.9])
        assert (low or -np.inf) <= model.column()[1] <= high
        assert form in (None, model["form"])


def test_a_fixed_slope_holds_for_every_curve():
    comparison = read(production()).compare([], lots=lots() | {"learning_slope": 0.8, "rate_slope": [0.9, 1]})
    for entry in comparison["ranking"]:
        details = comparison.fit_alone(entry)["details"]
        assert details["learning_slope"] == pytest.approx(0.8) and 0.9 <= details["rate_slope"] <= 1
    assert len(comparison["ranking"]) == 2 and not codes(comparison)


@pytest.mark.parametrize("rank_by", ["rmse", "mae", "mape", "r2", "adj_r2", "pred25"])
def test_no_metric_recommends_an_interval_that_starts_below_zero(rank_by):
    size = np.linspace(1, 100, 40)
    columns = {"size": size, "y": 10 * size + np.resize([-9, 9, 30, 60, -30], 40)}
    assert min(read(columns).fit(["size"]).predict(columns)["lower"]) < 0 < columns["y"].min()
    assert min(recommended(columns, ["size"], rank_by=rank_by)[0].predict(columns)["lower"]) > 0
