"""The fitting work as a scikit-learn user would write it."""

import warnings

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import ElasticNetCV, Lasso, LassoCV, LinearRegression, RidgeCV
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

FOLDS = 10
SCORE = "neg_mean_squared_error"

warnings.filterwarnings("ignore", category=ConvergenceWarning)


def _tuned_methods(predictors: int) -> dict[str, BaseEstimator]:
    counts = range(1, predictors + 1)
    pcr = make_pipeline(PCA(), LinearRegression())
    # Stops at the first step that does not help, which is far quicker than walking the whole path.
    forward = SequentialFeatureSelector(LinearRegression(), tol=1e-12, scoring=SCORE, cv=FOLDS)
    return {
        "ols": LinearRegression(),
        # Its built-in leave-one-out is far quicker than ten folds.
        "ridge": RidgeCV(np.geomspace(1e-3, 1e4, 50)),
        "lasso": LassoCV(cv=FOLDS),
        "elastic_net": ElasticNetCV(l1_ratio=[0.1, 0.5, 0.9], cv=FOLDS),
        "pcr": GridSearchCV(pcr, {"pca__n_components": counts}, scoring=SCORE, cv=FOLDS),
        "pls": GridSearchCV(PLSRegression(), {"n_components": counts}, scoring=SCORE, cv=FOLDS),
        "stepwise": make_pipeline(forward, LinearRegression()),
    }


def compare(x: np.ndarray, y: np.ndarray) -> dict[str, dict[str, float]]:
    """Each method's training and cross-validated RMSE."""
    folds = KFold(FOLDS, shuffle=True, random_state=0)
    scores = {}
    for name, method in _tuned_methods(x.shape[1]).items():
        model = make_pipeline(StandardScaler(), method)
        scores[name] = {
            "cv": root_mean_squared_error(y, cross_val_predict(model, x, y, cv=folds)),
            "train": root_mean_squared_error(y, model.fit(x, y).predict(x)),
        }
    return scores


def tuned_lasso(x: np.ndarray, y: np.ndarray) -> Pipeline:
    return make_pipeline(StandardScaler(), LassoCV(cv=FOLDS)).fit(x, y)


def exact_lasso(x: np.ndarray, y: np.ndarray, alpha: float) -> Pipeline:
    return make_pipeline(StandardScaler(), Lasso(alpha, precompute=True, tol=1e-12, max_iter=10**6)).fit(x, y)
