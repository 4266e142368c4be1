"""How often an 80% interval holds a new item: in a seeded simulation, and on real cost data."""

import argparse
import warnings
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import costline
from benchmarks.cost_sets import public_sets
from benchmarks.data import correlated_normals, predictor_names
from benchmarks.measure import print_table

Columns = dict[str, np.ndarray]
NEW_ITEMS = 200
SLOPES = np.array([0.6, 0.0, 0.3, 0.0])
PRIOR_SD = 0.1


def _drivers(rng: np.random.Generator, rows: int, count: int = len(SLOPES)) -> tuple[np.ndarray, Columns]:
    z = correlated_normals(rng, rows, count, 0.5)
    return z, dict(zip(predictor_names(count), z.T, strict=True))


def linear(rng: np.random.Generator, rows: int) -> Columns:
    z, columns = _drivers(rng, rows)
    return columns | {"y": 10 + z @ SLOPES + rng.normal(0, 0.4, rows)}


def wide(rng: np.random.Generator, rows: int) -> Columns:
    z, columns = _drivers(rng, rows, 60)
    return columns | {"y": 10 + z[:, : len(SLOPES)] @ SLOPES + rng.normal(0, 0.4, rows)}


def _power_law(rng: np.random.Generator, rows: int) -> tuple[np.ndarray, Columns]:
    z, columns = _drivers(rng, rows)
    return 100 * np.exp(0.7 * z @ SLOPES), {name: np.exp(0.7 * column) for name, column in columns.items()}


def lognormal(rng: np.random.Generator, rows: int) -> Columns:
    mean, columns = _power_law(rng, rows)
    return columns | {"y": mean * rng.lognormal(0, 0.35, rows)}


def gamma(rng: np.random.Generator, rows: int) -> Columns:
    mean, columns = _power_law(rng, rows)
    return columns | {"y": mean * rng.gamma(0.35**-2, 0.35**2, rows)}


def additive(rng: np.random.Generator, rows: int) -> Columns:
    mean, columns = _power_law(rng, rows)
    return columns | {"y": mean + rng.normal(0, 15, rows)}


def _tapering(rng: np.random.Generator, rows: int) -> Columns:
    _, columns = _power_law(rng, rows)
    mean = (1 + np.sqrt(np.column_stack(list(columns.values()))) @ (10 * SLOPES)) ** 2
    sd = 0.3 * (mean / 100) ** -0.3
    return columns | {"y": mean * rng.lognormal(-(sd**2) / 2, sd)}


def _one_driver(exponent: float) -> Callable[[np.random.Generator, int], Columns]:
    def draw(rng: np.random.Generator, rows: int) -> Columns:
        x = np.exp(rng.uniform(0, 3, rows))
        return {"x1": x, "y": (20 + 5 * x**exponent) * rng.lognormal(0, 0.25, rows)}

    return draw


def lots(rng: np.random.Generator, rows: int) -> Columns:
    sizes = rng.integers(3, 12, rows)
    last = sizes.cumsum()
    mean = np.add.reduceat(np.arange(1, last[-1] + 1) ** -0.2, last - sizes) / sizes
    order = rng.permutation(rows)
    columns = {"first": last - sizes + 1, "last": last, "y": 100 * mean * rng.lognormal(0, 0.1, rows)}
    return {name: column[order] for name, column in columns.items()}


class Scenario(NamedTuple):
    truth: str
    draw: Callable[[np.random.Generator, int], Columns]
    form: str
    methods: list[str]


REFINEMENTS = ["ridge", "lasso", "elastic_net", "stepwise", "best_subsets", "pcr", "pls", "bayes", "shrinkage"]
SCENARIOS = [
    Scenario("linear, normal errors", linear, "linear", ["ols", "gradient_descent", *REFINEMENTS]),
    Scenario("linear, 60 predictors", wide, "linear", ["ridge", "lasso", "stepwise", "pcr", "pls", "shrinkage"]),
    Scenario("power, lognormal errors", lognormal, "power", ["ols", *REFINEMENTS, "mupe", "zmpe"]),
    Scenario("power, gamma errors", gamma, "power", ["mupe", "zmpe"]),
    Scenario("power, additive errors", additive, "power", ["nls"]),
    Scenario("linear, lognormal errors", _one_driver(1), "linear", ["mupe", "zmpe"]),
    Scenario("triad, lognormal errors", _one_driver(1.4), "triad", ["mupe", "zmpe"]),
    Scenario("square root, errors by size", _tapering, "square_root", ["ols", "shrinkage"]),
    Scenario("unit curve, lognormal errors", lots, "unit_curve", ["ols", "mupe"]),
]


