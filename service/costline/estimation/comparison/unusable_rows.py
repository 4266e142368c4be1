"""The rows that would cost a default comparison its multiplicative candidates, as exclusions with their reasons."""

import numpy as np

from costline.errors import Refusal
from costline.estimation.problem_builder import ProblemBuilder
from costline.estimation.sample.rows import Sample
from costline.estimation.sample.wild_rows import WILD_FACTOR, wild_rows
from costline.specs.fitting import Exclusion, FitSpec

# More zeros than this are part of what the target is, and leaving them out would raise every estimate.
_FEW_ZEROS, _SHARE_OF_ZEROS, _MOST_ZEROS_OF_FEW_ROWS = 2, 0.1, 0.2


def zero_costs(sample: Sample) -> list[Exclusion]:
    """A few zeros among positive costs mean "not known" more often than "free"."""
    rows = np.append(sample.train, sample.test)
    costs = sample.target.values[rows]
    few = min(max(_FEW_ZEROS, _SHARE_OF_ZEROS * len(rows)), _MOST_ZEROS_OF_FEW_ROWS * len(rows))
    if sample.target.type != "number" or costs.min() != 0 or np.count_nonzero(costs == 0) > few:
        return []
    reason = f"'{sample.target.name[:500]}' is zero, and a cost must be positive to be compared in percentages"
    return [Exclusion(row=row + 1, reason=reason) for row in np.sort(rows[costs == 0]).tolist()]


def wild_costs(builder: ProblemBuilder, log_log: FitSpec) -> list[Exclusion]:
    sample = builder.sample
    try:
        rows = sample.train[wild_rows(builder.problem(*builder.resolved(log_log)))]
    except Refusal:
        # Each candidate will give its own reason, or be fitted in spite of this one.
        return []
    reason = f"'{sample.target.name[:500]}' is over {WILD_FACTOR} times larger or smaller than the other rows suggest"
    return [Exclusion(row=row + 1, reason=reason) for row in rows.tolist()]
