"""Priors against the matrix formulas, as a method and as an update."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from tests.estimation.driver import close, codes, message, publish, read, refused, take
from tests.estimation.samples import matrix, projects, with_ones

NAMES = ["mass", "power"]
DATA, SIMILAR, NEW = projects(12), projects(30, seed=2), projects(4, seed=1)
ANALOGY = {"kind": "analogy", "inputs": {"mass": 80, "power": 30}, "actual": 170}
BOTH_FORMS = pytest.mark.parametrize("form", ["linear", "power"])


class Line:
    """The data's estimate, and the posterior that follows from it by adding precisions."""

    def __init__(self, form, columns=DATA):
        self.logs = form == "power"
        self.fit = sm.OLS(self.scaled(columns["y"]), self.design(columns)).fit()
        self.mean, self.covariance = self.fit.params, self.fit.cov_params()
        self.centre = self.fit.model.exog.mean(axis=0)

    def scaled(self, values):
        return np.log(values) if self.logs else values

    def design(self, columns):
        return with_ones(self.scaled(matrix(columns, NAMES)))

    def learn(self, rows, values, covariance):
        rows, precision = np.atleast_2d(rows), np.linalg.inv(np.atleast_2d(covariance))
        before = np.linalg.inv(self.covariance)
        self.covariance = np.linalg.inv(before + rows.T @ precision @ rows)
        self.mean = self.covariance @ (before @ self.mean + rows.T @ precision @ np.atleast_1d(values))

    def learn_cost(self, row, cost, cv):
        self.learn(row, self.scaled(cost), np.log(1 + cv**2) if self.logs else (cv * cost) ** 2)

    def check(self, form, *priors):
        dataset, x = read(DATA), self.design(NEW)
        # The scatter is that about the posterior line. The rows pay only for the share of it that they decide.
        df = 12 - np.trace(self.covariance @ np.linalg.inv(self.fit.cov_params()))
        scale = np.sum((self.fit.model.endog - self.fit.model.exog @ self.mean) ** 2) / df
        spread = np.sqrt(scale * (1 + np.sum(x @ self.covariance * x, axis=1) / self.fit.scale))
        as_method = dataset.fit(NAMES, form=form, method={"name": "bayes", "priors": priors})
        for model in (as_method, dataset.fit(NAMES, form=form).update(*priors)):
            close(model.column(), self.mean, 1e-8)
            close(model.column("std_error"), np.sqrt(np.diag(self.covariance)), 1e-8)
            answer = model.predict(NEW)
            close(self.scaled(answer["median"]), x @ self.mean, 1e-8)
            close(self.scaled(answer["upper"]), x @ self.mean + stats.t.ppf(0.9, df) * spread, 1e-8)
            assert model["details"]["evidence"] == as_method["details"]["evidence"]
            assert len(model["details"]["evidence"]) == len(priors)
        return as_method["details"]["evidence"]


@BOTH_FORMS
def test_no_priors_is_least_squares(form):
    assert Line(form).check(form) == []


@BOTH_FORMS
@pytest.mark.parametrize(
    ("uncertainty", "sd"),
    [({"sd": 0.1}, 0.1), ({"cv": 0.25}, 0.2), ({"confidence": 0.9, "within": 0.2}, 0.16 / stats.norm.ppf(0.95))],
)
def test_a_belief_about_a_slope(form, uncertainty, sd):
    line = Line(form)
    variance = line.covariance[1, 1]
    line.learn([0, 1, 0], 0.8, sd**2)
    term = "log(mass)" if line.logs else "mass"
    evidence = line.check(form, {"kind": "coefficient", "term": term, "mean": 0.8, **uncertainty})
    close(evidence[0]["weight"], variance / (variance + sd**2))


@BOTH_FORMS
def test_a_belief_about_the_level_keeps_the_slopes(form):
    line = Line(form)
    line.learn_cost(line.centre, 140, 0.1)
    close(line.mean[1:], line.fit.params[1:])
    line.check(form, {"kind": "level", "mean": 140, "cv": 0.1})


@BOTH_FORMS
def test_an_analogy_informs_the_level(form):
    line = Line(form)
    implied = line.scaled(170) - (line.design({"mass": [80], "power": [30]})[0] - line.centre) @ line.mean
    implied = np.exp(implied) if line.logs else implied
    # On a straight line the cv is a share of the analogy's own cost, which is the larger here.
    line.learn_cost(line.centre, implied, 0.15 if line.logs else 0.15 * 170 / implied)
    close(line.check(form, ANALOGY | {"cv": 0.15})[0]["implied_level"], implied)


@BOTH_FORMS
def test_an_analogy_informs_everything(form):
    line = Line(form)
    line.learn_cost(line.design({"mass": [80], "power": [30]}), 170, 0.15)
    line.check(form, ANALOGY | {"cv": 0.15, "informs": "all"})


