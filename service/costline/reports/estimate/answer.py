"""What a review board reads first: the budget, what it buys, and what to be wary of."""

from math import floor

from costline.documents.estimates import Total
from costline.errors import listing
from costline.reports import listings
from costline.reports.estimate.project import CostedProject
from costline.reports.estimate.stated import percent
from costline.reports.listings import Listing
from costline.reports.wording import Share, Value


def chance(percent: float) -> str:
    """Never 0% or 100%, which would claim a certainty that a simulation cannot give."""
    return "under 1%" if percent < 1 else "over 99%" if percent > 99 else f"{percent:.0f}%"


def likely_range(total: Total) -> tuple[float, float]:
    """The 10th and 90th percentiles, whichever were asked for."""
    return total.curve[9], total.curve[89]


def with_unit(project: CostedProject, value: float) -> str:
    return f"{project.amount(value)} {project.document.unit or ''}".rstrip()


def money_note(project: CostedProject) -> str:
    unit, year = project.document.unit, project.document.base_year
    if year:
        return f"Amounts are in {unit or 'money'} at constant {year} prices, unless marked then-year."
    if unit:
        return f"Amounts are in {unit}. The estimate states no base year."
    return "The estimate states no unit and no base year."


def verdict(project: CostedProject) -> str:
    total, fund_at, year = project.document.total, project.document.spec.fund_at, project.document.base_year
    budget = with_unit(project, total.funded) + (f", at {year} prices," if year else "")
    if project.is_certain:
        return f"The cost is {budget} in every trial."
    # Risk events make steps, and a budget that stands on one covers all of it.
    stands_on_a_step = total.funded in total.curve[floor(fund_at) :]
    return f"A budget of {budget} is {'at least ' if stands_on_a_step else ''}{fund_at:.12g}% likely to be enough."


def about_the_point(project: CostedProject) -> str:
    total = project.document.total
    if project.is_certain:
        return "The trials show no spread, so this says nothing of the risk of an overrun."
    point = f"The point estimate of {with_unit(project, total.point)} is {chance(total.point_percentile)} likely"
    if project.reserve <= 0:
        return f"{point} to be enough, so it needs no reserve to reach the budget."
    share = f", or {100 * project.reserve / total.point:,.1f}%" if total.point > 0 else ""
    return f"{point} to be enough. The budget adds a reserve of {with_unit(project, project.reserve)}{share}."


def further_findings(project: CostedProject) -> list[str]:
    """A sentence for each that applies."""
    total, spec, said = project.document.total, project.document.spec, []
    if total.risk_reserve:
        said.append(f"The budget holds {with_unit(project, total.risk_reserve)} for risk events.")
    elif total.risk_reserve is not None:
        said.append("The budget holds nothing for risk events.")
    if spec.budget is not None and total.budget_percentile is not None:
        said.append(
            f"The {with_unit(project, spec.budget)} on hand is {chance(total.budget_percentile)} likely to be enough."
        )
    said.append(in_then_year(project))
    if spec.discount_rate is not None and total.present_value is not None:
        value, rate = with_unit(project, total.present_value), percent(spec.discount_rate)
        said.append(f"At a real rate of {rate}, the budget's present value in {project.document.base_year} is {value}.")
    return list(filter(None, said))


def in_then_year(project: CostedProject) -> str:
    """Empty unless the whole budget has years and an index."""
    years = project.document.years
    inflated = [one.then_year for one in years if one.then_year is not None]
    if not inflated or project.document.unphased:
        return ""
    span = f"from {years[0].year} to {years[-1].year}" if len(years) > 1 else f"in {years[0].year}"
    return f"Spent {span}, the budget comes to {with_unit(project, sum(inflated))} in then-year money."


def figures(project: CostedProject) -> Listing:
    total, (low, high) = project.document.total, likely_range(project.document.total)
    rows: list[list[Value]] = [
        [project.budget_title, total.funded],
        ["Point estimate", total.point],
        ["Chance that the point estimate is enough", Share(total.point_percentile / 100)],
        ["Reserve: the budget less the point estimate", project.reserve],
        ["Reserve for risk events", total.risk_reserve],
        ["Money on hand", project.document.spec.budget],
        ["Chance that it is enough", None if total.budget_percentile is None else Share(total.budget_percentile / 100)],
        ["Present value of the budget", total.present_value],
        ["Low end of the range, P10", low],
        ["High end of the range, P90", high],
        ["Mean", total.mean],
        ["Standard deviation", total.sd],
        ["Simulation's standard error in the budget", total.standard_error],
    ]
    return Listing(project.in_money("The answer"), (), [row for row in rows if row[1] is not None])


def warnings(project: CostedProject) -> Listing:
    """The estimate's own in full, then a pointer to each model that has any."""
    own = listings.warnings(project.document.warnings)
    rows = list(own.rows)
    for key, model in project.models.items():
        if kinds := dict.fromkeys(notice.code.replace("_", " ") for notice in model.document.warnings):
            flagged = f"{project.model_title(key)} is flagged for {listing(kinds)}"
            rows.append(["Model's fit", f"{flagged}. That model's own report says why."])
    return Listing(own.title, (), rows)
