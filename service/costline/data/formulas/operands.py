"""The values that a formula works on, and what each type can stand for."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from costline.columns import ColumnType, folded
from costline.errors import Refusal
from costline.progress import stoppable

Floats = NDArray[np.float64]

TYPE_NAMES: dict[ColumnType, str] = {"number": "numbers", "category": "text", "boolean": "yes or no", "date": "dates"}
_YEARS = (1000, 3000)


@dataclass(frozen=True)
class Operand:
    """Held as a `Column` is, but a constant's `values` is one number for every row."""

    type: ColumnType
    values: Floats
    labels: tuple[str, ...] = ()
    # The column's name, if the operand is just a column.
    name: str | None = None
    # How it was written, if it is a constant.
    literal: str | None = None
    # The columns that it sums or chooses among, and so shares a unit with. None once it is scaled or transformed.
    unit_columns: frozenset[str] | None = None
    # Whether it is one date less another, which is in years.
    is_duration: bool = False

    @property
    def is_text_literal(self) -> bool:
        return self.type == "category" and self.literal is not None

    @property
    def in_words(self) -> str:
        if self.name is not None:
            return f"'{self.name}' holds {TYPE_NAMES[self.type]}"
        return f"'{self.literal}' is text" if self.is_text_literal else f"One part gives {TYPE_NAMES[self.type]}"

    @property
    def may_be_years(self) -> bool:
        return self.type != "category" and not ((self.values < _YEARS[0]) | (self.values > _YEARS[1])).any()

    @property
    def numbers(self) -> Floats:
        """Yes counts as 1, and a date as its decimal year."""
        if self.type == "category":
            raise wrong_type(f"{self.in_words}, where a number is needed. Test text with = or `in`.")
        return self.values

    @property
    def truths(self) -> Floats:
        """1, 0 or missing. A column of ones and zeros serves as yes or no."""
        values = self.values
        if self.type == "boolean" or (self.type == "number" and np.isin(values[~np.isnan(values)], (0, 1)).all()):
            return values
        raise wrong_type(f"{self.in_words}, where a test is needed. Compare it with something, as in `cost > 0`.")


def wrong_type(detail: str) -> Refusal:
    return Refusal("invalid_formula", detail)


def unless_missing(result: ArrayLike, *operands: Floats) -> Floats:
    """`result` as numbers, and missing wherever an operand is."""
    for operand in operands:
        result = np.where(np.isnan(operand), np.nan, result)
    return np.asarray(result, dtype=np.float64)


def shared_unit_columns(operands: list[Operand]) -> frozenset[str] | None:
    each = [one.unit_columns for one in operands if one.unit_columns is not None]
    return frozenset().union(*each) if len(each) == len(operands) else None


def on_shared_labels(*texts: Operand) -> tuple[tuple[str, ...], list[Floats]]:
    """One list of labels, and each operand as indexes into it. The first spelling of a label stands for the rest."""
    shared: dict[str, tuple[int, str]] = {}
    values = []
    for text in texts:
        codes = [shared.setdefault(folded(label), (len(shared), label))[0] for label in stoppable(text.labels)]
        values.append(np.array([*codes, np.nan])[np.nan_to_num(text.values, nan=-1).astype(np.intp)])
    return tuple(label for _, label in shared.values()), values