@BOTH_FORMS
@pytest.mark.parametrize("weight", [1, 0.25])
def test_a_model_of_similar_data(form, weight):
    line, other = Line(form), Line(form, SIMILAR)
    line.learn(np.eye(3), other.mean, other.covariance / weight)
    cited = read(SIMILAR).fit(NAMES[::-1], form=form)
    line.check(form, {"kind": "model", "model": cited.library, "weight": weight})


def test_priors_combine_in_any_order_and_in_steps():
    priors = [
        {"kind": "coefficient", "term": "mass", "mean": 0.8, "sd": 0.1},
        {"kind": "coefficient", "term": "POWER", "mean": 1, "sd": 0.5},
        {"kind": "level", "mean": 140, "sd": 14},
    ]
    line = Line("linear")
    line.learn([[0, 1, 0], [0, 0, 1], line.centre], [0.8, 1, 140], np.diag([0.1, 0.5, 14]) ** 2)
    line.check("linear", *priors)
    line.check("linear", *priors[::-1])
    parent = read(DATA).fit(NAMES).update(priors[0])
    child = parent.update(*priors[1:])
    close(child.column(), line.mean, 1e-8)
    assert parent.library.document.model_dump(mode="json") == parent


def test_a_belief_about_a_power_of_years_is_in_raw_units():
    years = np.arange(2010, 2022)
    fit = sm.OLS(DATA["y"], with_ones(years - 2015, (years - 2015) ** 2)).fit()
    # The coefficient of the raw year is the slope at year zero.
    row, covariance = np.array([0, 1, -2 * 2015]), fit.cov_params()
    expected = fit.params + covariance @ row * (5 - row @ fit.params) / (row @ covariance @ row + 100**2)
    model = read({"year": years, "y": DATA["y"]}).fit([{"column": "year", "polynomial": 2}])
    updated = model.update({"kind": "coefficient", "term": "year", "mean": 5, "sd": 100})
    close(updated.estimates({"year": years}), fit.model.exog @ expected, 1e-7)


@pytest.mark.parametrize(
    ("uncertainty", "at_30_watts"), [({"cv": 0.19}, 8.36), ({"confidence": 0.7, "within": 0.2}, 8.38)]
)
def test_the_data_processing_unit(uncertainty, at_30_watts):
    terms = [{"column": "power", "estimate": 0.42, "center": 19.4}]
    published = publish(intercept={"estimate": 8.33, "std_error": 2.17**0.5}, terms=terms, n=14)
    model = published.update({"kind": "analogy", "inputs": {"power": 69}, "actual": 24, **uncertainty})
    close(model["details"]["evidence"][0]["implied_level"], 3.168)
    close(model.estimates({"power": [30]}), [at_30_watts], atol=0.005)


@pytest.mark.parametrize(
    ("form", "prior"),
    [
        ("linear", {"kind": "level", "mean": 9}),
        ("linear", {"kind": "level", "mean": 9, "sd": 1, "cv": 0.1}),
        ("linear", {"kind": "level", "mean": 9, "confidence": 0.8}),
        ("power", {"kind": "level", "mean": -9, "sd": 1}),
        ("linear", {"kind": "coefficient", "term": "speed", "mean": 1, "sd": 1}),
        ("linear", {"kind": "coefficient", "term": "mass", "mean": 0, "cv": 0.2}),
        ("linear", {"kind": "analogy", "inputs": {"mass": 5000, "power": 900}, "actual": 10, "cv": 0.2}),
    ],
)
def test_an_impossible_prior_is_refused(form, prior):
    dataset = read(DATA)
    dataset.refusal("invalid_prior", NAMES, form=form, method={"name": "bayes", "priors": [prior]})
    refused("invalid_prior", dataset.fit(NAMES, form=form).update, prior)


def test_a_model_of_another_shape_is_no_prior():
    model, similar = read(DATA).fit([*NAMES, "site"]), read(SIMILAR)
    other_reference = read(SIMILAR | {"site": np.where(SIMILAR["site"] == "air", "barge", SIMILAR["site"])})
    for cited in (
        similar.fit([*NAMES, "site"], form="exponential"),
        similar.fit(NAMES),
        other_reference.fit([*NAMES, "site"]),
    ):
        refused("invalid_prior", model.update, {"kind": "model", "model": cited.library})


@pytest.mark.parametrize("method", ["pcr", "pls"])
def test_components_state_no_uncertainty_to_weigh_a_prior_against(method):
    model = read(take(SIMILAR, slice(24))).fit([*NAMES, "speed"], method={"name": method, "components": 1})
    refused("invalid_prior", model.update, {"kind": "coefficient", "term": "speed", "mean": 5, "sd": 0.1})


