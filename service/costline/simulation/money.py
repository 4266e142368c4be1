"""Brings an estimate's elements into one unit and one base year."""

from collections.abc import Iterator, Mapping, Sequence
from math import isclose
from typing import NamedTuple

import numpy as np

from costline.data.preparation.indices import IndexSeries, read_index
from costline.data.tables import Table
from costline.documents.common import Money
from costline.documents.estimates import EstimateWarning
from costline.errors import Refusal, quoted, within
from costline.estimation.arrays import Floats
from costline.messages import Message, option
from costline.progress import stoppable
from costline.simulation.breakdown import Breakdown
from costline.simulation.evaluation import Evaluation
from costline.simulation.units import is_currency, scale_between, without_scale
from costline.simulation.values import names_read
from costline.specs.estimates import Element, EstimateSpec

_CONVERT, _TIMES = option("convert"), option("times")
_TIMES_CONVERTS_NOTHING = " " + _TIMES + " converts nothing, so move any rate that is in it to " + _CONVERT + "."
# The factor by which two rates for one currency may differ.
_WIDEST_RATES = 200


class _Priced(NamedTuple):
    """An element with a cost or a model, and the money that it states."""

    place: int
    element: Element
    money: Money
    # The element whose `convert` applies to it: itself, or one above.
    converter: int | None

    @property
    def title(self) -> str:
        return f"{'The model' if self.element.model else 'The cost'} of '{self.element.name}'"


