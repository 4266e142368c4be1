"""Whether new actuals miss a model by more than its intervals allow.

Each miss is measured in its own predictive distribution, where it is Student's t. The misses are not independent: all
share the error in the coefficients, and the error in sigma. Together they are multivariate t, and are tested as such.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr, stdtr

from costline.documents.common import Notice
from costline.estimation.arrays import Floats, Mask
from costline.estimation.error_models.spread import Spread
from costline.estimation.model.fitted import FittedModel
from costline.estimation.prediction.forecast import Forecast

# A 2% false alarm rate, split among three tests (Bonferroni).
_FALSE_ALARMS = 0.02 / 3
# No error model is exact, and enough rows would prove it. Less than this, in an item's own scale, gives no warning.
_LEAST_SHIFT, _LEAST_SCATTER = 0.2, 1.2
# An actual that the model holds impossible, such as a zero under a log, counts as this far out.
_FURTHEST = 1e6
# A fit through every row still rounds.
_ROUNDING = 1e-9
# A path is drawn in steps, and two lots within one step need not miss exactly alike.
_MOST_SHARED = 0.95


@dataclass(frozen=True)
class Misses:
    """Each has unit scale. `shared` is rows by parameters: its products are the misses' correlations."""

    sizes: Floats
    shared: Floats
    df: float | None

    def pattern_chance(self, pattern: Floats) -> float:
        """The two-sided p-value of a trend in the misses along this pattern."""
        variance = np.sum(pattern**2 * self._own) + np.sum((pattern @ self.shared) ** 2)
        return _chance(np.sum(pattern * self.sizes) ** 2 / variance, 1, self.df)

    def follow(self, pattern: Floats) -> bool:
        """Whether the misses follow the pattern, or its opposite, both materially and significantly."""
        is_material = abs(pattern @ self.sizes) > _LEAST_SHIFT * np.linalg.norm(pattern) * len(pattern) ** 0.5
        return bool(is_material) and self.pattern_chance(pattern) < _FALSE_ALARMS

    def scatter_chance(self) -> float:
        """The p-value of misses this large: Chow's predictive test, with the inverse by Woodbury's identity."""
        scaled = self.shared / self._own[:, None]
        pull = scaled.T @ self.sizes
        explained = float(pull @ np.linalg.solve(np.eye(len(pull)) + scaled.T @ self.shared, pull))
        return _chance(np.sum(self.sizes**2 / self._own) - explained, len(self.sizes), self.df)

    @property
    def _own(self) -> Floats:
        return np.maximum(1 - np.sum(self.shared**2, axis=1), _ROUNDING)


def standardised(item: Spread, actual: Floats) -> Floats:
    on_line = item.link.to_line(actual)
    on_line = on_line if item.symmetric is None else np.where(item.symmetric, actual, on_line)
    scale = np.maximum(item.scale, _ROUNDING * (np.abs(item.location).max() or 1))
    scores = item.among_all_costs((on_line - item.location) / scale)
    return np.clip(np.nan_to_num(scores, nan=-np.inf), -_FURTHEST, _FURTHEST)


def percentiles(item: Spread, actual: Floats) -> Floats:
    sizes = standardised(item, actual)
    return 100 * (ndtr(sizes) if item.df is None else stdtr(item.df, sizes))


def drift_warnings(model: FittedModel, values: Floats, forecast: Forecast, actual: Floats, new: Mask) -> list[Notice]:
    """Judged on the `new` rows alone. `values` is inputs by rows."""
    item, line = forecast.item, forecast.line
    if not (item and line and new.any()):
        return []
    design, root = model.terms.design(values[:, new]), model.line_root
    directions = root[0] + model.line_gradient(design) @ root[1:]
    if model.classes:
        finding = _in_outcomes(actual[new], forecast.estimate[new], item.location[new], directions)
    else:
        # The error model says how much of each item's variance is the line's, and the gradient how rows share it.
        lengths = np.nan_to_num(line.scale[new] / item.scale[new] / np.linalg.norm(directions, axis=1), posinf=0)
        shared = directions * lengths[:, None]
        if model.anchor:
            weights = model.relative_weights(None if forecast.weights is None else forecast.weights[new])
            path = model.uncertainty.unit * model.anchor.path_directions(design, weights) / item.scale[new, None]
            shared = np.hstack([shared, path]) * _MOST_SHARED**0.5
        finding = _in_costs(Misses(standardised(item, actual)[new], shared, item.df), forecast.estimate[new])
    message = (
        f"On {np.count_nonzero(new):,} new {'row' if new.sum() == 1 else 'rows'}, {finding}, by more than the model's "
        "intervals allow. Check that they are right and in the same money. If so, refit it with them."
    )
    return [Notice(code="drift", message=message)] if finding else []


def _in_costs(misses: Misses, estimates: Floats) -> str | None:
    if misses.follow(np.ones(len(estimates))):
        return f"actuals run {'above' if misses.sizes.sum() > 0 else 'below'} the estimates"
    # For each row, how many are smaller less how many are larger. By rank, one huge item is no trend.
    ordered = np.sort(estimates)
    by_size = ordered.searchsorted(estimates) + ordered.searchsorted(estimates, "right") - float(len(estimates))
    if misses.follow(by_size):
        return f"actuals grow {'faster' if by_size @ misses.sizes > 0 else 'more slowly'} with size than the estimates"
    if np.sqrt(np.mean(misses.sizes**2)) > _LEAST_SCATTER and misses.scatter_chance() < _FALSE_ALARMS:
        return "actuals stray from the estimates"
    return None


def _in_outcomes(outcomes: Floats, chances: Floats, log_odds: Floats, directions: Floats) -> str | None:
    """The score tests of Cox's recalibration: for a change in the odds' level, and in their slope."""
    variances = chances * (1 - chances)
    for finding, weights in (
        ("the outcome's frequency differs from its estimated probability", np.ones(len(outcomes))),
        ("outcomes do not follow the estimated probabilities", log_odds),
    ):
        # Outcomes come in whole steps, so half of the largest is allowed for.
        excess = abs(weights @ (outcomes - chances)) - np.abs(weights).max() / 2
        own, shared = weights**2 @ variances, np.sum(((weights * variances) @ directions) ** 2)
        is_material = excess > _LEAST_SHIFT / 2 * (np.abs(weights) @ np.sqrt(variances))
        if is_material and _chance(excess**2 / (own + shared), 1, None) < _FALSE_ALARMS:
            return finding
    return None


def _chance(sum_of_squares: float, count: int, df: float | None) -> float:
    return float(chdtrc(count, sum_of_squares) if df is None else fdtrc(count, df, sum_of_squares / count))
