"""Percentage errors that shrink as projects grow: the sd of the log is sd * (estimate / typical)^-taper.

A taper of 0 is a constant percentage, and 1 a constant amount. A new item's mean is the estimate.
Where some projects cost nothing, an item has a chance of that, and the percentages are of its cost when it has one.
"""

from dataclasses import replace
from typing import Literal, Self

import numpy as np

from costline.estimation.arrays import Floats
from costline.estimation.error_models import skewed
from costline.estimation.error_models.error_model import ErrorModel, RowValues, SheetFormulas
from costline.estimation.error_models.spread import Spread
from costline.estimation.error_models.zeros import ZeroChance, sheet_with_zeros
from costline.estimation.links import Link

# Few rows say little of the taper, so it is drawn toward what cost data usually show.
_USUAL_TAPER, _TAPER_SD = 0.18, 0.1
_MOST_STEPS = 40
# Away from the middle of the data the form is as much in doubt as the coefficients, so their variance counts twice.
_LINE_DOUBT = 2


class BySize(ErrorModel):
    assumes_even_scatter = False

    kind: Literal["by_size"] = "by_size"
    sd: float
    taper: float
    typical: float
    # Beyond the estimates that were seen, the percentage stays as it is.
    smallest: float
    largest: float
    zeros: ZeroChance | None = None

    @classmethod
    def of(cls, actual: Floats, held_out: Floats, line_variance: Floats, weights: Floats | float) -> Self:
        """Fits it to held-out estimates, given the variance that the line had without each row."""
        positive, logs = actual > 0, np.log(held_out)
        weights = np.broadcast_to(weights, actual.shape)[positive]
        variances = 1 / weights + _LINE_DOUBT * line_variance[positive]
        middle = logs[positive].mean()
        sizes, misses = logs[positive] - middle, np.log(actual[positive]) - logs[positive]
        zeros = None if positive.all() else ZeroChance.of(~positive, logs - middle)
        if zeros:
            misses += np.log1p(-zeros.at(sizes))
        taper = _likeliest_taper(misses**2 / variances, sizes)
        relative = np.exp(-2 * taper * sizes)
        rough_variance = np.mean(misses**2 / (variances * relative))
        # The interval is centred below the estimate, so the misses are measured from there.
        misses += np.minimum(rough_variance * relative / weights, skewed.WIDEST_VARIANCE) / 2
        return cls(
            # The line's level and the taper were fitted to these same misses.
            sd=np.sqrt(np.sum(misses**2 / (variances * relative)) / max(len(misses) - 2, 1)),
            taper=taper,
            typical=np.exp(middle),
            smallest=held_out.min(),
            largest=held_out.max(),
            zeros=zeros,
        )

    def spreads(self, at: RowValues) -> tuple[Spread, Spread]:
        size = np.minimum(np.maximum(at.estimate, self.smallest), self.largest) / self.typical
        variance = self.sd**2 * size ** (-2 * self.taper)
        cv2, noise = _LINE_DOUBT * variance * at.line_variance, variance / at.weight
        shift = -np.minimum(noise, skewed.WIDEST_VARIANCE) / 2
        item = skewed.skewed(at, cv2, noise, shift)
        if self.zeros:
            zero = self.zeros.at(np.log(size))
            item = replace(item, location=item.location - np.log1p(-zero), zero=zero)
        return item, skewed.skewed(at, cv2, 0, 0)

    def sheet_formulas(self, link: Link) -> SheetFormulas:
        size = "(MIN(MAX(mean_estimate,smallest_size),largest_size)/typical_size)"
        variance = f"typical_sd^2*{size}^(-2*taper)"
        cv2, noise = f"{_LINE_DOUBT}*{variance}*line_variance", f"{variance}/item_weight"
        shift = f"-MIN({noise},{skewed.WIDEST_VARIANCE})/2"
        formulas = SheetFormulas(
            item=skewed.sheet_skewed(cv2, noise, shift),
            line=skewed.sheet_skewed(cv2, "0", "0"),
            in_target_units=skewed.sheet_in_target_units,
            constants={
                "typical_size": ("A typical estimate", self.typical),
                "typical_sd": ("The sd of the log there", self.sd),
                "taper": ("How it falls with size", self.taper),
                "smallest_size": ("The smallest estimate seen", self.smallest),
                "largest_size": ("The largest", self.largest),
            },
        )
        if not self.zeros:
            return formulas
        zero = self.zeros.sheet_at(f"LN{size}")
        return replace(
            formulas,
            item=skewed.sheet_skewed(cv2, noise, f"{shift}-LN(1-{zero})"),
            in_target_units=lambda value: sheet_with_zeros(value, zero),
            line_in_target_units=formulas.in_target_units,
            constants=formulas.constants | self.zeros.sheet_constants,
        )

    def details(self) -> dict[str, float]:
        details = {"typical_error": self.sd, "error_taper": self.taper}
        return details | {"zero_chance": float(self.zeros.at(np.zeros(1))[0])} if self.zeros else details

    def widened(self, by: float) -> Self:
        return self.model_copy(update={"sd": self.sd * by})


def _likeliest_taper(squares: Floats, sizes: Floats) -> float:
    """The posterior mode, with the sd profiled out. `sizes` are logs about their mean. The problem is convex."""
    taper = _USUAL_TAPER
    for _ in range(_MOST_STEPS if squares.any() else 0):
        shares = squares * np.exp(2 * taper * sizes)
        shares /= shares.sum()
        mean = shares @ sizes
        slope = len(sizes) * mean + (taper - _USUAL_TAPER) / _TAPER_SD**2
        curvature = 2 * len(sizes) * (shares @ (sizes - mean) ** 2) + 1 / _TAPER_SD**2
        # One large miss can flatten the curvature, and a full step would then overshoot.
        taper -= float(np.clip(slope / curvature, -0.1, 0.1))
        if abs(slope / curvature) < 1e-5:
            break
    return taper
