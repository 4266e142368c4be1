"""Comparisons: the same rows and folds for all, an honest ranking, and the simplest of the best."""

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor

from costline.reports.titles import without_codes
from tests.estimation.driver import LOO, NO_FOLDS, close, codes, listed, message, read, refitted, rmse, take
from tests.estimation.samples import DRIVERS, correlated, lots, matrix, outcomes, production, projects, with_ones

DATA = projects()
BY_PROGRAMME = {"group_by": "programme"}
CANDIDATES = [
    {"method": "ols"},
    {"form": "power"},
    {"form": "power", "method": "mupe"},
    {"form": "exponential"},
    {"name": "speed alone", "predictors": ["speed"]},
    {"name": "heavy ridge", "method": {"name": "ridge", "l2": 3}},
]


def by_name(comparison):
    return {entry["name"]: entry for entry in comparison["ranking"]}


def with_gaps():
    columns = listed(DATA)
    columns["speed"][3] = columns["power"][9] = columns["y"][15] = None
    return columns


def awkward():
    return DATA | {"tenth": np.full(24, 0.1), "twice": 2 * DATA["mass"], "signed": DATA["speed"] - 5}


STUDIES = {
    "default": (projects(70), [*DRIVERS[:1], "site"], {}),
    "one driver": (DATA, ["mass"], {"validation": {"folds": 4, "test_fraction": 0.2, "seed": 3}}),
    "gaps": (with_gaps(), DRIVERS[:2], {"candidates": CANDIDATES, "exclude": [{"row": 1}], "weights": "w"}),
    "gaps and a test set": (
        with_gaps(),
        DRIVERS[:2],
        {"candidates": CANDIDATES, "validation": {"folds": 3, "test_fraction": 0.25}},
    ),
    "set aside": (awkward(), ["mass", "tenth", "twice", "signed"], {"validation": BY_PROGRAMME}),
    "wide": (*correlated(12, 20), {}),
    "yes or no": (outcomes(), DRIVERS, {}),
    "zeros and a slip": (projects(40) | {"y": projects(40)["y"] * [0, 1e3, *[1] * 38]}, ["mass", "site"], {}),
    "constraints": (DATA, [{"column": "mass", "bounds": [0, None]}, {"column": "site", "pool": True}], {}),
    "lots": (production(), [], {"lots": lots()}),
}


@pytest.mark.parametrize("study", STUDIES)
def test_each_ranked_spec_gives_its_own_metrics_when_fitted_alone(study):
    columns, predictors, options = STUDIES[study]
    comparison = read(columns).compare(predictors, **options)
    ranking, metric = comparison["ranking"], comparison["rank_by"]
    assert len(ranking) >= 4 and [entry["rank"] for entry in ranking] == list(range(1, len(ranking) + 1))
    assert (np.diff([entry["metrics"]["cv"][metric] for entry in ranking]) >= 0).all()
    only_fitted = 4 if "lots" in options else 0
    assert {entry["metrics"]["cv"]["n"] for entry in ranking} == {comparison["rows"]["train"] - only_fitted}
    for entry in ranking:
        model = comparison.fit_alone(entry)
        assert model["equation"] == entry["equation"]
        for part, scores in entry["metrics"].items():
            assert model["metrics"][part] == pytest.approx(scores), entry["name"]
    recommendation = comparison["recommendation"]
    assert comparison.model["equation"] == by_name(comparison)[recommendation["name"]]["equation"]
    name = recommendation["name"] if "candidates" in options else without_codes(recommendation["name"])
    assert f"({name})" in recommendation["reason"]
    assert recommendation["warnings"] == comparison.model["warnings"]


@pytest.fixture(scope="module")
def unseen():
    """Each candidate's leave-one-out estimates, from separate fits."""
    dataset, estimates = read(take(DATA, slice(14))), {}
    for candidate in CANDIDATES:
        options = {"predictors": DRIVERS[:2], **candidate}
        name = options.pop("name", f"{options.get('form', 'linear')} {options.get('method', 'ols')}")
        estimates[name] = refitted(dataset, DATA, folds=range(14), validation=NO_FOLDS, **options)
    return dataset, estimates