def _request(scenario: Scenario, method: str, names: list[str], rng: np.random.Generator) -> dict[str, Any]:
    request = {"target": "y", "form": scenario.form, "method": method, "predictors": names}
    if "first" in names:
        return request | {"predictors": [], "lots": {"first_unit": "first", "last_unit": "last"}}
    if method == "bayes":
        # An honest prior: as far from the truth as it claims to be.
        term = "x1" if scenario.form == "linear" else "log(x1)"
        prior = {"kind": "coefficient", "term": term, "mean": rng.normal(SLOPES[0], PRIOR_SD), "sd": PRIOR_SD}
        return request | {"method": {"name": "bayes", "priors": [prior]}}
    return request


def _predicted(past: costline.Dataset, request: dict[str, Any], new: Columns) -> Columns:
    return costline.fit(past, **request).predict(new)


def simulate(
    scenario: Scenario,
    rows: int,
    repeats: int,
    read: Callable[..., Any] = costline.read,
    predicted: Callable[..., Any] = _predicted,
) -> dict[str, list[float]]:
    """For each method, the share of new items covered in each repeat whose fit was not refused."""
    rng = np.random.default_rng([zlib.crc32(scenario.truth.encode()), rows])
    covered: dict[str, list[float]] = {method: [] for method in scenario.methods}
    for _ in range(repeats):
        columns = scenario.draw(rng, rows + NEW_ITEMS)
        dataset = read({name: column[:rows] for name, column in columns.items()})
        actual = columns.pop("y")[rows:]
        new = {name: column[rows:] for name, column in columns.items()}
        for method in scenario.methods:
            try:
                bounds = predicted(dataset, _request(scenario, method, [*columns], rng), new)
            except costline.Refusal:
                continue
            covered[method].append(np.mean((bounds["lower"] <= actual) & (actual <= bounds["upper"])))
    return covered


def _simulated(sizes: list[int], repeats: int) -> Iterator[list[str]]:
    for scenario in SCENARIOS:
        by_size = [simulate(scenario, rows, repeats) for rows in sizes]
        for method in scenario.methods:
            shares = [covered[method] for covered in by_size]
            refused = sum(repeats - len(own) for own in shares)
            yield [scenario.truth, method, *(f"{np.mean(own):.1%}" for own in shares), str(refused)]


REAL_FITS = [("linear", "ols"), ("power", "ols"), ("power", "lasso"), ("power", "mupe"), ("power", "zmpe")]


def _left_out(folder: Path) -> Iterator[list[str]]:
    for name, table, target, predictors in public_sets(folder):
        dataset = costline.read(table)
        # A comparison says which predictors each form can take, and how they can be logged.
        comparison = costline.compare(dataset, target, predictors).document.model_dump()
        specs = {ranked["name"]: ranked["spec"] for ranked in comparison["ranking"]}
        fold = np.random.default_rng(0).permutation(len(table)) % 10
        shares = []
        for form, method in REAL_FITS:
            request = specs[f"{form} ols"] | {"method": method, "bias_correction": None, "interval": None}
            covered, below = [], []
            for held in fold == np.unique(fold)[:, None]:
                exclude = request["exclude"] + [{"row": row + 1} for row in np.flatnonzero(held).tolist()]
                new, actual = table.filter(held), table[target].to_numpy()[held]
                model = costline.fit(dataset, **request | {"exclude": exclude, "validation": {"folds": 0}})
                bounds = model.predict(new.to_dict(as_series=False))
                covered += list((bounds["lower"] <= actual) & (actual <= bounds["upper"]))
                below += list(actual < bounds["median"])
            shares.append(f"{np.mean(covered):.0%} / {np.mean(below):.0%}")
        yield [name, str(len(table)), *shares]


def _convergence(repeats: int) -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    fitted = dict.fromkeys(("nls", "mupe", "zmpe"), 0)
    for _ in range(repeats):
        x = np.exp(rng.uniform(0, rng.uniform(1, 7), 8))
        y = 50 * x ** rng.uniform(0.3, 1.3) * rng.lognormal(0, np.sqrt(np.log1p(0.5**2)), 8)
        dataset = costline.read({"x": x, "y": y})
        for method in fitted:
            try:
                costline.fit(dataset, "y", ["x"], form="power", method=method)
            except costline.Refusal:
                continue
            fitted[method] += 1
    return ([method, f"{count / repeats:.2%}"] for method, count in fitted.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10, 30, 100])
    parser.add_argument("--repeats", type=int, default=300)
    parser.add_argument("--data", type=Path, help="a folder of CSV files whose first column is the target")
    options = parser.parse_args()
    with warnings.catch_warnings(action="ignore", category=costline.CostlineWarning):
        header = ["Truth", "Method", *(f"{rows} rows" for rows in options.rows), "Fits refused"]
        print_table(header, _simulated(options.rows, options.repeats))
        print_table(["Power fit of 8 rows, 50% error", "Converged"], _convergence(10 * options.repeats))
        if options.data:
            header = ["Covered / below the median", "Rows", *(f"{form} {method}" for form, method in REAL_FITS)]
            print_table(header, _left_out(options.data))


if __name__ == "__main__":
    main()
