"""A root of the target, straight in that root of the predictors (Box and Cox): between a line and a power law."""

from collections.abc import Iterator

from costline.errors import Refusal
from costline.estimation.faults import form_code, invalid
from costline.estimation.forms.form import Equation, Form
from costline.estimation.links import FOURTH_ROOT, SQUARE_ROOT, Root
from costline.estimation.terms.notation import Notation
from costline.messages import option
from costline.specs.fitting import EquationRequest, FitSpec, Published


class _RootForm(Form):
    link: Root
    methods = frozenset({"least_squares"})
    # Student's t on a root's scale has no place among the families that a risk tool can draw from.
    interval = "by_size"

    def formula(self, equation: Equation, notation: Notation) -> str:
        line = notation.line(equation.parameters[0], equation.parameters[1:], equation.terms.terms)
        return self.link.written_mean(equation.floored(line, notation), equation.scatter, notation.number)

    def conflicts(self, request: FitSpec) -> Iterator[Refusal]:
        if request.interval == "standard":
            by_size = option("interval", '"by_size"', "by_size")
            yield invalid("The " + form_code(self.name) + " form has only the interval " + by_size + ".", "interval")
        yield from super().conflicts(request)

    def published(self, request: EquationRequest) -> dict[str, Published | None]:
        way_out = "Publish a " + form_code("power") + " or " + form_code("linear") + " equation."
        raise invalid("The " + form_code(self.name) + " form is fitted to data. " + way_out, "form")


class SquareRoot(_RootForm):
    name = "square_root"
    link = SQUARE_ROOT
    transform = "sqrt"


class FourthRoot(_RootForm):
    name = "fourth_root"
    link = FOURTH_ROOT
    transform = "fourth_root"
