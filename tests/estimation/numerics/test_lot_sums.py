import numpy as np
import pytest

from costline.estimation.forms import FORMS
from tests.estimation.driver import close
from tests.estimation.samples import lot_average

LOTS = np.array([[1, 1, 2, 20, 25, 26, 900, 5000], [1, 24, 300, 30, 25, 4000, 901, 90_000]], dtype=float)


@pytest.mark.parametrize("form", ["unit_curve", "cumulative_curve"])
@pytest.mark.parametrize("exponent", [-0.9, -0.23, 0.0, 0.4])
def test_a_lots_average_and_its_slope_follow_the_definition(form, exponent):
    def expected(at):
        return np.log(lot_average(form, at, *LOTS))

    close(FORMS[form].log_lot_average(np.array([exponent]), LOTS), expected(exponent), 1e-10, 1e-11)
    slope = (expected(exponent + 1e-5) - expected(exponent - 1e-5)) / 2e-5
    close(FORMS[form].lot_slope(np.array([exponent]), LOTS), slope, 1e-5, 1e-7)


def test_a_stack_of_steep_unit_curves_follows_the_definition():
    exponents = [-3.0, -1.0, 2.0]
    expected = [np.log(lot_average("unit_curve", exponent, *LOTS)) for exponent in exponents]
    close(FORMS["unit_curve"].lot_line(np.array(exponents)[:, None], LOTS), expected, 1e-11, 1e-11)
