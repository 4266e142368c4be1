"""Tells a column that names or numbers the rows from one that measures them."""

import re
from dataclasses import replace

import numpy as np

from costline.columns import Column
from costline.data.tables import Table
from costline.data.tables.grid import Floats
from costline.progress import stoppable

_WORDS = frozenset({"id", "no", "nr", "num", "number", "key", "code", "ref", "row", "serial", "#"})
_DISTINCT = 0.9
# In a long table names repeat, so a label for every other row is enough, beyond this many.
_LEVELS = 20
# Measured whole numbers this many, all different, hardly ever fill this much of the range between their quartiles.
_ROWS_FOR_A_RUN, _DENSITY = 20, 0.4
# A run that explains this much is a year or a unit's number, and a driver like any other.
_TELLING_R2 = 0.5


def words(name: str) -> list[str]:
    """Splits a name, so that `ProjectID`, `project_id` and `Project id` give the same words."""
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_identifier(column: Column, r2: float | None = None, numbered_rows: bool = False) -> bool:
    """`r2` is what it explains of a target, if there is one. `numbered_rows` says that it did before a step."""
    known = column.values[~np.isnan(column.values)]
    if column.type == "category":
        return len(known) > 2 and len(np.unique(known)) >= min(_DISTINCT * len(known), _LEVELS + len(known) / 2)
    # The last word says what a column is: `part_number`, but not `number_of_parts`.
    is_named_so = bool(_WORDS.intersection(words(column.name)[-1:]))
    has_the_shape = numbered_rows or (column.type == "number" and _are_record_numbers(known, is_named_so))
    return has_the_shape and (is_named_so or (r2 or 0) < _TELLING_R2)


def _are_record_numbers(known: Floats, is_named_so: bool) -> bool:
    if len(known) < 3 or (known % 1).any() or np.ptp(known) + 1 < _DISTINCT * len(known):
        return False
    distinct = len(np.unique(known))
    if distinct < _DISTINCT * len(known):
        return False
    low, high = np.quantile(known, [0.25, 0.75])
    return is_named_so or bool(distinct >= _ROWS_FOR_A_RUN and distinct / 2 >= _DENSITY * (high - low))


def with_record_numbers_marked(table: Table) -> Table:
    """For a step that removes or adds rows, after which they would no longer look like record numbers."""
    unmarked = (one for one in stoppable(table.wholes()) if one.column.type == "number" and not one.numbers_rows)
    found = [replace(one, numbers_rows=True) for one in unmarked if is_identifier(one.column)]
    return table.with_columns(*found) if found else table
