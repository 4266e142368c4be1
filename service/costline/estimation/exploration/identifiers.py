"""Tells a column that names or numbers the rows from one that measures them."""

import re

import numpy as np

from costline.columns import Column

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


def is_identifier(column: Column, r2: float | None = None) -> bool:
    """`r2` is what it explains of a target, if there is one."""
    known = column.values[~np.isnan(column.values)]
    if column.type == "category":
        return len(known) > 2 and len(np.unique(known)) >= min(_DISTINCT * len(known), _LEVELS + len(known) / 2)
    if column.type != "number" or len(known) < 3 or (known % 1).any():
        return False
    distinct = len(np.unique(known))
    if distinct < _DISTINCT * len(known):
        return False
    # The last word says what a column is: `part_number`, but not `number_of_parts`.
    if _WORDS.intersection(words(column.name)[-1:]):
        return True
    low, high = np.quantile(known, [0.25, 0.75])
    is_a_run = distinct >= _ROWS_FOR_A_RUN and distinct / 2 >= _DENSITY * (high - low)
    return is_a_run and (r2 or 0) < _TELLING_R2
