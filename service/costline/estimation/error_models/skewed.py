"""A positive, skewed distribution about an estimate, in Python and for a workbook. Percentage errors share it."""

import numpy as np

from costline.estimation.arrays import Floats
from costline.estimation.error_models.error_model import RowValues, SheetSpread
from costline.estimation.error_models.spread import Spread
from costline.estimation.links import LOG, Link

# Past this variance of the log, a lognormal's mean nears the end of its own interval, so the median stops falling.
WIDEST_VARIANCE = 2


def line_cv2(at: RowValues) -> Floats:
    """The squared coefficient of variation of the estimate, by the delta method."""
    return at.sigma**2 * at.line_variance * at.link.relative_slope(at.estimate) ** 2


def sheet_line_cv2(link: Link) -> str:
    return "sigma^2*line_variance" if link.multiplies else "sigma^2*line_variance/mean_estimate^2"


def skewed(at: RowValues, cv2: Floats, noise: Floats | float, shift: Floats | float) -> Spread:
    """From the estimate's squared CV, the variance of the noise's log, and the log of median over estimate.

    An estimate that is not positive has no log, and gets a symmetric interval.
    """
    location, scale = np.log(at.estimate) + shift, np.sqrt(noise + np.log1p(cv2))
    symmetric = at.estimate <= 0
    if not symmetric.any():
        return Spread(LOG, location, scale, at.df)
    scale = np.where(symmetric, np.nan_to_num(np.sqrt(noise + cv2) * -at.estimate), scale)
    return Spread(LOG, np.where(symmetric, at.estimate, location), scale, at.df, symmetric)


def sheet_skewed(cv2: str, noise: str, shift: str) -> SheetSpread:
    symmetric = f"IF(mean_estimate=0,0,-mean_estimate*SQRT({noise}+{cv2}))"
    return SheetSpread(
        f"IF(mean_estimate>0,LN(mean_estimate)+({shift}),mean_estimate)",
        f"IF(mean_estimate>0,SQRT({noise}+LN(1+{cv2})),{symmetric})",
    )


def sheet_in_target_units(value: str) -> str:
    return f"IF(mean_estimate>0,EXP({value}),{value})"
