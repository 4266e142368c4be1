"""Works out a whole project's cost, from the request to its figures."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from costline import progress
from costline.data.tables import Table
from costline.documents.estimates import Costing, ElementCost, Total
from costline.errors import within
from costline.estimation.arrays import Floats
from costline.estimation.prediction.forecast import NamedModel
from costline.limits import Limits
from costline.simulation import figures, warnings
from costline.simulation.breakdown import Breakdown, Costs
from costline.simulation.money import Ledger
from costline.simulation.pairs import copula_of
from costline.simulation.sampling import Sampler, swings, trials_at_once
from costline.simulation.sources import Trials
from costline.specs.estimates import EstimateRequest, Spend

_WAY_OUT = "Use fewer trials or elements."


def check_size(request: EstimateRequest, limits: Limits) -> None:
    """Quick, so that it can come before any model is loaded."""
    with within("elements"):
        limits.check("max_elements", len(request.elements), "elements", "Merge the smallest.")
    with within("inputs"):
        limits.check("max_elements", len(request.inputs), "inputs", "Write the certain ones as numbers.")
    rows = sum(len(element.rows or [None]) for element in request.elements)
    with within("trials"):
        limits.check("max_trials", request.trials, "trials", "Ten thousand are usually enough.")
        limits.check("max_draws", rows * request.trials, "draws (trials times elements and rows)", _WAY_OUT)


def cost_of(request: EstimateRequest, models: Mapping[str, NamedModel], index: Table | None, limits: Limits) -> Costing:
    """For a request that has passed `check_size`.

    `models` is keyed by the elements' `model` field, and `index` is the table that the request names.
    """
    ledger = Ledger.of(request, models, index)
    breakdown = Breakdown(request, models, ledger.conversions, limits)
    copula, count = copula_of(request, breakdown), len(request.elements)

    def costs_in(trials: Trials) -> Costs:
        costs = breakdown.allocate_costs(trials)
        breakdown.evaluate(trials, costs)
        return costs

    points = costs_in(Trials())
    moved = swings(breakdown.sources, lambda trials: breakdown.total(costs_in(trials)), count)
    with progress.step(0, 5, span=4):
        costs, groups = _drawn(request, breakdown, Sampler(breakdown.sources, copula, moved))
    totals = breakdown.total(costs)
    each = figures.of_elements(costs, totals, request.percentiles)
    size = float(np.max(np.abs(each.mean) + each.sd))
    total = figures.of_total(totals, breakdown.total(points).item(), request.percentiles, request.fund_at, size)
    elements = _elements(request, breakdown, np.concatenate(points), each, total)

    extrapolated = {place: n / request.trials for place, n in sum(map(Counter, groups), Counter[int]()).items()}
    notices = [
        *warnings.of_trials(breakdown, extrapolated, each.negative_share),
        *ledger.index_warnings,
        *warnings.of_models(breakdown, ledger.money.unit),
        *warnings.of_request(breakdown, request.correlation),
    ]
    leaves = [(_spend(request, breakdown, at), elements[at]) for at in range(count) if not breakdown.tree.children[at]]
    notices += warnings.of_total(total, [leaf for _, leaf in leaves])
    years = ledger.by_year([(spend, leaf.allocated) for spend, leaf in leaves if spend])
    unphased = [leaf for spend, leaf in leaves if spend is None]
    if years and unphased:
        notices.append(warnings.of_years([leaf.name for leaf in unphased]))
    return Costing(
        unit=ledger.money.unit,
        base_year=ledger.money.base_year,
        total=total,
        elements=elements,
        drivers=figures.drivers(breakdown.sources, moved, size),
        years=years,
        unphased=sum(leaf.allocated for leaf in unphased),
        warnings=notices,
        name=request.name or "Estimate",
        spec=request,
    )


def _drawn(request: EstimateRequest, breakdown: Breakdown, sampler: Sampler) -> tuple[Costs, list[dict[int, int]]]:
    """The costs, and for each group of trials the counts of extrapolations by element."""
    if trials_at_once(request.trials) < request.trials:
        costs = np.empty((len(breakdown.parts), request.trials))
        return costs, sampler.run(
            request.trials, request.seed, lambda trials, at: breakdown.evaluate(trials, costs[:, at])
        )
    (trials,) = sampler.run(request.trials, request.seed, lambda trials, _: trials)
    in_place = breakdown.allocate_costs(trials)
    return in_place, [breakdown.evaluate(trials, in_place)]


def _elements(
    request: EstimateRequest, breakdown: Breakdown, points: Floats, each: figures.ByElement, total: Total
) -> list[ElementCost]:
    tree, shares = breakdown.tree, each.covariance / total.sd**2 if total.sd else None
    allocated = each.mean if shares is None else each.mean + shares * (total.funded - total.mean)
    return [
        ElementCost(
            name=tree.names[place],
            parent=None if (parent := tree.parents[place]) is None else tree.names[parent],
            model=part.modelled.named.key if part.modelled else None,
            conversion=part.conversion,
            point=points[place],
            mean=each.mean[place],
            sd=each.sd[place],
            percentiles=figures.keyed(request.percentiles, each.quantiles[place]),
            variance_share=None if shares is None else shares[place],
            allocated=allocated[place],
        )
        for place, part in enumerate(progress.stoppable(breakdown.parts))
    ]


def _spend(request: EstimateRequest, breakdown: Breakdown, place: int) -> Spend | None:
    line = (request.elements[one].spend for one in (place, *breakdown.tree.ancestors[place]))
    return next(filter(None, line), None)
