"""Percentage errors as the data show them: the mean and the sd of ln(actual / estimate)."""

from typing import Literal, Self

import numpy as np

from costline.estimation.arrays import Floats
from costline.estimation.error_models import skewed
from costline.estimation.error_models.error_model import ErrorModel, RowValues, SheetFormulas
from costline.estimation.error_models.spread import Spread
from costline.estimation.links import Link


class LogRatios(ErrorModel):
    kind: Literal["log_ratios"] = "log_ratios"
    mean: float
    sd: float

    @classmethod
    def of(cls, actual: Floats, estimate: Floats, weights: Floats | None, df: float) -> Self:
        logs = np.log(actual / estimate)
        mean = np.average(logs, weights=weights)
        squares = (logs - mean) ** 2
        return cls(mean=mean, sd=np.sqrt((squares.sum() if weights is None else squares @ weights) / df))

    def spreads(self, at: RowValues) -> tuple[Spread, Spread]:
        cv2 = skewed.line_cv2(at)
        return skewed.skewed(at, cv2, self.sd**2 / at.weight, self.mean), skewed.skewed(at, cv2, 0, 0)

    def sheet_formulas(self, link: Link) -> SheetFormulas:
        cv2 = skewed.sheet_line_cv2(link)
        return SheetFormulas(
            item=skewed.sheet_skewed(cv2, "ratio_sd^2/item_weight", "ratio_mean"),
            line=skewed.sheet_skewed(cv2, "0", "0"),
            in_target_units=skewed.sheet_in_target_units,
            constants={
                "ratio_mean": ("Mean of ln(actual / estimate)", self.mean),
                "ratio_sd": ("Its standard deviation", self.sd),
            },
        )

    def widened(self, by: float) -> Self:
        return self.model_copy(update={"sd": self.sd * by})
