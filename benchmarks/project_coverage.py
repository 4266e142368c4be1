"""How often an estimate's 80% interval holds the cost of a project that is drawn from a known truth.

Each repeat fits six models to fresh data, estimates one project from them, and draws its true cost many times.
"""

import argparse
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr

import costline
from benchmarks.measure import print_table

TRUE_PROJECTS = 2000
TRIALS = 2000
TOTAL = "Total"
WEIGHT = {"low": 4, "mode": 6, "high": 11}
QUOTE = {"low": 100, "high": 200}
RISK_COST, RISK_CHANCE = 80, 0.3
MANAGEMENT_SHARE, MANAGEMENT_CV = 0.15, 0.3
LOT_SIZE, NEW_LOTS = 8, 5
LOT_NOISE = 0.15


class Truth(NamedTuple):
    """`cost` takes a driver and a standard normal error."""

    cost: Callable[[np.ndarray, np.ndarray], np.ndarray]
    model: dict[str, Any]
    # None is the project's uncertain weight.
    driver: float | None


def _tapering(x: np.ndarray, error: np.ndarray) -> np.ndarray:
    mean = (5 + 4 * np.sqrt(x)) ** 2
    sd = 0.25 * (mean / 200) ** -0.3
    return mean * np.exp(sd * error - sd**2 / 2)


TRUTHS = {
    "linear ols": Truth(lambda x, error: 150 + 12 * x + 45 * error, {}, 12),
    "power ols": Truth(lambda x, error: 50 * x**0.7 * np.exp(0.25 * error), {"form": "power"}, None),
    "power mupe": Truth(lambda x, error: 70 * x**0.5 * np.exp(0.3 * error), {"form": "power", "method": "mupe"}, 8),
    "power shrinkage": Truth(
        lambda x, error: 40 * x**0.8 * np.exp(0.3 * error),
        {"form": "power", "method": "shrinkage", "interval": "by_size"},
        None,
    ),
    "square root shrinkage": Truth(_tapering, {"form": "square_root", "method": "shrinkage"}, 7),
}
CURVE = "unit curve"
# Its lots miss independently here, as the textbook has them.
CURVE_MODEL = {
    "form": "unit_curve",
    "method": "ols",
    "predictors": [],
    "lots": {"first_unit": "first", "last_unit": "last"},
}


