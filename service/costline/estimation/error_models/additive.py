"""Normal errors in the target's units, whatever the scale of the line."""

from typing import Literal

import numpy as np

from costline.estimation.error_models.error_model import ErrorModel, RowValues, SheetFormulas, SheetSpread
from costline.estimation.error_models.spread import Spread
from costline.estimation.links import IDENTITY, Link


class Additive(ErrorModel):
    kind: Literal["additive"] = "additive"

    def spreads(self, at: RowValues) -> tuple[Spread, Spread]:
        # The delta method takes the line's variance to the target's units.
        variance = at.line_variance * at.link.slopes(at.estimate)[0] ** 2
        item = Spread(IDENTITY, at.estimate, at.sigma * np.sqrt(variance + 1 / at.weight), at.df)
        return item, Spread(IDENTITY, at.estimate, at.sigma * np.sqrt(variance), at.df)

    def sheet_formulas(self, link: Link) -> SheetFormulas:
        variance = "line_variance*mean_estimate^2" if link.multiplies else "line_variance"
        return SheetFormulas(
            item=SheetSpread("mean_estimate", f"sigma*SQRT({variance}+1/item_weight)"),
            line=SheetSpread("mean_estimate", f"sigma*SQRT({variance})"),
            in_target_units=IDENTITY.sheet_from_line,
        )

    def is_proportional(self, link: Link) -> bool:
        return False
