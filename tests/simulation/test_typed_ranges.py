"""A range that is typed as a formula is refused, and real arithmetic is not."""

import pytest

from costline.data.formulas.ranges import range_in
from tests.simulation.asking import costed, refusal


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("40/50/80", (40, 50, 80)),
        ("1 / 5 / 100", (1, 5, 100)),
        ("80/50/40", (40, 50, 80)),
        ("40-50-80", (40, 50, 80)),
        ("$900/$1,000/$1,500", (900, 1000, 1500)),
        ("50 +- 10", (40, 50, 60)),
        ("50 +/- 10%", (45, 50, 55)),
        ("50±10", (40, 50, 60)),
        ("10-20", (10, None, 20)),
        ("10 to 20", (10, None, 20)),
    ],
)
def test_a_range_is_refused(text, expected):
    assert range_in(text) == expected
    for request in ({"elements": {"A": text}}, {"elements": {"A": "x"}, "inputs": {"x": text}}):
        assert "looks like a range" in str(refusal("invalid_formula", **request))


@pytest.mark.parametrize(
    ("text", "value"),
    [("120/12/4", 2.5), ("185/1000/1000", 185e-6), ("20-5", 15), ("5 - 20", -15), ("(40)/50/80", 0.01), ("5 + -1", 4)],
)
def test_arithmetic_is_not(text, value):
    assert costed({"A": text})["A"]["point"] == pytest.approx(value)
