"""Which of a dataset's warnings come first, and which concern a model of some of its columns."""

from collections.abc import Iterable, Sequence

import numpy as np

from costline.columns import folded
from costline.data.tables import Table
from costline.documents.common import Notice, WarningCode
from costline.specs.preparation import Step

_RANKS: dict[WarningCode, int] = {
    "rows_dropped": 0,
    "row_skipped": 1,
    "total_row_skipped": 1,
    "other_sheets": 2,
    "possible_total": 2,
    "result_missing": 3,
    "correction_skipped": 3,
    "mixed_units": 3,
    "partial_year": 3,
    "wrong_calendar": 3,
}


def lost_rows_first(warnings: Iterable[Notice]) -> list[Notice]:
    return sorted(warnings, key=lambda warning: _RANKS.get(warning.code, len(_RANKS)))


def about_columns(
    warnings: Iterable[Notice], table: Table, names: Iterable[str], steps: Sequence[Step] = ()
) -> list[Notice]:
    """Those about these columns, about what they were made from, or about no column in particular.

    `steps` are all those that made the table.
    """
    names = [source for name in names for source in (name, *(table.whole(name).made_from if table.has(name) else ()))]
    indices = (step.index.model_dump() for step in steps if step.kind == "inflation")
    of_indices = {folded(name) for index in indices for name in index.values() if isinstance(name, str)}
    corrected = {folded(name) for step in steps if step.kind == "correct" for name in step.values}
    used = set(map(folded, names)) | of_indices
    # Their unreadable cells were in rows that have since been filtered out.
    complete = {folded(name) for name in names if _is_complete(table, name)} - of_indices - corrected

    def concerns(warning: Notice) -> bool:
        columns = set(map(folded, warning.columns or filter(None, [warning.column])))
        return not columns or bool(columns & (used - complete if warning.code == "unreadable_cell" else used))

    return lost_rows_first(filter(concerns, warnings))


def _is_complete(table: Table, name: str) -> bool:
    """A column that was replaced may have had its gaps filled by the formula."""
    if not table.has(name):
        return False
    whole = table.whole(name)
    return whole.column.name not in whole.made_from and not np.isnan(whole.column.values).any()
