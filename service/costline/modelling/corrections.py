"""Carries a correction over to another table that holds the same project."""

import numpy as np

from costline.data.preparation.common import only_one, rows_text
from costline.data.preparation.edits import cell_text, row_meant
from costline.data.tables import Table
from costline.data.tables.table import WholeColumn
from costline.data.tables.values.cells import label_key
from costline.documents.common import Notice
from costline.errors import Refusal, quoted
from costline.estimation.sample.matching import NOWHERE, TablePair
from costline.specs.preparation import CorrectStep


def follow_correction(step: CorrectStep, before: Table, after: Table, table: Table) -> CorrectStep | Notice:
    """The step turned `before` into `after`. Gives it for `table`, or a warning if the project is not there."""
    row, names = row_meant(before, step), [before.column(name).name for name in step.values]
    project = rows_text(before, np.arange(before.row_count) == row)
    # The source may have mended the cells since, so they are the least part of the match.
    target = next((name for name in (*names, *before.names) if name != before.label), names[0])
    compared = [name for name in before.names if name not in names or name in (target, before.label)]
    matches = TablePair(before, table, compared, table.names).match(target)
    if (now := int(matches.later[row])) == NOWHERE:
        message = f"The correction of {quoted(names)} in the earlier data's {project} was not made: no row matches it."
        return Notice(code="correction_skipped", message=message, column=only_one(names))
    here = rows_text(table, np.arange(table.row_count) == now)
    for name in names:
        old, new, cells = before.whole(name), after.whole(name), table.whole(name)
        if _holds(cells, now, new, row):
            continue
        if not _holds(cells, now, old, row):
            raise Refusal(
                "invalid_request",
                f"'{name}' was corrected from {cell_text(old, row)} to {cell_text(new, row)}, but in {here} it is now "
                f"{cell_text(cells, now)}. Correct it to one of those first, or take the steps yourself.",
                rows=[now + 1],
            )
        if not matches.certain[row]:
            message = f"The corrected {project} may be {here} of this data, or another like it. Correct it there first."
            raise Refusal("invalid_request", message, rows=[now + 1])
    # As JSON has them, since this file may have another decimal mark or order of dates.
    corrected = after.rows(row, 1)[0]
    values = {name: corrected[name] for name in names}
    label = table.whole(table.label).text(now) if table.label else None
    return step.model_copy(update={"row": now + 1, "label": label, "values": values})


def _holds(cells: WholeColumn, row: int, expected: WholeColumn, expected_row: int) -> bool:
    is_alike = cells.column.type == expected.column.type != "category"
    if is_alike and np.isclose(cells.column.values[row], expected.column.values[expected_row], rtol=1e-12, atol=0):
        return True
    return label_key(cells.text(row) or "") == label_key(expected.text(expected_row) or "")
