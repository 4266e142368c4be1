"""A yes or no. The interval is that of its probability, by Wald on the log odds."""

from typing import Literal

import numpy as np

from costline.estimation.error_models.error_model import ErrorModel, RowValues, SheetFormulas, SheetSpread
from costline.estimation.error_models.spread import Spread
from costline.estimation.links import Link


class Binary(ErrorModel):
    assumes_even_scatter = False

    kind: Literal["binary"] = "binary"

    def spreads(self, at: RowValues) -> tuple[Spread, Spread]:
        probability = Spread(at.link, at.line, np.sqrt(at.line_variance), at.df)
        return probability, probability

    def sheet_formulas(self, link: Link) -> SheetFormulas:
        probability = SheetSpread("fitted_line", "SQRT(line_variance)")
        return SheetFormulas(probability, probability, link.sheet_from_line)
