"""Link functions: from the target's units to the scale of the linear predictor, and back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from costline.estimation.arrays import Floats
from costline.specs.predictions import Family

Slope = Floats | float


class Scatter(NamedTuple):
    """The variance of the noise about a line, which a root's mean needs: `variance` + `growth` * line²."""

    variance: float = 0.0
    # Only the square root of a target with zeros has any.
    growth: float = 0.0


NO_SCATTER = Scatter()


class Link(ABC):
    # The distribution of a target that is Student's t on this scale, where a risk tool would know it.
    family: Family | None = None
    # As in "the log of cost". Empty where the line is the target itself.
    scale_name: str
    # Whether a step along the line multiplies the estimate.
    multiplies = False
    # Whether the mean needs the variance of the noise.
    needs_variance = False
    # Whether `mean` holds for noise of any shape, as it must where some costs are zero.
    keeps_mean_with_zeros = False
    # What a table of coefficients must say of their scale.
    note = ""

    @abstractmethod
    def to_line(self, target: Floats) -> Floats: ...

    @abstractmethod
    def from_line(self, line: Floats) -> Floats: ...

    @abstractmethod
    def slopes(self, target: Floats) -> tuple[Slope, Slope]:
        """The first two derivatives of `from_line`, where it gives `target`."""

    @abstractmethod
    def sheet_to_line(self, target: str) -> str: ...

    @abstractmethod
    def sheet_from_line(self, line: str) -> str: ...

    def mean(self, line: Floats, variance: Floats | float) -> Floats:
        """The target's mean, under normal noise of this variance about the line. A log leaves that to a factor."""
        return self.from_line(line)

    def written_mean(self, line: str, scatter: Scatter, number: Callable[[float], str]) -> str:
        """`mean` written out, for a `line` that binds tighter than a power. `number` spells a constant."""
        return self.sheet_from_line(line)

    def relative_slope(self, target: Floats) -> Slope:
        """The share by which the target moves with the line."""
        return self.slopes(target)[0] / target

    def line_sd(self, cost: float, sd: float) -> float:
        """The standard deviation of a cost, on the line's scale."""
        return sd / float(self.slopes(np.array(cost))[0])


class Identity(Link):
    family = "t"
    scale_name = ""
    keeps_mean_with_zeros = True

    def to_line(self, target: Floats) -> Floats:
        return target

    def from_line(self, line: Floats) -> Floats:
        return line

    def slopes(self, target: Floats) -> tuple[Slope, Slope]:
        return 1.0, 0.0

    def sheet_to_line(self, target: str) -> str:
        return target

    def sheet_from_line(self, line: str) -> str:
        return line


class Log(Link):
    family = "log_t"
    scale_name = "log"
    multiplies = True
    note = "Coefficients are on the log scale, so the intercept is the log of the multiplier."

    def to_line(self, target: Floats) -> Floats:
        return np.log(target)

    def from_line(self, line: Floats) -> Floats:
        return np.exp(line)

    def slopes(self, target: Floats) -> tuple[Slope, Slope]:
        return target, target

    def sheet_to_line(self, target: str) -> str:
        return f"LN({target})"

    def sheet_from_line(self, line: str) -> str:
        return f"EXP({line})"

    def relative_slope(self, target: Floats) -> Slope:
        return 1.0

    def line_sd(self, cost: float, sd: float) -> float:
        return float(np.sqrt(np.log1p(np.square(sd / cost))))


class Logit(Link):
    family = "logit_normal"
    scale_name = "log odds"
    note = "Coefficients are in log odds."

    def to_line(self, target: Floats) -> Floats:
        return logit(target)

    def from_line(self, line: Floats) -> Floats:
        return expit(line)

    def slopes(self, target: Floats) -> tuple[Slope, Slope]:
        return target * (1 - target), target * (1 - target) * (1 - 2 * target)

    def sheet_to_line(self, target: str) -> str:
        return f"LN({target}/(1-{target}))"

    def sheet_from_line(self, line: str) -> str:
        return f"1/(1+EXP(MIN(-({line}),709)))"


class Root(Link):
    """The target is the line to this `power`."""

    power: int
    needs_variance = True
    note = "Coefficients are on the scale of the target's root. The equation adds what the scatter does to the mean."

    def to_line(self, target: Floats) -> Floats:
        return target ** (1 / self.power)

    def from_line(self, line: Floats) -> Floats:
        return np.maximum(line, 0) ** self.power

    def slopes(self, target: Floats) -> tuple[Slope, Slope]:
        line, power = self.to_line(target), self.power
        return power * line ** (power - 1), power * (power - 1) * line ** (power - 2)

    def sheet_to_line(self, target: str) -> str:
        return f"({target})^(1/{self.power})"

    def sheet_from_line(self, line: str) -> str:
        return f"MAX({line},0)^{self.power}"


class _SquareRoot(Root):
    power = 2
    scale_name = "square root"
    keeps_mean_with_zeros = True

    def mean(self, line: Floats, variance: Floats | float) -> Floats:
        return line**2 + variance

    def written_mean(self, line: str, scatter: Scatter, number: Callable[[float], str]) -> str:
        square = f"{number(1 + scatter.growth)} * {line}^2" if scatter.growth else f"{line}^2"
        return f"{square} + {number(scatter.variance)}" if scatter.variance or not scatter.growth else square


class _FourthRoot(Root):
    """The mean m⁴ + 6m²v + 3v² is written with its square completed, so that the line stands in it once."""

    power = 4
    scale_name = "fourth root"

    def mean(self, line: Floats, variance: Floats | float) -> Floats:
        return (line**2 + 3 * variance) ** 2 - 6 * variance**2

    def written_mean(self, line: str, scatter: Scatter, number: Callable[[float], str]) -> str:
        return f"({line}^2 + {number(3 * scatter.variance)})^2 - {number(6 * scatter.variance**2)}"


IDENTITY, LOG, LOGIT, SQUARE_ROOT, FOURTH_ROOT = Identity(), Log(), Logit(), _SquareRoot(), _FourthRoot()
