"""Seeded work breakdowns to measure on: as an estimate's elements, and as the table that an analyst would keep."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

Element = dict[str, Any]

SYSTEMS = ("Hull", "Propulsion", "Power supply", "Radar", "Flight software", "Cooling", "Ground segment", "Training")
TASKS = ("design", "tooling", "materials", "assembly & test", "qualification", "spares (initial)", "documentation")
DEEP, FLAT = 3, 10_000
RISK_SHARE, QUOTE_SHARE, FACTOR_SHARE, PERT_SHARE = 0.1, 0.1, 0.1, 0.15
FACTOR = 0.12


def _codes(count: int, branching: int) -> list[str]:
    """Those of a tree that is filled level by level, in reading order."""
    paths: list[tuple[int, ...]] = [()]
    for place in range(count):
        paths.append((*paths[place // branching], place % branching + 1))
    return [".".join(map(str, path)) for path in sorted(paths[1:])]


def _range(rng: np.random.Generator) -> dict[str, Any]:
    likely = round(rng.lognormal(5, 1.2), 1) + 1
    low, high = round(likely * rng.uniform(0.7, 0.95), 1), round(likely * rng.uniform(1.1, 2), 1)
    return {
        "distribution": "pert" if rng.random() < PERT_SHARE else "triangular",
        "low": low,
        "mode": likely,
        "high": high,
    }


def elements(count: int, branching: int, seed: int) -> list[Element]:
    """Ranges, quotes, risks and factors on the range before, with names that repeat, and years on the top level."""
    rng, codes = np.random.default_rng(seed), _codes(count, branching)
    parents = {code.rpartition(".")[0] for code in codes}
    made, last_range = [], None
    for code in codes:
        element: Element = {"code": code, "name": f"{rng.choice(SYSTEMS)} {rng.choice(TASKS)}"}
        made.append(element)
        if "." not in code:
            element["spend"] = {"start": int(rng.integers(2027, 2033)), "years": int(rng.integers(1, 7))}
        if code in parents:
            continue
        element |= {"cost": _range(rng), "basis": f"Engineer's estimate, from quote Q-{rng.integers(10_000)}"}
        kind = rng.random()
        if kind < RISK_SHARE:
            element["probability"] = round(rng.uniform(0.05, 0.6), 2)
        elif kind < RISK_SHARE + QUOTE_SHARE:
            element["cost"] = element["cost"]["mode"]
        elif kind < RISK_SHARE + QUOTE_SHARE + FACTOR_SHARE and last_range:
            element["cost"] = f"{FACTOR} * [{last_range}]"
        else:
            last_range = code
    return made


def with_models(made: list[Element], models: Sequence[str], inputs: Sequence[str], every: int) -> list[Element]:
    """Some of the costs become the models in turn, which read the shared inputs."""
    changed = [dict(element) for element in made]
    for number, element in enumerate([one for one in changed if "cost" in one][::every]):
        del element["cost"]
        element |= {"model": models[number % len(models)], "inputs": {name: name for name in inputs}}
    return changed


def revised(made: list[Element], other_model: str) -> list[Element]:
    """A quarter later: a fifth of the ranges have grown, one element has another model, and one is new."""
    changed = [dict(element) for element in made]
    for element in [one for one in changed if isinstance(one.get("cost"), dict)][::5]:
        element["cost"] = element["cost"] | {"high": 1.2 * element["cost"]["high"]}
    next(one for one in changed if "model" in one)["model"] = other_model
    return [*changed, {"name": "Site survey", "cost": 250, "spend": {"start": 2027, "years": 1}}]


def as_table(made: list[Element]) -> pl.DataFrame:
    """Of elements with no model. A parent's row has its subtotal, without the risks."""
    likely: dict[str, float] = {}
    for element in (one for one in made if "cost" in one and "probability" not in one):
        code, cost = element["code"], element["cost"]
        if isinstance(cost, str):
            cost = FACTOR * likely[cost.partition("[")[2].rstrip("]")]
        while code:
            likely[code] = likely.get(code, 0) + (cost["mode"] if isinstance(cost, dict) else cost)
            code = code.rpartition(".")[0]

    def row(element: Element) -> dict[str, Any]:
        cost, spend = element.get("cost", round(likely.get(element["code"], 0), 3)), element.get("spend", {})
        figures = cost if isinstance(cost, dict) else {"mode": cost}
        return {
            "WBS": element["code"],
            "Name": element["name"],
            "Low": figures.get("low"),
            "Most likely ($K)": str(figures["mode"]),
            "High": figures.get("high"),
            "Distribution": figures.get("distribution"),
            "Probability": element.get("probability"),
            "Start": spend.get("start"),
            "Years": spend.get("years"),
            "Basis": element.get("basis"),
        }

    return pl.DataFrame(map(row, made), infer_schema_length=None)
