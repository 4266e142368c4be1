"""Random projects, each of which can be written in several ways that mean the same."""

from dataclasses import dataclass

import numpy as np

import costline
from tests.simulation.asking import published, triangular

LEVELS = {2020: 0.8, 2025: 1.0}
INDEX = {
    "dataset": costline.read({"year": list(LEVELS), "level": list(LEVELS.values())}),
    "year": "year",
    "raw": "level",
    "future_rate": 0.03,
}
WAYS = ("cost", "times", "convert", "input", "saving", "model input", "shared input")
_IDENTITY = published(1)


@dataclass(frozen=True)
class Part:
    name: str
    low: float
    mode: float
    high: float
    probability: float | None
    # Whether the project's uncertain rate multiplies it.
    at_rate: bool
    spend: dict

    def range(self, scale=1):
        return triangular(self.low * scale, self.mode * scale, self.high * scale)


@dataclass(frozen=True)
class Project:
    """Its parts are in USD M of 2025. A fee is a share of them all."""

    parts: list[Part]
    fee: float
    settings: dict

    def limits_of(self, part):
        """The least and the most that it can cost."""
        low, high = (part.low * 0.8, part.high * 1.3) if part.at_rate else (part.low, part.high)
        return 0 if part.probability else low, high

    def mean_of(self, part):
        return (part.low + part.mode + part.high) / 3 * (3.1 / 3 if part.at_rate else 1) * (part.probability or 1)


def generated(seed):
    random, parts = np.random.default_rng(seed), []
    for number in range(random.integers(3, 12)):
        mode, kind = float(random.lognormal(4, 0.8)), random.choice(["range", "hours", "risk", "fixed"])
        low, high = (mode, mode) if kind == "fixed" else (mode * random.uniform(0.6, 1), mode * random.uniform(1, 2))
        probability = float(random.choice([0.00003, 0.004, 0.1, 1 / 3, 0.85])) if kind == "risk" else None
        spend = {"start": int(random.integers(2026, 2034)), "years": int(random.integers(1, 4))}
        parts.append(Part(f"p{number}", low, mode, high, probability, kind == "hours", spend))
    settings = {"correlation": float(random.choice([0.3, 0.7])), "fund_at": int(random.choice([30, 50, 80, 95]))}
    return Project(parts, float(random.uniform(0, 0.3)), settings | {"seed": seed})


def _elements_of(part, way, inputs):
    name, common = part.name, {"name": part.name, "probability": part.probability, "spend": part.spend}
    rate = "rate" if part.at_rate else "1"
    if way == "cost":
        return [common | {"cost": part.range(), "times": rate}]
    if way in ("times", "convert"):
        return [common | {"cost": f"7 * {rate}", way: part.range(1 / 7)}]
    if way == "model input":
        return [common | {"model": _IDENTITY, "inputs": {"x": part.range()}, "times": rate}]
    if way == "saving":
        inputs[f"x{name}"] = triangular(999 - part.high, 999 - part.mode, 999 - part.low)
        return [common | {"cost": f"(999 - x{name}) * {rate}"}]
    inputs[f"x{name}"] = part.range()
    if way == "input":
        return [common | {"cost": f"x{name} * {rate}"}]
    shares = {"labour": 0.7, "overhead": 0.3}
    return [common, *({"name": name + of, "parent": name, "cost": f"{shares[of]} * x{name} * {rate}"} for of in shares)]


def written(project, ways=None, groups=0, money=None):
    """`money` gives, by part, the unit and base year in which it is quoted."""
    inputs, elements = {"rate": triangular(0.8, 1, 1.3)}, []
    for place, part in enumerate(project.parts):
        first, *rest = _elements_of(part, ways[place] if ways else "cost", inputs)
        if money:
            unit, year = money[place]
            worth = {"USD K": 0.001, "USD M": 1, "EUR M": 1.1}[unit]
            first |= {"cost": part.range(LEVELS[year] / worth), "unit": unit, "base_year": year, "convert": worth}
        elements += [first | ({"parent": f"g{place % groups}"} if groups else {}), *rest]
    # Each group stands under the one before.
    elements += [{"name": f"g{group}", "parent": f"g{group - 1}" if group else None} for group in range(groups)]
    base = "g0" if groups else " + ".join(part.name for part in project.parts)
    # The rate is the project's own, even where one part alone is paid at it.
    elements.append({"name": "Office", "cost": "5 * rate", "spend": {"start": 2026, "years": 1}})
    elements.append({"name": "Fee", "cost": f"{project.fee} * ({base})"})
    money = {"unit": "USD M", "base_year": 2025, "index": INDEX}
    return {"elements": elements, "inputs": inputs, **money, **project.settings}
