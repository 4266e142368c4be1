"""JSON rows and columns to a grid."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from costline.data.tables.grid import Grid
from costline.data.tables.options import NULL
from costline.data.tables.size import Allowance
from costline.errors import Refusal
from costline.limits import Limits
from costline.progress import TableSize, checkpoint

SCALARS = {str, int, float, bool, type(None)}


def columns_of_rows(rows: Sequence[Mapping[str, Any]], limits: Limits) -> dict[str, list[Any]]:
    names = dict.fromkeys(chain.from_iterable(rows))
    # Counting each value given as a byte refuses rows that each have keys of their own.
    Allowance(limits, sum(map(len, rows))).admit(TableSize(len(names), len(rows), "json"))
    columns = {}
    for name in names:
        checkpoint()
        columns[name] = [row.get(name) for row in rows]
    return columns


def grid_of_columns(columns: Mapping[str, Sequence[Any]], limits: Limits) -> Grid:
    names = list(columns)
    grid = Grid.blank(TableSize(len(names), len(columns[names[0]]) if names else 0), Allowance(limits))
    for at, (name, cells) in enumerate(columns.items()):
        checkpoint()
        if len(cells) != grid.height:
            raise Refusal(
                "invalid_request",
                f"Column {name!r} has {len(cells):,} values but {names[0]!r} has {grid.height:,}. "
                "Write " + NULL + " for a missing cell.",
            )
        if not SCALARS.issuperset(map(type, cells)):
            row = next(row for row, cell in enumerate(cells, 1) if type(cell) not in SCALARS)
            raise Refusal(
                "invalid_request",
                f"Row {row} of column {name!r} must be one number, text, true, false or " + NULL + ".",
                rows=[row],
            )
        grid.put(at, grid.lexicon.encode_values(cells))
    return grid
