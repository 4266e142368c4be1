"""What a reviewer should know of an estimate's trials and inputs."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from costline.columns import folded
from costline.documents.common import WarningCode
from costline.documents.estimates import ElementCost, EstimateWarning, Total
from costline.errors import quoted, row_list
from costline.estimation.arrays import Floats
from costline.estimation.sample.checks import overlapping
from costline.simulation.breakdown import Breakdown, ParsedElement
from costline.simulation.model_draws import FEW_DEGREES
from costline.simulation.values import Constant, RandomValue, names_read

_A_USUAL_BUDGET = 80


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
        name = max(leaves, key=lambda leaf: leaf.variance_share or 0).name
        message = (
            f"The mean is above the {_A_USUAL_BUDGET}th percentile, since '{name}' costs far more in a few trials, as "
            "a rare event or a model of very few rows can. A budget at a percentile does not provide for those."
        )
        yield EstimateWarning(code="heavy_tail", message=message, element=name)


def of_models(breakdown: Breakdown, unit: str | None) -> Iterator[EstimateWarning]:
    for place, (name, part) in enumerate(zip(breakdown.tree.names, breakdown.parts, strict=True)):
        is_multiplied = any(breakdown.parts[above].times for above in breakdown.tree.ancestors[place])
        for code, fault in _faults_of_model(part, unit, is_multiplied):
            yield EstimateWarning(code=code, message=f"The model of '{name}' {fault}", element=name)


def _faults_of_model(part: ParsedElement, unit: str | None, is_multiplied: bool) -> Iterator[tuple[WarningCode, str]]:
    if not part.modelled:
        return
    model = part.modelled.named.forecaster.model
    own_unit, df = model.money.unit if model.money else None, model.uncertainty.df
    if not model.has_interval:
        yield "no_uncertainty", "states no error, so the spread is too narrow. Multiply it by an uncertain factor."
    elif df is not None and df <= FEW_DEGREES:
        yield (
            "heavy_tail",
            "has so few rows that a few trials decide the means, the shares of variance and what is allocated. "
            "The percentiles hold. Add rows, or fix a coefficient.",
        )
    if part.modelled.unused:
        yield "unused_input", f"does not read {quoted(part.modelled.unused)}."
    lots = part.modelled.lots
    if lots is not None and (rows := (np.flatnonzero(overlapping(lots)) + 1).tolist()):
        yield (
            "overlapping_lots",
            f"is given lots that overlap, in {row_list(rows)}, so some units are costed twice. Unless they are "
            "different items, start each lot one unit after the last.",
        )
    if unit and not own_unit and not (part.times or is_multiplied):
        yield "mixed_units", f"states no unit, so its '{model.target}' is taken to be in {unit}."
    is_about_one = isinstance(part.times, RandomValue) and part.times.quantity.centre == 1
    if unit and own_unit and folded(unit) != folded(own_unit) and is_about_one:
        yield "mixed_units", f"is in {own_unit}, and a factor of about 1 is all that brings it to {unit}."


def of_request(breakdown: Breakdown, correlation: float) -> Iterator[EstimateWarning]:
    parts = zip(breakdown.tree.names, breakdown.parts, strict=True)
    by_factor = [
        name for name, part in parts if isinstance(part.cost, Constant) and isinstance(part.times, RandomValue)
    ]
    if correlation and len(by_factor) > 1:
        message = (
            f"Factors are not correlated, so {quoted(by_factor)} are independent, which narrows the total. "
            "Write each range as the cost itself, or let them read one input."
        )
        yield EstimateWarning(code="uncorrelated", message=message)
    read = set(names_read(*breakdown.inputs.values(), *(part.times for part in breakdown.parts)))
    read.update(*(part.reads for part in breakdown.parts))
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
