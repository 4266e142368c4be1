"""Statistics of a fit, on the scale where it was fitted."""

import numpy as np
from scipy.special import fdtrc

from costline.documents.models import Statistics
from costline.estimation.results.observations import Observations
from costline.estimation.results.residuals import Residuals
from costline.estimation.validation.metrics import relative_errors


def fit_statistics(train: Observations, residuals: Residuals, exact: bool) -> Statistics:
    """`exact` is for plain least squares, which alone has an F test and a PRESS."""
    actual, estimate, intercept = train.actual, train.estimate, train.model.intercept
    loss, link = residuals.loss, residuals.link
    rows, df = len(actual), residuals.df
    used, whole_df = rows - df, int(df) if df % 1 == 0 else df
    if train.model.classes:
        losses = loss.value(link, actual, residuals.line)
        deviance = 2 * float(losses.sum() if residuals.weights is None else losses @ residuals.weights)
        return Statistics(df=whole_df, deviance=deviance, aic=deviance + 2 * used, bic=deviance + np.log(rows) * used)

    y, precision, rss = loss.response(link, actual), residuals.precision, np.float64(residuals.rss)
    total = precision @ (y - intercept * (precision @ y) / precision.sum()) ** 2
    # Minus twice the log likelihood of the target itself, so that log and plain fits compare.
    misfit = rows * (np.log(2 * np.pi * rss / rows) + 1) - np.log(precision).sum()
    misfit -= 2 * loss.log_jacobian(link, actual)
    slopes = used - intercept
    f = (total - rss) / slopes / (rss / df) if exact and slopes else np.nan
    a, b = actual - actual.mean(), estimate - estimate.mean()
    return Statistics(
        sigma=residuals.variance**0.5,
        df=whole_df,
        r2=1 - rss / total,
        adj_r2=1 - rss / total * (rows - intercept) / df,
        f=f,
        f_p_value=fdtrc(slopes, df, np.maximum(f, 0)),
        aic=misfit + 2 * (used + 1),
        bic=misfit + np.log(rows) * (used + 1),
        press=np.sum((residuals.scaled / residuals.slack) ** 2) if exact else None,
        spe=np.sqrt(np.sum(relative_errors(actual, estimate) ** 2) / df),
        grsq=(a @ b / np.linalg.norm(a) / np.linalg.norm(b)) ** 2 if np.ptp(estimate) else None,
    )
