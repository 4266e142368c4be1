"""Power and exponential forms in log space: medians, means and intervals."""

import numpy as np
import pytest
import statsmodels.api as sm

from tests.estimation import oracles
from tests.estimation.driver import close, read, refused
from tests.estimation.samples import DRIVERS, matrix, projects, with_ones

DATA, NEW = projects(noise=0.5), projects(5, seed=1)


def design(form, columns):
    x = matrix(columns, DRIVERS)
    return with_ones(np.log(x) if form == "power" else x)


def factor(correction, fit, x):
    leverage = np.sum(x @ fit.normalized_cov_params * x, axis=1)
    return {
        None: np.exp((1 - 4 / 24) * fit.scale / 2),
        "smearing": np.exp(fit.resid).mean(),
        "goldberger": np.exp((1 - leverage) * fit.scale / 2),
        "none": 1,
    }[correction]


@pytest.mark.parametrize("correction", [None, "smearing", "goldberger", "none"])
@pytest.mark.parametrize("form", ["power", "exponential"])
def test_only_the_mean_and_its_bounds_take_a_factor(form, correction):
    model = read(DATA).fit(DRIVERS, form=form, bias_correction=correction)
    fit, x = sm.OLS(np.log(DATA["y"]), design(form, DATA)).fit(), design(form, NEW)
    close(model.column(), fit.params)
    assert model["spec"]["bias_correction"] == (correction or "ping")

    answer, frame = model.predict(NEW), np.exp(fit.get_prediction(x).summary_frame(alpha=0.2))
    of_the_line = frame[["mean", "mean_ci_lower", "mean_ci_upper"]].to_numpy().T * factor(correction, fit, x)
    close([answer[name] for name in ("estimate", "mean_lower", "mean_upper")], of_the_line)
    close([answer[name] for name in ("median", "lower", "upper")], frame[["mean", "obs_ci_lower", "obs_ci_upper"]].T)
    fitted = np.exp(fit.fittedvalues) * factor(correction, fit, fit.model.exog)
    pinball = oracles.pinball(DATA["y"], model.deciles(DATA))
    assert model["metrics"]["train"] == pytest.approx(oracles.metrics(DATA["y"], fitted, 4) | {"pinball": pinball})


def test_statistics_are_in_logs_and_information_criteria_on_the_targets_scale():
    model = read(DATA).fit(DRIVERS, form="power")
    fit, jacobian = sm.OLS(np.log(DATA["y"]), design("power", DATA)).fit(), 2 * np.log(DATA["y"]).sum()
    close(
        [model["statistics"][name] for name in ("sigma", "r2", "aic", "bic")],
        [fit.scale**0.5, fit.rsquared, fit.aic + 2 + jacobian, fit.bic + np.log(24) + jacobian],
    )
    close(model.diagnostics()["studentized"], fit.get_influence().resid_studentized_external)


@pytest.mark.parametrize("correction", [None, "smearing", "goldberger"])
def test_equal_weights_change_no_factor(correction):
    dataset = read(DATA | {"w": np.full(24, 40)})
    model = dataset.fit(DRIVERS, form="power", weights="w", bias_correction=correction)
    fit, x = sm.OLS(np.log(DATA["y"]), design("power", DATA)).fit(), design("power", NEW)
    close(model.estimates({name: NEW[name] for name in DRIVERS}), np.exp(x @ fit.params) * factor(correction, fit, x))


@pytest.mark.parametrize("column", ["mass", "y"])
def test_a_value_with_no_log_is_refused_by_column_and_row(column):
    cells = DATA[column].copy()
    cells[[4, 11]] = 0, -3
    dataset = read(DATA | {column: cells})
    detail = dataset.refusal("non_positive_value", DRIVERS, form="power", exclude=[{"row": 1}])
    assert f"'{column}'" in detail and "rows 5 and 12" in detail
    dataset.refusal("non_positive_value", DRIVERS, form="power", validation={"test_rows": [5, 12]})
    assert dataset.fit(DRIVERS, form="power", exclude=[{"row": 5}, {"row": 12}])["metrics"]["train"]["n"] == 22


def test_a_value_with_no_log_is_refused_at_prediction():
    model = read(DATA).fit(["mass"], form="power")
    detail = refused("non_positive_value", model.predict, {"mass": [5, 0, 7, -1]})
    assert "'mass'" in detail and "rows 2 and 4" in detail
