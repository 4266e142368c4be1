"""A stated percentage error: sigma is the sd of the log, and a new item's mean is the estimate."""

from typing import Literal

import numpy as np

from costline.estimation.error_models import skewed
from costline.estimation.error_models.error_model import ErrorModel, RowValues, SheetFormulas
from costline.estimation.error_models.spread import Spread
from costline.estimation.links import Link


class Percentage(ErrorModel):
    kind: Literal["percentage"] = "percentage"

    def spreads(self, at: RowValues) -> tuple[Spread, Spread]:
        cv2, noise = skewed.line_cv2(at), at.sigma**2 / at.weight
        shift = -np.minimum(noise + np.log1p(cv2), skewed.WIDEST_VARIANCE) / 2
        return skewed.skewed(at, cv2, noise, shift), skewed.skewed(at, cv2, 0, 0)

    def sheet_formulas(self, link: Link) -> SheetFormulas:
        cv2, shift = skewed.sheet_line_cv2(link), f"-MIN(item_scale^2,{skewed.WIDEST_VARIANCE})/2"
        return SheetFormulas(
            item=skewed.sheet_skewed(cv2, "sigma^2/item_weight", shift),
            line=skewed.sheet_skewed(cv2, "0", "0"),
            in_target_units=skewed.sheet_in_target_units,
        )
