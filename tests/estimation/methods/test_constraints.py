"""Fixed and bounded coefficients, against offsets and scipy's bounded solvers."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, special

from tests.estimation.driver import NO_FOLDS, close, codes, read, refitted, rmse, take
from tests.estimation.samples import (
    DRIVERS,
    correlated,
    lot_average,
    lots,
    matrix,
    outcomes,
    production,
    projects,
    with_ones,
)

DATA, NEW = projects(), projects(5, seed=1)
LOGS = with_ones(np.log(matrix(DATA, DRIVERS)))
BY_PROGRAMME = {"group_by": "programme"}


def mass(**constraint):
    return [{"column": "mass", **constraint}, "power", "speed"]


@pytest.mark.parametrize("weights", [None, "w"])
def test_a_fixed_coefficient_is_an_offset(weights):
    model = read(DATA).fit(mass(fixed=0.9), form="power", weights=weights)
    fit = sm.WLS(np.log(DATA["y"]) - 0.9 * LOGS[:, 1], LOGS[:, [0, 2, 3]], DATA.get(weights, 1)).fit()
    close(model.column(), np.insert(fit.params, 1, 0.9))
    close(np.delete(model.column("std_error"), 1), fit.bse)
    assert model["coefficients"][1]["std_error"] is None and model["statistics"]["df"] == 21
    new = with_ones(np.log(matrix(NEW, DRIVERS)))
    frame = fit.get_prediction(new[:, [0, 2, 3]], weights=NEW.get(weights, 1)).summary_frame(alpha=0.2)
    close(model.predict(NEW)["upper"], np.exp(frame["obs_ci_upper"]) * NEW["mass"] ** 0.9)


@pytest.mark.parametrize(
    "method",
    ["ridge", "lasso", "elastic_net", "shrinkage", "stepwise", "best_subsets", "pcr", "pls", "gradient_descent"],
)
def test_any_linear_method_fits_what_the_fixed_term_leaves(method):
    model = read(DATA).fit(mass(fixed=0.7), method=method)
    rest = read(DATA | {"y": DATA["y"] - 0.7 * DATA["mass"]}).fit(["power", "speed"], method=method)
    close(model.predict(NEW)["upper"], rest.predict(NEW)["upper"] + 0.7 * NEW["mass"], 1e-7)
    close(model["metrics"]["cv"]["rmse"], rest["metrics"]["cv"]["rmse"], 1e-7)


@pytest.mark.parametrize("method", ["ols", "mupe", "nls", "lasso", "pls", "shrinkage"])
def test_a_fixed_exponent_needs_no_variation_and_no_rows_of_its_own(method):
    columns = {"x": [4, 4, 4], "z": [1, 4, 9], "y": [18, 40, 66]}
    predictors = [{"column": "x", "fixed": 0.5}, {"column": "z", "fixed": 0.5}]
    model = read(columns).fit(predictors, form="power", method=method)
    small, large = model.estimates({"x": [1, 100], "z": [1, 1]})
    assert 9 < small < 11 and large == pytest.approx(10 * small) and model["statistics"]["df"] == 2


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("l2", [0, 0.2])
def test_bounded_least_squares(seed, l2):
    columns, names = correlated(30, 6, 0.8, seed)
    x, y = matrix(columns, names), columns["y"]
    low, high = (
        np.array([0, 0, -np.inf, 0, -np.inf, -0.5]),
        np.array([2, np.inf, 0.5, np.inf, np.inf, 0]) / x.std(axis=0),
    )
    low /= x.std(axis=0)
    bounds = [[end if np.isfinite(end) else None for end in ends] for ends in zip(low, high, strict=True)]
    predictors = [{"column": name, "bounds": own} for name, own in zip(names, bounds, strict=True)]
    model = read(columns).fit(predictors, method={"name": "ridge", "l2": l2} if l2 else "ols")
    rows = np.vstack([(x - x.mean(axis=0)) / x.std(axis=0), np.eye(6) * np.sqrt(30 * l2)])
    ends = low * x.std(axis=0), high * x.std(axis=0)
    expected = optimize.lsq_linear(rows, np.append(y - y.mean(), np.zeros(6)), ends, tol=1e-14)
    close(model.column()[1:] * x.std(axis=0), expected.x, 1e-6, 1e-8)
    assert "at_bound" in codes(model)
    if not l2:
        assert model["statistics"]["df"] == 23
        assert np.isnan(model.column("std_error")[1:]).tolist() == (expected.active_mask != 0).tolist()


@pytest.mark.parametrize("method", ["ols", "mupe", "zmpe", "nls", "shrinkage", "ridge"])
def test_a_bound_that_does_not_bind_changes_nothing(method):
    dataset = read(DATA)
    bounded, free = (dataset.fit(own, form="power", method=method) for own in (mass(bounds=[-9, 9]), DRIVERS))
    close(bounded.predict(NEW)["upper"], free.predict(NEW)["upper"], 1e-6)
    assert "at_bound" not in codes(bounded)


FORMS = {
    "linear": (lambda p: p[0] + matrix(DATA, DRIVERS[:2]) @ p[1:], [1.6, None], [10, 1.7, 0.1]),
    "power": (lambda p: np.exp(LOGS[:, :3] @ p), [1.1, None], [0, 1.2, 0]),
    "triad": (lambda p: p[0] + p[1] * np.exp(LOGS[:, 1:3] @ p[2:]), [None, 1.6], [30, 0.05, 1.5, 0]),
}
LOSSES = {
    "nls": lambda f: (DATA["y"] - f) / 100,
    # Infinite where a trial step makes an estimate negative, so that the search steps back.
    "mupe": lambda f: np.sign(DATA["y"] - f) * np.sqrt(np.abs(special.kl_div(1, DATA["y"] / f))),
}


@pytest.mark.parametrize("method", LOSSES)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", ["fixed", "bounds"])
def test_searches_keep_to_the_constraint(form, method, kind):
    f, bounds, start = FORMS[form]
    end = bounds[0] or bounds[1]
    constraint = {"fixed": end} if kind == "fixed" else {"bounds": bounds}
    model = read(DATA).fit(mass(**constraint)[:2], form=form, method=method)
    box = np.outer([-np.inf, np.inf], np.ones(len(start)))
    box[bounds.index(end), -2] = end
    tight = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "max_nfev": 5000}
    found = optimize.least_squares(lambda p: LOSSES[method](f(p)), start, "3-point", box, x_scale="jac", **tight)
    close(model.estimates(DATA), f(found.x), 1e-5)
    assert model.column()[-2] == end and model["coefficients"][-2]["std_error"] is None
    assert model["statistics"]["df"] == 24 - len(start) + (kind == "fixed")


@pytest.mark.parametrize("constraint", [{"fixed": 0.01}, {"bounds": [None, 0.01]}])
def test_logistic_regression(constraint):
    columns = outcomes()
    model = read(columns).fit(mass(**constraint), method="logistic")
    x = with_ones(matrix(columns, DRIVERS[1:]))
    fit = sm.GLM(columns["y"], x, sm.families.Binomial(), offset=0.01 * columns["mass"]).fit(tol=1e-13)
    close(np.delete(model.column(), 1), fit.params, 1e-7)
    close(np.delete(model.column("std_error"), 1), fit.bse, 1e-6)


@pytest.mark.parametrize("method", ["ols", "mupe", "zmpe", "shrinkage", {"name": "ridge", "l2": 0.1}])
@pytest.mark.parametrize("constraint", [{"fixed": 0.9}, {"bounds": [0.62, 2]}])
def test_constraints_hold_in_every_fold(method, constraint):
    dataset, options = read(DATA), {"form": "power", "method": method}
    model = dataset.fit(mass(**constraint), validation=BY_PROGRAMME, **options)
    unseen = refitted(dataset, DATA, mass(**constraint), DATA["programme"], validation=NO_FOLDS, **options)
    close(model["metrics"]["cv"]["rmse"], rmse(DATA["y"], unseen), 1e-7)


@pytest.mark.parametrize("form", ["unit_curve", "cumulative_curve"])
@pytest.mark.parametrize("slopes", [(0.9, 0.97), ([0.9, 0.95], [0.97, None]), (0.9, [0.97, 1]), ([0.9, None], 0.97)])
def test_fixed_and_bounded_slopes_of_a_curve(form, slopes):
    columns = production(form, slope=0.8, rate_slope=0.9)
    given = lots() | {"learning_slope": slopes[0], "rate_slope": slopes[1]}
    details = read(columns).fit([], form=form, method="ols", lots=given)["details"]
    first, last = columns["first"], columns["last"]
    shape = lot_average(form, np.log2(0.9), first, last) * (last - first + 1) ** np.log2(0.97)
    expected = [np.exp(np.log(columns["y"] / shape).mean()), 0.9, 0.97]
    close([details[name] for name in ("first_unit_cost", "learning_slope", "rate_slope")], expected, 1e-7)


def test_priors_stay_within_the_bounds():
    dataset, prior = read(DATA), {"kind": "coefficient", "term": "mass", "mean": 1.5, "sd": 0.05}
    predictors = mass(bounds=[0, 1])
    as_method = dataset.fit(predictors, form="power", method={"name": "bayes", "priors": [prior]})
    for model in (as_method, dataset.fit(predictors, form="power").update(prior)):
        assert model.column()[1] == 1 and "at_bound" in codes(model)


def test_bounds_with_more_terms_than_rows():
    columns, names = correlated(12, 20)
    model = read(columns).fit([{"column": name, "bounds": [0, None]} for name in names], method="shrinkage")
    assert model.column()[1:].min() >= 0 < model.column()[1:].max()
    assert np.isfinite(model.predict(take(columns, slice(2)))["upper"]).all()


@pytest.mark.parametrize(
    ("predictor", "options", "cause"),
    [
        *(({"bounds": [0, 1]}, {"method": name}, "within bounds") for name in ("lasso", "pls", "stepwise")),
        ({"fixed": 1}, {"method": "zmpe"}, "scales them all"),
        ({"fixed": 1, "polynomial": 2}, {}, "2 coefficients"),
        ({"column": "site", "bounds": [0, None]}, {}, "order"),
        ({"fixed": 1, "bounds": [0, 2]}, {}, "not both"),
        ({"bounds": [2, 1]}, {}, "lowest value first"),
    ],
)
def test_what_cannot_be_honoured_is_refused(predictor, options, cause):
    assert cause in read(DATA).refusal("invalid_request", [{"column": "mass"} | predictor], **options)


@pytest.mark.parametrize(("form", "slope"), [("unit_curve", 85), ("cumulative_curve", 0.4)])
def test_an_impossible_slope_is_refused(form, slope):
    read(production()).refusal("invalid_request", [], form=form, lots=lots() | {"learning_slope": slope})
