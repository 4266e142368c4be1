"""Splits the difference between an estimate and the typical item's among the inputs.

Each term's change is credited to the inputs that it reads. The way from the terms' sum to the estimate, through a root,
a triad's power or the logistic, then stretches every input's part alike. So no input comes first.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial.legendre import leggauss

from costline.estimation.arrays import Floats, Mask, pieces, ratio
from costline.estimation.model.fitted import FittedModel
from costline.estimation.model.typical import baseline_item
from costline.estimation.terms.design import Design, Term, Terms
from costline.progress import stoppable
from costline.specs.predictions import Combination

# Moves that cancel to within this share of their size leave too few digits to measure a slope with.
_CANCELLED = 1e-6


@dataclass(frozen=True)
class Contributions:
    """`typical_estimate` plus the sum, or times the product, of a column of `amounts` is that row's estimate."""

    names: list[str]
    # Names by rows.
    amounts: Floats
    combine: Combination
    # The typical item's inputs, as a column.
    typical: Floats
    typical_estimate: float


@np.errstate(all="ignore")
def contributions(model: FittedModel, values: Floats) -> Contributions:
    """`values` is inputs by rows, which the model must be able to estimate."""
    names, typical = contributor_names(model.terms), baseline_item(model)
    typical_estimate = model.estimate(model.terms.design(typical)).item()
    amounts = np.empty((len(names), values.shape[1]))
    for rows in pieces(values.shape[1], 8 * (len(model.parameters) + len(names))):
        amounts[:, rows] = _amounts(model, values[:, rows], typical, typical_estimate)
    return Contributions(names, amounts, "product" if model.link.multiplies else "sum", typical, typical_estimate)


def contributor_names(terms: Terms) -> list[str]:
    """The inputs. A lot's two ends are one, since neither can move past the other."""
    names = [known.name for known in terms.inputs]
    if not terms.has_lots:
        return names
    if terms.has_single_units:
        return names[1:]
    lot = f"{names[0]} to {names[1]}"
    while lot in names:
        lot = f"[{lot}]"
    return [lot, *names[2:]]


def contributor_of(terms: Terms, input_index: int) -> int:
    return max(0, input_index - terms.has_lots)


def moves(model: FittedModel, values: Floats, origin: Floats) -> Floats:
    """Contributors by rows: how far each takes the sum of the terms' effects from that of the one item `origin`."""
    terms = model.terms
    moved = np.zeros((len(terms.inputs) - terms.has_lots, values.shape[1]))
    effects = list(zip(terms.terms, model.form.effects(model.parameters), strict=True))
    if terms.has_lots:
        # The first term is only a rough midpoint. The curve itself says what the lot does.
        start = terms.design(origin)
        is_another_lot = (values[:2] != origin[:2]).any(axis=0)
        moved[0] = is_another_lot * (model.line(Design(start.x, values[:2])) - model.line(start))
        del effects[0]
    for term, effect in stoppable(effects):
        for factor, part in zip(term.factors, _parts_of_change(term, values, origin), strict=True):
            moved[contributor_of(terms, factor.input)] += effect * part
    return moved


def _parts_of_change(term: Term, values: Floats, origin: Floats) -> list[Floats]:
    """Each factor's Shapley value: its change times the others' product, averaged on the way from start to end."""
    starts = [factor.evaluate(origin) for factor in term.factors]
    changes = [factor.evaluate(values) - start for factor, start in zip(term.factors, starts, strict=True)]
    if len(changes) == 1:
        return changes
    places, weights = _quadrature(len(changes))
    on_the_way = np.array([start + places[:, None] * change for start, change in zip(starts, changes, strict=True)])
    return [change * (weights @ np.delete(on_the_way, own, axis=0).prod(axis=0)) for own, change in enumerate(changes)]


@cache
def _quadrature(factors: int) -> tuple[Floats, Floats]:
    """Nodes in [0, 1] and their weights, which integrate a product of all but one of the factors exactly."""
    places, weights = leggauss((factors + 1) // 2)
    return (places + 1) / 2, weights / 2


def _amounts(model: FittedModel, values: Floats, typical: Floats, typical_estimate: float) -> Floats:
    moved, estimate = moves(model, values, typical), model.estimate(model.terms.design(values))
    if model.link.multiplies:
        return np.exp(_with_remainder_shared(moved, np.log(estimate) - np.log(typical_estimate)))
    net, least = moved.sum(axis=0), _CANCELLED * np.abs(moved).sum(axis=0)
    cancelled: Mask = np.abs(net) < least
    stretch = ratio(estimate - typical_estimate, net, net != 0)
    if cancelled.any():
        stretch[cancelled] = _slope_at(model, typical, least[cancelled])
    return _with_remainder_shared(moved * stretch, estimate - typical_estimate)


def _slope_at(model: FittedModel, item: Floats, steps: Floats) -> Floats:
    """How fast the estimate follows the sum of the terms' effects, over each of these small steps."""
    start, effects = model.terms.design(item), model.form.effects(model.parameters)
    nudges = np.outer(steps, effects / (effects @ effects))
    above, below = (model.estimate(start._replace(x=start.x + way * nudges)) for way in (1, -1))
    return (above - below) / (2 * steps)


def _with_remainder_shared(parts: Floats, total: Floats) -> Floats:
    """Makes the parts add up to the total, pro rata. The gap is rounding, or a bias correction by leverage."""
    sizes = np.abs(parts)
    size = sizes.sum(axis=0)
    left = ratio(total - parts.sum(axis=0), size, (size > 0) & np.isfinite(total))
    # Adding zero turns -0.0 into 0.0.
    return parts + sizes * left + 0.0
