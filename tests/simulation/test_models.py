"""Elements that are models, and the total of a prediction's rows."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import costline
from costline.simulation import swings
from tests.estimation.catalogue import CASES, PLAIN, POOLED
from tests.estimation.samples import lots, outcomes, production, projects
from tests.simulation.asking import close, costed, normal, published, quantiles, refusal, triangular, uniform, warned
from tests.support.calls import LINE

pytestmark = pytest.mark.filterwarnings("ignore::costline.CostlineWarning")

DECILES = [10, 50, 90]
# Tuning changes only the coefficients, and the other weighted and root fits differ from these only in theirs.
KINDS = [
    case
    for case in CASES
    if not (case.tuned or case.is_logistic or "given" in case.name or "descent" in case.name or "subsets" in case.name)
]


def three_rows(columns, names):
    return [{name: columns[name][row].item() for name in names} for row in range(3)]


def using(model, **more):
    return {"model": model, **more}


@pytest.fixture(scope="module")
def line():
    return costline.fit(LINE, "y", ["x"])


@pytest.fixture(scope="module")
def power():
    return costline.fit(projects(32), "y", PLAIN, form="power")


ITEM = {"mass": 60, "power": 10, "new": 1, "site": "sea"}


@pytest.mark.parametrize("case", KINDS, ids=lambda case: case.name)
def test_one_element_is_its_models_prediction_and_rows_are_their_total(case):
    model = costline.fit(case.columns(), "y", case.predictors, **case.options, validation={"folds": 0})
    names = [known.name for known in model.document.inputs] + ["w"] * ("weights" in case.options)
    rows = three_rows(case.columns(seed=1), names)
    alone = model.total(rows[:1], percentiles=DECILES)
    predicted = model.predict(rows[0], percentiles=DECILES)
    units = predicted.get("lot_total", predicted["estimate"]) / predicted["estimate"]
    close([alone["estimate"], *quantiles(alone)], units * np.array([predicted["estimate"], *quantiles(predicted)]))

    together = model.total(rows, percentiles=DECILES)
    elements = {"One": using(model, inputs=rows[0]), "All": using(model, rows=rows)}
    for name, expected in (("One", alone), ("All", together)):
        found = costed({name: elements[name]}, percentiles=DECILES, correlation=0)["total"]
        close(found["point"], expected["estimate"])
        close(quantiles(found), quantiles(expected), atol=0.02 * (expected["upper"] - expected["lower"]))


def test_the_total_of_a_straight_line_is_students_t(line):
    fit, new = sm.OLS(LINE["y"], sm.add_constant(LINE["x"])).fit(), [6, 7, 9]
    summed = np.array([3, sum(new)])
    oracle = stats.t(3, summed @ fit.params, np.sqrt(3 * fit.scale + summed @ fit.cov_params() @ summed))
    found = line.total([{"x": x} for x in new], level=0.9, percentiles=[80])
    close([found["estimate"], found["lower"], found["upper"], *quantiles(found)], oracle.ppf([0.5, 0.05, 0.95, 0.8]))

    apart = {f"Unit {x}": using(line, inputs={"x": x}) for x in new}
    drawn = costed(apart, correlation=0, percentiles=DECILES)["total"]
    close(quantiles(drawn), oracle.ppf([0.1, 0.5, 0.9]), atol=0.04 * oracle.std())


def test_the_total_of_a_power_law_is_that_of_its_posterior():
    columns, new = projects(12, noise=0.4), np.array([30.0, 200, 220, 400])
    fit = sm.OLS(np.log(columns["y"]), sm.add_constant(np.log(columns["mass"]))).fit()
    random, draws = np.random.default_rng(0), 400_000
    stretch = np.sqrt(10 / random.chisquare(10, (draws, 1)))
    coefficients = fit.params + stretch * random.multivariate_normal([0, 0], fit.cov_params(), draws)
    logs = coefficients @ sm.add_constant(np.log(new)).T + stretch * random.normal(0, fit.scale**0.5, (draws, 4))
    model = costline.fit(columns, "y", ["mass"], form="power")
    found = model.total([{"mass": mass} for mass in new], percentiles=DECILES)
    close(quantiles(found), np.percentile(np.exp(logs).sum(axis=1), DECILES), rtol=0.006)


def test_an_uncertain_input_adds_its_variance_to_the_models():
    columns = projects(40)
    fit = sm.OLS(columns["y"], sm.add_constant(columns["mass"])).fit()
    at, covariance = np.array([1, 60]), fit.cov_params()
    of_the_model = 38 / 36 * (fit.scale + at @ covariance @ at + 10**2 * covariance[1, 1])
    model = costline.fit(columns, "y", ["mass"])
    answer = costed({"A": using(model, inputs={"mass": normal(60, 10)})}, trials=50_000)
    close(answer["total"]["mean"], at @ fit.params, rtol=0.001)
    close(answer["total"]["sd"] ** 2, of_the_model + (10 * fit.params[1]) ** 2, rtol=0.015)
    assert {one["kind"] for one in answer["drivers"]} == {"input", "error", "coefficients"}


@pytest.mark.parametrize(
    ("options", "among_rows", "with_other"),
    [
        ({"correlation": 0.5}, 0.5, 0.5),
        ({"correlation": -0.1}, -0.1, -0.1),
        ({"correlations": [{"between": ["A", "B"], "value": 0.6}]}, 0.3, 0.6),
    ],
)
def test_each_row_is_a_member(options, among_rows, with_other):
    model = published(10, sigma=2, n=10**6)
    elements = {"A": using(model, rows=[{"x": 1}] * 4), "B": normal(0, 3)}
    variance = 4 * (4 + 12 * among_rows) + 9 + 2 * with_other * 8 * 3
    close(costed(elements, **options)["total"]["sd"] ** 2, variance, rtol=0.01)


@pytest.mark.parametrize("form", ["linear", "power"])
def test_a_total_with_a_correlation_is_an_estimate_of_those_rows(form):
    model, rows = costline.fit(projects(32), "y", ["mass"], form=form), [{"mass": mass} for mass in range(40, 90, 5)]
    apart, together = (model.total(rows, percentiles=DECILES, correlation=value) for value in (0, 0.5))
    found = costed({"A": using(model, rows=rows)}, correlation=0.5, percentiles=DECILES)["total"]
    close(quantiles(together), quantiles(found), atol=0.02 * (together["upper"] - together["lower"]))
    assert together["upper"] - together["lower"] > 1.5 * (apart["upper"] - apart["lower"])
    with pytest.raises(costline.Refusal, match="10 rows cannot all have"):
        model.total(rows, correlation=-0.5)


def test_a_models_draws_belong_to_its_library_name_or_else_its_content():
    def funded(reference):
        model = costline.fit(LINE, "y", ["x"])
        return costed({"A": using(reference, inputs={"x": 6})}, models={reference: model})["total"]["funded"]

    assert funded("one") == funded("other")
    assert funded("line@approved") == funded("line@3") != funded("other@3")


def test_inputs_beside_rows_are_drawn_once_and_a_rows_own_apart():
    model = published(1)
    shared = costed({"A": using(model, inputs={"x": normal(9, 1)}, rows=[{}, {}, {"X": 5}])})
    apart = costed({"A": using(model, rows=[{"x": normal(9, 1)}] * 2)}, correlation=0)
    close([shared["total"]["point"], shared["total"]["sd"], apart["total"]["sd"]], [23, 2, 2**0.5], rtol=0.005)
    assert [one["element"] for one in warned(shared, "no_uncertainty")] == ["A"]
    assert model.total([{"x": 1}, {"x": 2}]) == {"estimate": 3, "lower": None, "upper": None}


@pytest.mark.parametrize(
    ("costs", "clipped_at"),
    [([10, 30, 25, 90, 60, 95], "99.9th"), ([10, 30, 25, 90], "hundredfold"), ([10, 30, 25], "99th")],
)
def test_log_t_is_clipped_so_that_it_has_a_mean(costs, clipped_at):
    model = costline.fit({"y": costs, "x": list(range(1, len(costs) + 1))}, "y", ["x"], form="power")
    row = model.predict({"x": 2.5}, distribution=True)
    oracle = stats.t(row["df"], scale=row["scale"])
    reach = {"99.9th": oracle.ppf(0.999), "hundredfold": np.log(100), "99th": oracle.ppf(0.99)}[clipped_at]
    answer = costed({"A": using(model, inputs={"x": 2.5})}, percentiles=[99.99], trials=100_000)
    close(quantiles(answer["total"]), np.exp(row["location"] + reach))
    mean = oracle.expect(np.exp, lb=-reach, ub=reach) + 2 * oracle.sf(reach) * np.cosh(reach)
    close(answer["total"]["mean"], np.exp(row["location"]) * mean, rtol=0.08)
    assert bool(warned(answer, "heavy_tail")) == (len(costs) < 5)


def test_rows_of_a_level_never_seen_share_its_effect():
    columns = projects(60, noise=0.05)
    columns["y"] *= np.exp(np.unique(columns["programme"], return_inverse=True)[1] % 3)
    model = costline.fit(columns, "y", POOLED, form="power")
    row = {"mass": 60, "site": "sea", "programme": "a new one"}
    one, ten = model.total([row]), model.total([row] * 10)
    close(ten["upper"] / ten["lower"], one["upper"] / one["lower"], rtol=0.15)


@pytest.mark.parametrize(
    "written",
    [
        {"site": " SEA", "new": True},
        {"site": "'sea'", "new": "1"},
        {"site": "where", "mass": "2 * half"},
        {"site": "if(half > 10, 'sea', 'air')", "new": "half > 10"},
    ],
)
def test_an_input_may_be_written_in_several_ways(power, written):
    answer = costed({"A": using(power, inputs=ITEM | written)}, inputs={"where": "'Sea'", "half": 30})
    close(answer["total"]["point"], power.total([ITEM])["estimate"])


def test_a_date_is_read_as_a_date():
    days = [f"{year}-07-01" for year in range(2010, 2018)]
    model = costline.fit({"y": [3, 5, 6, 9, 9, 12, 14, 15], "day": days}, "y", ["day"])
    expected = model.total([{"day": "2016-03-15"}])["estimate"]
    for written in ("2016-03-15", "'2016-03-15'", "15 March 2016", "start"):
        answer = costed({"A": using(model, inputs={"day": written})}, inputs={"start": "2016-03-15"})
        close(answer["total"]["point"], expected)


def test_an_uncertain_lot_has_whole_units():
    model = costline.fit(production(), "y", [], form="unit_curve", lots=lots())
    answer = costed({"A": using(model, inputs={"first": 800, "last": uniform(900, 1001.4)})})
    close(answer["total"]["point"], model.total([{"first": 800, "last": 951}])["estimate"])


@pytest.mark.parametrize(
    ("ends", "rows"),
    [
        ([(1, 6), (7, 18)], None),
        ([(1, 6), (20, 30), (6, 18)], "rows 1 and 3"),
        ([(1, "quantity"), (7, 18)], "rows 1 and 2"),
        ([(1, "quantity"), ("quantity + 1", 18)], None),
    ],
)
def test_lots_that_overlap_are_warned_of(ends, rows):
    model = costline.fit(production(), "y", [], form="unit_curve", lots=lots())
    element = using(model, rows=[{"first": first, "last": last} for first, last in ends])
    found = warned(costed({"A": element}, inputs={"quantity": uniform(6, 10)}), "overlapping_lots")

    assert [(one["element"], f"in {rows}," in one["message"]) for one in found] == ([("A", True)] if rows else [])


def test_trials_beyond_the_models_range_are_counted(line):
    (warning,) = warned(costed({"A": using(line, inputs={"x": uniform(2, 6)})}), "extrapolation")
    assert (warning["element"], warning["share"]) == ("A", pytest.approx(0.25, abs=0.005))
    assert not warned(costed({"A": using(line, inputs={"x": uniform(2, 5)})}), "extrapolation")


@pytest.mark.parametrize("mass", [normal(60, 20), triangular(-0.5, 60, 100), "60 - x"])
def test_an_input_that_reaches_what_the_model_cannot_take_is_refused_however_few_the_trials(power, mass):
    element = {"Hull": using(power, rows=[ITEM, ITEM | {"mass": mass}])}
    detail = refusal("non_positive_value", element, inputs={"x": normal(0, 15)}, trials=100).detail
    assert detail.startswith("Element 'Hull': Its inputs can reach mass = -")
    assert "in row 2," in detail


@pytest.mark.parametrize(
    ("code", "inputs", "cause"),
    [
        ("missing_value", {"weight": 60}, "needs 'mass', and is given 'weight'"),
        ("unknown_category", ITEM | {"site": "moon"}, "'site' is 'moon'"),
        ("non_positive_value", ITEM | {"mass": 0}, "'mass' is"),
        ("unknown_column", ITEM | {"mass": "heavy"}, "For 'mass': No input or element is named 'heavy'"),
    ],
)
def test_a_bad_input_names_the_element(power, code, inputs, cause):
    detail = refusal(code, {"Hull": using(power, inputs=inputs)}).detail
    assert detail.startswith("Element 'Hull': ")
    assert cause in detail


def test_an_input_that_the_model_does_not_read_is_pointed_out(line):
    (warning,) = warned(costed({"A": using(line, inputs={"x": 3, "z": normal(1, 1)})}), "unused_input")
    assert "does not read 'z'" in warning["message"]


def test_a_chance_is_no_cost():
    model = costline.fit(outcomes(), "y", ["mass"], method="logistic")
    assert "a chance" in refusal("invalid_request", {"A": using(model, inputs={"mass": 50})}).detail


def test_the_answer_is_the_same_however_few_uncertainties_are_tried_at_once(monkeypatch, power):
    elements = {
        "Ships": {"times": uniform(1, 3), "probability": 0.9},
        "Hull": using(power, parent="Ships", inputs=ITEM | {"mass": "kg"}),
        "Boats": using(power, parent="Ships", inputs=ITEM, rows=[{"mass": uniform(40, 60)}, {"mass": 70}]),
        "Paint": {"parent": "Ships", "cost": "0.1 * Hull", "times": triangular(1, 2, 4)},
        "Leak": {"cost": triangular(10, 20, 60), "probability": 0.3},
        "Fee": "max(0.1 * Boats, margin)",
    }
    inputs = {"kg": triangular(50, 60, 80), "margin": "0.2 * Leak + kg / 100"}
    together = costed(elements, inputs=inputs, trials=500)
    monkeypatch.setattr(swings, "_MOVES_AT_ONCE", 3)
    apart = costed(elements, inputs=inputs, trials=500)
    close(*([[one["low"], one["high"]] for one in answer["drivers"]] for answer in (apart, together)), atol=1e-9)
    close(apart["total"]["curve"], together["total"]["curve"])


def test_a_model_keeps_its_mean_as_a_risk_that_happens_once():
    terms = [{"column": "x", "estimate": 1}]
    model = costline.from_equation("y", form="power", intercept={"estimate": 0}, terms=terms, sigma=0.8)
    answer = costed({"A": using(model, inputs={"x": 100}, probability=0.01)}, trials=100)
    close(answer["A"]["mean"], np.exp(0.8**2 / 2), rtol=0.01)
