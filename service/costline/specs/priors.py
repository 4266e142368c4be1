"""Evidence from outside the data."""

from typing import Annotated, Literal

from pydantic import Field

from costline.specs.common import Fraction, Name, Number, Positive, Request

# A name, @ and an alias.
LONGEST_REFERENCE = 201
ModelReference = Annotated[
    str,
    Field(
        max_length=LONGEST_REFERENCE, description="An id, or from the library: `name@alias`, `name@2` or `name@latest`"
    ),
]


class Belief(Request):
    """Its uncertainty is one of `sd`, `cv`, or `confidence` with `within`."""

    sd: Positive | None = None
    cv: Positive | None = None
    confidence: Fraction | None = None
    within: Positive | None = None


class CoefficientPrior(Belief):
    kind: Literal["coefficient"]
    term: str
    mean: Number


class LevelPrior(Belief):
    kind: Literal["level"]
    mean: Number


class AnalogyPrior(Belief):
    kind: Literal["analogy"]
    inputs: dict[str, Number | bool | str | None]
    actual: Number
    informs: Literal["level", "all"] = "level"


class ModelPrior(Request):
    kind: Literal["model"]
    model: ModelReference = Field(alias="model_id")
    weight: Positive = 1.0


Prior = Annotated[CoefficientPrior | LevelPrior | AnalogyPrior | ModelPrior, Field(discriminator="kind")]
Priors = Annotated[list[Prior], Field(max_length=200)]


class UpdateRequest(Request):
    name: Name | None = None
    priors: Priors