def _lots(start: int, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """First units, last units, and median costs of a unit on an 87% curve."""
    units = np.arange(start * LOT_SIZE + 1, (start + count) * LOT_SIZE + 1).reshape(count, LOT_SIZE)
    return units[:, 0], units[:, -1], 40 * (units**-0.2).mean(axis=1)


def _fit_models(rng: np.random.Generator, rows: int) -> dict[str, costline.Model]:
    first, last, median = _lots(0, rows)
    columns = {"first": first, "last": last, CURVE: median * rng.lognormal(0, LOT_NOISE, rows)}
    requests = {CURVE: CURVE_MODEL}
    for name, truth in TRUTHS.items():
        x = columns[f"x of {name}"] = np.exp(rng.uniform(0, 3, rows))
        columns[name] = truth.cost(x, rng.standard_normal(rows))
        requests[name] = {"predictors": [f"x of {name}"], **truth.model}
    dataset = costline.read(columns)
    return {name: costline.fit(dataset, name, **request) for name, request in requests.items()}


def _project(models: dict[str, costline.Model], rows: int, correlation: float, seed: int) -> dict[str, Any]:
    first, last, _ = _lots(rows, NEW_LOTS)
    lots = [{"first": start, "last": end} for start, end in zip(first.tolist(), last.tolist(), strict=True)]
    factor = {"distribution": "lognormal", "mean": 1, "cv": MANAGEMENT_CV}
    modelled = [
        {"name": name, "parent": "Design", "model": models[name], "inputs": {f"x of {name}": truth.driver or "weight"}}
        for name, truth in TRUTHS.items()
    ]
    return {
        "inputs": {"weight": {"distribution": "triangular", **WEIGHT}},
        "elements": [
            {"name": "Design"},
            *modelled,
            {"name": CURVE, "model": models[CURVE], "rows": lots},
            {"name": "Quote", "cost": {"distribution": "uniform", **QUOTE}},
            {"name": "Risk", "cost": RISK_COST, "probability": RISK_CHANCE},
            {"name": "Management", "cost": f"{MANAGEMENT_SHARE} * Design", "times": factor},
        ],
        "correlation": correlation,
        "percentiles": [10, 90],
        "trials": TRIALS,
        "seed": seed,
    }


def _true_costs(rng: np.random.Generator, rows: int, correlation: float) -> dict[str, np.ndarray]:
    """Of each modelled element, and of the whole project."""
    median = _lots(rows, NEW_LOTS)[2]
    lot_errors = rng.standard_normal((TRUE_PROJECTS, NEW_LOTS))

    def related_to(score: np.ndarray) -> np.ndarray:
        return np.sqrt(correlation) * score + np.sqrt(1 - correlation) * rng.standard_normal(TRUE_PROJECTS)

    # The lots are independent of each other. It is the error of their sum that goes with the other elements'.
    common = related_to(lot_errors @ median / np.linalg.norm(median))
    weight = rng.triangular(*WEIGHT.values(), TRUE_PROJECTS)
    costs = {name: truth.cost(truth.driver or weight, related_to(common)) for name, truth in TRUTHS.items()}
    design = sum(costs.values())
    costs[CURVE] = LOT_SIZE * np.exp(LOT_NOISE * lot_errors) @ median
    quote = QUOTE["low"] + (QUOTE["high"] - QUOTE["low"]) * ndtr(related_to(common))
    risk = RISK_COST * (rng.random(TRUE_PROJECTS) < RISK_CHANCE)
    variance = np.log1p(MANAGEMENT_CV**2)
    management = MANAGEMENT_SHARE * design * rng.lognormal(-variance / 2, np.sqrt(variance), TRUE_PROJECTS)
    return costs | {TOTAL: design + costs[CURVE] + quote + risk + management}


def misses(rows: int, correlation: float, repeats: int) -> dict[str, np.ndarray]:
    """For the total and each modelled element: in each repeat, the shares of true costs below and above."""
    rng = np.random.default_rng(rows)
    found: dict[str, list[list[float]]] = {}
    for repeat in range(repeats):
        answer = costline.estimate(_project(_fit_models(rng, rows), rows, correlation, repeat)).document
        figures = {element.name: element for element in answer.elements} | {TOTAL: answer.total}
        for name, costs in _true_costs(rng, rows, correlation).items():
            bounds = figures[name].percentiles
            found.setdefault(name, []).append([np.mean(costs < bounds["10"]), np.mean(costs > bounds["90"])])
    return {name: np.array(shares) for name, shares in found.items()}


def _row(rows: int, correlation: float, found: dict[str, np.ndarray]) -> list[object]:
    covered = {name: 1 - shares.sum(axis=1) for name, shares in found.items()}
    total = covered.pop(TOTAL)
    return [
        rows,
        correlation,
        f"{total.mean():.1%} ± {total.std(ddof=1) / np.sqrt(len(total)):.1%}",
        *(f"{share:.1%}" for share in found[TOTAL].mean(axis=0)),
        *(f"{shares.mean():.1%}" for shares in covered.values()),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10, 30, 100])
    parser.add_argument("--correlation", type=float, nargs="+", default=[0, 0.3])
    parser.add_argument("--repeats", type=int, default=300)
    options = parser.parse_args()
    with warnings.catch_warnings(action="ignore", category=costline.CostlineWarning):
        print_table(
            ["Rows", "Correlation", "Total covered", "Below", "Above", *TRUTHS, CURVE],
            (
                _row(rows, correlation, misses(rows, correlation, options.repeats))
                for rows in options.rows
                for correlation in options.correlation
            ),
        )


if __name__ == "__main__":
    main()
