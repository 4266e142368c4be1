"""Simulates a project: from a request to each element's cost in every trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from costline import progress
from costline.data.tables import Table
from costline.estimation.arrays import Floats, Ints
from costline.estimation.prediction.forecast import NamedModel
from costline.limits import Limits
from costline.simulation import events
from costline.simulation.breakdown import Breakdown, Event
from costline.simulation.evaluation import Costs, evaluate
from costline.simulation.members import Members
from costline.simulation.money import Ledger
from costline.simulation.pairs import Correlations
from costline.simulation.phasing import Schedule
from costline.simulation.sampling import sample
from costline.simulation.sources import Trials
from costline.simulation.swings import Swings, swings_of_project
from costline.specs.estimates import EstimateSpec


@dataclass(frozen=True)
class Project:
    """`models` is keyed by the elements' `model` field, and `index` is the table that the request names."""

    request: EstimateSpec
    models: Mapping[str, NamedModel]
    index: Table | None


@dataclass(frozen=True)
class Simulation:
    breakdown: Breakdown
    ledger: Ledger
    schedule: Schedule
    pairs: Mapping[tuple[str, str], float]
    points: Floats
    costs: Costs
    totals: Floats
    # The trials in the order that their scores would lead one to expect of their totals.
    expected_order: Ints
    # With the other sources at their medians.
    swings: Swings
    # How each source moves the total, with risk events at their average.
    slopes: Floats
    # The shares of the trials: in which an element left its model's range, and in which an event happened.
    extrapolated: dict[int, float]
    happened: dict[Event, float]
    # By element, what its mean lacks because events happen in a whole number of trials.
    means_left_out: Floats


def totals_on_same_draws(projects: Sequence[Project], limits: Limits) -> list[Floats]:
    """Each one's totals, on the last one's seed and trials. An uncertainty of one name is drawn once for all."""
    draws = {"seed": projects[-1].request.seed, "trials": projects[-1].request.trials}
    return [simulate(replace(one, request=one.request.model_copy(update=draws)), limits).totals for one in projects]


def simulate(project: Project, limits: Limits) -> Simulation:
    request = project.request
    breakdown = Breakdown(request, project.models, limits)
    ledger = Ledger(request, breakdown, project.index)
    schedule = Schedule(request, breakdown, ledger)
    members = Members(breakdown)
    correlations = Correlations(request, breakdown, members)

    at_point = evaluate(breakdown, Trials())
    ledger.check_rates(at_point)
    at_medians = moved = swings_of_project(breakdown, members.place_of, averages_events=False)
    if any(part.event for part in breakdown.parts):
        moved = swings_of_project(breakdown, members.place_of, averages_events=True)
    copula = correlations.copula(moved.own_slope)
    with progress.step(0, 5, span=4):
        trials, order = sample(breakdown.sources, copula, moved.slope, request.trials, request.seed)
        assert trials.scores is not None
        happened = events.shares_of_trials(breakdown, trials.scores)
        with progress.step(0, 2):
            left_out = events.means_left_out(breakdown, trials, happened)
        if happened:
            events.stratify_sizes(breakdown, members, trials.scores)
        with progress.step(1, 2):
            played = evaluate(breakdown, trials)
    return Simulation(
        breakdown=breakdown,
        ledger=ledger,
        schedule=schedule,
        pairs=correlations.pairs,
        points=np.concatenate(at_point.costs),
        costs=played.costs,
        totals=played.total,
        expected_order=order,
        swings=at_medians,
        slopes=moved.slope,
        extrapolated={place: count / request.trials for place, count in played.extrapolated.items()},
        happened=happened,
        means_left_out=left_out,
    )
