"""Zero and wild costs, which a default comparison excludes so that its log and percentage fits can run."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from costline.documents.common import Notice
from costline.errors import Refusal, row_list
from costline.estimation.problem_builder import ProblemBuilder
from costline.estimation.sample.rows import FitSample
from costline.estimation.sample.wild_rows import WILD_FACTOR, wild_rows
from costline.specs.fitting import Exclusion, FitSpec

# More zeros than this are part of what the target is, and leaving them out would raise every estimate.
_FEW_ZEROS, _SHARE_OF_ZEROS, _MOST_ZEROS_OF_FEW_ROWS = 2, 0.1, 0.2


def zero_costs(sample: FitSample) -> list[Exclusion]:
    """A few zeros among positive costs mean "not known" more often than "free"."""
    rows = np.append(sample.train, sample.test)
    costs = sample.target.values[rows]
    few = min(max(_FEW_ZEROS, _SHARE_OF_ZEROS * len(rows)), _MOST_ZEROS_OF_FEW_ROWS * len(rows))
    if sample.target.type != "number" or costs.min() != 0 or np.count_nonzero(costs == 0) > few:
        return []
    reason = f"'{sample.target.name[:500]}' is zero, and a cost must be positive to be compared in percentages"
    return [Exclusion(row=row + 1, reason=reason, automatic="zero") for row in np.sort(rows[costs == 0]).tolist()]


def wild_costs(builder: ProblemBuilder, log_log: FitSpec) -> list[Exclusion]:
    sample = builder.sample
    try:
        rows = sample.train[wild_rows(builder.problem(*builder.resolved(log_log)))]
    except Refusal:
        # Each candidate will give its own reason, or be fitted in spite of this one.
        return []
    reason = f"'{sample.target.name[:500]}' is over {WILD_FACTOR} times larger or smaller than the other rows suggest"
    return [Exclusion(row=row + 1, reason=reason, automatic="wild") for row in rows.tolist()]


def warnings(exclusions: list[Exclusion], target: str, left_out_by: str, way_out: str) -> Iterator[Notice]:
    """One for each reason among the exclusions that `zero_costs` and `wild_costs` gave."""
    for why, own in groupby(exclusions, key=lambda exclusion: exclusion.reason):
        rows = tuple(exclusion.row for exclusion in own if exclusion.row)
        message = f"The {left_out_by} left out {row_list(rows)}: {why}. {way_out}"
        yield Notice(code="rows_dropped", message=message, column=target, rows=rows)
