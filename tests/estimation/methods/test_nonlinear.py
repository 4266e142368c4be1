"""NLS, MUPE and ZMPE in every form, against scipy's optimisers and plain reweighting."""

import numpy as np
import pytest
from scipy import optimize, stats

from tests.estimation.driver import NO_FOLDS, close, codes, read, refused
from tests.estimation.samples import lot_average, lots, production

RANDOM = np.random.default_rng(5)
X = np.sort(np.exp(RANDOM.uniform(0, 4, 20)))
FLAG = np.resize([0.0, 1.0], 20)
DATA = {"x": X, "flag": FLAG, "w": RANDOM.uniform(0.5, 3, 20)}
DATA["y"] = (30 + 2 * X**1.3 * 1.4**FLAG) * np.exp(RANDOM.normal(0, 0.12, 20))
LOTS = production(rate_slope=0.95)


def on_curve(form, p):
    first, last = LOTS["first"], LOTS["last"]
    return np.exp(p[0]) * lot_average(form, p[1], first, last) * (last - first + 1.0) ** sum(p[2:])


# The request, the equation in the parameters as they are reported, and a rough start for the oracle.
FORMS = {
    "linear": ({"predictors": ["x", "flag"]}, lambda p: p[0] + p[1] * X + p[2] * FLAG, [20, 5, 5]),
    "factor": ({"predictors": ["x"], "intercept": False}, lambda p: p[0] * X, [9]),
    "power": (
        {"predictors": ["x", "flag"], "form": "power"},
        lambda p: np.exp(p[0] + p[2] * FLAG) * X ** p[1],
        [3, 0.7, 0.1],
    ),
    "exponential": ({"predictors": ["x"], "form": "exponential"}, lambda p: np.exp(p[0] + p[1] * X), [4, 0.05]),
    "triad": (
        {"predictors": ["x", "flag"], "form": "triad"},
        lambda p: p[0] + p[1] * X ** p[2] * np.exp(p[3] * FLAG),
        [30, 2, 1.3, 0.3],
    ),
    **{
        form + " with rate" * rate: (
            {"predictors": [], "form": form, "lots": lots(rate)},
            lambda p, form=form: on_curve(form, p),
            [6, -0.2, -0.05][: 2 + rate],
        )
        for form in ("unit_curve", "cumulative_curve")
        for rate in (False, True)
    },
}
CURVES = [name for name in FORMS if "curve" in name]


def minimised(residuals, start):
    return optimize.least_squares(residuals, start, "3-point", x_scale="jac", xtol=1e-15, ftol=1e-15, gtol=1e-15).x


def nls(f, y, start, weights):
    return minimised(lambda p: (y - f(p)) * weights**0.5, start)


def mupe(f, y, start, weights):
    for _ in range(60):
        last, start = start, nls(f, y, start, weights / f(start) ** 2)
        if np.allclose(last, start, rtol=1e-8):
            break
    return start


def zmpe(f, y, start, weights):
    scale = np.abs(mupe(f, y, start, weights))
    found = optimize.minimize(
        lambda p: weights @ (y / f(p * scale) - 1) ** 2,
        np.sign(start),
        method="SLSQP",
        jac="3-point",
        constraints={"type": "eq", "fun": lambda p: weights @ (y / f(p * scale) - 1)},
        options={"ftol": 1e-15, "maxiter": 500},
    )
    return found.x * scale


def jacobian(f, p):
    steps = np.diag(1e-6 * np.abs(p))
    return np.column_stack([(f(p + step) - f(p - step)) / (2 * step.sum()) for step in steps])


def fitted(form, method, **options):
    request, f, start = FORMS[form]
    columns = LOTS if form in CURVES else DATA
    return read(columns).fit(**request, method=method, validation=NO_FOLDS, **options), columns, f, start


