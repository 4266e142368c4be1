"""How figures and long names are spelled."""

import pytest

from costline.reports.wording import AsGiven, Probability, Share, clipped, figure


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, "–"),
        (float("nan"), "–"),
        (0.0, "0"),
        (-0.5, "−0.5000"),
        (999.96, "1,000"),
        (1234567.8, "1,234,568"),
        (5.5, "5.500"),
        (45_000.0, "45,000"),
        (9999.7, "10,000"),
        (1_103_000_000.0, "1,103,000,000"),
        (-1.5e13, "−15,000,000,000,000"),
        (0.00005, "0.00005000"),
        (1.5e18, "1.500e+18"),
        (AsGiven(1.5e12), "1,500,000,000,000"),
        (AsGiven(2027), "2027"),
        (Share(-0.00001), "0.0%"),
        (Share(0.226), "22.6%"),
        (Share(2e7), "2,000,000,000%"),
        (Probability(3e-9), "< 0.0001"),
    ],
)
def test_figures(value, text):
    assert figure(value) == text


def test_a_long_name_keeps_both_ends():
    assert clipped("Contractor of record[Acme]", 18) == "Contractor …[Acme]"
