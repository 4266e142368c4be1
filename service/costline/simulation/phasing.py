"""Spreads each element's part of the budget over its years."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from costline.documents.estimates import YearOfSpending
from costline.errors import Refusal, quoted, within
from costline.estimation.arrays import Floats
from costline.messages import option
from costline.progress import stoppable
from costline.simulation.breakdown import Breakdown
from costline.simulation.evaluation import Evaluation, evaluate
from costline.simulation.money import Ledger
from costline.simulation.sources import Trials
from costline.simulation.values import Value, bits_of
from costline.specs.estimates import EstimateSpec, Spend

# A Rayleigh curve never ends, so the last year is where it has this share left.
_RAYLEIGH_TAIL = 0.03
_FIRST_YEAR, _LAST_YEAR = 1000, 3000

# The share of a cost in each year. The key None has the share that is in no year.
Shares = dict[int | None, float]


class Phased(NamedTuple):
    years: list[YearOfSpending]
    unphased: float
    # The elements of which some part is in no year.
    without_years: list[str]
    # By element, those whose years it follows.
    follows: dict[int, list[str]]


class Schedule:
    """It fills in the breakdown's `conversions` for prices that are fixed in then-year money."""

    def __init__(self, request: EstimateSpec, breakdown: Breakdown, ledger: Ledger) -> None:
        self._request, self._breakdown, self._ledger, self._tree = request, breakdown, ledger, breakdown.tree
        certain, starts = Evaluation(breakdown, Trials()), {}
        certain.run_certain_inputs()
        for place, (element, part) in enumerate(zip(breakdown.elements, stoppable(breakdown.parts), strict=True)):
            if element.spend and part.start:
                with within("elements", place, "spend", place=f"Element '{element.name}'"):
                    starts[place] = self._start(part.start, certain)
                    if element.spend.profile == "by_row" and not element.rows and not self._tree.children[place]:
                        raise Refusal("invalid_request", "It has no rows to be bought in order.", path=("profile",))
        # By element that is no sum: its own `spend` or the one that it inherits, and the first year.
        self._spends: dict[int, tuple[Spend, int]] = {}
        self._fixed: dict[int, Shares] = {}
        for leaf in stoppable(self._tree.leaves):
            owner = next((one for one in (leaf, *self._tree.ancestors[leaf]) if one in starts), None)
            if owner is not None and (spend := request.elements[owner].spend):
                self._spends[leaf] = (spend, starts[owner])
            if request.elements[leaf].then_year:
                self._deflate(leaf)

    def _start(self, value: Value, certain: Evaluation) -> int:
        with within("start"):
            if any(self._breakdown.named_by(value)):
                raise Refusal("invalid_formula", "Its first year may read only inputs that are certain.")
            year = certain.amount(value, None)
            if abs(year - round(year)) > 1e-9 or not _FIRST_YEAR <= year <= _LAST_YEAR:
                raise Refusal("invalid_formula", f"Its first year comes to {year:g}. Give a whole year, such as 2027.")
        return round(year)

    def _deflate(self, place: int) -> None:
        fixed = f"'{self._tree.names[place]}' is a price in then-year money, so "
        if place not in self._spends:
            message = fixed + "it needs the years in which it is paid. Give its " + option("spend") + "."
            raise Refusal("invalid_request", message, path=("elements", place, "spend"))
        spend, start = self._spends[place]
        paid = shares_of(spend)
        if (inflation := self._ledger.inflation(range(start, start + len(paid)))) is None:
            message = fixed + "the estimate needs its " + option("base_year") + " and " + option("index") + "."
            raise Refusal("mismatched_money", message, path=("index",))
        constant = paid / inflation
        self._breakdown.conversions[place] = float(constant.sum())
        self._fixed[place] = dict(enumerate((constant / constant.sum()).tolist(), start))

    def phase(self, allocated: Floats) -> Phased:
        """Phased in constant money, and then inflated."""
        tree, shares = self._tree, dict[int, Shares]()
        reads = {leaf: read for leaf in stoppable(tree.leaves) if self._spends and (read := self._followed_by(leaf))}
        if reads:
            typical = evaluate(self._breakdown, Trials(averages_events=True))
            sizes = np.concatenate(typical.costs)
        for place in (tree.place[name] for kind, name in stoppable(self._breakdown.steps) if kind == "cost"):
            if read := reads.get(place, []):
                from_each = np.zeros(len(read))
                with suppress(Refusal):
                    from_each = typical.contributions(place, read)
                in_budget = from_each * np.divide(
                    allocated[read], sizes[read], np.ones(len(read)), where=sizes[read] != 0
                )
                shares[place] = _blend([shares[one] for one in read], in_budget, from_each, allocated[read])
            elif not (children := tree.children[place]):
                shares[place] = self._stated_shares(place)
            elif reads:
                shares[place] = _blend(
                    [shares[one] for one in children], allocated[children], sizes[children], signed=True
                )
        amounts = _weighted_sum((shares[leaf], allocated[leaf]) for leaf in stoppable(tree.leaves))
        spent = [year for year in amounts if year is not None]
        inflation = self._ledger.inflation(spent) if spent else None
        factors = {} if inflation is None else dict(zip(spent, inflation.tolist(), strict=True))
        years = [
            YearOfSpending(
                year=year, constant=amounts[year], then_year=amounts[year] * factors.get(year, 0) if factors else None
            )
            for year in (range(min(spent), max(spent) + 1) if spent else ())
        ]
        without_years = [tree.names[leaf] for leaf in tree.leaves if None in shares[leaf]]
        follows = {at: [tree.names[one] for one in read] for at, read in reads.items() if set(shares[at]) != {None}}
        return Phased(years, amounts[None], without_years, follows)

    def _followed_by(self, place: int) -> list[int]:
        part = self._breakdown.parts[place]
        return (
            [] if place in self._spends else [*bits_of(self._breakdown.named_by(*part.values, *part.factors).elements)]
        )

    def _stated_shares(self, place: int) -> Shares:
        if place not in self._spends:
            return {None: 1.0}
        (spend, start), model = self._spends[place], self._breakdown.parts[place].modelled
        is_by_row = model and (spend.profile == "by_row" or (spend.profile is None and model.has_lots))
        rows = model.at_point.point_by_row[:, 0] if model and is_by_row else None
        return self._fixed.get(place) or dict(enumerate(shares_of(spend, rows).tolist(), start))

    def present_value(self, phased: Phased) -> float | None:
        rate, base_year = self._request.discount_rate, self._ledger.money.base_year
        if rate is None:
            return None
        if phased.without_years:
            message = (
                "A " + option("discount_rate") + " needs every cost to have its years, and none are given for "
                f"{quoted(phased.without_years)}."
            )
            raise Refusal("invalid_request", message, path=("discount_rate",))
        if base_year is None:
            message = "A " + option("discount_rate") + " needs the " + option("base_year") + " to discount to."
            raise Refusal("invalid_request", message, path=("base_year",))
        value = discounted(phased.years, rate, base_year)
        if not np.isfinite(value):
            raise Refusal("invalid_request", "The present value overflows. Check the years.", path=("discount_rate",))
        return value


