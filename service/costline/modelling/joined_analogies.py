"""Finds the analogies that have joined a model's data since it was fitted, which would otherwise count twice."""

from collections.abc import Sequence

import numpy as np

from costline.data.tables import Table
from costline.documents.common import Notice
from costline.errors import Refusal, row_list
from costline.estimation.arrays import Ints
from costline.estimation.fit import Fit
from costline.estimation.model.fitted import FittedModel
from costline.estimation.prediction.inputs import one_row
from costline.estimation.terms.columns_read import input_values
from costline.specs.priors import AnalogyPrior, Prior

# An analogy is typed from memory or before the books close, so it may be rounded, and its cost a little out.
_INPUT_TOLERANCE, _COST_TOLERANCE = 0.01, 0.05


def without_joined_analogies(
    priors: Sequence[Prior], original: Fit, table: Table, train: Ints
) -> tuple[list[Prior], list[Notice]]:
    """The priors that still count for a refit of `original` to the rows `train` of `table`, and why the rest do not."""
    assert original.table
    kept, notices = [], []
    for number, prior in enumerate(priors, start=1):
        if isinstance(prior, AnalogyPrior):
            rows = _rows_like(prior, original.model, table, train)
            if len(rows) > len(_rows_like(prior, original.model, original.table, original.train)):
                numbers = (rows + 1).tolist()
                message = (
                    f"Prior {number}, an analogy, has since joined the data: its inputs and cost are in "
                    f"{row_list(numbers)}. It is no longer a prior, so that the project counts once."
                )
                notices.append(Notice(code="analogy_in_data", message=message, rows=numbers))
                continue
        kept.append(prior)
    return kept, notices


def _rows_like(analogy: AnalogyPrior, model: FittedModel, table: Table, rows: Ints) -> Ints:
    costs, inputs = table.column(model.target).values[rows], model.terms.inputs
    rows = rows[np.abs(costs - analogy.actual) <= _COST_TOLERANCE * abs(analogy.actual)]
    try:
        item = one_row(model.terms, analogy.inputs)
    except Refusal:
        # The update itself will say what is wrong with it.
        return rows[:0]
    # A share of the value alone would take 2010 for 2020. A category has no range, and must be the same.
    spans = np.array([(known.max or 0) - (known.min or 0) for known in inputs])[:, None]
    apart = np.abs(input_values(table, inputs, rows) - item)
    return rows[(apart <= _INPUT_TOLERANCE * np.minimum(np.abs(item), spans)).all(axis=0)]
