"""Scores of predictions against actuals: one piece of code for training, test and cross-validated rows."""

from dataclasses import dataclass

import numpy as np

from costline.documents.models import ClassMetrics, RegressionMetrics, Scores
from costline.estimation.arrays import BLOCK, Floats, pieces, ratio
from costline.estimation.error_models.spread import Spread, quantile
from costline.estimation.links import IDENTITY, LOG
from costline.specs.fitting import RankBy

METRIC_NAMES: dict[RankBy, str] = {
    "pinball": "pinball loss",
    "rmse": "RMSE",
    "mae": "MAE",
    "mape": "MAPE",
    "r2": "R²",
    "adj_r2": "adjusted R²",
    "pred25": "PRED(25)",
    "log_loss": "log loss",
    "brier": "Brier score",
    "auc": "AUC",
    "accuracy": "accuracy",
}
CLASS_METRICS = ("log_loss", "brier", "auc", "accuracy")
HIGHER_IS_BETTER = ("r2", "adj_r2", "pred25", "auc", "accuracy")


_DECILES = np.arange(1, 10) / 10
# On the log scale, a decile counts as no less than this share of the cheapest project, so that it has a log.
_LEAST_DECILE = 0.1


@dataclass(frozen=True)
class Estimates:
    """Some rows' estimates beside their actuals, with each one's `pinball` loss where it has an interval."""

    actual: Floats
    estimate: Floats
    pinball: Floats | None = None


def pinball_losses(actual: Floats, spread: Spread, cheapest: float) -> Floats:
    """Each row's quantile loss, averaged over the nine deciles: in logs if the `cheapest` training row is positive."""
    scale = LOG if cheapest > 0 else IDENTITY
    y, quantiles = scale.to_line(actual), np.array([quantile(share, spread.df) for share in _DECILES.tolist()])
    if spread.link is scale and spread.symmetric is None and spread.zero is None:
        # The deciles pair up about the median, and |miss - reach| + |miss + reach| is 2 * max(|miss|, reach).
        miss = np.abs(y - spread.location)
        total = miss / 2 - (_DECILES - 0.5) @ quantiles * spread.scale
        for upper in quantiles[_DECILES > 0.5]:
            total += np.maximum(miss, upper * spread.scale)
        return total / len(_DECILES)
    losses = np.empty(len(actual))
    for rows in pieces(len(actual), 4 * len(_DECILES), BLOCK):
        deciles = spread.in_target_units(spread.location[rows] + quantiles[:, None] * spread.scale[rows], rows)
        miss = y[rows] - (np.log(np.maximum(deciles, _LEAST_DECILE * cheapest)) if cheapest > 0 else deciles)
        losses[rows] = ((_DECILES - 0.5) @ miss + np.abs(miss).sum(axis=0) / 2) / len(_DECILES)
    return losses


def row_losses(metric: RankBy, rows: Estimates) -> Floats:
    """Each row's part in a metric: the lower their mean, the better the metric."""
    if metric == "pinball":
        return np.full(len(rows.actual), np.nan) if rows.pinball is None else rows.pinball
    actual, estimate = rows.actual, rows.estimate
    miss = np.abs(actual - estimate)
    match metric:
        case "mae":
            return miss
        case "mape":
            return miss / np.abs(actual)
        case "pred25":
            return (miss > 0.25 * (1 + 1e-12) * np.abs(actual)).astype(float)
        case "log_loss":
            return -np.log(np.maximum(np.where(actual == 1, estimate, 1 - estimate), 1e-15))
        case "accuracy":
            return ((estimate >= 0.5) != actual).astype(float)
        case "auc":
            return _misordered(actual, estimate)
    return miss**2


def _misordered(actual: Floats, estimate: Floats) -> Floats:
    """For each row, the share of the other class that is ranked on its wrong side. Ties count half."""
    shares = np.empty(len(actual))
    for own, sign in ((actual == 1, -1), (actual == 0, 1)):
        others, scores = np.sort(sign * estimate[~own]), sign * estimate[own]
        shares[own] = (others.searchsorted(scores) + others.searchsorted(scores, "right")) / (2.0 * len(others))
    return shares


def score(estimates: Estimates, parameters: int | None, binary: bool) -> Scores:
    """`parameters` counts the intercept. Without it there is no adjusted R²."""
    actual, estimate, rows = estimates.actual, estimates.estimate, len(estimates.actual)

    def mean(metric: RankBy) -> float:
        return float(row_losses(metric, estimates).sum()) / rows

    if binary:
        return ClassMetrics(
            n=rows,
            log_loss=mean("log_loss"),
            brier=mean("brier"),
            auc=1 - mean("auc"),
            accuracy=1 - mean("accuracy"),
        )
    mse = mean("rmse")
    r2 = 1 - mse / float(actual.var()) if np.ptp(actual) > 1e-150 else np.nan
    return RegressionMetrics(
        n=rows,
        rmse=mse**0.5,
        mae=mean("mae"),
        r2=r2,
        adj_r2=1 - (1 - r2) * (rows - 1) / (rows - parameters)
        if parameters is not None and rows > parameters
        else None,
        mape=mean("mape"),
        pred25=1 - mean("pred25"),
        bias=float(relative_errors(actual, estimate).sum()) / rows,
        pinball=mean("pinball"),
    )


def relative_errors(actual: Floats, estimate: Floats) -> Floats:
    return (actual - estimate) / estimate


def standard_error(metric: RankBy, rows: Estimates) -> float:
    """Of the metric, taking the rows as independent."""
    losses = row_losses(metric, rows)
    if len(losses) < 2:
        return np.nan
    error = losses.std(ddof=1) / np.sqrt(len(losses))
    if metric == "rmse":
        return float(ratio(error, 2 * np.sqrt(losses.mean()), losses.mean() > 0))
    return float(error / rows.actual.var() if metric in ("r2", "adj_r2") else error)
