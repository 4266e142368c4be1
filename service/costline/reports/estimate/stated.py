"""What a request states, in an analyst's words: values, distributions and spending."""

from collections.abc import Mapping

from costline.errors import listing
from costline.estimation.model.equation import class_name
from costline.reports.wording import AsGiven, clipped, figure
from costline.specs.estimates import Distribution, Element, Lognormal, Normal, Spend, ThreePoint

Stated = bool | float | str | Distribution
_MOST_VALUES = 30
_PROFILES = {"uniform": "evenly", "rayleigh": "on a Rayleigh curve", "by_row": "with its rows bought in order"}


def percent(share: float) -> str:
    return f"{100 * share:.7g}%"


def _number(value: float) -> str:
    return figure(AsGiven(value))


def in_words(value: Stated) -> str:
    if isinstance(value, bool):
        return class_name(value)
    if isinstance(value, str):
        return value
    if isinstance(value, int | float):
        return _number(value)
    if isinstance(value, Normal):
        return f"normal, with mean {_number(value.mean)} and standard deviation {_number(value.sd)}"
    if isinstance(value, Lognormal):
        centre = f"mean {_number(value.mean)}" if value.mean else f"median {_number(value.median or 0)}"
        return f"lognormal, with {centre} and a CV of {percent(value.cv)}"
    low, high = (f" (its P{end:g})" if 0 < end < 100 else "" for end in value.bounds_at)
    name = "PERT" if value.distribution == "pert" else value.distribution
    mode = f", most likely {_number(value.mode)}" if isinstance(value, ThreePoint) else ""
    return f"{name} from {_number(value.low)}{low} to {_number(value.high)}{high}{mode}"


def named_values(values: Mapping[str, Stated]) -> str:
    said = [f"{clipped(name, 60)} = {in_words(value)}" for name, value in list(values.items())[:_MOST_VALUES]]
    more = [f"and {len(values) - _MOST_VALUES:,} more"] if len(values) > _MOST_VALUES else []
    return "; ".join(said + more)


def spending(spend: Spend, may_have_lots: bool) -> str:
    count = spend.count
    start = spend.start if isinstance(spend.start, int) else f"the year {spend.start}"
    if count == 1:
        return f"All in {start}"
    span = f"{start} to {start + count - 1}" if isinstance(start, int) else f"{count} years from {start}"
    if isinstance(spend.profile, list):
        return f"{span}, in shares of {listing([percent(share) for share in spend.profile], _MOST_VALUES)}"
    if spend.profile is None:
        return f"{span}, evenly{', with any lots bought in order' if may_have_lots else ''}"
    return f"{span}, {_PROFILES[spend.profile]}"


def own_money(element: Element) -> str:
    """Empty where its cost is in the estimate's."""
    prices = f"{element.base_year} prices" if element.base_year else "then-year money" if element.then_year else ""
    return ", ".join(filter(None, [element.unit, prices]))
