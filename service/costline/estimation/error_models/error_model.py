"""The interface of an error model."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self

from costline.estimation.arrays import Floats
from costline.estimation.error_models.spread import Spread
from costline.estimation.frozen import Frozen
from costline.estimation.links import Link


@dataclass(slots=True)
class RowValues:
    """A model's values at some rows. A workbook has each under the name in brackets."""

    link: Link
    # (fitted_line)
    line: Floats
    # (mean_estimate)
    estimate: Floats
    # The line's variance, in units of sigma² (line_variance).
    line_variance: Floats
    # (item_weight)
    weight: Floats | float
    # (sigma)
    sigma: float
    df: float | None


class SheetSpread(NamedTuple):
    location: str
    scale: str


@dataclass(frozen=True)
class SheetFormulas:
    """An error model's two spreads as spreadsheet formulas. `constants` maps a name to its label and value."""

    item: SheetSpread
    line: SheetSpread
    in_target_units: Callable[[str], str]
    constants: dict[str, tuple[str, float]] = field(default_factory=dict)
    # For the line's spread, where that differs from an item's.
    line_in_target_units: Callable[[str], str] | None = None


class ErrorModel(Frozen):
    # Whether the residuals should scatter alike at every size.
    assumes_even_scatter: ClassVar[bool] = True

    @abstractmethod
    def spreads(self, at: RowValues) -> tuple[Spread, Spread]:
        """The distribution of a new item, and that of the estimate."""

    @abstractmethod
    def sheet_formulas(self, link: Link) -> SheetFormulas:
        """`spreads` as formulas over a workbook's named cells."""

    def is_proportional(self, link: Link) -> bool:
        """Whether an item misses by a share of its estimate, and not by an amount."""
        return True

    def widened(self, by: float) -> Self:
        """A copy with its own scale parameters multiplied. The model's sigma is scaled separately."""
        return self

    def details(self) -> dict[str, float]:
        """Its figures for the model's `details`."""
        return {}
