"""CostRegressor is a scikit-learn estimator."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from costline.sklearn import CostRegressor

FAILING = {"check_sample_weight_equivalence_on_dense_data": "Least squares refuses more columns than rows"}
FOLDS = KFold(4, shuffle=True, random_state=0)


@parametrize_with_checks([CostRegressor()], expected_failed_checks=lambda _: FAILING, xfail_strict=True)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline_it_scores_as_linear_regression_does(plants):
    x, y = plants[["cap", "date", "pt"]], plants["cost"]
    found = cross_val_score(make_pipeline(StandardScaler(), CostRegressor()), x, y, cv=FOLDS)
    assert_allclose(found, cross_val_score(LinearRegression(), x, y, cv=FOLDS))


def test_weights_move_the_line_as_repeated_rows_do(plants, random):
    x, y, weights = plants[["cap"]], plants["cost"], random.integers(1, 4, len(plants))
    expected = LinearRegression().fit(np.repeat(x.to_numpy(), weights, axis=0), np.repeat(y, weights))
    assert_allclose(CostRegressor().fit(x, y, weights).predict(x), expected.predict(x.to_numpy()))


def test_a_search_finds_the_form_that_made_the_data(random):
    x = pd.DataFrame({"mass": random.lognormal(3, 1, 60), "band": random.choice(["X", "Ka"], 60)})
    y = 5 * x["mass"] ** 0.5 * np.where(x["band"] == "Ka", 2, 1) * random.lognormal(0, 0.02, 60)
    search = GridSearchCV(CostRegressor(), {"form": ["linear", "power", "exponential"]}, cv=FOLDS).fit(x, y)

    assert search.best_params_ == {"form": "power"}
    assert search.best_estimator_.model_.coefficients[1].estimate == pytest.approx(0.5, abs=0.01)


def test_features_may_be_named_target_and_weights(plants):
    x, y = plants[["cap", "date"]].set_axis(["target", "weights"], axis=1), plants["cost"]
    assert_allclose(CostRegressor().fit(x, y, np.ones(32)).predict(x), LinearRegression().fit(x, y).predict(x))
