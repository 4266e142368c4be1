"""Least squares with no rounding, as an oracle."""

import numpy as np


def exact_least_squares(columns, y, weights=None):
    """All are arrays of fractions, in which the normal equations lose nothing."""
    x = np.column_stack(columns)
    weighted = x.T if weights is None else x.T * weights
    system = np.column_stack([weighted @ x, weighted @ y])
    for index in range(len(system)):
        pivot = system[index] / system[index, index]
        system -= np.outer(system[:, index], pivot)
        system[index] = pivot
    return system[:, -1]
