"""The shapes that an equation can take."""

from costline.estimation.forms.form import Form
from costline.estimation.forms.learning_curve import CumulativeCurve, UnitCurve
from costline.estimation.forms.linear import Linear
from costline.estimation.forms.log_linear import Exponential, Power
from costline.estimation.forms.root import FourthRoot, SquareRoot
from costline.estimation.forms.triad import Triad
from costline.specs.fitting import FormName

# Simplest first, which breaks near ties in a comparison.
FORMS: dict[FormName, Form] = {
    form.name: form
    for form in (Linear(), Power(), Exponential(), SquareRoot(), FourthRoot(), Triad(), UnitCurve(), CumulativeCurve())
}
