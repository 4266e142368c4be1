"""Held-out rows: everything is learned again without them, and their errors are pooled."""

import numpy as np
import pytest

from tests.estimation import oracles
from tests.estimation.catalogue import CASES
from tests.estimation.driver import LOO, NO_FOLDS, close, codes, of_estimates, read, refitted, rmse, take
from tests.estimation.samples import DRIVERS, correlated, indicators, matrix, projects, with_ones

DATA = projects()
BY_PROGRAMME = {"group_by": "programme"}
WITH_FOLDS = [case for case in CASES if case.options.get("method") != "anchored"]


@pytest.mark.parametrize("case", WITH_FOLDS, ids=lambda case: case.name)
def test_cross_validation_equals_refitting_without_each_fold(case):
    columns, dataset = case.columns(), case.dataset
    scores = dataset.fit(case.predictors, **case.options, validation=BY_PROGRAMME)["metrics"]["cv"]
    # Tuning inside a fold leaves out one of its remaining groups at a time.
    inner = BY_PROGRAMME if case.tuned else NO_FOLDS
    unseen = refitted(dataset, columns, case.predictors, columns["programme"], **case.options, validation=inner)
    if case.is_logistic:
        close(scores["brier"], rmse(columns["y"], unseen) ** 2, 1e-6)
    else:
        expected = oracles.metrics(columns["y"], unseen, 1)
        del expected["adj_r2"]
        close([scores[name] for name in expected], list(expected.values()), 1e-6, 1e-8)


@pytest.mark.parametrize("method", ["ridge", "lasso", "elastic_net", "pls"])
def test_a_tuned_fit_under_leave_one_out(method):
    columns, names = correlated(9, 3)
    dataset = read(columns)
    unseen = refitted(dataset, columns, names, range(9), method=method, validation=NO_FOLDS)
    close(dataset.fit(names, method=method)["metrics"]["cv"]["rmse"], rmse(columns["y"], unseen), 1e-6)


# The second of each pair has every fold fitted afresh, which is another route to the same numbers.
ROUTES = pytest.mark.parametrize(
    "method", ["ols", {"name": "bayes", "priors": [{"kind": "level", "mean": 90, "sd": 1e12}]}], ids=["ols", "bayes"]
)


@ROUTES
def test_a_term_that_is_constant_in_a_fold_is_left_out_there(method):
    columns = DATA | {"rare": 1.0 * (np.arange(24) == 5)}
    model = read(columns).fit(["mass", "rare"], method=method, validation=LOO)

    def fit(x, y):
        kept = np.append(True, np.ptp(x, axis=0) > 0)
        coefficients = np.zeros(3)
        coefficients[kept] = oracles.least_squares(with_ones(x)[:, kept], y)
        return coefficients

    close(model["metrics"]["cv"]["rmse"] ** 2, oracles.held_out_mse(fit, matrix(columns, ["mass", "rare"]), DATA["y"]))
    assert model["metrics"]["cv"]["n"] == 24


@ROUTES
@pytest.mark.parametrize("lone", ["abyss", "moon"], ids=["the reference", "another level"])
def test_a_category_seen_only_in_the_held_out_rows_counts_as_an_average_row(method, lone):
    site = np.array([lone, *DATA["site"][1:]])
    model = read(DATA | {"site": site}).fit(["mass", "site"], method=method, validation=LOO)
    unseen = []
    for row in range(24):
        others = np.arange(24) != row
        x = with_ones(DATA["mass"], site[:, None] == np.unique(site[others])[1:])
        if row == 0:
            x[row, 2:] = x[others, 2:].mean(axis=0)
        unseen.append(x[row] @ oracles.least_squares(x[others], DATA["y"][others]))
    close(model["metrics"]["cv"]["rmse"], rmse(DATA["y"], unseen))


@pytest.mark.parametrize("method", ["ols", "mupe", "gradient_descent", {"name": "stepwise", "direction": "backward"}])
def test_a_fold_that_cannot_be_fitted_leaves_the_model_standing(method):
    model = read({"x": [1, 2, 4], "y": [10, 21, 39]}).fit(["x"], method=method)
    assert model["metrics"]["cv"] is None and "unstable_fit" in codes(model)
    assert model.predict({"x": [3]})["upper"][0] > model.estimates({"x": [3]})[0]


