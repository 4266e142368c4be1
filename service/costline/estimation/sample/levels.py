"""Matches the categories that a caller gives to a model's levels."""

from collections.abc import Sequence

import numpy as np

from costline.columns import Column, Names, folded
from costline.errors import quoted
from costline.estimation.arrays import Floats
from costline.estimation.sample.checks import Fault
from costline.estimation.terms.design import Input
from costline.progress import stoppable

UNKNOWN_LEVEL = -1.0
_SPELLINGS = {"true": ("yes", "y", "1"), "false": ("no", "n", "0")}


def level_text(label: str | float | bool) -> str:
    """A label from a request, as a table would spell it."""
    if isinstance(label, bool):
        return str(label).lower()
    return label if isinstance(label, str) else repr(label).removesuffix(".0")


def find_level(levels: Sequence[str], wanted: str | float | bool) -> int | None:
    """The one level that `wanted` can mean: as spelled, in another case, or as an equal number."""
    text = str(wanted).lower() if isinstance(wanted, bool) else str(wanted)
    found = Names(levels).matches(text) if not isinstance(wanted, float) else []
    if not found and (number := _as_number(text)) is not None:
        found = [level for level in levels if _as_number(level) == number]
        if len(found) > 1 and isinstance(wanted, float):
            found = [level for level in found if level == text]
        elif isinstance(wanted, str) and "." in text.rstrip("0").rstrip("."):
            # WBS 1.10 is not 1.1, though 2.0 is 2.
            found = []
    if not found and set(levels) <= set(_SPELLINGS):
        found = [level for level in levels if folded(text).removesuffix(".0") in _SPELLINGS[level]]
    return levels.index(found[0]) if len(found) == 1 else None


def _as_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def level_codes(column: Column, known: Input) -> tuple[Floats, list[Fault]]:
    """A category column as indexes into the model's levels, and a fault if it has labels that are not among them."""
    exact = {level: index for index, level in enumerate(known.levels)}
    # A label that these rows lack needs no search.
    present = set(np.unique(column.values).tolist()) if set(column.labels) - exact.keys() else set()
    codes = [
        exact.get(label, 0) if label in exact or code not in present else find_level(known.levels, label)
        for code, label in enumerate(stoppable(column.labels))
    ]
    values = recode(column.values, [UNKNOWN_LEVEL if code is None else code for code in codes])
    if None not in codes or known.pooled:
        return values, []
    unknown = [label for label, code in zip(column.labels, codes, strict=True) if code is None]
    before = f"'{known.name}' is {quoted(unknown)} in "
    after = f", which the model has not seen. Use one of {quoted(known.levels, 50)}."

    def before_row(row: int) -> str:
        return f"'{known.name}' is '{column.labels[int(column.values[row])][:100]}' in "

    return values, [Fault("unknown_category", values == UNKNOWN_LEVEL, before, after, known.name, before_row)]


def recode(values: Floats, codes: Sequence[float] | Floats) -> Floats:
    """Replace each index by its entry in `codes`. A missing cell stays missing."""
    return np.append(codes, np.nan)[np.where(np.isnan(values), -1, values).astype(np.intp)]
