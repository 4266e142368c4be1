"""a + b · Π x^c: a fixed cost beside a power law."""

from collections.abc import Iterator

import numpy as np

from costline.documents.common import Notice
from costline.errors import Refusal
from costline.estimation.arrays import Floats
from costline.estimation.faults import form_code, invalid
from costline.estimation.forms.form import Equation, Form, SheetCells, SheetLine
from costline.estimation.forms.log_linear import splits_safely
from costline.estimation.forms.triad_surfaces import GentleTriad, RestrictedTriad, SteepTriad
from costline.estimation.numerics.surface import Restrictions, Surface
from costline.estimation.terms.design import Design
from costline.estimation.terms.notation import Notation
from costline.specs.fitting import EquationRequest, FitSpec, Published

# Parameters that correlate above this lie along a ridge of almost equally good fits.
_FLAT_RIDGE = 0.995


class Triad(Form):
    name = "triad"
    transform = "log"
    methods = frozenset({"search"})
    default_method = "mupe"
    own_parameters = ("scale",)
    is_straight = False
    fallback = form_code("power")

    def line(self, parameters: Floats, design: Design) -> Floats:
        return parameters[..., :1] + parameters[..., 1:2] * np.exp(parameters[..., 2:] @ design.x.T)

    def gradient(self, parameters: Floats, design: Design) -> Floats:
        product = np.exp(design.x @ parameters[2:])[:, None]
        return np.hstack([product, parameters[1] * product * design.x])

    def formula(self, equation: Equation, notation: Notation) -> str:
        (intercept, scale), exponents = equation.parameters[:2], equation.parameters[2:]
        if splits_safely(exponents, equation.center):
            product = " * ".join(notation.multipliers(exponents, equation.terms.terms)) or "1"
        else:
            product = notation.call("exp", notation.line(0, exponents, equation.terms.terms))
        return notation.sum(intercept, [(scale, product)])

    def sheet_line(self, equation: Equation, notation: Notation, cells: SheetCells) -> SheetLine:
        power_term = f"{cells.coefficients[1]}*{cells.values[1]}"
        return SheetLine(
            line=f"{cells.coefficients[0]}+{power_term}",
            gradient=[*cells.values[:2], *(f"{power_term}*{value}" for value in cells.values[2:])],
            own_values=[f"EXP({cells.products_from(2)})"],
        )

    def effects(self, parameters: Floats) -> Floats:
        return parameters[1] * parameters[2:]

    def magnitude(self, parameters: Floats, reach: Floats, typical: float) -> float:
        return float((abs(parameters[0]) + typical) * (1 + np.abs(parameters[2:]) @ reach))

    def surfaces(
        self, design: Design, shares: Floats, intercept: bool, restrictions: Restrictions
    ) -> Iterator[Surface]:
        if restrictions.offset is None and restrictions.bounds is None:
            yield GentleTriad(design.x, shares, intercept)
            yield SteepTriad(design.x, shares, intercept)
        else:
            yield RestrictedTriad(design.x, shares, intercept, restrictions)

    def multiplied(self, parameters: Floats, by: Floats) -> Floats:
        return np.column_stack([parameters[:, :2] * by[:, None], parameters[:, 2:]])

    def conflicts(self, request: FitSpec) -> Iterator[Refusal]:
        if not request.predictors:
            yield invalid("A triad needs a predictor.", "predictors")
        yield from super().conflicts(request)

    def published(self, request: EquationRequest) -> dict[str, Published | None]:
        return {"scale": request.scale}

    def warnings(self, equation: Equation, root: Floats | None) -> Iterator[Notice]:
        if root is None:
            return
        directions = root / np.linalg.norm(root, axis=1, keepdims=True)
        if (np.abs(np.triu(directions @ directions.T, 1)) > _FLAT_RIDGE).any():
            yield Notice(
                code="unstable_fit",
                message=f"The triad's parameters correlate above {_FLAT_RIDGE}: quite different values fit almost as "
                "well. Do not read meaning into them or extrapolate. The "
                + form_code("power")
                + " or "
                + form_code("linear")
                + " form is safer.",
            )