@pytest.mark.parametrize(
    ("metric", "loss"),
    [
        ("rmse", lambda y, f: (y - f) ** 2),
        ("r2", lambda y, f: (y - f) ** 2),
        ("mae", lambda y, f: np.abs(y - f)),
        ("mape", lambda y, f: np.abs(1 - f / y)),
    ],
)
def test_the_order_and_the_ties_follow_the_held_out_errors(unseen, metric, loss):
    dataset, estimates = unseen
    losses = {name: loss(DATA["y"][:14], estimate) for name, estimate in estimates.items()}
    order = sorted(losses, key=lambda name: losses[name].mean())
    ranking = by_name(dataset.compare(DRIVERS[:2], candidates=CANDIDATES, rank_by=metric, validation=LOO))
    assert list(ranking) == order
    for name in order:
        gaps = losses[name] - losses[order[0]]
        assert ranking[name]["tied_with_best"] == (gaps.mean() <= gaps.std(ddof=1) / 14**0.5)
        close(ranking[name]["metrics"]["cv"]["rmse"], rmse(DATA["y"][:14], estimates[name]), 1e-7)


@pytest.mark.parametrize(("l2", "recommended"), [(0.002, "linear ols"), (0.2, "linear ridge")])
def test_within_one_percent_the_simplest_wins(l2, recommended):
    columns, names = correlated(30, 8, 0.8)
    comparison = read(columns).compare(names, candidates=[{"method": {"name": "ridge", "l2": l2}}, {}], rank_by="rmse")
    ridge, ols = (entry["metrics"]["cv"]["rmse"] for entry in comparison["ranking"])
    assert list(by_name(comparison)) == ["linear ridge", "linear ols"]
    assert (ols <= 1.01 * ridge) == (recommended == "linear ols")
    assert comparison["recommendation"]["name"] == recommended
    expected = "add nothing" if recommended == "linear ols" else f"this one's {ridge:.4g} is the best"
    assert expected in comparison["recommendation"]["reason"]


def test_an_exact_line_goes_to_plain_least_squares():
    comparison = read(DATA | {"y": 3 * DATA["mass"]}).compare(["mass", "speed"])
    assert comparison["recommendation"]["name"] == "linear ols"


def test_a_wide_power_law_is_recognised():
    size = np.geomspace(1, 1e4, 40)
    comparison = read({"x": size, "y": 3 * size**0.6 * np.resize([1.05, 0.95], 40)}).compare(["x"])
    model = comparison.model
    close(model.estimates({"x": [500]}), [3 * 500**0.6], 0.03)
    assert comparison["advice"]["likely_shape"] == "nonlinear"


def test_the_test_set_is_reported_and_never_chooses():
    options = {"candidates": CANDIDATES, "validation": {"test_rows": [22, 23, 24]}}
    spoiled = DATA | {"y": np.append(DATA["y"][:21], [1, 5000, 3])}
    first, second = (read(columns).compare(DRIVERS, **options) for columns in (DATA, spoiled))
    assert list(by_name(first)) == list(by_name(second))
    assert first["recommendation"]["reason"] == second["recommendation"]["reason"]
    assert first["ranking"][0]["metrics"]["test"]["rmse"] < second["ranking"][0]["metrics"]["test"]["rmse"]


def test_failures_are_listed_and_stop_nothing():
    candidates = [
        {"name": "stalled", "method": {"name": "gradient_descent", "learning_rate": 1e-10}},
        {"name": "no log", "form": "power", "predictors": ["signed"]},
        {"name": "no fold", "predictors": [{"column": "mass", "polynomial": 6}]},
        {"name": "no triad", "form": "triad", "method": "lasso"},
        {},
    ]
    comparison = read(take(awkward(), slice(8))).compare(["mass"], candidates=candidates)
    assert list(by_name(comparison)) == ["linear ols"]
    assert {entry["name"]: entry["code"] for entry in comparison["failed"]} == {
        "stalled": "not_converged",
        "no log": "non_positive_value",
        "no fold": "too_few_rows",
        "no triad": "invalid_request",
    }


