"""The simulation's results as tables: the breakdown, the drivers and the years."""

from collections.abc import Sequence

from costline.documents.estimates import CostDriver, DriverKind, ElementCost, Total
from costline.reports.estimate.project import CostedProject, Line
from costline.reports.listings import Listing
from costline.reports.wording import Share, Value, clipped

_KINDS: dict[DriverKind, str] = {
    "input": "input",
    "cost": "quoted range",
    "error": "model's scatter",
    "times": "multiplier",
    "convert": "conversion rate",
    "event": "risk event",
    "coefficients": "coefficients",
}
MOST_BARS = 12
LOW_SWING, HIGH_SWING = "Low (P10), or the event does not happen", "High (P90), or the event happens"
SWINGS = (
    "The change in the total when one uncertainty goes from its median to its 10th and its 90th percentile, "
    "while the rest stay at their medians. The changes do not add up to the reserve."
)
_WHAT_ADDS_UP = (
    "Percentiles do not add up: elements seldom all run high together. The point, the mean, the allocated budget, "
    "the reserve and the shares do, but for rounding. An element is allocated {}. Its reserve is that less its point."
)
_ALLOCATION = "what it costs, on average, in the trials whose total is at the budget"
_FIRST_ALLOCATION = "its mean, plus its share of the variance times the gap from the total's mean to the budget"
_OF_RISKS = " One risk may be in the budget and its near twin out, so their allocations are also given as one sum."


def percentile_keys(project: CostedProject) -> list[str]:
    return sorted(project.document.total.percentiles, key=float)


def breakdown(project: CostedProject, lines: Sequence[Line], percentiles: Sequence[str]) -> Listing:
    """A row for each of the `lines`, and then the total's."""
    total = project.document.total

    def row(name: str, cost: ElementCost | Total, variance_share: float | None, allocated: float) -> list[Value]:
        reserve = allocated - cost.point
        if project.is_certain and not project.reserve:
            return [name, cost.point, *(None for _ in percentiles), None, cost.mean, allocated, None, None]
        return [
            name,
            cost.point,
            *(cost.percentiles[key] for key in percentiles),
            None if variance_share is None else Share(variance_share),
            cost.mean,
            allocated,
            reserve,
            # Shares of a shortfall would read with the wrong sign.
            Share(reserve / project.reserve) if project.reserve > 0 else None,
        ]

    rows = [row(line.cost.label, line.cost, line.cost.variance_share, line.cost.allocated) for line in lines]
    rows.append(row("Total", total, None if project.is_certain else 1.0, total.funded))
    headings = [
        *("Element", "Point", *(f"P{key}" for key in percentiles)),
        *("Share of variance", "Mean", "Allocated budget", "Reserve", "Share of reserve"),
    ]
    note = _WHAT_ADDS_UP.format(_FIRST_ALLOCATION if project.has_first_method else _ALLOCATION)
    note = "" if project.is_certain else note + ("" if total.risk_reserve is None else _OF_RISKS)
    return Listing(project.in_money("The breakdown"), headings, rows, note).without_empty_columns()


def driver_title(driver: CostDriver, longest_name: int) -> str:
    return f"{clipped(driver.name, longest_name)} ({_KINDS[driver.kind]})"


def drivers(project: CostedProject) -> Listing:
    rows: list[list[Value]] = [[driver_title(one, 300), one.low, one.high] for one in project.document.drivers]
    return Listing(project.in_money("What moves the total"), ["Uncertainty", LOW_SWING, HIGH_SWING], rows, SWINGS)


def curve(project: CostedProject) -> Listing:
    costs = enumerate(project.document.total.curve, start=1)
    rows: list[list[Value]] = [[Share(percent / 100), cost] for percent, cost in costs]
    return Listing("The S-curve", ["Chance of being enough", project.in_money("Total cost")], rows)


def year_titles(project: CostedProject) -> tuple[str, str]:
    unit = project.document.unit
    return project.in_money("Constant"), f"Then-year ({unit})" if unit else "Then-year"


def years(project: CostedProject) -> Listing:
    """A row for each year, and then the sums. Empty where nothing is phased."""
    document = project.document
    if not document.years:
        return Listing("", (), [])
    rows: list[list[Value]] = [[one.year, one.constant, one.then_year] for one in document.years]
    inflated = [one.then_year for one in document.years if one.then_year is not None]
    rows.append(["All years", sum(one.constant for one in document.years), sum(inflated) if inflated else None])
    note = "Each element's allocated budget is spread over its years in constant money"
    note += ", and then inflated by the index." if inflated else ". With no index, there is no then-year money."
    if document.unphased:
        rows += [["In no year", document.unphased, None], [project.budget_title, document.total.funded, None]]
        note += " Part of the budget has no years, so the years' sums leave it out."
    return Listing("The budget by year", ["Year", *year_titles(project)], rows, note).without_empty_columns()
