"""How figures and long names are spelled."""

import pytest

from costline.reports.wording import Probability, Share, clipped, figure


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, "–"),
        (float("nan"), "–"),
        (0.0, "0"),
        (-0.5, "−0.5000"),
        (999.96, "1,000"),
        (1234567.8, "1,234,568"),
        (1.5e13, "1.500e+13"),
        (Share(-0.00001), "0.0%"),
        (Share(0.226), "22.6%"),
        (Share(2e7), "2e+09%"),
        (Probability(3e-9), "< 0.0001"),
    ],
)
def test_figures(value, text):
    assert figure(value) == text


def test_a_long_name_keeps_both_ends():
    assert clipped("Contractor of record[Acme]", 18) == "Contractor …[Acme]"
