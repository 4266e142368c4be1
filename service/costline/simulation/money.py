"""Brings an estimate's models into one money, and spreads its cost over the years."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from costline.columns import folded
from costline.data.preparation.indices import IndexSeries, read_index
from costline.data.tables import Table
from costline.documents.common import Money, Notice
from costline.documents.estimates import YearOfSpending
from costline.errors import Refusal, within
from costline.estimation.arrays import Floats
from costline.messages import option
from costline.simulation.breakdown import Breakdown
from costline.specs.estimates import EstimateRequest, Spend

# A Rayleigh curve never ends, so the last year is where it has this share left.
_RAYLEIGH_TAIL = 0.03


@dataclass(frozen=True)
class Ledger:
    money: Money
    raw: IndexSeries | None
    weighted: IndexSeries | None
    index_warnings: list[Notice]

    @classmethod
    def of(cls, request: EstimateRequest, breakdown: Breakdown, index: Table | None) -> Self:
        used = [
            (at, request.elements[at], one.modelled.named) for at, one in enumerate(breakdown.parts) if one.modelled
        ]
        stated = [(at, one, named.key, named.forecaster.model.money or Money()) for at, one, named in used]
        units = [(at, one.name, money.unit) for at, one, _, money in stated if money.unit and one.times is None]
        years = [(one.name, at, money.base_year) for at, one, _, money in stated if money.base_year]
        unit = _one_unit(request.unit, units)
        base_year = request.base_year or next((year for _, _, year in years), None)
        with within("index"):
            prices = read_index(index, request.index) if index and request.index else None
        raw, weighted = (prices.raw, prices.weighted) if prices else (None, None)
        if raw and base_year is None:
            message = "An " + option("index") + " needs the " + option("base_year") + " that the costs are in."
            raise Refusal("invalid_request", message, path=("base_year",))
        for name, key, year in years:
            if year == base_year:
                continue
            if raw is None or request.base_year is None:
                other = "the estimate" if request.base_year else f"that of '{years[0][0]}'"
                raise Refusal(
                    "mismatched_money",
                    f"The model of '{name}' is in the money of {year}, and {other} in that of {base_year}. "
                    "Give the estimate a " + option("base_year") + " and an " + option("index") + ".",
                    path=("index",) if request.base_year else ("base_year",),
                )
            breakdown.conversions[key] = _base_level(raw, request.base_year) / _level(
                raw, year, f"that of '{name}'", "index"
            )
        return cls(Money(unit=unit, base_year=base_year), raw, weighted, prices.warnings if prices else [])

    def by_year(self, spending: Sequence[tuple[Spend, float]]) -> list[YearOfSpending]:
        """Phased in constant money, and then inflated."""
        amounts: dict[int, float] = defaultdict(float)
        for spend, amount in spending:
            for year, share in enumerate(shares_of(spend).tolist(), start=spend.start):
                amounts[year] += amount * share
        factors: dict[int, float] = {}
        if amounts and self.raw and self.money.base_year:
            with within("index"):
                levels = (self.weighted or self.raw).at(np.array(list(amounts), dtype=float), ", when money is spent")
            factors = dict(zip(amounts, levels / _base_level(self.raw, self.money.base_year), strict=True))
        return [
            YearOfSpending(
                year=year, constant=amounts[year], then_year=amounts[year] * factors.get(year, 0) if factors else None
            )
            for year in (range(min(amounts), max(amounts) + 1) if amounts else ())
        ]


def shares_of(spend: Spend) -> Floats:
    if isinstance(spend.profile, list):
        return np.array(spend.profile) / sum(spend.profile)
    assert spend.years is not None
    elapsed = np.linspace(0, 1, spend.years + 1)
    return np.diff(elapsed if spend.profile == "uniform" else (1 - _RAYLEIGH_TAIL**elapsed**2) / (1 - _RAYLEIGH_TAIL))


def _level(series: IndexSeries, year: int, role: str, field: str) -> float:
    with within(field):
        return float(series.at(np.array([float(year)]), f", {role}").item())


def _base_level(series: IndexSeries, year: int) -> float:
    return _level(series, year, "the base year", "base_year")


def _one_unit(stated: str | None, units: list[tuple[int, str, str]]) -> str | None:
    """`units` are the place, name and unit of each element that `times` does not convert."""
    unit = stated or next((own for _, _, own in units), None)
    for place, name, own in units:
        if unit and folded(own) != folded(unit):
            other = "the estimate" if stated else f"that of '{units[0][1]}'"
            raise Refusal(
                "mismatched_money",
                f"The model of '{name}' is in {own}, and {other} in {unit}. Convert it with "
                + option("times")
                + ": 1 if they are the same.",
                path=("elements", place, "times"),
            )
    return unit
