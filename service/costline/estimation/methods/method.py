"""The record that describes a fitting method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from costline.estimation.error_models.losses import LEAST_SQUARES, Loss
from costline.estimation.forms.form import Form
from costline.estimation.problem import FitProblem, Solution
from costline.specs.methods import MethodName
from costline.specs.priors import Prior


@dataclass(frozen=True)
class Method:
    """The callables take the method's own options, from `specs/methods.py`."""

    name: MethodName
    solve: Callable[[FitProblem, Any], Solution]
    # Of two candidates that predict equally well, a comparison takes the one whose method has the lower number.
    complexity: int
    # `least_squares` needs a line that is straight in its parameters. A `search` follows any. `curve` needs lots.
    kind: Literal["least_squares", "search", "curve", "classifier"] = "least_squares"
    loss: Loss = LEAST_SQUARES
    # Whether the answer depends on the terms themselves, and not only on what they span.
    shrinks: Callable[[Any], bool] = lambda options: False
    takes_bounds: bool = False
    pools: bool = False
    # Whether it measures each of a category's levels from their average, and so needs no reference level.
    shrinks_levels: bool = False
    # What updates the model once it is built. None where the method takes no priors.
    priors: Callable[[Any], Sequence[Prior] | None] = lambda options: None

    def suits(self, form: Form) -> bool:
        return self.name in form.methods or self.kind in form.methods
