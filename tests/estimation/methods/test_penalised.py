"""Ridge, lasso and elastic net against scikit-learn, and their tuning against a plain loop."""

from functools import partial

import numpy as np
import pytest

from tests.estimation import oracles
from tests.estimation.driver import LOO, NO_FOLDS, close, read, rmse
from tests.estimation.samples import DRIVERS, correlated, indicators, matrix, projects, with_ones

GIVEN = {"ridge": {"l2": 0.3}, "lasso": {"l1": 0.4}, "elastic_net": {"l1": 0.3, "l2": 0.05}}
SHAPES = {"tall": (40, 8, 0.5), "wide": (15, 40, 0.3), "square": (12, 11, 0.3), "correlated": (40, 8, 0.99)}


def penalties_in(point):
    return {"l1": point["l1"], "l2": point["l2"]}


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", GIVEN)
def test_given_penalties(name, shape, weights):
    columns, names = correlated(*SHAPES[shape])
    model = read(columns).fit(names, method={"name": name, **GIVEN[name]}, weights=weights)
    expected = oracles.penalised(matrix(columns, names), columns["y"], **GIVEN[name], weights=columns.get(weights))
    close(model.column(), expected, 1e-6)
    assert model.terms == ["intercept", *names]
    assert np.isnan(model.column("p_value")).all()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", ["lasso", "elastic_net"])
def test_balanced_flags_that_enter_together(name, seed):
    x = np.array([[(row >> bit) & 1 for bit in range(4)] for row in range(16)], dtype=float)
    x = np.column_stack([x, x[:, 0] * x[:, 1]])
    y = x[:, :4] @ [2, 2, -2, 2] + np.random.default_rng(seed).integers(0, 2, 16) * (seed > 0)
    columns = dict(zip("abcde", x.T, strict=True))
    model = read(columns | {"y": y}).fit(list(columns), method={"name": name, **GIVEN[name]}, validation=LOO)
    fit = partial(oracles.penalised, **GIVEN[name])
    close(model.column(), fit(x, y), 1e-6, 1e-9)
    close(model["metrics"]["cv"]["rmse"] ** 2, oracles.held_out_mse(fit, x, y), 1e-6)


@pytest.mark.parametrize("name", ["ridge", "elastic_net"])
def test_a_repeated_column_shares_its_effect(name):
    columns = projects()
    columns["twin"] = 2 * columns["mass"]
    names = ["mass", "twin", "power"]
    model = read(columns).fit(names, method={"name": name, **GIVEN[name]})
    close(model.column(), oracles.penalised(matrix(columns, names), columns["y"], **GIVEN[name]), 1e-6)


@pytest.mark.parametrize("name", GIVEN)
def test_zero_penalties_are_least_squares(name):
    columns = projects()
    model = read(columns).fit(DRIVERS, method={"name": name, **dict.fromkeys(GIVEN[name], 0)})
    close(model.column(), oracles.least_squares(with_ones(matrix(columns, DRIVERS)), columns["y"]))


def test_a_large_penalty_leaves_the_mean_and_keeps_the_terms():
    columns = projects()
    model = read(columns).fit(DRIVERS, method={"name": "lasso", "l1": 1e6})
    close(model.column(), [columns["y"].mean(), 0, 0, 0])


def test_a_power_form_is_penalised_in_logs():
    columns = projects()
    method = {"name": "elastic_net", "l1": 0.03, "l2": 0.1}
    model = read(columns).fit([*DRIVERS, "site"], form="power", method=method)
    x = np.column_stack([np.log(matrix(columns, DRIVERS)), indicators(columns["site"])])
    close(model.column(), oracles.penalised(x, np.log(columns["y"]), 0.03, 0.1), 1e-6)


@pytest.mark.parametrize("shape", [(14, 4), (10, 16)], ids=["tall", "wide"])
@pytest.mark.parametrize("name", GIVEN)
def test_the_tuning_curve_is_a_refit_loop(name, shape):
    columns, names = correlated(*shape)
    x, y = matrix(columns, names), columns["y"]
    model = read(columns).fit(names, method=name, validation=LOO)
    path = model["details"]["path"]
    best = min(path, key=lambda point: point["cv_mse"])
    assert penalties_in(model["details"]) == penalties_in(best)
    close(model.column(), oracles.penalised(x, y, **penalties_in(best)), 1e-5)
    for point in [best, *path[5::30]]:
        fit = partial(oracles.penalised, **penalties_in(point))
        close(point["cv_mse"], oracles.held_out_mse(fit, x, y), 1e-5)
        close([point["coefficients"][term] for term in names], fit(x, y)[1:], 1e-5, 1e-10)


@pytest.mark.parametrize(("name", "penalty"), [("ridge", "l2"), ("lasso", "l1")])
def test_one_se_takes_the_largest_penalty_within_a_standard_error(name, penalty):
    columns, names = correlated(16, 4)
    x, y = matrix(columns, names), columns["y"]
    details = read(columns).fit(names, method={"name": name, "rule": "one_se"}, validation=LOO)["details"]
    best = min(details["path"], key=lambda point: point["cv_mse"])
    losses = (y - oracles.held_out(partial(oracles.penalised, **penalties_in(best)), x, y)) ** 2
    bar = losses.mean() + losses.std(ddof=1) / 4
    assert details[penalty] == max(point[penalty] for point in details["path"] if point["cv_mse"] <= bar)
    assert details[penalty] > best[penalty]


def test_ridge_is_tuned_again_inside_each_fold():
    # With ten rows the inner folds are single rows too, so the whole nested loop is known.
    columns, names = correlated(10, 3)
    model = read(columns).fit(names, method="ridge", validation=LOO)
    grid = np.array([point["l2"] for point in model["details"]["path"]])

    def along_the_grid(x, y):
        z, in_own_units = oracles.standardised(x)
        slopes = np.linalg.solve(z.T @ z + len(y) * grid[:, None, None] * np.eye(3), z.T @ y)
        return np.array([in_own_units(y.mean(), own) for own in slopes])

    def tuned(x, y):
        misses = [
            y[row] - along_the_grid(np.delete(x, row, 0), np.delete(y, row)) @ np.append(1, x[row])
            for row in range(len(y))
        ]
        return along_the_grid(x, y)[np.square(misses).sum(axis=0).argmin()]

    unseen = oracles.held_out(tuned, matrix(columns, names), columns["y"])
    close(model["metrics"]["cv"]["rmse"], rmse(columns["y"], unseen), 1e-7)


def test_an_elastic_net_tunes_only_the_penalty_left_out():
    columns, names = correlated(20, 4)
    dataset = read(columns)
    for given in ({"l1": 0.25}, {"l2": 0.07}):
        model = dataset.fit(names, method={"name": "elastic_net", **given}, validation=NO_FOLDS)
        chosen = penalties_in(model["details"])
        assert given.items() <= chosen.items()
        close(model.column(), oracles.penalised(matrix(columns, names), columns["y"], **chosen), 1e-6)
