"""Refuses a learning curve whose target is each lot's total, and not its cost for a unit."""

import numpy as np

from costline.errors import Refusal
from costline.estimation.arrays import Floats
from costline.estimation.terms.design import Design, Terms
from costline.messages import option

# A total grows with the lot's size to the power 1, and a unit's cost to a power near 0.
_LEAST_POWER = 0.75
# In standard errors of that power. Less will do where the lots differ widely, and the larger ones plainly cost more.
_CERTAIN, _LIKELY = 5, 2.5
_WIDE, _PLAIN_CORRELATION = np.log(2), 0.8
# A learning exponent's usual value and sd. Without them, steady growth in lot size could not be told from learning.
_EXPONENT, _EXPONENT_SD = -0.2, 0.15
_LEAST_SCATTER = 0.05


def refuse_lot_totals(target: str, terms: Terms, design: Design, actual: Floats) -> None:
    """By a regression of the change in cost from lot to lot on the change in size, allowing for the other terms."""
    assert design.lots is not None
    if actual.min() <= 0:
        return
    order, (first, last) = np.argsort(design.lots[0]), design.lots
    others = design.x[:, [not term.reads_lots for term in terms.terms]]
    unit, sizes, costs = design.x[:, 0], np.log(last - first + 1), np.log(actual)
    table = np.column_stack([others, unit, sizes, costs - _EXPONENT * unit])
    changes, df = np.diff(table[order], axis=0), len(actual) - 2 - others.shape[1]
    if df < 1:
        return
    scatter = _LEAST_SCATTER
    for _ in range(2):
        prior = np.zeros((2, table.shape[1]))
        prior[0, -3] = scatter / _EXPONENT_SD
        (size, along), (_, miss) = np.asarray(np.linalg.qr(np.vstack([changes, prior]), mode="r"))[-2:, -2:]
        scatter = max(abs(miss) / df**0.5, _LEAST_SCATTER)
    is_plain = np.ptp(sizes) >= _WIDE and np.corrcoef(sizes, costs)[0, 1] > _PLAIN_CORRELATION
    if along * np.sign(size) > max(_LEAST_POWER * abs(size), (_LIKELY if is_plain else _CERTAIN) * scatter):
        raise Refusal(
            "invalid_request",
            f"'{target}' rises in step with the number of units in the lot, so it looks like each lot's total. A "
            "learning curve needs the average cost of a unit. Work that out with the "
            + option("kind", "lots", "lots")
            + " step, from the quantities and the lot totals, and fit its 'unit_cost'.",
            path=("target",),
        )
