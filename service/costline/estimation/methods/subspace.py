"""The final fit of the penalised and component methods. It uses the QR factor, which keeps more digits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from costline.documents.details import Details
from costline.estimation.arrays import Floats
from costline.estimation.numerics.qr import uncentred
from costline.estimation.problem import FitProblem, Solution
from costline.estimation.validation.tuning import TunedPath


class Standardised:
    """A small `z` and `target` that have the same cross-products as the standardised data.

    A term's `stretch` multiplies its column, and so divides its penalty by stretch².
    """

    def __init__(self, problem: FitProblem, stretch: Floats | float = 1.0) -> None:
        self._problem = problem
        x, shares = problem.design.x, problem.shares
        self._total_weight = problem.rows * problem.mean_weight
        self._center = problem.center * problem.intercept
        self._level = float(shares @ problem.y) * problem.intercept
        rows, self.deviation = problem.scaled_rows, problem.deviations
        if not problem.intercept:
            about_mean = np.sqrt(shares @ (x - problem.center) ** 2)
            self.deviation = np.where(about_mean > 1e-6 * self.deviation, about_mean, self.deviation)
        self.deviation = self.deviation / stretch
        # Bounds and new levels need the covariance in every direction, even those that no row reaches.
        self._is_whole = problem.is_tall or problem.terms.has_bounds or bool(problem.terms.pooled.any())
        if self._is_whole:
            rows = np.pad(rows, ((0, max(0, problem.width - len(rows))), (0, 0)))
        self.z, self.target = rows[:, :-1] / self.deviation, rows[:, -1]

    def solve(
        self,
        found: TunedPath[Any],
        details: Details,
        basis: NDArray[Any],
        l2: float = 0,
        pull: Floats | None = None,
    ) -> Solution:
        """Minimise RSS/n + l2 |b|² + 2 pull·b by a singular value decomposition.

        `basis` says which slopes are allowed: those of the terms that it lists, or those that its orthonormal columns
        (terms by directions) span.
        """
        listed = basis.ndim == 1
        left, singular, right = np.linalg.svd(self.z[:, basis] if listed else self.z @ basis, full_matrices=False)
        curvature = singular**2 + l2
        pull = np.zeros(right.shape[1]) if pull is None else pull
        inside = (singular * (self.target @ left) - right @ pull) / curvature @ right
        if len(singular) < len(pull):
            inside -= (pull - (right @ pull) @ right) / l2
        # When the directions nearly use up the rows, only the leading ones say how far a new row lies.
        kept = len(singular) if self._is_whole else min(len(singular), max(1, self._problem.rows // 10))
        directions = right[:kept].T / np.sqrt(curvature[:kept] * self._total_weight)

        def in_own_units(within_basis: Floats) -> Floats:
            if not listed:
                return basis @ within_basis / self.deviation[:, None]
            by_term = np.zeros((len(self.deviation), within_basis.shape[1]))
            by_term[basis] = within_basis
            return by_term / self.deviation[:, None]

        root = np.zeros((len(self.deviation) + 1, kept + 1))
        root[0, 0], root[1:, 1:] = self._problem.intercept / np.sqrt(self._total_weight), in_own_units(directions)
        return Solution(
            uncentred(np.append(self._level, in_own_units(inside[:, None])), self._center),
            uncentred(root, self._center),
            float(np.sum(singular**2 / curvature)) + self._problem.intercept,
            "held_out",
            details=details,
            by_fold=found.by_fold,
            tuning_error=found.tuning_error,
        )