@pytest.mark.parametrize("oracle", [nls, mupe, zmpe])
@pytest.mark.parametrize(
    ("form", "weights"), [*((form, None) for form in FORMS), ("linear", "w"), ("power", "w"), ("triad", "w")]
)
def test_parameters_and_their_spread(form, weights, oracle):
    model, columns, f, start = fitted(form, oracle.__name__, weights=weights)
    y, precision = columns["y"], columns.get(weights, np.ones(len(columns["y"])))
    p = oracle(f, y, np.array(start, dtype=float), precision)
    close(model.column(), p, 2e-5)
    close(model.estimates(columns), f(p), 1e-5)

    df = len(y) - len(p) - (oracle is zmpe and form != "factor")
    assert model["statistics"]["df"] == df
    if not weights:
        close(model["statistics"]["spe"], np.sqrt(np.sum((y / f(p) - 1) ** 2) / df), 1e-5)
    if oracle is zmpe:
        assert abs(precision @ (y / model.estimates(columns) - 1)) < 1e-9
        return
    precision = precision / (f(p) ** 2 if oracle is mupe else 1)
    z, variance = jacobian(f, p), precision @ (y - f(p)) ** 2 / df
    covariance = variance * np.linalg.inv(z.T * precision @ z)
    close(model.column("std_error"), np.sqrt(np.diag(covariance)), 1e-4)

    answer = model.predict(columns, distribution=True)
    noise, line = variance / precision, np.sum(z @ covariance * z, axis=1)
    if oracle is nls:
        close(answer["upper"], f(p) + stats.t.ppf(0.9, df) * np.sqrt(noise + line), 1e-5)
    else:
        # A new item strays as the rows' logs do, and the line's CV stands as a lognormal's.
        logs, weights = np.log(y / f(p)), precision * f(p) ** 2
        mean = np.average(logs, weights=weights)
        noise = weights @ (logs - mean) ** 2 / df / weights
        close(np.square(answer["scale"]), noise + np.log1p(line / f(p) ** 2), 1e-4)
        close(answer["median"], f(p) * np.exp(mean), 1e-5)


@pytest.mark.parametrize("form", CURVES)
def test_a_learning_curve_in_log_space(form):
    model, columns, f, start = fitted(form, "ols")
    logs = np.log(columns["y"])
    p = minimised(lambda p: logs - np.log(f(p)), start)
    close(model.column(), p, 1e-6)
    variance, z = np.sum((logs - np.log(f(p))) ** 2) / (10 - len(p)), jacobian(f, p) / f(p)[:, None]
    close(model.column("std_error"), np.sqrt(variance * np.diag(np.linalg.inv(z.T @ z))), 1e-5)
    close(model.estimates(columns), f(p) * np.exp((1 - len(p) / 10) * variance / 2), 1e-6)


@pytest.mark.parametrize("method", ["ols", "nls", "mupe", "zmpe"])
@pytest.mark.parametrize("form", ["unit_curve", "cumulative_curve"])
def test_exact_lots_give_back_their_slopes_and_future_totals(form, method):
    model = read(production(form, 0.8, 0.93, noise=0)).fit([], form=form, method=method, lots=lots(rate=True))
    close([model["details"][name] for name in ("first_unit_cost", "learning_slope", "rate_slope")], [500, 0.8, 0.93])
    first, last = np.array([1, 800, 5, 1000]), np.array([1, 800, 29, 250_000])
    size = last - first + 1
    average = 500 * lot_average(form, np.log2(0.8), first, last) * size ** np.log2(0.93)
    answer = model.predict({"first": first, "last": last})
    close([answer["estimate"], answer["lot_total"]], [average, average * size])
    assert "negative_learning" not in codes(model)


def test_rising_unit_costs_are_flagged():
    model = read(production(slope=1.05, noise=0)).fit([], form="unit_curve", method="ols", lots=lots())
    close(model["details"]["learning_slope"], 1.05)
    assert "negative_learning" in codes(model)


