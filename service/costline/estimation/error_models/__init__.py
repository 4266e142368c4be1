"""The losses that a fit minimises, and the error models that give its prediction intervals."""

from typing import Annotated

from pydantic import Field

from costline.estimation.error_models.additive import Additive
from costline.estimation.error_models.binary import Binary
from costline.estimation.error_models.by_size import BySize
from costline.estimation.error_models.log_ratios import LogRatios
from costline.estimation.error_models.normal import NormalErrors
from costline.estimation.error_models.percentage import Percentage
from costline.estimation.error_models.wandering import Wandering

AnyErrorModel = Annotated[
    Additive | Binary | BySize | LogRatios | NormalErrors | Percentage | Wandering, Field(discriminator="kind")
]