def test_constant_and_redundant_predictors_are_set_aside():
    comparison = read(awkward()).compare(["mass", "tenth", "twice", "signed"])
    warning, ranking = message(comparison, "predictor_set_aside"), by_name(comparison)
    assert "'tenth' was set aside" in warning and "'twice' was set aside" in warning
    assert ranking["linear ols"]["spec"]["predictors"] == ["mass", "signed"]
    assert comparison.fit_alone(ranking["power ols"]).terms == ["intercept", "log(mass)", "signed"]
    assert not comparison["failed"]


def test_an_empty_column_costs_no_rows():
    comparison = read(DATA | {"notes": [None] * 23 + [1]}).compare(["mass", "notes"])
    assert comparison["rows"]["train"] == 24 and codes(comparison) == {"predictor_set_aside"}


def test_a_target_with_no_log_gets_only_straight_lines():
    comparison = read(DATA | {"y": DATA["y"] - 80}).compare(DRIVERS)
    assert {entry["spec"]["form"] for entry in comparison["ranking"]} == {"linear"} and not comparison["failed"]


def test_candidates_of_one_name_are_told_apart():
    candidates = [{"method": {"name": "ridge", "l2": l2}} for l2 in (0.1, 1, 10)]
    assert len(by_name(read(DATA).compare(DRIVERS, candidates=candidates))) == 3


@pytest.mark.parametrize("rank_by", [None, "auc"])
def test_a_yes_or_no_target_gets_logistic_candidates(rank_by):
    columns = outcomes()
    comparison = read(columns | {"y": np.where(columns["y"], "yes", "no")}).compare(DRIVERS, rank_by=rank_by)
    scores = [entry["metrics"]["cv"][rank_by or "log_loss"] for entry in comparison["ranking"]]
    assert {entry["spec"]["method"]["name"] for entry in comparison["ranking"]} == {"logistic"}
    assert scores == sorted(scores, reverse=rank_by == "auc")


@pytest.mark.parametrize("form", ["unit_curve", "cumulative_curve"])
def test_lots_tell_the_two_theories_apart(form):
    comparison = read(production(form, noise=0.002)).compare([], lots=lots())
    assert comparison.model["form"] == form


def test_challengers_are_scored_on_the_same_folds_and_never_ranked():
    dataset, x, y = read(DATA), DATA["mass"][:, None], DATA["y"]
    comparison = dataset.compare(["mass"], candidates=[{}], challengers=True, validation=BY_PROGRAMME)
    scores = {entry["name"]: entry["metrics"] for entry in comparison["challengers"]}
    assert list(scores) == ["random forest", "gradient boosting"] and list(by_name(comparison)) == ["linear ols"]
    # With one predictor, boosting has nothing random in it.
    boosted = np.empty(24)
    for held in np.unique(DATA["programme"])[:, None] == DATA["programme"]:
        boosted[held] = GradientBoostingRegressor().fit(x[~held], y[~held]).predict(x[held])
    close(scores["gradient boosting"]["cv"]["rmse"], rmse(y, boosted), 1e-6)
    assert scores["random forest"]["train"]["rmse"] < scores["random forest"]["cv"]["rmse"]


def test_challengers_on_a_yes_or_no_target_with_a_test_set():
    x = np.tile([1, 2, 8, 9], 6)
    options = {"candidates": [{"method": {"name": "logistic", "l2": 0.1}}], "challengers": True}
    comparison = read({"x": x, "y": x > 5}).compare(["x"], **options, validation={"folds": 2, "test_rows": [2, 3]})
    scores = [entry["metrics"]["test"] for entry in comparison["challengers"]]
    assert [(own["n"], own["accuracy"], own["auc"]) for own in scores] == [(2, 1, 1)] * 2


def test_the_reason_measures_against_least_squares_even_when_it_is_no_candidate():
    dataset = read(DATA)
    comparison = dataset.compare(DRIVERS, candidates=[{"form": "power"}], rank_by="rmse")
    x, y = matrix(DATA, DRIVERS), DATA["y"]
    hat = with_ones(x) @ np.linalg.pinv(with_ones(x))
    plain = np.mean(np.abs(y - hat @ y) / (1 - hat.diagonal()) / y)
    assert f"straight line, the average miss was {plain:.0%}" in comparison["recommendation"]["reason"]
