"""What other data holds of a model's own projects. A refit follows this, and the web page shows it first."""

from dataclasses import dataclass

import numpy as np

from costline.data.tables import Table
from costline.documents.common import Notice
from costline.estimation.fit import Fit
from costline.estimation.sample.matching import NOWHERE, Matches, TablePair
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
    matches: Matches
    # How many projects the model was fitted to, and how many of those the table lacks.
    fitted: int
    missing: int
    left_out: list[LeftOut]
    lost_test_rows: list[int]

    @property
    def lacks_the_old_projects(self) -> bool:
        return self.missing > _LARGE_SHARE * self.fitted

    @property
    def warnings(self) -> list[Notice]:
        message = (
            f"This data lacks {self.missing:,} of the {self.fitted:,} projects that the earlier model was fitted to, "
            "so the refit does without them. If it holds only new projects, append it to the old data and refit again."
        )
        return [Notice(code="rows_dropped", message=message)] if self.lacks_the_old_projects else []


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
    is_missing = matches.later[original.train] == NOWHERE
    if is_missing.any():
        # A change in a column that the model does not read loses no project.
        is_missing &= (
            ~TablePair(earlier, table, original.columns_read, table.names).match(spec.target).certain[original.train]
        )
    lost = [row for row in spec.validation.test_rows or () if not matches.certain[row - 1]]
    return RefitOutlook(table, matches, len(original.train), int(is_missing.sum()), left_out, lost)
