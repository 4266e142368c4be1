"""T1 · u^b over lots of units, times any other predictors' multipliers. The first term is the units'."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from costline.documents.common import Notice
from costline.errors import Refusal
from costline.estimation.arrays import Floats, by_blocks
from costline.estimation.faults import invalid, method_code
from costline.estimation.forms.form import Equation, Form, SheetCells, SheetLine
from costline.estimation.forms.log_linear import Power
from costline.estimation.numerics.lot_sums import log_cumulative_average, log_unit_average
from costline.estimation.numerics.surface import Goal, Restrictions, Sets, Surface, gradient_and_hessian
from costline.estimation.terms.design import Design, Input, Terms
from costline.estimation.terms.notation import LevelStep, Notation, exact, sheet_units
from costline.messages import joined, option
from costline.specs.fitting import EquationRequest, FitSpec, Published
from costline.specs.methods import Anchored

_COMPLEX_STEP = 1e-20
# A curve is there to estimate later lots: those that start, and end, within these multiples of the units built.
_NEXT_LOTS_START, _NEXT_LOTS_END = 3, 10


class LearningCurve(Power):
    methods = frozenset({"ols", "search", "curve"})
    default_method = "anchored"
    is_straight = False
    takes_lots = True
    # The curve exists only for exponents above this.
    least_exponent = -np.inf

    @abstractmethod
    def log_lot_average(self, exponent: NDArray[Any], lots: Floats) -> Floats:
        """The log of each lot's average cost over the first unit's. `exponent` has a last axis of one."""

    @abstractmethod
    def _lot_total(self, exponent: float, step: LevelStep | None, notation: Notation) -> str:
        """A lot's total cost over the first unit's, written out."""

    @abstractmethod
    def _sheet_lot_slope(self, exponent: float, notation: Notation) -> str:
        """`lot_slope` for a workbook."""

    def lot_slope(self, exponent: Floats, lots: Floats) -> Floats:
        return self.lot_line_and_slope(exponent, lots)[1]

    def lot_line_and_slope(self, exponent: Floats, lots: Floats) -> tuple[Floats, Floats]:
        """`log_lot_average`, and its derivative in the exponent by a complex step."""
        line = self.lot_line(exponent + _COMPLEX_STEP * 1j, lots)
        return line.real, line.imag / _COMPLEX_STEP

    def lot_line(self, exponent: NDArray[Any], lots: Floats) -> Floats:
        """`log_lot_average`, for any number of lots."""
        lines = by_blocks(lambda rows: self.log_lot_average(exponent, lots[:, rows]), lots.shape[1], 4 * exponent.size)
        return np.concatenate(lines, axis=-1)

    def line(self, parameters: Floats, design: Design) -> Floats:
        assert design.lots is not None
        lot = self.lot_line(parameters[..., 1:2], design.lots)
        return parameters[..., :1] + lot + parameters[..., 2:] @ design.x.T[1:]

    def gradient(self, parameters: Floats, design: Design) -> Floats:
        assert design.lots is not None
        return np.column_stack([self.lot_slope(parameters[1:2], design.lots), design.x[:, 1:]])

    def _lot_average(self, equation: Equation, notation: Notation) -> str:
        total = self._lot_total(float(equation.parameters[1]), equation.step, notation)
        return f"{total} / ({notation.read(1)} - {notation.read(0)} + 1)"

    def formula(self, equation: Equation, notation: Notation) -> str:
        return self._product(equation, notation, [self._lot_average(equation, notation)])

    def sheet_line(self, equation: Equation, notation: Notation, cells: SheetCells) -> SheetLine:
        # The units' own value is a midpoint, which serves only to judge extrapolation.
        return SheetLine(
            line=f"{cells.coefficients[0]}+LN({self._lot_average(equation, notation)})+{cells.products_from(2)}",
            gradient=[cells.values[0], self._sheet_lot_slope(equation.parameters[1], notation), *cells.values[2:]],
        )

    def surfaces(
        self, design: Design, shares: Floats, intercept: bool, restrictions: Restrictions
    ) -> Iterator[Surface]:
        yield _CurveSurface(self, design, shares, restrictions)

    def fixing(self, terms: Terms, design: Design) -> tuple[Form, Floats]:
        exponent = terms.terms[0].fixed
        if exponent is None:
            return super().fixing(terms, design)
        self._check_exponent(exponent, "lots", "learning_slope")
        parameters = np.zeros(1 + len(terms.terms))
        parameters[1:][terms.is_fixed] = terms.fixed_values
        # With the slope known, each lot's place on the curve is an offset, and the rest is a power form.
        return Power(), self.line(parameters, design)

    def _check_exponent(self, exponent: float, *path: str) -> None:
        if exponent <= (least := self.least_exponent):
            raise invalid(f"This curve's exponent is above {least}, a slope above {2**least:.0%}.", *path)

    def valid_inputs(self, terms: Terms) -> tuple[Input, ...]:
        first, last, *others = terms.inputs
        if last.max is None:
            return terms.inputs
        latest_start, latest_end = _NEXT_LOTS_START * last.max, _NEXT_LOTS_END * last.max
        if terms.has_single_units:
            latest_end = latest_start
        return replace(first, max=latest_start), replace(last, min=first.min, max=latest_end), *others

    def ceilings(self, terms: Terms) -> dict[int, float]:
        last_lot = np.array([[known.max or np.inf] for known in terms.inputs[:2]])
        return {0: terms.terms[0].factors[0].base(last_lot).item()}

    def rows_recommended(self, predictors: int) -> tuple[int, str]:
        # A programme has only so many lots, and they follow their curve closely.
        return 3 + 3 * predictors, "three lots for each coefficient"

    def conflicts(self, request: FitSpec) -> Iterator[Refusal]:
        if not request.lots:
            lots = option("lots", '"lots": {"first_unit": column, "last_unit": column}')
            yield invalid("A learning curve needs " + lots + ".", "lots")
        if request.method is None or isinstance(request.method, Anchored):
            yield from _anchored_conflicts(request)
        if request.bias_correction == "goldberger":
            either = joined((option("bias_correction", name, name) for name in ("ping", "smearing")), " or ")
            yield invalid("A learning curve takes the " + either + " correction.", "bias_correction")

    def published(self, request: EquationRequest) -> dict[str, Published | None]:
        if request.lots and (request.lots.learning_slope or request.lots.rate_slope):
            fields = option("learning", "learning") + " and " + option("rate", "rate")
            field = "learning_slope" if request.lots.learning_slope else "rate_slope"
            raise invalid("A published curve gives its exponents, log2(slope), in " + fields + ".", "lots", field)
        if request.learning:
            self._check_exponent(request.learning.estimate, "learning", "estimate")
        rate = {"rate": request.rate} if request.lots and request.lots.has_rate else {}
        return {"learning": request.learning} | rate

    def details(self, equation: Equation) -> dict[str, Any]:
        has_rate = any(term.factors[0].transform == "lot_size" for term in equation.terms.terms)
        return {
            "first_unit_cost": float(np.exp(equation.parameters[0])),
            "learning_slope": float(np.exp2(equation.parameters[1])),
            "rate_slope": float(np.exp2(equation.parameters[2])) if has_rate else None,
        }

    def warnings(self, equation: Equation, root: Floats | None) -> Iterator[Notice]:
        slopes = self.details(equation)
        faults = [
            f"The {name} slope is {slopes[f'{name}_slope']:.1%}: {meaning}."
            for name, meaning in (("learning", "later units cost more"), ("rate", "a larger lot costs more a unit"))
            if (slopes[f"{name}_slope"] or 0) > 1
        ]
        if faults:
            yield Notice(
                code="negative_learning",
                message=f"{' '.join(faults)} Check that costs are in constant dollars and the design unchanged, or "
                "fix or bound the slope in " + option("lots", "lots") + ".",
            )


def _anchored_conflicts(request: FitSpec) -> Iterator[Refusal]:
    if request.bias_correction in ("smearing", "goldberger"):
        said = method_code("anchored") + " takes the " + option("bias_correction", "ping", "ping") + " correction"
        yield invalid("The method " + said + ", or none.", "bias_correction")
    is_fixed = request.lots and isinstance(request.lots.learning_slope, float)
    if is_fixed and isinstance(request.method, Anchored) and request.method.has_prior:
        yield invalid("A fixed " + option("learning_slope") + " takes no prior. Give one or the other.", "method")


class UnitCurve(LearningCurve):
    """Unit u costs T1 · u^b, and a lot is the sum of its units."""

    name = "unit_curve"
    # The sum runs over a range of a sheet's rows.
    longest_sheet_lot = 1_048_576

    def log_lot_average(self, exponent: NDArray[Any], lots: Floats) -> Floats:
        return log_unit_average(exponent, lots)

    def _lot_total(self, exponent: float, step: LevelStep | None, notation: Notation) -> str:
        return notation.sum_over_lot(notation.exponent(exponent), step)

    def _sheet_lot_slope(self, exponent: float, notation: Notation) -> str:
        first, last, power = notation.read(0), notation.read(1), notation.exponent(exponent)
        units = sheet_units(first, last)
        return f"SUMPRODUCT({units}^{power}*LN({units}))/{notation.sum_over_lot(power)}"


class CumulativeCurve(LearningCurve):
    """The first u units average T1 · u^b."""

    name = "cumulative_curve"
    least_exponent = -1

    def log_lot_average(self, exponent: NDArray[Any], lots: Floats) -> Floats:
        return log_cumulative_average(exponent, lots)

    def _lot_total(self, exponent: float, step: LevelStep | None, notation: Notation) -> str:
        rise = f"({notation.number(exponent)} + 1)"
        before, last = f"{notation.read(0)} - 1", notation.read(1)
        if step is None:
            return f"({last}^{rise} - ({before})^{rise})"
        built, later = (
            " - ".join(f"{notation.call(side, end, exact(step.last_unit))}^{rise}" for end in (last, before))
            for side in ("min", "max")
        )
        return f"({built} + {notation.number(step.factor)} * ({later}))"

    def _sheet_lot_slope(self, exponent: float, notation: Notation) -> str:
        first, last = notation.read(0), notation.read(1)
        before = f"(({first}-1)/{last})"
        share = f"{before}^({notation.number(exponent)}+1)"
        return f"LN({last})-IF({first}>1,{share}*LN({before})/(1-{share}),0)"


class _CurveSurface(Surface):
    """The first term's rough midpoint gives way to the exact average over the lot."""

    def __init__(self, curve: LearningCurve, design: Design, shares: Floats, restrictions: Restrictions) -> None:
        super().__init__(design.x, shares, True, restrictions)
        assert design.lots is not None
        self._curve, self._lots = curve, design.lots

    def line(self, parameters: Floats) -> Floats:
        exponent = parameters[:, 1:2] / self.deviation[0]
        lot = self._curve.lot_line(exponent, self._lots) - exponent * self.center[0]
        return parameters[:, :1] + lot + parameters[:, 2:] @ self.basis[2:] + self.offset

    def derivatives(self, parameters: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        exponent, nudge = parameters[:, 1:2] / self.deviation[0], 1e-6
        slope, nudged = (self._curve.lot_slope(exponent + shift, self._lots) for shift in (0, nudge))
        jacobian = np.repeat(self.basis[None], len(parameters), axis=0)
        jacobian[:, 1] = (slope - self.center[0]) / self.deviation[0]
        gradient, hessian = gradient_and_hessian(jacobian, first, second)
        hessian[:, 1, 1] += np.vecdot(first, nudged - slope) / (nudge * self.deviation[0] ** 2)
        return gradient, hessian

    def starts(self, goal: Goal, sets: Sets) -> Iterator[Floats]:
        starts = list(super().starts(goal, sets))
        yield from starts
        if np.isfinite(self._curve.least_exponent):
            # The others may lie where the curve does not exist, and a flat one never does.
            yield self.clipped(starts[0] * (np.arange(starts[0].shape[1]) == 0))
