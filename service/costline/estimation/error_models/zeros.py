"""The chance that an item costs nothing, for a target with zeros: the first part of a two-part (hurdle) model."""

from typing import Self

import numpy as np
from scipy.special import expit, logit

from costline.estimation.arrays import Floats, Mask
from costline.estimation.error_models.spread import FAR_SCORE
from costline.estimation.frozen import Frozen

# The cost when there is one is the estimate over the chance of that, so the chance must stay clear of zero.
_MOST_LIKELY = 0.95
# A weak prior keeps the slope finite where only the smallest items cost nothing.
_SLOPE_SD = 2.5
_MOST_STEPS = 60


class ZeroChance(Frozen):
    """Its log odds are straight in the log of an item's size, which is its estimate over a typical one."""

    log_odds: float
    slope: float

    @classmethod
    def of(cls, is_zero: Mask, log_sizes: Floats) -> Self:
        """Logistic regression by Newton's method. There must be rows of both kinds."""
        x, penalty = np.column_stack([np.ones(len(log_sizes)), log_sizes]), np.diag([0, _SLOPE_SD**-2])
        parameters = np.array([logit(is_zero.mean()), 0])
        for _ in range(_MOST_STEPS):
            chance = expit(x @ parameters)
            curvature = (x.T * (chance * (1 - chance))) @ x + penalty
            step = np.linalg.solve(curvature, x.T @ (is_zero - chance) - penalty @ parameters)
            # Near separation a full step overshoots.
            parameters += step / max(1, np.abs(step).max())
            if np.abs(step).max() < 1e-9:
                break
        return cls(log_odds=parameters[0], slope=parameters[1])

    def at(self, log_sizes: Floats) -> Floats:
        return np.minimum(expit(self.log_odds + self.slope * log_sizes), _MOST_LIKELY)

    def sheet_at(self, log_size: str) -> str:
        return f"MIN(1/(1+EXP(MIN(-(zero_log_odds+zero_slope*{log_size}),709))),{_MOST_LIKELY})"

    @property
    def sheet_constants(self) -> dict[str, tuple[str, float]]:
        return {
            "zero_log_odds": ("Log odds that a typical item costs nothing", self.log_odds),
            "zero_slope": ("How they change with the log of size", self.slope),
        }


def sheet_with_zeros(value: str, chance: str) -> str:
    """`Spread.in_target_units` of a new item that has this `chance` of zero."""
    score = f"(({value})-item_location)/item_scale"
    above = f"NORMSDIST(-{score})/(1-{chance})"
    return f"IF({score}>{FAR_SCORE},EXP({value}),IF({above}>=1,0,EXP(item_location-item_scale*NORMSINV({above}))))"
