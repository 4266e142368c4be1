"""Normal errors on the line's own scale: the textbook interval of least squares."""

from typing import Literal

import numpy as np

from costline.estimation.error_models.error_model import ErrorModel, RowValues, SheetFormulas, SheetSpread
from costline.estimation.error_models.spread import Spread
from costline.estimation.links import Link


class NormalErrors(ErrorModel):
    kind: Literal["normal"] = "normal"

    def spreads(self, at: RowValues) -> tuple[Spread, Spread]:
        item = Spread(at.link, at.line, at.sigma * np.sqrt(at.line_variance + 1 / at.weight), at.df)
        # The line's bounds hold the estimate, so they take its bias factor.
        return item, Spread(at.link, at.link.to_line(at.estimate), at.sigma * np.sqrt(at.line_variance), at.df)

    def sheet_formulas(self, link: Link) -> SheetFormulas:
        return SheetFormulas(
            item=SheetSpread("fitted_line", "sigma*SQRT(line_variance+1/item_weight)"),
            line=SheetSpread(link.sheet_to_line("mean_estimate"), "sigma*SQRT(line_variance)"),
            in_target_units=link.sheet_from_line,
        )

    def is_proportional(self, link: Link) -> bool:
        return link.multiplies
