"""What a risk event needs so that its mean is right, though it happens in few trials or in none."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from costline.estimation.arrays import Floats
from costline.progress import stoppable
from costline.simulation.breakdown import Breakdown, Event
from costline.simulation.distributions import Quantity
from costline.simulation.evaluation import evaluate
from costline.simulation.members import Members
from costline.simulation.sampling import ascending_order, midpoints
from costline.simulation.sources import Trials
from costline.simulation.values import bits_of

MOST_TRIALS_FORCED = 5_000
# The share by which whole trials may miss an event's probability, before its mean is worked out apart.
_TOLERATED = 0.002
# So many midpoints give a distribution's mean.
_ENOUGH_STRATA, _STRATA_FOR_A_LONG_TAIL = 100, 4_000


def stratify_sizes(breakdown: Breakdown, members: Members, scores: Floats) -> None:
    """Spreads the size of a risk evenly over its range, within the trials where it happens."""

    def events_over(place: int) -> tuple[Event, ...]:
        return tuple(filter(None, (breakdown.parts[one].event for one in (place, *breakdown.tree.ancestors[place]))))

    # By the events under which they count, the bits of the sources.
    under: dict[tuple[Event, ...], int] = defaultdict(int)
    owned = ((place, 1 << source) for source, place in members.place_of.items())
    for place, sources in stoppable([*members.naming, *owned]):
        under[events_over(place)] |= sources
    seen, elsewhere = under.pop((), 0), 0
    for sources in under.values():
        elsewhere |= seen & sources
        seen |= sources
    quantities = dict(breakdown.sources.quantities)
    for place, part in enumerate(stoppable(breakdown.parts)):
        quantities |= part.modelled.skewed_errors() if part.modelled and events_over(place) else {}
    for events, sources in stoppable(under.items()):
        happens = np.flatnonzero(np.all([scores[event.source] > event.threshold for event in events], axis=0))
        plain = midpoints(len(happens))
        for source in bits_of(sources & ~elsewhere) if len(happens) else ():
            strata = _at_means(quantities[source], plain) if source in quantities else plain
            scores[source, happens[ascending_order(scores[source, happens])]] = strata


def _at_means(quantity: Quantity, strata: Floats) -> Floats:
    """Moves each stratum's score to where the quantity has its mean there. A few midpoints understate a skewed one."""
    parts = (_STRATA_FOR_A_LONG_TAIL if quantity.has_long_tail else _ENOUGH_STRATA) // len(strata)
    if parts < 2:
        return strata
    fine = midpoints(len(strata) * parts)
    values = quantity.family(quantity.parameters[None], fine[None])[0]
    return np.asarray(np.interp(values.reshape(-1, parts).mean(axis=1), values, fine))


def shares_of_trials(breakdown: Breakdown, scores: Floats) -> dict[Event, float]:
    events = filter(None, (part.event for part in breakdown.parts))
    return {event: float(np.mean(scores[event.source] > event.threshold)) for event in stoppable(events)}


def means_left_out(breakdown: Breakdown, trials: Trials, shares: Mapping[Event, float]) -> Floats:
    """What each element's mean lacks because events happen in a whole number of trials.

    Some trials are played twice more, each with one such event made to happen, and then not.
    """
    assert trials.scores is not None
    missed = {one: one.probability - share for one, share in shares.items()}
    missed = {one: gap for one, gap in missed.items() if abs(gap) > _TOLERATED * one.probability}
    lacking = np.zeros(len(breakdown.parts))
    count = min(trials.count, MOST_TRIALS_FORCED)
    events = sorted(missed, key=lambda event: breakdown.sources[event.source].identity)
    for first in range(0, len(events), count):
        group = events[first : first + count]
        turns = np.arange(count) % len(group)
        weights = (np.array([missed[event] for event in group]) / np.bincount(turns))[turns]
        forced = np.array([event.source for event in group])[turns]
        scores = np.empty((len(trials.scores), count))
        for sign in (1, -1):
            scores[:] = trials.scores[:, :count]
            scores[forced, np.arange(count)] = sign * np.inf
            lacking += sign * np.array(
                [cost @ weights for cost in evaluate(breakdown, Trials(scores, trials.seed)).costs]
            )
    return lacking
