"""Minimises a quadratic loss within bounds, given its unconstrained minimum and the root of its inverse Hessian."""

import numpy as np
from scipy.linalg import solve_triangular

from costline.estimation.arrays import Floats, Ints

# A parameter this many standard errors from its bound is on it.
_ROUNDING = 1e-7


def bounded(parameters: Floats, root: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Minimise |u|² with parameters + root @ u from `low` to `high`. `root` is parameters by directions.

    Gives the parameters, and the root that is left once those on a bound are held there.
    """
    errors = np.linalg.norm(root, axis=1)
    own = np.flatnonzero((np.isfinite(low) | np.isfinite(high)) & (errors > 0))
    # In standard errors from the free minimum, so that units do not matter.
    below, above = ((end[own] - parameters[own]) / errors[own] for end in (low, high))
    moves = np.zeros(len(own))
    if (below > _ROUNDING).any() or (above < -_ROUNDING).any():
        from scipy.optimize import lsq_linear  # 15 MB to import, and most fits have no bounds.

        triangle = np.linalg.qr((root[own] / errors[own, None]).T).R
        whitening = solve_triangular(triangle, np.eye(len(own)), trans="T")
        moves = lsq_linear(whitening, np.zeros(len(own)), (below, above), method="bvls", tol=1e-13).x
    at_low, at_high = moves <= below + _ROUNDING, moves >= above - _ROUNDING
    ends = np.where(at_low, low[own], high[own])
    return _held(parameters, root, own[at_low | at_high], ends[at_low | at_high])


def _held(parameters: Floats, root: Floats, which: Ints, values: Floats) -> tuple[Floats, Floats]:
    if not which.size:
        return parameters, root
    directions, triangle = np.linalg.qr(root[which].T)
    along = root @ directions
    moved = parameters + along @ solve_triangular(triangle, values - parameters[which], trans="T")
    rest = root - along @ directions.T
    moved[which], rest[which] = values, 0
    return moved, rest