@np.errstate(all="ignore")
def discounted(spending: list[YearOfSpending], rate: float, base_year: int) -> float:
    years, constant = np.array([(one.year, one.constant) for one in spending]).T
    return float(np.sum(constant / (1 + rate) ** (years - base_year)))


def shares_of(spend: Spend, rows: Floats | None = None) -> Floats:
    """`rows` are the costs of rows that are bought in order. Each takes an equal length of time."""
    if isinstance(spend.profile, list):
        return np.array(spend.profile) / sum(spend.profile)
    elapsed = np.linspace(0, 1, spend.count + 1)
    if rows is not None and rows.sum():
        spent = np.append(0, rows.cumsum())
        return np.diff(np.interp(elapsed, np.linspace(0, 1, len(spent)), spent / spent[-1]))
    return np.diff((1 - _RAYLEIGH_TAIL**elapsed**2) / (1 - _RAYLEIGH_TAIL) if spend.profile == "rayleigh" else elapsed)


def _weighted_sum(parts: Iterable[tuple[Shares, float]]) -> Shares:
    amounts: Shares = defaultdict(float)
    for shares, weight in parts:
        for year, share in shares.items():
            amounts[year] += float(weight) * share
    return amounts


def _blend(parts: Sequence[Shares], *choices: Floats, signed: bool = False) -> Shares:
    """Mixes `parts` by the first of these weights that do not cancel out.

    A cost that is one element less another is still spent, and so has no negative year unless `signed`.
    """
    weights = next((one for one in choices if abs(one.sum()) > 1e-9 * np.abs(one).sum()), np.ones(len(parts)))
    mixed = _weighted_sum(zip(parts, weights / weights.sum(), strict=True))
    if not signed and all(share >= 0 for shares in parts for share in shares.values()):
        mixed = {year: max(share, 0) for year, share in mixed.items()}
    whole = sum(mixed.values())
    return {year: share / whole for year, share in mixed.items()}
