"""The base class of forms. Its defaults are those of a form that is linear in its parameters.

Parameters start with the intercept, which is 0 where a model has none. Any of the form's own follow, then one per term.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from costline.documents.common import Notice
from costline.errors import Refusal
from costline.estimation.arrays import Floats
from costline.estimation.faults import form_code, invalid, method_code
from costline.estimation.links import IDENTITY, NO_SCATTER, Link, Scatter
from costline.estimation.numerics.surface import Restrictions, Surface
from costline.estimation.terms.design import Design, Input, Terms
from costline.estimation.terms.notation import LevelStep, Notation
from costline.messages import option
from costline.specs.fitting import EquationRequest, FitSpec, FormName, Interval, Published, Transform


@dataclass(frozen=True)
class Equation:
    """What is needed to write a fitted form as a formula."""

    terms: Terms
    parameters: Floats
    # The terms' means.
    center: Floats
    # What the estimate is multiplied by, to turn a median into a mean.
    factor: float = 1.0
    scatter: Scatter = NO_SCATTER
    # The least that the line is taken to be.
    floor: float | None = None
    step: LevelStep | None = None

    def floored(self, line: str, notation: Notation) -> str:
        return line if self.floor is None else notation.call("max", line, notation.number(self.floor))


class SheetCells(NamedTuple):
    """A workbook's table of parameters: the cell of each one's coefficient, and of the value that it multiplies."""

    coefficients: Sequence[str]
    values: Sequence[str]

    def products_from(self, start: int) -> str:
        if start == len(self.values):
            return "0"
        ranges = (f"{cells[start]}:{cells[-1].rpartition('!')[2]}" for cells in self)
        return f"SUMPRODUCT({','.join(ranges)})"


@dataclass(frozen=True)
class SheetLine:
    """A line as formulas, with those of its derivative in each parameter."""

    line: str
    gradient: Sequence[str]
    # For each of the form's own parameters, the value that it multiplies.
    own_values: Sequence[str] = ()


class Form(ABC):
    name: FormName
    link: Link = IDENTITY
    # What a numeric predictor gets when the request names no transform.
    transform: Transform = "none"
    # The methods that can fit it, by name or by kind, and the one that does when none is named.
    methods: frozenset[str] = frozenset({"least_squares", "search"})
    default_method = "ols"
    interval: Interval = "standard"
    own_parameters: tuple[str, ...] = ()
    is_straight = True
    # Whether the terms' coefficients are in the target's units, and so change with them.
    slopes_carry_units = False
    takes_lots = False
    # The most units in a lot that a spreadsheet can work out.
    longest_sheet_lot: int | None = None
    # What to try when no fit can be found.
    fallback = method_code("ols")

    @abstractmethod
    def formula(self, equation: Equation, notation: Notation) -> str:
        """The estimate, in the target's units."""

    def line(self, parameters: Floats, design: Design) -> Floats:
        """One value for each row; or, for a stack of parameter vectors, a row of them for each."""
        return parameters[..., :1] + parameters[..., 1:].dot(design.x.T)

    def gradient(self, parameters: Floats, design: Design) -> Floats:
        """The Jacobian of the line in every parameter but the intercept: rows by parameters."""
        return design.x

    def sheet_line(self, equation: Equation, notation: Notation, cells: SheetCells) -> SheetLine:
        """`line` and `gradient` for a workbook."""
        return SheetLine(cells.products_from(0), cells.values)

    def effects(self, parameters: Floats) -> Floats:
        """For each term, a number with the sign of its effect on the estimate."""
        return parameters[1:]

    def magnitude(self, parameters: Floats, reach: Floats, typical: float) -> float:
        """How large the line's parts get before they cancel, for terms up to `reach` and a `typical` line."""
        return float(abs(parameters[0]) + np.abs(parameters[1:]) @ reach)

    def surfaces(
        self, design: Design, shares: Floats, intercept: bool, restrictions: Restrictions
    ) -> Iterator[Surface]:
        """Parametrisations of the line for Newton's method. Those after the first are for hard cases."""
        yield Surface(design.x, shares, intercept, restrictions)

    def fixing(self, terms: Terms, design: Design) -> tuple["Form", Floats]:
        """The form of the free terms, and what the fixed ones add to their sum in each row."""
        return self, design.x[:, terms.is_fixed] @ terms.fixed_values

    def valid_inputs(self, terms: Terms) -> tuple[Input, ...]:
        """The inputs, with the ranges in which an estimate is no extrapolation."""
        return terms.inputs

    def ceilings(self, terms: Terms) -> dict[int, float]:
        """Terms that are meant to grow past the data, each with the value that it then counts as, for leverage."""
        return {}

    def rows_recommended(self, predictors: int) -> tuple[int, str]:
        """How many rows a fit should have, and the rule of thumb in words."""
        return 50 + 10 * predictors, "50, and 10 for each predictor"

    def multiplied(self, parameters: Floats, by: Floats) -> Floats:
        """A stack of parameter vectors, with each one's estimates multiplied."""
        return parameters * by[:, None]

    def conflicts(self, request: FitSpec) -> Iterator[Refusal]:
        """A refusal for each option, other than the method, that this form cannot take."""
        if request.lots:
            curves = form_code("unit_curve") + " or " + form_code("cumulative_curve")
            yield invalid(option("lots", "lots") + " goes with the form " + curves + ".", "lots")

    def published(self, request: EquationRequest) -> dict[str, Published | None]:
        """The fields that a published equation must give beside its intercept and terms, in the parameters' order."""
        return {}

    def details(self, equation: Equation) -> dict[str, Any]:
        """Figures derived from the parameters, such as a learning slope, for the model's `details`."""
        return {}

    def warnings(self, equation: Equation, root: Floats | None) -> Iterator[Notice]:
        """`root` is that of the parameters' covariance, where they were fitted."""
        return iter(())
