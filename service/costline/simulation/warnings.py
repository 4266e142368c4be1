"""What a reviewer should know of an estimate's trials and inputs."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from costline.documents.common import WarningCode
from costline.documents.estimates import ElementCost, EstimateWarning, Total
from costline.errors import quoted, row_list
from costline.estimation.arrays import Floats
from costline.estimation.sample.checks import overlapping
from costline.figures import rounded
from costline.messages import option
from costline.simulation.breakdown import Breakdown, Event, ParsedElement
from costline.simulation.figures import places_at
from costline.simulation.model_draws import FEW_DEGREES
from costline.simulation.trials import Simulation
from costline.simulation.values import Constant, names_read

_A_USUAL_BUDGET = 80
_FEWEST_BESIDE_A_STEP = 4
# In standard deviations of the total.
_LEAST_STEP = 0.1


def of_trials(
    breakdown: Breakdown, extrapolated_shares: Mapping[int, float], negative_shares: Floats
) -> Iterator[EstimateWarning]:
    for place, (name, part) in enumerate(zip(breakdown.tree.names, breakdown.parts, strict=True)):
        if share := extrapolated_shares.get(place):
            message = (
                f"'{name}' is outside what its model has seen in {_of_the_trials(share)}. The estimate assumes that "
                "the same relationship holds there, and the spread does not cover that risk."
            )
            yield EstimateWarning(code="extrapolation", message=message, element=name, share=share)
        if (share := negative_shares[place]) and not breakdown.tree.children[place] and not _is_a_credit(part):
            message = (
                f"'{name}' is below zero in {_of_the_trials(share)}, and counts as such in the total. If it cannot "
                "be, give it a distribution or a model that stays positive."
            )
            yield EstimateWarning(code="negative_draws", message=message, element=name, share=share)


def of_total(total: Total, leaves: Sequence[ElementCost]) -> Iterator[EstimateWarning]:
    if total.sd and total.mean > total.curve[_A_USUAL_BUDGET - 1]:
        name = max(leaves, key=lambda leaf: leaf.variance_share or 0).label
        message = (
            f"The mean is above the {_A_USUAL_BUDGET}th percentile, since '{name}' costs far more in a few trials, as "
            "a rare event or a model of very few rows can. A budget at a percentile does not provide for those."
        )
        yield EstimateWarning(code="heavy_tail", message=message, element=name)


def of_models(breakdown: Breakdown) -> Iterator[EstimateWarning]:
    for name, part in zip(breakdown.tree.names, breakdown.parts, strict=True):
        for code, fault in _faults_of_model(part):
            yield EstimateWarning(code=code, message=f"The model of '{name}' {fault}", element=name)


def _faults_of_model(part: ParsedElement) -> Iterator[tuple[WarningCode, str]]:
    if not part.modelled:
        return
    model = part.modelled.named.forecaster.model
    df = model.uncertainty.df
    if not model.has_interval:
        yield "no_uncertainty", "states no error, so the spread is too narrow. Multiply it by an uncertain factor."
    elif df is not None and df <= FEW_DEGREES:
        yield (
            "heavy_tail",
            "has so few rows that a few trials decide the means and the shares of variance. "
            "The percentiles hold. Add rows, or fix a coefficient.",
        )
    if part.modelled.unused:
        yield "unused_input", f"does not read {quoted(part.modelled.unused)}."
    lots = part.modelled.at_point.lots
    if lots is not None and (rows := (np.flatnonzero(overlapping(lots)) + 1).tolist()):
        yield (
            "overlapping_lots",
            f"is given lots that overlap, in {row_list(rows)}, so some units are costed twice. Unless they are "
            "different items, start each lot one unit after the last.",
        )


def of_rare_events(breakdown: Breakdown, happened: Mapping[Event, float]) -> Iterator[EstimateWarning]:
    for name, part in zip(breakdown.tree.names, breakdown.parts, strict=True):
        if part.event and part.event.probability and not happened[part.event]:
            message = (
                f"'{name}' is too rare to happen in any of the " + option("trials", "trials") + ". The means include "
                "it, but the spread, the percentiles and the budget do not."
            )
            yield EstimateWarning(code="rare_risk", message=message, element=name)


def of_a_step(played: Simulation, total: Total, fund_at: float) -> Iterator[EstimateWarning]:
    """A step is a rise, within about a percentile of the budget, that dwarfs the rises on either side."""
    count, share = len(played.totals), fund_at / 100
    reach = max(_FEWEST_BESIDE_A_STEP, round(count * min(0.01, share / 4, (1 - share) / 4)))
    edges = np.clip(places_at(count, [share]) + reach * np.array([-3, -1, 1, 3]), 0, count - 1)
    ascending = np.sort(played.totals)
    before, rise, after = np.diff(ascending[edges])
    if not total.sd or rise <= max(2 * (before + after), _LEAST_STEP * total.sd):
        return
    near = ascending[edges[1] : edges[2] + 1]
    widest = int(np.diff(near).argmax())
    low, high = near[widest : widest + 2] if near[widest + 1] - near[widest] > rise / 2 else near[[0, -1]]
    below = np.flatnonzero((played.totals >= ascending[edges[0]]) & (played.totals <= low))
    above = np.flatnonzero((played.totals >= high) & (played.totals <= ascending[edges[3]]))
    breakdown = played.breakdown
    risks = [place for place, part in enumerate(breakdown.parts) if part.event]
    jumps = {
        at: played.costs[at][above].mean() - played.costs[at][below].mean() for at in (*risks, *breakdown.tree.leaves)
    }
    # A formula with a threshold makes a step too.
    causes = [at for at in risks if jumps[at] > (high - low) / 10] or breakdown.tree.leaves
    name = breakdown.tree.names[max(causes, key=jumps.__getitem__)]
    message = (
        f"The budget is on a step of the S-curve: with '{name}', the cost jumps from {rounded(low, 5)} to "
        f"{rounded(high, 5)}. A slightly different chance would give the other figure, so decide which to provide for."
    )
    yield EstimateWarning(code="budget_on_a_step", message=message, element=name)


def of_request(breakdown: Breakdown) -> Iterator[EstimateWarning]:
    read = set(names_read(*breakdown.inputs.values()))
    read.update(*(names_read(*part.values, *part.factors, part.start) for part in breakdown.parts))
    if unused := [name for name in breakdown.inputs if name not in read]:
        yield EstimateWarning(code="unused_input", message=f"Nothing reads {quoted(unused)}.")


def of_years(without_spend: Sequence[str]) -> EstimateWarning:
    message = (
        f"The years do not add up to the budget, since no years of spending are given for {quoted(without_spend)}."
    )
    return EstimateWarning(code="unphased", message=message)


def _is_a_credit(part: ParsedElement) -> bool:
    """A negative constant is a deliberate credit, so it gets no warning."""
    return any(isinstance(value, Constant) and value.column.values[0] < 0 for value in (part.cost, part.times))


def _of_the_trials(share: float) -> str:
    return "every trial" if share == 1 else f"{100 * share:.3g}% of the trials"
