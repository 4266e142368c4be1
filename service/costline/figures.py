"""The one way that a number is written for a reader: in messages, pages, charts and reports."""

from decimal import Decimal
from math import isfinite

# Outside these sizes there are too many zeros to count, and a power of ten reads better.
SMALLEST_PLAIN, LARGEST_PLAIN = 1e-9, 1e15
# A decimal of up to this many digits comes back from a double as it was written.
EVERY_DIGIT = 15

_MOST_DIGITS_TYPED, _COMPUTED_DIGITS = 12, 7
_MULTIPLES = ((1e12, "T"), (1e9, "B"), (1e6, "M"))
# A smaller number may be a year.
_LEAST_WITH_COMMA = 10_000


def rounded(value: float, digits: int = 4, *, zeros: bool = False) -> str:
    """To that many significant digits, but never coarser than a whole unit. `zeros` keeps those that end a fraction.

    >>> rounded(5.5), rounded(5.5, zeros=True), rounded(1_103_482_917.4), rounded(0.000012345678)
    ('5.5', '5.500', '1,103,482,917', '0.00001235')
    """
    if not value:
        return "0"
    text = f"{value:{'#' if zeros else ''}.{digits}g}"
    if not isfinite(value) or not SMALLEST_PLAIN <= abs(value) < LARGEST_PLAIN:
        return text
    return f"{value:,.0f}" if abs(value) >= 10**digits else f"{Decimal(text):,f}"


def as_typed(value: float, digits: int = EVERY_DIGIT) -> str:
    """An input or a cell, which gains no zeros after its last digit, and no comma if it may be a year.

    >>> as_typed(2027), as_typed(1234567.891), as_typed(0.1 + 0.2)
    ('2027', '1,234,567.891', '0.3')
    """
    text = rounded(value, digits)
    return text if abs(value) >= _LEAST_WITH_COMMA else text.replace(",", "")


def as_given(value: float) -> str:
    """A value of the data: whole if a person could have typed it, and to seven digits if it was computed.

    >>> as_given(1234567.891), as_given(100 / 3), as_given(1e10 / 3)
    ('1,234,567.891', '33.33333', '3,333,333,333')
    """
    text = as_typed(value)
    return text if text == as_typed(value, _MOST_DIGITS_TYPED) else as_typed(value, _COMPUTED_DIGITS)


def abbreviated(value: float) -> str:
    """A round number on a chart's axis, where there is little room.

    >>> abbreviated(45_000), abbreviated(1.5e9)
    ('45,000', '1.5B')
    """
    multiple, letter = next((one for one in _MULTIPLES if one[0] <= abs(value) < LARGEST_PLAIN), (1, ""))
    return as_typed(value / multiple, 12) + letter


def percent(share: float, places: int = 0) -> str:
    """A fraction as a percentage.

    >>> percent(0.226), percent(0.226, 1), percent(250)
    ('23%', '22.6%', '25,000%')
    """
    return f"{share:z,.{places}%}" if abs(share) < 100 else f"{rounded(100 * share, 3)}%"
