"""The immutable, JSON-serialisable base of everything that a fitted model stores."""

from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from costline.estimation.arrays import Floats

Array = Annotated[
    Floats,
    PlainValidator(lambda value: np.ascontiguousarray(value, dtype=float)),
    PlainSerializer(lambda array: array.tolist()),
]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
