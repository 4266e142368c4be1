"""Logistic regression against statsmodels and scikit-learn."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from tests.estimation import oracles
from tests.estimation.driver import LOO, close, codes, read
from tests.estimation.samples import DRIVERS, matrix, outcomes, with_ones

DATA, NEW = outcomes(40), outcomes(6, seed=1)
X, Y = matrix(DATA, DRIVERS), DATA["y"]


def glm(x, y, **options):
    return sm.GLM(y, with_ones(x), family=sm.families.Binomial(), **options).fit(tol=1e-13)


def scores(probability):
    return {
        "n": len(Y),
        "log_loss": metrics.log_loss(Y, probability),
        "brier": metrics.brier_score_loss(Y, probability),
        "auc": metrics.roc_auc_score(Y, probability),
        "accuracy": metrics.accuracy_score(Y, probability >= 0.5),
    }


@pytest.fixture(scope="module")
def model():
    return read(DATA).fit(DRIVERS, method="logistic", validation=LOO)


def test_coefficients_and_statistics(model):
    fit = glm(X, Y)
    expected = (fit.params, fit.bse, fit.pvalues, np.exp(fit.params), *fit.conf_int().T)
    for field, values in zip(
        ["estimate", "std_error", "p_value", "odds_ratio", "lower", "upper"], expected, strict=True
    ):
        close(model.column(field), values, 1e-6)
    close([model["statistics"][name] for name in ("deviance", "aic", "bic")], [fit.deviance, fit.aic, fit.bic_llf])


def test_probabilities_and_their_intervals(model):
    frame = glm(X, Y).get_prediction(with_ones(matrix(NEW, DRIVERS))).summary_frame(alpha=0.2)
    answer = model.predict(NEW)
    close([answer["estimate"], answer["lower"], answer["upper"]], frame.iloc[:, [0, 2, 3]].T, 1e-6)
    assert answer["class"] == [int(probability >= 0.5) for probability in frame["mean"]]


def test_metrics(model):
    assert model["metrics"]["train"] == pytest.approx(scores(glm(X, Y).fittedvalues))
    unseen = expit(oracles.held_out(lambda x, y: glm(x, y).params, X, Y))
    assert model["metrics"]["cv"] == pytest.approx(scores(unseen))


def test_diagnostics(model):
    rows, influence = model.diagnostics(), glm(X, Y).get_influence()
    close(rows["leverage"], influence.hat_matrix_diag, 1e-6)
    close(rows["cooks_distance"], influence.cooks_distance[0], 1e-6)


def test_tied_probabilities_count_half_in_the_auc():
    fitted = read(DATA).fit(["new"], method="logistic")
    shares = np.where(DATA["new"], Y[DATA["new"] == 1].mean(), Y[DATA["new"] == 0].mean())
    close(fitted["metrics"]["train"]["auc"], metrics.roc_auc_score(Y, shares))


def test_weights():
    fitted = read(DATA).fit(DRIVERS, method="logistic", weights="w")
    close(fitted.column(), glm(X, Y, var_weights=DATA["w"]).params, 1e-6)


def test_the_units_of_the_weights_change_nothing(model):
    weighted = read(DATA | {"w": np.full(40, 100)}).fit(DRIVERS, method="logistic", weights="w")
    close(weighted.column("p_value"), glm(X, Y).pvalues, 1e-6)


@pytest.mark.parametrize("y", [Y, 1.0 * (DATA["mass"] > 55)], ids=["overlapping", "separated"])
def test_a_penalty_is_on_the_mean_deviance(y):
    def fit(x, y):
        z, in_own_units = oracles.standardised(x)
        found = LogisticRegression(C=1 / (0.05 * len(y)), solver="newton-cholesky", tol=1e-12).fit(z, y)
        return in_own_units(found.intercept_[0], found.coef_[0])

    method = {"name": "logistic", "l2": 0.05}
    fitted = read(DATA | {"y": y}).fit(DRIVERS, method=method, validation={"group_by": "programme"})
    close(fitted.column(), fit(X, y), 1e-6)
    unseen = expit(oracles.held_out(fit, X, y, DATA["programme"]))
    close(fitted["metrics"]["cv"]["log_loss"], metrics.log_loss(y, unseen), 1e-6)
    assert np.isnan(fitted.column("p_value")).all()


@pytest.mark.parametrize(
    ("no", "yes", "named"),
    [(False, True, None), (-1, 1, None), ("on time", "late", "LATE"), (1, 0, 0), (3, 7, "7"), (True, False, False)],
)
def test_the_class_modelled(no, yes, named):
    dataset = read(DATA | {"y": [yes if value else no for value in Y]})
    fitted = dataset.fit(DRIVERS, method={"name": "logistic", "positive": named})
    close(fitted.column(), glm(X, Y).params, 1e-6)
    assert fitted["spec"]["method"]["positive"] == yes
    assert fitted.predict({"mass": [1, 900], "power": [20, 20], "speed": [5, 5]})["class"] == [no, yes]


def test_yes_is_the_default_class_and_other_words_need_naming():
    fitted = read(DATA | {"y": np.where(Y, "Yes", "No")}).fit(DRIVERS, method="logistic")
    close(fitted.column(), glm(X, Y).params, 1e-6)
    unclear = read(DATA | {"y": np.where(Y, "late", "early")})
    assert "positive" in unclear.refusal("invalid_request", DRIVERS, method="logistic")
    read(DATA | {"y": DATA["site"]}).refusal("invalid_request", DRIVERS, method="logistic")


@pytest.mark.parametrize(
    ("y", "culprits"),
    [
        (DATA["mass"] > 55, ["mass"]),
        (np.maximum(Y, DATA["new"]), ["new"]),
        (DATA["mass"] > 10 * DATA["speed"], ["mass", "speed"]),
    ],
    ids=["complete", "quasi-complete", "by a combination"],
)
def test_separation_names_the_column_and_the_way_out(y, culprits):
    detail = read(DATA | {"y": y}).refusal("separation", ["mass", "speed", "new"], method="logistic")
    assert all(word in detail for word in [*culprits, "l2"])


def test_separation_in_one_fold_leaves_the_model_standing():
    fitted = read({"x": [1, 2, 3, 4, 5, 6], "y": [0, 0, 1, 0, 1, 1]}).fit(["x"], method="logistic")
    assert fitted["metrics"]["cv"] is None and "unstable_fit" in codes(fitted)


@pytest.mark.parametrize("predictor", ["mass", {"column": "mass", "spline": 2}])
def test_a_fold_with_one_class_leaves_the_model_standing(predictor):
    dataset = read(DATA | {"y": np.arange(40) == 7})
    fitted = dataset.fit([predictor], method={"name": "logistic", "l2": 0.1})
    assert fitted["metrics"]["cv"] is None and "unstable_fit" in codes(fitted)
