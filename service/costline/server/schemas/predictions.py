"""Requests for predictions, and their answers."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from costline.documents.common import Notice
from costline.specs.predictions import Cell, Combination, Family, PredictionOptions

Output = Literal["json", "csv", "xlsx", "parquet"]
# A field that is never null, but may be absent.
LeftOut = SkipJsonSchema[None]


class PredictionRequest(PredictionOptions):
    """One of `rows` and `columns`. Inputs bind by name, and other columns are ignored, or echoed."""

    rows: list[dict[str, Any]] | None = None
    columns: dict[str, list[Any]] | None = None


class Prediction(BaseModel):
    """The first seven fields are always there, unless the request's `fields` leaves them out.

    With `echo`, the caller's own come before them. A row that has a `problem` has nulls.
    """

    model_config = ConfigDict(extra="allow")

    estimate: float | None = Field(None, description="The mean, since budgets add; a probability for a logistic model")
    median: float | None = Field(None, description="The cost that half of such items stay under")
    lower: float | None = Field(None, description="With `upper`, the interval for one new item")
    upper: float | None = None
    mean_lower: float | None = Field(None, description="With `mean_upper`, the narrower interval for `estimate` itself")
    mean_upper: float | None = None
    extrapolation: bool | None = Field(None, description="True if the item is outside what the model has seen")
    percentiles: dict[str, float | None] | None = None
    family: Family | None = Field(
        None,
        description="To draw a cost, take x = location + scale * T, where T is Student's t with `df` degrees of "
        "freedom, or normal if `df` is null. The draw is x for `t`, exp(x) for `log_t`, and 1 / (1 + "
        "exp(-x)) for `logit_normal`. `log_t` has no finite mean, so clip it at its 0.1st and 99.9th "
        "percentiles. It is null for an item with no interval, or with a chance of zero: draw that from"
        "its `percentiles`",
    )
    location: float | None = None
    scale: float | None = None
    df: float | None = None
    class_: bool | float | str | None = Field(
        None, alias="class", description="The likelier outcome of a yes/no target"
    )
    lot_total: float | None = Field(
        None, description="On a learning curve, the whole lot's cost. `estimate` is its average unit cost"
    )
    typical_estimate: float | None = None
    combine: Combination | None = Field(
        None, description="The estimate is `typical_estimate` plus the contributions' sum, or times their product"
    )
    contributions: dict[str, float | None] | None = Field(None, description="By input. A lot's two ends are one")
    problem: str | None = Field(None, description='With `"on_fault": "skip"`: why the row has no answer')
    row: int | None = Field(None, description="In the answer to a file, the line or sheet row that this answers")


class PredictionColumns(BaseModel):
    """The fields of a prediction, each as a list over the rows."""

    model_config = ConfigDict(extra="allow")

    estimate: list[float | None] | LeftOut = None
    median: list[float | None] | LeftOut = None
    lower: list[float | None] | LeftOut = None
    upper: list[float | None] | LeftOut = None
    mean_lower: list[float | None] | LeftOut = None
    mean_upper: list[float | None] | LeftOut = None
    extrapolation: list[bool | None] | LeftOut = None
    percentiles: dict[str, list[float | None]] | None = None
    family: list[Family | None] | None = None
    location: list[float | None] | None = None
    scale: list[float | None] | None = None
    df: list[float | None] | None = None
    class_: list[Cell] | None = Field(None, alias="class")
    lot_total: list[float | None] | None = None
    typical_estimate: list[float | None] | None = None
    combine: list[Combination | None] | None = None
    contributions: dict[str, list[float | None]] | None = None
    problem: list[str | None] | LeftOut = None


class PredictionTotal(BaseModel):
    """Of `lot_total`, for a learning curve. The rows share the model's coefficients, and each has its own error."""

    estimate: float
    lower: float | None
    upper: float | None
    percentiles: dict[str, float | None]


class Predictions(BaseModel):
    """`predictions` answers rows and files; `columns` answers columns."""

    model_id: str
    level: float
    unit: str | None = Field(None, description="With `base_year`: given where the target has either")
    base_year: int | None = None
    typical_inputs: dict[str, Cell] | None = Field(None, description="With `explain`: the typical item")
    total: PredictionTotal | None = Field(None, description="With `total`: the sum of all the rows")
    predictions: list[Prediction] | None = None
    columns: PredictionColumns | None = None
    warnings: list[Notice]