def test_selection_among_noise_earns_nothing_on_unseen_rows():
    noise = np.random.default_rng(0).normal(size=(16, 24))
    columns = {f"x{index}": cells for index, cells in enumerate(noise[1:])}
    metrics = read(columns | {"y": noise[0]}).fit(list(columns), method="stepwise")["metrics"]
    assert metrics["cv"]["r2"] < 0 < metrics["train"]["r2"]


def test_the_model_never_saw_the_test_rows():
    held = np.isin(np.arange(24), [0, 3, 7, 8, 15, 20, 23])
    model = read(DATA).fit(["mass", "site"], validation={"test_rows": (np.flatnonzero(held) + 1).tolist()})
    x, y = with_ones(DATA["mass"], indicators(DATA["site"])), DATA["y"]
    expected = oracles.least_squares(x[~held], y[~held])
    close(model.column(), expected)
    assert of_estimates(model["metrics"]["test"]) == pytest.approx(oracles.metrics(y[held], x[held] @ expected, 4))
    assert model["metrics"]["cv"]["n"] == 17
    close(model.diagnostics()["row"], np.flatnonzero(~held) + 1)


@pytest.mark.parametrize("method", ["lasso", "pls", "stepwise"])
def test_tuning_never_sees_the_test_rows(method):
    predictors = [{"column": "mass", "spline": 2}, "power", "speed"]
    options = {"form": "power", "method": method}
    model = read(DATA).fit(predictors, **options, validation={"test_rows": [21, 22, 23, 24]})
    alone = read(take(DATA, slice(20))).fit(predictors, **options)
    close(model.predict(DATA)["upper"], alone.predict(DATA)["upper"])


def test_a_test_fraction_holds_out_whole_groups():
    dataset = read(DATA)
    assert dataset.fit(DRIVERS, validation={"test_fraction": 0.25})["metrics"]["test"]["n"] == 6
    rows = np.array(dataset.fit(DRIVERS, validation={"test_fraction": 0.25, **BY_PROGRAMME})["rows"]["test_rows"])
    assert len(rows) == 6 and len(set(DATA["programme"][rows - 1])) == 1


@pytest.mark.parametrize(("rows", "folds"), [(30, "loo"), (31, 10)])
def test_default_folds(rows, folds):
    assert read(projects(rows)).fit(DRIVERS)["spec"]["validation"]["folds"] == folds


def test_the_seed_alone_decides_the_split():
    dataset = read(DATA)
    first, again, other = (
        dataset.fit(DRIVERS, method="ridge", validation={"folds": 4, "test_fraction": 0.2, **seed})["metrics"]
        for seed in ({}, {"seed": 0}, {"seed": 1})
    )
    assert first == again != other


@pytest.mark.parametrize("method", ["ols", "ridge", "stepwise", {"name": "lasso", "l1": 1}, "mupe"])
def test_no_folds_gives_no_score_but_still_an_interval(method):
    model = read(DATA).fit(DRIVERS, method=method, validation=NO_FOLDS)
    answer = model.predict(DATA)
    assert model["metrics"]["cv"] is None and "unstable_fit" not in codes(model)
    assert (np.array(answer["lower"]) < answer["estimate"]).all()


@pytest.mark.parametrize("form", ["linear", "power"])
def test_analogies_and_cited_models_are_weighed_again_in_each_fold(form):
    analogy = {"kind": "analogy", "inputs": {"mass": 80, "site": "sea"}, "actual": 170, "cv": 0.1}
    cited = read(projects(seed=2)).fit(["mass", "site"], form=form)
    priors = [analogy, analogy | {"informs": "all"}, {"kind": "model", "model": cited.library}]
    dataset, options = read(DATA), {"form": form, "method": {"name": "bayes", "priors": priors}}
    unseen = refitted(dataset, DATA, ["mass", "site"], DATA["programme"], **options, validation=NO_FOLDS)
    model = dataset.fit(["mass", "site"], **options, validation=BY_PROGRAMME)
    close(model["metrics"]["cv"]["rmse"], rmse(DATA["y"], unseen))


def test_more_folds_and_terms_than_are_solved_at_once():
    columns, names = correlated(400, 110)
    x, y = with_ones(matrix(columns, names)), columns["y"]
    basis = np.linalg.qr(x)[0]
    press = np.sum(((y - basis @ (basis.T @ y)) / (1 - np.sum(basis**2, axis=1))) ** 2)
    close(read(columns).fit(names, validation=LOO)["metrics"]["cv"]["rmse"] ** 2, press / 400)
