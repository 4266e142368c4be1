"""Shrinkage against a Gaussian process written out in full, and pooling against a mixed model."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize

from tests.estimation.driver import NO_FOLDS, close, read, refitted, refused, rmse
from tests.estimation.samples import correlated, matrix, projects, with_ones

POOLED = ["x", {"column": "site", "pool": True}]


def by_marginal_likelihood(x, y):
    """The fitted values, with each slope's prior variance in proportion to r² + 1/n."""
    rows, z, centred = len(y), (x - x.mean(axis=0)) / x.std(axis=0), y - y.mean()
    kernel = z * ((centred @ z / rows / y.std()) ** 2 + 1 / rows) @ z.T

    def deviance(log_scale):
        covariance = np.eye(rows) + np.exp(log_scale) * kernel
        return (rows - 1) * np.log(centred @ np.linalg.solve(covariance, centred)) + np.linalg.slogdet(covariance)[1]

    kernel = kernel * np.exp(optimize.minimize_scalar(deviance, bounds=(-8, 3)).x)
    return y.mean() + kernel @ np.linalg.solve(np.eye(rows) + kernel, centred)


@pytest.mark.parametrize(("rows", "width"), [(30, 6), (200, 12), (20, 30)])
def test_the_penalty_makes_the_data_most_probable(rows, width):
    columns, names = correlated(rows, width)
    model = read(columns).fit(names, method="shrinkage")
    # The penalty comes from a grid with steps of 12%.
    close(model.estimates(columns), by_marginal_likelihood(matrix(columns, names), columns["y"]), atol=0.06)
    assert 0 < model["details"]["effective_terms"] < min(width, rows - 1)


def sites(seed=0):
    random = np.random.default_rng(seed)
    site = np.repeat(np.arange(12), [1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 10, 15])
    x = random.uniform(1, 9, len(site))
    y = 50 + 3 * x + random.normal(0, 3, 12)[site] + random.normal(0, 2, len(site))
    return {"x": x, "site": np.array([f"s{one:02}" for one in site]), "y": y, "third": np.arange(len(site)) % 3}


def test_a_pooled_category_is_a_random_intercept():
    columns = sites()
    model = read(columns).fit(POOLED)
    fit = sm.MixedLM(columns["y"], with_ones(columns["x"]), columns["site"]).fit()
    close(model.column()[:2], fit.fe_params, 2e-3)
    close(model.column()[2:], [effect.iloc[0] for effect in fit.random_effects.values()], atol=0.06)
    close(model.column("std_error")[:2], fit.bse_fe, 0.04)

    answer = model.predict({"x": [5, 5], "site": ["Atlantis", "s11"]}, distribution=True)
    line = np.array([1, 5])
    close(answer["estimate"][0], line @ fit.fe_params, 2e-3)
    close(answer["scale"][0] ** 2, fit.scale + fit.cov_re[0, 0] + line @ fit.cov_params()[:2, :2] @ line, 0.06)
    assert answer["extrapolation"] == [True, False] and answer["scale"][0] > 1.5 * answer["scale"][1]


@pytest.mark.parametrize("method", ["ols", "shrinkage"])
def test_the_penalties_are_chosen_again_in_every_fold(method):
    columns = sites()
    dataset = read(columns)
    model = dataset.fit(POOLED, method=method, validation={"group_by": "third"})
    unseen = refitted(dataset, columns, POOLED, columns["third"], method=method, validation=NO_FOLDS)
    close(model["metrics"]["cv"]["rmse"], rmse(columns["y"], unseen), 1e-6)


def test_a_level_never_seen_is_refused_unless_it_is_pooled():
    model = read(sites()).fit(["x", "site"], method="shrinkage")
    assert len(model.terms) == 14
    refused("unknown_category", model.predict_rows, [{"x": 5, "site": "Atlantis"}])


@pytest.mark.parametrize("options", [{"method": "lasso"}, {"method": "mupe"}, {"form": "triad"}])
def test_a_method_that_cannot_pool_says_so(options):
    predictors = ["mass", {"column": "site", "pool": True}]
    assert "cannot pool" in read(projects()).refusal("invalid_request", predictors, **options)
