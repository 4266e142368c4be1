"""Arithmetic that gives what decimal arithmetic would, where binary doubles miss by their last digit."""

import numpy as np
from numpy.typing import NDArray

from costline.data.formulas.operands import Floats

_DIGITS = 15
# A difference is taken for a decimal of this many digits if it is within its operands' own rounding of one.
_DIGITS_OF_A_DIFFERENCE, _ROUNDING = 12, 2 * np.finfo(np.float64).eps


def are_equal(left: Floats, right: Floats) -> NDArray[np.bool_]:
    """To 15 significant digits, as in Excel, so that 1.1 + 2.2 is 3.3."""
    gap, size = abs(left - right), np.minimum(abs(left), abs(right))
    if not ((gap > 0) & (gap < size * 10.0 ** (1 - _DIGITS))).any():
        return np.asarray(gap == 0)
    first_place = 10.0 ** np.floor(np.log10(size))
    # The log of 999999999999998 rounds up to 15.
    first_place = np.where(first_place > size, first_place / 10, first_place)
    return np.asarray(gap <= first_place * 10.0 ** (1 - _DIGITS) / 2)


def add(left: Floats, right: Floats) -> Floats:
    """Cancellation magnifies the operands' rounding, so that 10.1 - 10 would differ from 0.1 in its 14th digit."""
    total = np.asarray(left + right)
    cancels = abs(total) < abs(left) / 2
    if cancels.any():
        size, found = abs(np.broadcast_to(left, total.shape)[cancels]), total[cancels]
        decimal = rounded(found, _DIGITS_OF_A_DIFFERENCE - np.ceil(np.log10(size)))
        total[cancels] = np.where(abs(decimal - found) <= _ROUNDING * size, decimal, found)
    return total


def rounded(values: Floats, digits: Floats | float = 0.0) -> Floats:
    """A half goes away from zero, as in Excel. So does 1.005, though its double is a little less."""
    scale = 10.0 ** abs(np.trunc(digits))
    scaled = np.where(digits < 0, abs(values) / scale, abs(values) * scale)
    whole = np.floor(scaled)
    whole = whole + ((scaled - whole >= 0.5) | (are_equal(scaled, whole + 0.5) & (scaled < 10.0 ** (_DIGITS - 1))))
    nearest = np.copysign(np.where(digits < 0, whole * scale, whole / scale), values) + 0.0
    return np.where(scaled >= 10.0**_DIGITS, values, nearest)