@pytest.mark.parametrize(
    ("first", "code", "named"),
    [
        ([1, 11, 20, 31], "invalid_request", "rows 2 and 3"),
        ([1, 11, 21, 45], "invalid_request", "row 4"),
        ([1, 11.5, 21, 31], "invalid_request", "row 2"),
        ([0, 11, 21, 31], "non_positive_value", "row 1"),
    ],
    ids=["overlapping", "reversed", "fractional", "from zero"],
)
def test_impossible_lots_are_refused_by_row(first, code, named):
    dataset = read({"first": first, "last": [10, 20, 30, 40], "y": [9, 7, 6.2, 6]})
    assert named in dataset.refusal(code, [], form="unit_curve", lots=lots())


def test_a_reversed_lot_is_refused_at_prediction():
    model = read(LOTS).fit([], form="cumulative_curve", lots=lots())
    assert "row 2" in refused("invalid_request", model.predict, {"first": [1, 9], "last": [5, 8]})


@pytest.mark.parametrize("method", ["nls", "mupe", "zmpe"])
@pytest.mark.parametrize("truth", [(50, 2, 2.5), (5, 300, -0.8), (900, -40, 0.6), (-80, 100, 0.15)])
def test_a_triad_is_found_without_starting_values(truth, method):
    a, b, c = truth
    model = read({"x": X, "y": a + b * X**c}).fit(["x"], form="triad", method=method, validation=NO_FOLDS)
    assert model.terms == ["intercept", "scale", "log(x)"]
    close(model.column(), truth, 1e-6)


def test_a_triad_defaults_to_mupe_and_says_when_it_is_flat():
    x = np.linspace(40, 60, 12)
    model = read({"x": x, "y": 20 + 3 * x**0.8 + np.resize([0.02, -0.02], 12)}).fit(["x"], form="triad")
    assert model["spec"]["method"]["name"] == "mupe" and "unstable_fit" in codes(model)


@pytest.mark.parametrize("method", ["mupe", "zmpe"])
def test_small_noisy_power_fits_converge_with_positive_intervals(method):
    for seed in range(15):
        random = np.random.default_rng(seed)
        x = np.exp(random.normal(3, 1, 8))
        y = 5 * x**0.7 * random.gamma(4, 1 / 4, 8)
        model = read({"x": x, "y": y}).fit(["x"], form="power", method=method, validation=NO_FOLDS)
        answer = model.predict({"x": x}, level=0.99)
        assert abs(np.mean(y / answer["estimate"] - 1)) < 1e-8 and min(answer["lower"]) > 0


@pytest.mark.parametrize(("method", "seed"), [("zmpe", 4), ("zmpe", 69), ("nls", 88)])
def test_the_lowest_of_several_minima_is_found(method, seed):
    random = np.random.default_rng(seed)
    x = np.exp(random.normal(3, 1.3, 8))
    y = 5 * x**0.8 * np.exp(random.normal(0, 0.5, 8))
    # For each slope on a grid the best multiplier has a closed form.
    shapes = np.exp(np.linspace(-8, 8, 1601)[:, None] * (x - x.mean()) / x.std())
    multipliers = shapes @ y / np.sum(shapes**2, axis=1) if method == "nls" else np.mean(y / shapes, axis=1)

    def loss(f):
        return np.sum(((y - f) / (1 if method == "nls" else f)) ** 2, axis=-1)

    model = read({"x": x, "y": y}).fit(["x"], form="exponential", method=method, validation=NO_FOLDS)
    assert loss(model.estimates({"x": x})) <= loss(multipliers[:, None] * shapes).min()


def test_a_triad_is_never_worse_than_the_straight_line_within_it():
    # A shallow minimum near c = -1 competes with the true one, near c = 9.
    x = np.array([0.73, 1.89, 1.94, 2.84, 5.2, 6.12, 7.01, 15.92, 18.06, 19.24, 29.73])
    y = np.array([19.9, 28, 36, 27.1, 39.3, 28.8, 41.1, 14.3, 29.6, 34.5, 55])
    model = read({"x": x, "y": y}).fit(["x"], form="triad", method="nls", validation=NO_FOLDS)
    assert np.sum((y - model.estimates({"x": x})) ** 2) <= np.sum((y - np.polyval(np.polyfit(x, y, 1), x)) ** 2)