def test_a_level_needs_a_centre():
    fare = publish(intercept={"estimate": 30, "std_error": 5}, terms=[{"column": "km", "estimate": 11}])
    refused("invalid_prior", fare.update, {"kind": "level", "mean": 140, "sd": 1})


@BOTH_FORMS
def test_a_published_equation_as_the_prior(form):
    line, centre = Line(form), {"mass": [60], "power": [25]}
    values, errors = ([4.7, 0.6, 0.3], [0.1, 0.2, 0.1]) if line.logs else ([110, 1, 2], [9, 0.3, 0.8])
    level, *slopes = ({"estimate": value, "std_error": error} for value, error in zip(values, errors, strict=True))
    terms = [{"column": name, "center": centre[name][0], **slope} for name, slope in zip(NAMES, slopes, strict=True)]
    line.learn([line.design(centre)[0], [0, 1, 0], [0, 0, 1]], values, np.diag(errors) ** 2)
    line.check(form, {"kind": "model", "model": publish(form=form, intercept=level, terms=terms).library})


@pytest.mark.parametrize("method", ["ridge", "stepwise", "pls"])
def test_a_tuned_or_selected_fit_takes_a_level_and_is_no_prior_itself(method):
    dataset = read(SIMILAR)
    model = dataset.fit(NAMES, method=method)
    updated = model.update({"kind": "level", "mean": 140, "sd": 1e-6})
    close(updated.column()[1:], model.column()[1:])
    close(updated.estimates(SIMILAR).mean(), 140)
    refused("invalid_prior", dataset.fit(NAMES).update, {"kind": "model", "model": model.library})


def test_an_update_is_scored_on_its_parents_rows():
    parent = read(DATA).fit(NAMES, exclude=[{"row": 1}], validation={"test_rows": [11, 12]})
    model = parent.update({"kind": "level", "mean": 140, "sd": 3})
    misses = DATA["y"] - with_ones(matrix(DATA, NAMES)) @ model.column()
    close(
        [model["metrics"][part]["mae"] for part in ("train", "test")],
        [abs(misses[1:10]).mean(), abs(misses[10:]).mean()],
    )
    close(model.diagnostics()["residual"], misses[1:10])
    # The parent's folds say nothing of the new equation.
    assert model["metrics"]["cv"] is None


@BOTH_FORMS
def test_a_certain_prior_gives_the_answer_of_a_fixed_coefficient(form):
    dataset, prior = read(DATA), {"kind": "coefficient", "term": "mass", "mean": 1.3, "sd": 1e-9}
    expected = dataset.fit([{"column": "mass", "fixed": 1.3}, "power"], form=form).predict(NEW)
    as_method = dataset.fit(NAMES, form=form, method={"name": "bayes", "priors": [prior]})
    for model in (as_method, dataset.fit(NAMES, form=form).update(prior)):
        answer = model.predict(NEW)
        for field in ("estimate", "lower", "upper", "mean_lower", "mean_upper"):
            close(answer[field], expected[field], 1e-6)


def test_a_prior_far_from_the_data_is_named():
    line, model = Line("linear"), read(DATA).fit(NAMES)
    slope, error = line.mean[1], line.fit.bse[1]
    near, far = ({"kind": "coefficient", "term": "mass", "mean": slope + gap * error, "sd": error} for gap in (2, 6))
    assert "prior_conflict" not in codes(model.update(near))
    assert "prior 2 " in message(model.update(near, far), "prior_conflict")


def test_a_prior_in_the_wrong_units_is_refused():
    model = read(DATA).fit(NAMES, form="power")
    assert "units" in refused("invalid_prior", model.update, {"kind": "level", "mean": 1e5, "cv": 0.001})


@pytest.mark.parametrize("form", ["square_root", "fourth_root"])
def test_a_root_form_takes_a_level(form):
    model = read(SIMILAR).fit(NAMES, form=form, method="shrinkage")
    updated = model.update({"kind": "level", "mean": 150, "sd": 1e-6})
    close(updated["details"]["level"], 150)
    close(updated.column()[1:], model.column()[1:])
    assert updated["details"]["typical_error"] > model["details"]["typical_error"]


def test_one_large_analogy_does_not_outweigh_the_rows_of_a_straight_line():
    x = np.linspace(5, 35, 14)
    columns = {"power": x, "y": 0.2 + 0.42 * x + np.resize([2, -2, -1, 1], 14)}
    line = read(columns).fit(["power"])
    model = line.update({"kind": "analogy", "inputs": {"power": 69}, "actual": 22, "cv": 0.19})
    of_level = line["statistics"]["sigma"] ** 2 / 14
    close(model["details"]["evidence"][0]["weight"], of_level / (of_level + (0.19 * 22) ** 2))
