"""A model's `details`: what its method chose, and derived figures. Reports list the fields that have a title."""

from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer


class _Sparse(BaseModel):
    """A field that does not apply is left out."""

    model_config = ConfigDict(extra="forbid", serialize_by_alias=True, validate_by_name=True)

    # Unannotated, or the OpenAPI document would take its return type for the schema.
    @model_serializer(mode="wrap")
    def _fields_that_apply(self, every_field: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        fields: dict[str, Any] = every_field(self)
        given = {type(self).model_fields[name].alias or name for name in self.model_fields_set}
        return {name: value for name, value in fields.items() if name in given}


class Details(_Sparse):
    """These follow from the model, whatever its method."""

    first_unit_cost: float | None = Field(
        None,
        title="First unit's cost",
        description="In a fit of logs it is a median. Times `bias_factor`, it is the equation's T1",
    )
    learning_slope: float | None = Field(None, title="Learning slope")
    rate_slope: float | None = Field(None, title="Rate slope")
    bias_factor: float | None = Field(None, title="Bias factor, median to mean")
    positive: bool | int | float | str | None = Field(None, title="Class modelled")
    floor: float | None = Field(None, title="Least estimate")
    typical_error: float | None = Field(None, title="Sd of the log, for a typical project")
    error_taper: float | None = Field(None, title="Power by which that falls with size")
    zero_chance: float | None = Field(None, title="Chance that a typical project costs nothing")
    level: float | None = Field(None, title="Level at the centre")
    dates: str | None = None


class PathPoint(_Sparse):
    """One setting that tuning tried, with its held-out error on the line's scale."""

    # The fields that hold the setting, and whether it is best seen on a log scale.
    settings: ClassVar[tuple[str, ...]]
    is_penalty: ClassVar[bool] = False

    cv_mse: float | None = None
    cv_std_error: float | None = None


class PenaltyPoint(PathPoint):
    settings = ("l1", "l2")
    is_penalty = True

    l1: float = Field(title="Penalty l1")
    l2: float = Field(title="Penalty l2")
    nonzero: int
    coefficients: dict[str, float | None]


class PenaltyDetails(Details):
    l1: float = Field(title="Penalty l1")
    l2: float = Field(title="Penalty l2")
    path: list[PenaltyPoint]


class ComponentPoint(PathPoint):
    settings = ("components",)

    components: int = Field(title="Components")


class ComponentDetails(Details):
    components: int = Field(title="Components")
    variance_explained: float = Field(title="Predictors' variance explained")
    path: list[ComponentPoint]


class DescentDetails(Details):
    iterations: int = Field(title="Iterations")
    loss: list[float]
    loss_every: int


class StepwiseMove(BaseModel):
    action: Literal["add", "remove"]
    predictor: str
    r2: float | None


class StepwisePoint(PathPoint):
    settings = ("size",)

    size: int = Field(title="Size")


class StepwiseDetails(Details):
    selected: list[str] = Field(title="Predictors kept")
    steps: list[StepwiseMove]
    path: list[StepwisePoint] = []


class BestOfSize(BaseModel):
    terms: int
    predictors: list[str]
    r2: float | None
    exact: bool = Field(
        description="False if the search limit stopped the proof for this size. The chosen model is still the best"
    )


class SubsetPoint(PathPoint):
    settings = ("terms",)

    terms: int = Field(title="Terms")


class SubsetDetails(Details):
    selected: list[str] = Field(title="Predictors kept")
    sizes: list[BestOfSize]
    path: list[SubsetPoint] = []


class ShrinkageDetails(Details):
    effective_terms: float = Field(title="Effective number of terms")


class LogisticDetails(Details):
    l2: float = Field(title="Penalty l2")


class AnchoredDetails(Details):
    last_unit: int = Field(title="Last unit built")
    later_factor: float = Field(title="Later units, over the plain curve")
    lot_scatter: float = Field(
        title="Sd of the log, from one lot to the next",
        description="It includes three lots' worth of 7%, so that a few tidy lots do not promise 1%",
    )
    lasting_share: float = Field(
        title="Share of that variance which lasts",
        description="The random walk's share: the likeliest of 0, 0.2, ... 1, where 1 starts out twice as likely as 0",
    )
    typical_lot: float = Field(
        title="Units in a typical recent lot",
        description="The median of the last five lots. The random walk takes one step for this many units",
    )
    lot_growth: float = Field(
        title="Growth of each lot over the last",
        description="Lots are taken to go on growing as they have, by up to 30% each",
    )
    prior_slope: float | None = Field(title="Prior learning slope")
    prior_sd: float | None = Field(title="Sd of that prior, in the exponent")


class Evidence(_Sparse):
    """What one prior counted for. Means and standard deviations are on the line's scale."""

    kind: Literal["coefficient", "level", "analogy", "model"]
    weight: float = Field(description="The prior's share of all the evidence on what it speaks about, from 0 to 1")
    term: str | None = None
    model: str | None = Field(None, alias="model_id")
    mean: float | None = None
    sd: float | None = None
    data_mean: float | None = Field(None, description="With `data_sd`, what the model said before the prior")
    data_sd: float | None = None
    implied_level: float | None = Field(
        None, description="For an analogy, the level that would put the line through it, in the target's units"
    )
    informs: Literal["level", "all"] | None = None


class PriorDetails(Details):
    evidence: list[Evidence]


TunedDetails = PenaltyDetails | ComponentDetails | StepwiseDetails | SubsetDetails
# The plainest come last, since a generated client takes the first that fits.
AnyDetails = (
    TunedDetails | AnchoredDetails | DescentDetails | PriorDetails | ShrinkageDetails | LogisticDetails | Details
)
