"""Tests have three values: 1, 0, and missing for "not known"."""

import numpy as np

from costline.data.formulas.operands import Floats


def both(left: Floats, right: Floats) -> Floats:
    """One false side settles it, whatever the other is."""
    return np.where((left == 0) | (right == 0), 0.0, left * right)


def either(left: Floats, right: Floats) -> Floats:
    """One true side settles it, whatever the other is."""
    return np.where((left == 1) | (right == 1), 1.0, left + right)
