"""The anchored learning curve, against a dense Gaussian process and against what its forecasts promise."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import t

import costline
from tests.estimation.driver import NO_FOLDS, close, codes, quietly, read, refusal, take
from tests.estimation.samples import lot_average, lots, production

FORMS = ["unit_curve", "cumulative_curve"]
ONE_COLUMN = {"first_unit": "unit", "last_unit": "unit"}


def run(sizes, after=0):
    last = after + np.cumsum(sizes)
    return {"first": last - np.asarray(sizes) + 1, "last": last}


def wandering(sizes=(10,) * 14, form="unit_curve", walk=0.08, noise=0.0, seed=1):
    made, random = run(sizes), np.random.default_rng(seed)
    errors = np.cumsum(random.normal(0, walk, len(sizes))) + random.normal(0, noise, len(sizes))
    return made | {"y": 500 * lot_average(form, -0.25, made["first"], made["last"]) * np.exp(errors)}


def fit(columns, predictors=(), form="unit_curve", slopes=None, **options):
    return read(columns).fit(list(predictors), form=form, lots=lots() | (slopes or {}), **options)


@quietly()
def total(model, columns):
    return model.library.total(columns, percentiles=[20, 80])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("noise", [0, 0.06])
def test_it_is_the_posterior_of_a_walk_that_is_averaged_over_each_lot(form, noise):
    # The eighth lot is a gap. Lots have equal sizes, so lot i takes the time from i to i + 1.
    every, known, ahead = wandering((10,) * 19, form, noise=noise), np.delete(np.arange(16), 7), np.arange(16, 19)
    model = fit(take(every, known), form=form)
    details, y = model["details"], np.log(every["y"][known])
    lasting, sigma, times = details["lasting_share"], details["lot_scatter"], np.arange(19.0)
    assert model["method"] == "anchored" and lasting > 0
    walk = np.minimum.outer(times, times) + 1 / 2 - np.eye(19) / 6
    covariance = sigma**2 * (1.5 * lasting * walk + (1 - lasting) / 2 * np.eye(19))
    precision = np.linalg.inv(covariance[np.ix_(known, known)])

    def linearised(exponent):
        line, above, below = (
            np.log(lot_average(form, exponent + nudge, every["first"], every["last"])) for nudge in (0, 1e-5, -1e-5)
        )
        x = np.column_stack([np.ones(19), (above - below) / 2e-5])
        inverse = np.linalg.inv(x[known].T @ precision @ x[known] + np.diag([0, 0.15**-2]))
        pull = x[known].T @ precision @ (y - line[known]) + [0, (np.log2(0.87) - exponent) / 0.15**2]
        return line, x, inverse, inverse @ pull

    exponent = brentq(lambda one: linearised(one)[3][1], -0.6, 0.2)
    line, x, inverse, (level, _) = linearised(exponent)
    misses, gain = y - level - line[known], covariance[np.ix_(ahead, known)] @ precision
    left = x[ahead] - gain @ x[known]
    variance = covariance[np.ix_(ahead, ahead)] - gain @ covariance[np.ix_(known, ahead)] + left @ inverse @ left.T
    median, df = np.exp(level + line[ahead] + gain @ misses), len(known) + 1
    squares = misses @ precision @ misses
    close(sigma**2, (sigma**2 * squares + 3 * 0.07**2) / df, 1e-4)
    close(details["learning_slope"], 2**exponent, 1e-4)
    answer = model.predict(take(every, ahead))
    close(answer["median"], median, 1e-4)
    # The product weighs a lot's units by their cost, and this weighs them alike.
    close(np.log(answer["upper"] / median), t.ppf(0.9, df) * np.sqrt(variance.diagonal()), 3e-3)

    parts = 10 * median
    sd = np.sqrt(parts @ variance @ parts) / parts.sum()
    found = total(model, take(every, ahead))
    close(np.log(found["upper"] / found["lower"]), 2 * t.ppf(0.9, df) * sd, 0.02)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("errors", [{}, {"walk": 0, "noise": 0.1}], ids=["lasting", "independent"])
@pytest.mark.parametrize("after", [0, 100, 156], ids=["built", "partly built", "later"])
def test_the_same_units_cost_the_same_however_they_are_split(form, errors, after):
    model = fit(wandering(range(2, 26, 2), form, **errors), form=form)
    whole, *splits = (total(model, run([size] * (120 // size), after)) for size in (120, 30, 15, 1))
    for split in splits:
        close(split["estimate"], whole["estimate"])
        close([split["p20"], split["p80"]], [whole["p20"], whole["p80"]], 0.015)


def test_a_rows_answer_does_not_depend_on_the_others_nor_a_fit_on_their_order():
    columns, later = wandering(range(2, 26, 2)), run([20, 30, 1, 50], 156)
    model, shuffled = fit(columns), fit(take(columns, np.random.default_rng(0).permutation(12)))
    close(model.predict(take(later, [3]))["upper"], model.predict(later)["upper"][3:], 1e-12)
    close(shuffled.predict(later)["upper"], model.predict(later)["upper"])
    assert shuffled["metrics"]["cv"] == pytest.approx(model["metrics"]["cv"])


def test_units_already_built_get_the_plain_curve_and_later_ones_the_latest_level():
    columns = wandering(walk=0.01)
    columns["y"][10:] *= 1.4
    model = fit(columns)
    details, asked = model["details"], {"first": np.array([11, 141]), "last": np.array([20, 150])}
    plain = details["first_unit_cost"] * lot_average("unit_curve", np.log2(details["learning_slope"]), *asked.values())
    close(model.predict(asked)["median"], plain * [1, details["later_factor"]])
    close(model.predict(asked)["median"][1], columns["y"][-1], 0.03)
    assert [warning["rows"] for warning in model["warnings"] if warning["code"] == "influential_rows"] == [[11]]


def test_a_lot_that_is_partly_built_is_explained_like_any_other():
    answer = fit(wandering()).predict({"first": [1, 131, 151], "last": [10, 150, 160]}, explain=True)
    close(np.multiply(answer["typical_estimate"], answer["contribution of first to last"]), answer["estimate"])


def test_one_dear_unit_at_the_end_moves_little():
    columns, later = wandering(), run([10] * 5, 141)
    dear = run([10] * 14 + [1]) | {"y": np.append(columns["y"], 1.4 * columns["y"][-1])}
    close(total(fit(dear), later)["p80"], total(fit(columns), later)["p80"], 0.07)


@pytest.mark.parametrize(("errors", "least", "most"), [({}, 0.72, 0.9), ({"walk": 0, "noise": 0.1}, 0.72, 0.92)])
def test_the_interval_holds_the_next_five_lots(errors, least, most):
    inside = []
    for seed in range(120):
        columns = wandering((10,) * 15, seed=seed, **errors)
        answer = fit(take(columns, slice(10)), validation=NO_FOLDS).predict({"first": [101], "last": [150]})
        inside.append(answer["lower"][0] < columns["y"][10:].mean() < answer["upper"][0])
    assert least < np.mean(inside) < most


def test_a_rate_term_and_another_predictor_are_recovered():
    columns = run(np.random.default_rng(0).integers(5, 80, 40)) | {"new": np.arange(40) >= 25}
    sizes = columns["last"] - columns["first"] + 1
    columns["y"] = wandering(sizes, walk=0.004)["y"] * sizes**-0.1 * 1.3 ** columns["new"]
    model = fit(columns, ["new"], slopes={"rate": True})
    close(model.column()[1:], [-0.25, -0.1, np.log(1.3)], 0, 0.02)


@pytest.mark.parametrize("form", FORMS)
def test_the_analysts_slope_bounds_or_prior_replace_the_usual_prior(form):
    columns, later = wandering(form=form), run([10] * 3, 140)
    fixed, bounded = (fit(columns, form=form, slopes={"learning_slope": slope}) for slope in (0.97, [0.97, 1]))
    sure = fit(columns, form=form, method={"name": "anchored", "prior_slope": 0.97, "prior_sd": 1e-4})
    for model in (fixed, bounded, sure):
        close(model["details"]["learning_slope"], 0.97, 1e-5)
        close(model.predict(later)["median"], fixed.predict(later)["median"], 0.02)
    assert [model["details"]["prior_slope"] for model in (fixed, bounded, sure)] == [None, None, 0.97]
    assert "at_bound" in codes(bounded)


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"bias_correction": "smearing"}, "bias_correction"),
        ({"slopes": {"learning_slope": 0.9}, "method": {"name": "anchored", "prior_sd": 0.1}}, "method"),
    ],
)
def test_options_that_it_cannot_honour_are_refused(options, field):
    assert refusal("invalid_request", fit, wandering(), **options).field == field


def test_it_is_saved_and_refitted_and_a_textbook_curve_keeps_its_method(tmp_path):
    columns, later = wandering(), run([10] * 3, 140)
    model = fit(columns).library
    model.save(tmp_path / "curve.costline", disclose=True)
    assert costline.load(tmp_path / "curve.costline").total(later) == model.total(later)
    for method in ("anchored", "ols"):
        refitted = fit(take(columns, slice(9)), method=method).library.refit(columns)
        assert refitted.equation == fit(columns, method=method)["equation"]


def test_a_run_of_dear_lots_is_drift_only_if_the_level_could_not_have_wandered_there():
    columns = wandering()
    model, later = fit(columns), run([10] * 6, 140)
    answer = model.predict(later)
    for costs, drifts in ((np.array(answer["upper"]), False), (2 * np.array(answer["median"]), True)):
        with quietly():
            warnings = model.library.score(later | {"y": costs}).warnings
        assert ("drift" in {warning.code for warning in warnings}) == drifts


@pytest.mark.parametrize("method", ["anchored", "ols"])
def test_one_column_may_be_both_the_first_and_the_last_unit(method):
    columns = wandering((1,) * 12)
    single = fit({"unit": columns["first"], "y": columns["y"]}, method=method, slopes=ONE_COLUMN)
    assert [known["name"] for known in single["inputs"]] == ["unit"]
    both = fit(columns, method=method).predict({"first": [15], "last": [15]})
    close(single.predict({"unit": [15]})["upper"], both["upper"])
    assert single.library.typical_inputs == {"unit": 6}


@pytest.mark.parametrize("sizes", [[2, 5, 7, 6, 9, 11, 12], [5, 10, 20, 40, 80], [40, 30, 42, 28, 45, 33, 41, 25, 38]])
def test_lot_totals_are_refused_as_unit_costs(sizes):
    columns = wandering(sizes, walk=0.03)
    totals = columns | {"y": columns["y"] * sizes}
    for refused in (
        refusal("invalid_request", fit, totals, method="mupe"),
        refusal("invalid_request", read(totals).compare, [], lots=lots()),
    ):
        assert refused.field == "target" and "lots step" in str(refused)


def test_unit_costs_that_rise_are_not_taken_for_totals():
    assert "negative_learning" in codes(fit(production(slope=1.15, rate_slope=1.1)))
