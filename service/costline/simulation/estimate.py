"""Works out a whole project's cost, from the request to its figures."""

from collections.abc import Mapping

import numpy as np

from costline import progress
from costline.data.tables import Table
from costline.documents.estimates import METHOD, Costing, ElementCost, Total
from costline.errors import Refusal, within
from costline.estimation.arrays import Floats
from costline.estimation.prediction.forecast import NamedModel
from costline.limits import Limits
from costline.simulation import figures, warnings
from costline.simulation.alike import kinds_of_elements
from costline.simulation.allocation import allocate, trials_near
from costline.simulation.phasing import Phased
from costline.simulation.size import check_parts
from costline.simulation.trials import Project, Simulation, simulate
from costline.simulation.typed_ranges import refuse_ranges
from costline.specs.estimates import EstimateSpec
from costline.specs.predictions import SHARES_AS_PERCENTILES, are_shares

_WAY_OUT = "Use fewer trials or elements."


def check_request(request: EstimateSpec, limits: Limits) -> None:
    """Quick, so that it can come before any model is loaded."""
    # Not in the schema, which must still read the requests that earlier releases stored.
    if are_shares(request.percentiles):
        raise Refusal("invalid_request", SHARES_AS_PERCENTILES + ".", path=("percentiles",))
    check_parts(request.inputs, request.elements, limits)
    rows = sum(len(element.rows or [None]) for element in request.elements)
    with within("trials"):
        limits.check("max_trials", request.trials, "trials", "Ten thousand are usually enough.")
        limits.check("max_draws", rows * request.trials, "draws (trials times elements and rows)", _WAY_OUT)


def cost_of(request: EstimateSpec, models: Mapping[str, NamedModel], index: Table | None, limits: Limits) -> Costing:
    """For a request that has passed `check_request`.

    `models` is keyed by the elements' `model` field, and `index` is the table that the request names.
    """
    refuse_ranges(request, models)
    played = simulate(Project(request, models, index), limits)
    breakdown, ledger, tree = played.breakdown, played.ledger, played.breakdown.tree
    each = figures.of_elements(played.costs, played.totals, request.percentiles)
    each = each._replace(mean=each.mean + played.means_left_out)
    rounding = figures.ROUNDING * float(np.max(np.abs(each.mean) + each.sd))
    total = figures.of_total(played, request, rounding)
    allocated = _allocated(played, each, total, rounding)
    phased = played.schedule.phase(allocated)
    total.present_value = played.schedule.present_value(phased)
    elements = _elements(request, played, each, total, allocated, phased)
    if risks := breakdown.outermost_risks():
        total.risk_reserve = float(allocated[risks].sum())

    notices = [
        *warnings.of_trials(breakdown, played.extrapolated, each.negative_share),
        *ledger.warnings(),
        *warnings.of_models(breakdown),
        *warnings.of_request(breakdown),
        *warnings.of_total(total, [elements[leaf] for leaf in tree.leaves]),
        *warnings.of_rare_events(breakdown, played.happened),
        *warnings.of_a_step(played, total, request.fund_at),
    ]
    if phased.years and phased.without_years:
        notices.append(warnings.of_years(phased.without_years))
    return Costing(
        unit=ledger.money.unit,
        base_year=ledger.money.base_year,
        total=total,
        elements=elements,
        drivers=figures.drivers(breakdown.sources, played.swings, rounding),
        years=phased.years,
        unphased=phased.unphased,
        warnings=notices,
        name=request.name or "Estimate",
        spec=request,
        method=METHOD,
    )


def _allocated(played: Simulation, each: figures.ByElement, total: Total, rounding: float) -> Floats:
    tree = played.breakdown.tree
    shares = each.covariance / total.sd**2 if total.sd else 0
    by_covariance = each.mean - played.means_left_out + shares * (total.funded - played.totals.mean())
    trials = trials_near(played.totals, total.funded, rounding)
    kinds = kinds_of_elements(played.breakdown, played.pairs, played.slopes)
    near = np.empty((len(tree.leaves), len(trials)))
    for row, leaf in zip(near, progress.stoppable(tree.leaves), strict=True):
        played.costs[leaf].take(trials, out=row)
    allocated = np.zeros(len(tree.names))
    alike = [kinds[leaf] for leaf in tree.leaves]
    allocated[tree.leaves] = allocate(near, by_covariance[tree.leaves], total.funded, rounding, alike)
    for leaf in tree.leaves:
        for above in tree.ancestors[leaf]:
            allocated[above] += allocated[leaf]
    return allocated


def _elements(
    request: EstimateSpec,
    played: Simulation,
    each: figures.ByElement,
    total: Total,
    allocated: Floats,
    phased: Phased,
) -> list[ElementCost]:
    tree, shares = played.breakdown.tree, each.covariance / total.sd**2 if total.sd else None
    return [
        ElementCost(
            name=stated.name,
            code=stated.code,
            unique_name=None if tree.names[place] == stated.name else tree.names[place],
            parent=None if (parent := tree.parents[place]) is None else tree.names[parent],
            model=part.modelled.named.key if part.modelled else None,
            conversion=played.breakdown.conversions[place],
            point=played.points[place],
            mean=each.mean[place],
            sd=each.sd[place],
            percentiles=figures.keyed(request.percentiles, each.quantiles[place]),
            variance_share=None if shares is None else shares[place],
            allocated=allocated[place],
            spent_with=phased.follows.get(place),
        )
        for place, (stated, part) in enumerate(
            zip(request.elements, progress.stoppable(played.breakdown.parts), strict=True)
        )
    ]
