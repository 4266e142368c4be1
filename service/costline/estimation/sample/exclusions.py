"""Finds the row that each exclusion means."""

from collections.abc import Sequence
from functools import cache

from costline.columns import ColumnSource, row_named
from costline.errors import within
from costline.estimation.sample.checks import require_rows_exist
from costline.specs.fitting import Exclusion


def resolved(exclusions: Sequence[Exclusion], source: ColumnSource) -> list[Exclusion]:
    """Each with its row, and its label where the rows have names. A label outranks a row, since rows move."""
    if not exclusions:
        return []
    names, count = source.row_names, source.row_count
    find = cache(lambda: row_named(names))

    def row_of(index: int, one: Exclusion) -> int:
        is_there = one.row and one.row <= count and names and names[one.row - 1] == one.label
        if one.row and (one.label is None or is_there):
            return one.row
        with within("exclude", index):
            return find()(one.label or "")

    rows = [row_of(index, one) for index, one in enumerate(exclusions)]
    require_rows_exist(rows, count, "exclude")
    return [
        one.model_copy(update={"row": row, "label": names[row - 1] if names else None})
        for row, one in zip(rows, exclusions, strict=True)
    ]
