"""Evidence from outside the data."""

from typing import Annotated, Literal

from pydantic import Field

from costline.specs.common import Fraction, Name, Number, Positive, Request

# A name, @ and an alias.
LONGEST_REFERENCE = 201
ModelReference = Annotated[
    str,
    Field(
        max_length=LONGEST_REFERENCE,
        description="An id, or from the library: `name@alias`, `name@2`, or `name@latest`, which needs no approval",
    ),
]


class Belief(Request):
    """Its uncertainty is one of `sd`, `cv`, or `confidence` with `within`."""

    sd: Positive | None = Field(None, description="The standard deviation")
    cv: Positive | None = Field(None, description="The standard deviation as a share of the value")
    confidence: Fraction | None = Field(
        None,
        description="The chance that the value is right to `within`. The cv is then within / z((1 + confidence) / "
        "2), where z is the normal quantile",
    )
    within: Positive | None = Field(None, description="A share of the value: 0.2 is 20%")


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
    informs: Literal["level", "all"] = Field(
        "level", description="`level` moves the line up or down, and `all` moves the slopes too"
    )


class ModelPrior(Request):
    kind: Literal["model"]
    model: ModelReference = Field(alias="model_id")
    weight: Positive = Field(1.0, description="Multiplies its precision, so 0.5 counts it as half as much evidence")


Prior = Annotated[CoefficientPrior | LevelPrior | AnalogyPrior | ModelPrior, Field(discriminator="kind")]
Priors = Annotated[list[Prior], Field(max_length=200)]


class UpdateRequest(Request):
    name: Name | None = None
    priors: Priors
