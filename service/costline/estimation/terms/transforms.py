"""What can be done to an input before it becomes a term, and the values that each cannot take."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from costline.estimation.arrays import Floats, Mask
from costline.messages import option
from costline.specs.fitting import Transform

_COMPARISONS = {"<=": operator.le, "<": operator.lt, "=": operator.eq}


@dataclass(frozen=True)
class Domain:
    """A value is refused where `value <test> 0`."""

    test: Literal["<=", "<", "="]
    # As in "'cap' is zero in row 3, and has no inverse", and as a workbook says it, around the limit.
    fault: str
    consequence: str
    demand: str
    # For whoever is fitting a model.
    way_out: str = ""

    def refuses(self, x: Floats) -> Mask:
        return _COMPARISONS[self.test](x, 0)


@dataclass(frozen=True)
class Transformation:
    apply: Callable[[Floats], Floats]
    # How it is written: by a function's name, or by a pattern around the input.
    function: str = ""
    pattern: str = "{}"
    domain: Domain | None = None


def _root_domain(name: str) -> Domain:
    return Domain("<", "negative", f"has no {name}.", "Must not be below {}")


_NO_LOG = (
    " Correct or leave out those rows, or set this column's "
    + option("shift", '"shift"')
    + " or its "
    + option("transform", '"transform"')
    + "."
)

TRANSFORMS: dict[Transform, Transformation] = {
    "none": Transformation(lambda x: x),
    "log": Transformation(
        np.log, "ln", domain=Domain("<=", "zero or negative", "has no logarithm.", "Must be above {}", _NO_LOG)
    ),
    "sqrt": Transformation(np.sqrt, "sqrt", domain=_root_domain("square root")),
    "fourth_root": Transformation(lambda x: np.sqrt(np.sqrt(x)), pattern="({}^0.25)", domain=_root_domain("root")),
    "inverse": Transformation(
        lambda x: 1 / x, pattern="(1 / {})", domain=Domain("=", "zero", "has no inverse.", "Must not be {}")
    ),
}


def shift_for_zeros(x: Floats) -> float:
    """What lets a column with zeros be logged: a quarter of its usual size, to two digits so that it reads well."""
    return float(f"{np.median(x[x > 0]) / 4:.2g}")