class Ledger:
    """The estimate's money and index. It fills in the breakdown's `conversions` between base years."""

    def __init__(self, request: EstimateSpec, breakdown: Breakdown, index: Table | None) -> None:
        self._request, self._breakdown = request, breakdown
        self._priced = [self._read(place) for place in stoppable(breakdown.tree.leaves)]
        years = (one.money.base_year for one in self._priced if one.money.base_year)
        self.money = Money(unit=self._one_unit(), base_year=request.base_year or next(years, None))
        with within("index"):
            self._index = read_index(index, request.index) if index and request.index else None
        if self._index and self.money.base_year is None:
            message = "The " + option("index") + " needs the " + option("base_year") + " that the costs are in."
            raise Refusal("invalid_request", message, path=("base_year",))
        self._convert_base_years()

    def _read(self, place: int) -> _Priced:
        breakdown, element = self._breakdown, self._breakdown.elements[place]
        part, tree = breakdown.parts[place], breakdown.tree
        converters = [one for one in (place, *tree.ancestors[place]) if breakdown.parts[one].convert]
        if len(converters) > 1:
            inner, outer = (tree.names[one] for one in converters[:2])
            message = f"'{inner}' would be converted twice, since '{outer}' above it has a " + _CONVERT + " too."
            raise Refusal("mismatched_money", message, path=("elements", converters[0], "convert"))
        converter = converters[0] if converters else None
        if part.modelled:
            return _Priced(place, element, part.modelled.named.forecaster.model.money or Money(), converter)
        values = [value for value in (part.cost, part.times) if value]
        if breakdown.named_by(*values).elements:
            for field in ("unit", "base_year", "then_year", "convert"):
                if getattr(element, field):
                    cause = f"'{element.name}' reads other elements, so it is in their money already."
                    message = f"{cause} Leave out its " + option(field) + "."
                    raise Refusal("mismatched_money", message, path=("elements", place, field))
        for name in names_read(*values) if converter is not None else ():
            is_outside = name in tree.place and converter not in tree.ancestors[tree.place[name]]
            if is_outside or (name in breakdown.inputs and breakdown.named[name].elements):
                message = (
                    f"'{element.name}' reads '{name}', which is in the estimate's money already, so it cannot stand "
                    "under an element that has a " + _CONVERT + "."
                )
                raise Refusal("mismatched_money", message, path=("elements", place, "parent"))
        return _Priced(place, element, Money(unit=element.unit, base_year=element.base_year), converter)

    def _one_unit(self) -> str | None:
        """The estimate's. All that one `convert` applies to must agree, and so must all that have none."""
        first_of: dict[int | None, tuple[str, str]] = {}
        if self._request.unit:
            first_of[None] = (self._request.unit, "the estimate")
        for one in self._priced:
            if not (own := one.money.unit):
                continue
            unit, whose = first_of.setdefault(one.converter, (own, f"that of '{one.element.name}'"))
            if (scale := scale_between(own, unit)) == 1:
                continue
            if one.converter is not None:
                way_out = "One " + _CONVERT + " cannot serve both, so give each its own."
            elif scale:
                way_out = "Give it a " + _CONVERT + f" of {_in_full(scale)}."
            else:
                way_out = "Give it a " + _CONVERT + f": what one of its units is worth in {unit}, which may be 1."
            message = f"{one.title} is in {own}, and {whose} in {unit}. " + way_out
            message += _TIMES_CONVERTS_NOTHING if one.element.times is not None else ""
            raise Refusal("mismatched_money", message, path=("elements", one.place, "convert"))
        return first_of[None][0] if None in first_of else None

    def _convert_base_years(self) -> None:
        dated, stated = [one for one in self._priced if one.money.base_year], self._request.base_year
        for one in dated:
            if (year := one.money.base_year) is None or year == self.money.base_year:
                continue
            if self._index is None or stated is None:
                other = "the estimate" if stated else f"that of '{dated[0].element.name}'"
                raise Refusal(
                    "mismatched_money",
                    f"{one.title} is in the money of {year}, and {other} in that of {self.money.base_year}. "
                    "Give the estimate its " + option("base_year") + " and " + option("index") + ".",
                    path=("index",) if stated else ("base_year",),
                )
            base = self._base_level(self._index.raw)
            with within("index"):
                own = self._index.raw.at(np.array([float(year)]), f", that of '{one.element.name}'").item()
            self._breakdown.conversions[one.place] = base / own

    def _base_level(self, raw: IndexSeries) -> float:
        with within("base_year"):
            return float(raw.at(np.array([self.money.base_year], dtype=float), ", the base year").item())

    def inflation(self, years: Sequence[int]) -> Floats | None:
        """What turns constant money into that of each year. None without an index."""
        if self._index is None:
            return None
        with within("index"):
            levels = (self._index.weighted or self._index.raw).at(np.array(years, dtype=float), ", when money is spent")
        return levels / self._base_level(self._index.raw)

    def check_rates(self, at_point: Evaluation) -> None:
        """Refuses a `convert` that cannot be right, by its value in the point estimate."""
        rates = {}
        for place, part in enumerate(self._breakdown.parts):
            if part.convert:
                rates[place] = rate = at_point.amount(part.convert, place)
                name, path = self._breakdown.tree.names[place], ("elements", place, "convert")
                if rate <= 0:
                    raise Refusal("invalid_request", "The " + _CONVERT + f" of '{name}' must be above zero.", path=path)
                if part.times and rate != 1 and isclose(at_point.amount(part.times, place), rate):
                    message = (
                        f"'{name}' has {_in_full(rate)} as both " + _TIMES + " and " + _CONVERT + ", so it would be "
                        "converted twice. Keep only a quantity or a factor in " + _TIMES + "."
                    )
                    raise Refusal("mismatched_money", message, path=("elements", place, "times"))
        for one in self._priced:
            if one.converter is None or not (own := one.money.unit) or not (unit := self.money.unit):
                continue
            if (scale := scale_between(own, unit)) and not isclose(rates[one.converter], scale, rel_tol=1e-6):
                message = (
                    f"{one.title} is in {own}, and the estimate in {unit}, so its " + _CONVERT + " must be "
                    f"{_in_full(scale)}, and not {_in_full(rates[one.converter])}. A quantity goes in " + _TIMES + "."
                )
                raise Refusal("mismatched_money", message, path=("elements", one.converter, "convert"))
        self._check_scales(rates)

    def _check_scales(self, rates: Mapping[int, float]) -> None:
        """Two exchange rates for one currency may differ, but not as EUR K and EUR M do."""
        first_of: dict[tuple[str, ...], tuple[_Priced, str, float]] = {}
        for one in self._priced:
            if one.converter is None or not (own := one.money.unit) or not is_currency(own):
                continue
            rate = rates[one.converter]
            other, its_unit, its_rate = first_of.setdefault(without_scale(own), (one, own, rate))
            if not 1 / _WIDEST_RATES < rate / (its_rate * (scale_between(own, its_unit) or 1)) < _WIDEST_RATES:
                message = (
                    f"{one.title} is in {own} with a " + _CONVERT + f" of {_in_full(rate)}, and that of "
                    f"'{other.element.name}' in {its_unit} with {_in_full(its_rate)}. They cannot both be right."
                )
                raise Refusal("mismatched_money", message, path=("elements", one.converter, "convert"))

    def warnings(self) -> Iterator[EstimateWarning]:
        yield from (EstimateWarning(**vars(notice)) for notice in (self._index.warnings if self._index else ()))
        for one in self._priced:
            for doubt in self._doubts(one):
                yield EstimateWarning(code="mixed_units", message=f"{one.title} " + doubt, element=one.element.name)
        yield from self._taken_from_a_quote()

    def _taken_from_a_quote(self) -> Iterator[EstimateWarning]:
        """A cost states its money because it differs from the others', so it is a poor guide to theirs."""
        quotes = [one for one in self._priced if not one.element.model and one.converter is None]
        for field in ("unit", "base_year"):
            stating = [one for one in self._priced if getattr(one.element, field)]
            if getattr(self._request, field) or not stating or not (taken := getattr(self.money, field)):
                continue
            if any(one.element.model and getattr(one.money, field) == taken for one in self._priced):
                continue
            if silent := [
                one.element.name for one in quotes if not getattr(one.element, field) and self._is_a_quote(one)
            ]:
                message = (
                    "The estimate states no " + option(field) + f", so {quoted(silent)} counts as {taken}, like "
                    f"'{stating[0].element.name}'. Give the estimate its own."
                )
                yield EstimateWarning(code="mixed_units", message=message, element=stating[0].element.name)

    def _is_a_quote(self, one: _Priced) -> bool:
        part = self._breakdown.parts[one.place]
        return not one.element.then_year and not self._breakdown.named_by(*part.values, *part.factors).elements

    def _doubts(self, one: _Priced) -> Iterator[Message | str]:
        own, unit, times = one.money.unit, self.money.unit, one.element.times
        is_converted = one.converter is not None
        if one.element.model and unit and not own and not is_converted:
            yield (
                f"states no unit, so it is added as {unit}. If it is in another, give the element a " + _CONVERT + "."
            ) + ("" if times is None else _TIMES_CONVERTS_NOTHING)
        # Hours have no base year, and the rate that converts them is in the estimate's.
        is_money = is_currency(own) if own else not is_converted
        if one.element.model and self.money.base_year and not one.money.base_year and (is_money or not is_converted):
            yield f"states no base year, so it is added as money of {self.money.base_year}, with no inflation."
        may_be_a_rate = times is not None and (not is_money or times in (1e-9, 1e-6, 1e-3))
        if own and not self._request.unit and not is_converted and may_be_a_rate:
            yield f"is in {own}, and so the whole estimate is." + _TIMES_CONVERTS_NOTHING


def _in_full(number: float) -> str:
    """With no exponent."""
    return np.format_float_positional(number, precision=9, fractional=False, trim="-")
