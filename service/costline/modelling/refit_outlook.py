"""What a refit would find of a model's own projects in other data, so that a person can be asked first."""

from dataclasses import dataclass

import numpy as np

from costline.data.tables import Table
from costline.estimation.fit import Fit
from costline.estimation.sample.matching import NOWHERE, TablePair
from costline.specs.fitting import FitSpec

# To lose fewer of its projects than this is to tidy the data.
_LARGE_SHARE = 0.25


@dataclass(frozen=True)
class LeftOut:
    """A project that the analyst excluded. Rows count from 1."""

    row: int
    name: str | None
    reason: str
    # Its row in the other data, if one is like it, and whether that is beyond doubt.
    now: int | None
    is_certain: bool
    has_changed: bool


@dataclass(frozen=True)
class RefitOutlook:
    table: Table
    # How many projects the model was fitted to, and how many of those the table lacks.
    fitted: int
    missing: int
    left_out: list[LeftOut]
    lost_test_rows: list[int]

    @property
    def lacks_the_old_projects(self) -> bool:
        return self.missing > _LARGE_SHARE * self.fitted


def outlook(original: Fit, table: Table) -> RefitOutlook:
    earlier, spec = original.past_projects("there is no fit to repeat."), original.lineage[0].spec
    assert isinstance(spec, FitSpec) and original.asked
    tables = TablePair(earlier, table, earlier.names, table.names)
    matches = tables.match(spec.target)
    reasons = {
        one.row: one.reason for one in spec.exclude[: original.asked.exclusions] if one.row and not one.automatic
    }
    places = np.array(list(reasons), dtype=np.intp) - 1
    later = matches.later[places]
    changed = (later == NOWHERE) | tables.differ(earlier.names, places, later)
    left_out = [
        LeftOut(row, original.name_of(row), reason, int(now) + 1 or None, bool(matches.certain[row - 1]), bool(differs))
        for (row, reason), now, differs in zip(reasons.items(), later, changed, strict=True)
    ]
    missing = int(np.count_nonzero(matches.later[original.train] == NOWHERE))
    lost = [row for row in spec.validation.test_rows or () if not matches.certain[row - 1]]
    return RefitOutlook(table, len(original.train), missing, left_out, lost)
