"""Equations that come with no data."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from tests.estimation.driver import close, codes, publish, refusal, refused
from tests.estimation.formulas import by_equation, by_excel_formula
from tests.estimation.samples import lot_average, lots, projects, with_ones

X, Z, FIRST, LAST = np.array([[0.5, 10, 400], [3, 1, 7], [1, 11, 101], [10, 11, 900]])
INPUTS = {"x": X, "z": Z, "first": FIRST.astype(int), "last": LAST.astype(int)}


def stated(estimate, **more):
    return {"estimate": estimate, **more}


def term(column, estimate, **more):
    return stated(estimate, column=column, **more)


EQUATIONS = {
    "linear": ({"intercept": stated(30), "terms": [term("x", 11), term("z", -2)]}, 30 + 11 * X - 2 * Z),
    "factor": ({"terms": [term("x", -0.15)]}, -0.15 * X),
    "constant": ({"intercept": stated(12)}, np.full(3, 12)),
    "centred": ({"intercept": stated(8), "terms": [term("x", 0.4, center=-19)]}, 8 + 0.4 * (X + 19)),
    "transformed": (
        {"intercept": stated(8), "terms": [term("x", 3, transform="sqrt", center=4), term("x", 2, transform="log")]},
        8 + 3 * (X**0.5 - 2) + 2 * np.log(X),
    ),
    "power": (
        {"form": "power", "intercept": stated(np.log(3)), "terms": [term("x", -0.7), term("z", 0.2, transform="none")]},
        3 * X**-0.7 * np.exp(0.2 * Z),
    ),
    "centred power": (
        {"form": "power", "intercept": stated(np.log(3)), "terms": [term("x", 0.7, center=20)]},
        3 * (X / 20) ** 0.7,
    ),
    "exponential": ({"form": "exponential", "intercept": stated(1), "terms": [term("z", 0.3)]}, np.exp(1 + 0.3 * Z)),
    "triad": (
        {"form": "triad", "intercept": stated(15), "scale": stated(-2), "terms": [term("x", 0.3), term("z", -1)]},
        15 - 2 * X**0.3 / Z,
    ),
    **{
        form: (
            {"form": form, "intercept": stated(4), "lots": lots(True), "learning": stated(-0.3), "rate": stated(-0.1)},
            np.exp(4) * lot_average(form, -0.3, FIRST, LAST) * (LAST - FIRST + 1) ** -0.1,
        )
        for form in ("unit_curve", "cumulative_curve")
    },
}


@pytest.mark.parametrize("name", EQUATIONS)
def test_an_equation_predicts_as_written_and_has_no_interval(name):
    equation, expected = EQUATIONS[name]
    model = publish(**equation)
    answer = model.predict(INPUTS, percentiles=[80])
    close([answer["estimate"], answer["median"], by_excel_formula(model, INPUTS)], [expected] * 3, 1e-12)
    close(by_equation(model, INPUTS), expected, 1e-6)
    assert answer["lower"] == answer["upper"] == answer["p80"] == [None] * 3


@pytest.mark.parametrize("form", ["linear", "power"])
def test_a_handbooks_figures_give_the_intervals_of_the_fit_behind_them(form):
    scaled, back = (np.log, np.exp) if form == "power" else (np.asarray, np.asarray)
    columns = projects(14)
    centre = scaled(columns["mass"]).mean()
    fit = sm.OLS(scaled(columns["y"]), with_ones(scaled(columns["mass"]) - centre)).fit()
    model = publish(
        form=form,
        intercept=stated(fit.params[0], std_error=fit.bse[0]),
        terms=[term("x", fit.params[1], std_error=fit.bse[1], center=float(back(centre)))],
        sigma=fit.scale**0.5,
        n=14,
    )
    answer, frame = model.predict({"x": X}), fit.get_prediction(with_ones(scaled(X) - centre)).summary_frame(alpha=0.2)
    factor = np.exp(12 / 14 * fit.scale / 2) if form == "power" else 1
    close([answer["lower"], answer["upper"]], back(frame.iloc[:, 4:].T))
    close(
        [answer[name] for name in ("estimate", "mean_lower", "mean_upper")], back(frame.iloc[:, [0, 2, 3]].T) * factor
    )
    assert not codes(model)


def test_a_stated_range_decides_extrapolation():
    model = publish(intercept=stated(1), terms=[term("x", 2, range=[1, 10]), term("z", 2)])
    assert model.predict({"x": [0.9, 1, 10, 11], "z": [1e9] * 4})["extrapolation"] == [True, False, False, True]


def test_the_inputs_that_are_out_of_range_are_named():
    model = publish(intercept=stated(1), terms=[term("x", 2, range=[1, 10]), term("z", 2, range=[1, 10])])
    for z, said in ((5, "'x' is outside"), (11, "'x' and 'z' are outside")):
        assert said in model.warned([{"x": 11, "z": z}])["extrapolation"]


@pytest.mark.parametrize(
    ("equation", "code"),
    [
        ({}, "invalid_request"),
        ({"form": "power", "terms": [term("x", 1)]}, "invalid_request"),
        ({"form": "triad", "intercept": stated(1), "terms": [term("x", 1)]}, "invalid_request"),
        ({"intercept": stated(1), "scale": stated(1)}, "invalid_request"),
        ({"terms": [term("x", 1), term("X", 2)]}, "invalid_request"),
        ({"terms": [term("x", 1, range=[5, 1])]}, "invalid_request"),
        ({"form": "power", "intercept": stated(1), "terms": [term("x", 1, center=0)]}, "non_positive_value"),
        ({"intercept": stated(1), "terms": [term("x", 1)], "sigma": 1, "n": 2}, "too_few_rows"),
    ],
)
def test_an_equation_that_makes_no_sense_is_refused(equation, code):
    refused(code, publish, **equation)


@pytest.mark.parametrize(
    ("equation", "expected"),
    [
        ({"form": "power", "multiplier": stated(36.5)}, 36.5 * 100**0.7),
        ({"form": "exponential", "multiplier": stated(2e-28)}, 2e-28 * np.exp(70)),
        ({"form": "linear", "intercept": stated(36.5)}, 106.5),
        ({"form": "triad", "intercept": stated(5), "scale": stated(2)}, 5 + 2 * 100**0.7),
    ],
)
def test_a_percentage_error_is_a_lognormal_whose_mean_is_the_estimate(equation, expected):
    answer = publish(**equation, terms=[term("kg", 0.7)], cv=0.3).predict({"kg": [100]})
    lognormal = stats.lognorm(np.log(1.09) ** 0.5, scale=expected / 1.09**0.5)
    close([lognormal.mean(), lognormal.std()], [expected, 0.3 * expected])
    close(
        [answer[name][0] for name in ("estimate", "lower", "median", "upper")],
        [expected, *lognormal.ppf([0.1, 0.5, 0.9])],
    )


def test_a_percentage_error_from_few_rows_gives_a_wider_interval():
    equation = {"form": "power", "multiplier": stated(36.5), "terms": [term("kg", 0.7)], "cv": 0.3}
    few, many = (publish(**equation, **rows).predict({"kg": [100]}) for rows in ({"n": 6}, {}))
    assert few["estimate"] == many["estimate"]
    assert many["mean_lower"] == many["mean_upper"] == [None] and few["mean_lower"] < few["estimate"]
    assert few["lower"] < many["lower"] < many["upper"] < few["upper"]


@pytest.mark.parametrize(
    "equation",
    [
        {"multiplier": stated(2)},
        {"form": "power", "multiplier": stated(2), "intercept": stated(1)},
        {"form": "power", "multiplier": stated(0)},
        {"form": "power", "multiplier": stated(2), "cv": 0.3, "sigma": 0.3},
        {"form": "power", "multiplier": stated(2), "cv": 30},
        {"form": "square_root", "intercept": stated(2)},
    ],
)
def test_a_multiplier_or_a_percentage_that_cannot_be_meant_is_refused(equation):
    code = "non_positive_value" if equation.get("multiplier") == stated(0) else "invalid_request"
    refused(code, publish, **equation, terms=[term("kg", 0.7)])


@pytest.mark.parametrize("more", [{"n": 20}, {}, {"n": 20, "bias_correction": "none"}])
@pytest.mark.parametrize("sigma", [3, 25, 1e6])
def test_a_sigma_in_money_is_refused_in_a_form_that_multiplies(sigma, more):
    terms = [{"column": "kloc", "estimate": 1.05}]
    power = {"form": "power", "multiplier": {"estimate": 2.4}, "terms": terms, **more}
    assert refusal("invalid_request", publish, sigma=sigma, **power).field == "sigma"
    assert publish(sigma=sigma, intercept={"estimate": 2.4}, terms=terms)["statistics"]["sigma"] == sigma
