"""Refuses a learning curve whose target is each lot's total, and not its cost for a unit."""

import numpy as np

from costline.errors import Refusal
from costline.estimation.arrays import Floats
from costline.estimation.terms.design import Design, Terms
from costline.messages import option

# A total grows with the lot's size to the power 1, and a unit's cost to a power near 0.
_LEAST_POWER = 0.7
# In standard errors of that power. Less will do where some lots are twice as large as others.
_CERTAIN, _LIKELY = 5, 2
# A learning exponent's usual value and sd. Without them, steady growth in lot size could not be told from learning.
_EXPONENT, _EXPONENT_SD = -0.2, 0.15
_LEAST_SCATTER = 0.05


def refuse_lot_totals(target: str, terms: Terms, design: Design, actual: Floats) -> None:
    """Costs must follow the lots' sizes both over the whole run and from one lot to the next. Either can by chance."""
    assert design.lots is not None
    others = design.x[:, [not term.reads_lots for term in terms.terms]]
    df = len(actual) - 2 - others.shape[1]
    if actual.min() <= 0 or df < 1:
        return
    (first, last), unit = design.lots, design.x[:, 0]
    sizes = np.log(last - first + 1)
    table = np.column_stack([others, unit, sizes, np.log(actual) - _EXPONENT * unit])[np.argsort(first)]
    needed = _LIKELY if np.ptp(sizes) >= np.log(2) else _CERTAIN
    if _follows_size(table - table.mean(axis=0), df, needed) and _follows_size(np.diff(table, axis=0), df, needed):
        raise Refusal(
            "invalid_request",
            f"'{target}' rises in step with the number of units in the lot, so it looks like each lot's total. A "
            "learning curve needs the average cost of a unit. Work that out with the "
            + option("kind", "lots", "lots")
            + " step, from the quantities and the lot totals, and fit its 'unit_cost'.",
            path=("target",),
        )


def _follows_size(table: Floats, df: int, standard_errors: float) -> bool:
    """By least squares. The table's last three columns are the logs of the unit, the lot's size and the cost."""
    scatter, prior = _LEAST_SCATTER, np.zeros((2, table.shape[1]))
    # The second pass weighs the prior by the scatter that the first finds.
    for _ in range(2):
        prior[0, -3] = scatter / _EXPONENT_SD
        (size, along), (_, miss) = np.asarray(np.linalg.qr(np.vstack([table, prior]), mode="r"))[-2:, -2:]
        scatter = max(abs(miss) / df**0.5, _LEAST_SCATTER)
    # Lots of one size leave only rounding in `size`.
    is_measured = abs(size) > 1e-6
    return bool(is_measured and along * np.sign(size) > max(_LEAST_POWER * abs(size), standard_errors * scatter))
