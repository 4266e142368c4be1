"""Ordinary and weighted least squares, and gradient descent, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.outliers_influence import variance_inflation_factor

from tests.estimation import oracles
from tests.estimation.driver import LOO, close, codes, of_estimates, read, take
from tests.estimation.samples import DRIVERS, correlated, matrix, projects, with_ones

DATA, NEW = projects(), projects(5, seed=1)


@pytest.fixture(
    scope="module",
    params=[(True, None), (True, "w"), (False, None), (False, "w")],
    ids=["plain", "weighted", "factor", "weighted factor"],
)
def pair(request):
    """Costline's model, statsmodels' fit, and what makes its design."""
    intercept, weights = request.param

    def design(columns):
        return with_ones(matrix(columns, DRIVERS))[:, 0 if intercept else 1 :]

    model = read(DATA).fit(DRIVERS, intercept=intercept, weights=weights, validation=LOO)
    return model, sm.WLS(DATA["y"], design(DATA), weights=DATA["w"] if weights else np.ones(24)).fit(), design


def influence_of(fit):
    return sm.OLS(fit.model.wendog, fit.model.wexog).fit().get_influence()


def test_coefficients(pair):
    model, fit, _ = pair
    assert model.terms == ["intercept"] * model["spec"]["intercept"] + DRIVERS
    expected = (fit.params, fit.bse, fit.tvalues, fit.pvalues, *fit.conf_int().T)
    for field, values in zip(
        ["estimate", "std_error", "statistic", "p_value", "lower", "upper"], expected, strict=True
    ):
        close(model.column(field), values)


def test_statistics(pair):
    model, fit, _ = pair
    y, fitted = DATA["y"], fit.fittedvalues
    expected = {
        "sigma": fit.scale**0.5,
        "df": fit.df_resid,
        "r2": fit.rsquared,
        "adj_r2": fit.rsquared_adj,
        "f": fit.fvalue,
        "f_p_value": fit.f_pvalue,
        # statsmodels does not count sigma.
        "aic": fit.aic + 2,
        "bic": fit.bic + np.log(len(y)),
        "press": influence_of(fit).ess_press,
        "spe": np.sqrt(np.sum((y / fitted - 1) ** 2) / fit.df_resid),
        "grsq": np.corrcoef(y, fitted)[0, 1] ** 2,
    }
    assert {name: model["statistics"][name] for name in expected} == pytest.approx(expected, rel=1e-9, abs=0)


def test_metrics_are_unweighted_and_centred(pair):
    model, fit, _ = pair
    unseen = DATA["y"] - fit.resid / (1 - influence_of(fit).hat_matrix_diag)
    for part, estimate in (("train", fit.fittedvalues), ("cv", unseen)):
        assert of_estimates(model["metrics"][part]) == pytest.approx(
            oracles.metrics(DATA["y"], estimate, len(fit.params))
        )
    assert model["metrics"]["test"] is None


def test_diagnostics(pair):
    model, fit, _ = pair
    rows, influence = model.diagnostics(), influence_of(fit)
    close(rows["row"], np.arange(1, 25))
    close(rows["actual"], DATA["y"])
    close(rows["fitted"], fit.fittedvalues)
    close(rows["residual"], fit.resid)
    close(rows["leverage"], influence.hat_matrix_diag)
    close(rows["studentized"], influence.resid_studentized_external)
    close(rows["cooks_distance"], influence.cooks_distance[0])


@pytest.mark.parametrize("carries_weight", [True, False])
def test_intervals(pair, carries_weight):
    model, fit, design = pair
    weights = NEW["w"] if carries_weight and model["spec"]["weights"] else np.full(5, fit.model.weights.mean())
    frame = fit.get_prediction(design(NEW), weights=weights).summary_frame(alpha=0.1)
    answer = model.predict(NEW if carries_weight else {name: NEW[name] for name in DRIVERS}, level=0.9)
    for ours, theirs in {
        "estimate": "mean",
        "median": "mean",
        "lower": "obs_ci_lower",
        "upper": "obs_ci_upper",
        "mean_lower": "mean_ci_lower",
        "mean_upper": "mean_ci_upper",
    }.items():
        close(answer[ours], frame[theirs])


def test_variance_inflation():
    model = read(DATA).fit([{"column": "mass", "polynomial": 2}, "power"])
    design = with_ones(DATA["mass"], DATA["mass"] ** 2, DATA["power"])
    assert model["coefficients"][0]["vif"] is None
    close(model.column("vif")[1:], [variance_inflation_factor(design, index) for index in (1, 2, 3)], 1e-7)


def test_a_zero_weight_drops_the_row_and_its_degree_of_freedom():
    weights = np.where(np.arange(24) < 3, 0, DATA["w"])
    model = read(DATA | {"w": weights}).fit(DRIVERS, weights="w")
    rest = take(DATA, weights > 0)
    fit = sm.WLS(rest["y"], with_ones(matrix(rest, DRIVERS)), weights=rest["w"]).fit()
    close(model.column("std_error"), fit.bse)
    assert model["statistics"]["df"] == 17
    assert "rows_dropped" in codes(model)


def test_no_predictors_gives_the_mean():
    model = read(DATA).fit([])
    close(model.column(), [DATA["y"].mean()])
    close(model.column("std_error"), [DATA["y"].std(ddof=1) / 24**0.5])
    close(model.estimates(NEW), np.full(5, DATA["y"].mean()))


def test_an_exact_fit_has_no_width():
    answer = read({"x": [1, 2, 3, 4], "y": [5, 7, 9, 11]}).fit(["x"]).predict({"x": [10]})
    close([answer["lower"], answer["estimate"], answer["upper"]], [[23]] * 3, 1e-12)


def test_many_rows_give_the_same_answer():
    columns, names = correlated(30_000, 3)
    model = read(columns).fit(names, weights="w")
    fit = sm.WLS(columns["y"], with_ones(matrix(columns, names)), weights=columns["w"]).fit()
    close(model.column(), fit.params)
    close(model.column("std_error"), fit.bse)


@pytest.mark.parametrize(
    ("correlation", "options", "weights"),
    [(0.5, {}, None), (0.9999, {}, None), (0.5, {}, "w"), (0.5, {"learning_rate": 0.1}, None)],
)
def test_gradient_descent_ends_on_least_squares(correlation, options, weights):
    columns, names = correlated(40, 6, correlation)
    model = read(columns).fit(names, method={"name": "gradient_descent", **options}, weights=weights)
    y, precision = columns["y"], columns[weights] if weights else np.ones(40)
    fit = sm.WLS(y, with_ones(matrix(columns, names)), weights=precision).fit()
    close(model.column(), fit.params, 1e-6)
    loss = np.array(model["details"]["loss"])
    close(loss[[0, -1]], np.array([fit.centered_tss, fit.ssr]) / precision.sum(), 1e-7)
    assert (np.diff(loss) <= 1e-9 * loss[0]).all()


@pytest.mark.parametrize(
    "options",
    [{"learning_rate": 2.5e-10}, {"learning_rate": 5}, {"learning_rate": 0.01, "max_iterations": 20}],
    ids=["stalls", "diverges", "stops early"],
)
def test_a_descent_that_misses_the_minimum_is_refused(options):
    method = {"name": "gradient_descent", **options}
    assert "learning_rate" in read(DATA).refusal("not_converged", DRIVERS, method=method)
