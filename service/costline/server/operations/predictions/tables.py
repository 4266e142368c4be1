"""An answer as a table in CSV, xlsx or Parquet."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from costline.data.tables import Upload
from costline.data.tables.own_columns import Cells, series_for
from costline.data.tables.write import WrittenFormat, series_of
from costline.documents.common import Notice
from costline.estimation.prediction.answers import Fields, flattened
from costline.estimation.prediction.forecast import NamedModel
from costline.messages import Message
from costline.reports.wording import clipped, estimated_in_money


def table_of(
    own: Mapping[str, Cells], answer: Fields, upload: Upload | None, format: WrittenFormat
) -> dict[str, pl.Series]:
    ours = flattened(answer) | ({"row": upload.row_numbers} if upload else {})
    columns = {name: series_of(values) for name, values in ours.items()}
    if "problem" in columns:
        # Last, where its text has room.
        columns["problem"] = columns.pop("problem")
        # Their types must not depend on whether every row, or none, has a problem.
        types = {"problem": pl.String, "extrapolation": pl.Boolean}
        columns |= {name: columns[name].cast(kind) for name, kind in types.items() if name in columns}
    if upload and not upload.is_item.all():
        # A line of blanks for each row that is no item lets the answer be pasted beside its input.
        places = np.where(upload.is_item, upload.is_item.cumsum() - 1, -1)
        or_null = pl.Series(places).set(pl.Series(~upload.is_item), None)
        columns = {name: series.gather(or_null) for name, series in columns.items()}
        own = {name: np.append(cells, np.array([None]))[places] for name, cells in own.items()}
    return {name: series_for(cells, format) for name, cells in own.items()} | columns


def notes_on(
    served: NamedModel, level: float, answer: Fields, warnings: Sequence[Notice], of_a_file: bool
) -> list[Message]:
    """What the reader of a sheet must know, and its columns do not say."""
    model = served.forecaster.model
    notes = [f"Estimates of {estimated_in_money(model)}, by the model {clipped(served.name, 200)}"]
    if model.has_interval:
        percentiles = (f" {key}% of such items stay within p{key}." for key in answer.get("percentiles", ()))
        meaning = "" if model.classes else " The estimate is the mean." + "".join(percentiles)
        notes.append(f"From lower to upper is the {100 * level:g}% interval.{meaning}")
    if warnings and of_a_file:
        notes.append("These warnings number the rows as your file does, and as the column 'row' does here:")
    return [*map(Message.of, notes), *(warning.text for warning in warnings)]
