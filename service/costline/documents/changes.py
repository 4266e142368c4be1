"""What differs between two models."""

from pydantic import BaseModel, Field

from costline.documents.common import Citable, Notice, Statistic
from costline.documents.models import Metrics


class CoefficientChange(BaseModel):
    """A side is null where that model lacks the term. The bounds are 95% bounds."""

    term: str
    before: float | None = None
    after: float | None = None
    before_std_error: Statistic = None
    after_std_error: Statistic = None
    before_lower: Statistic = None
    after_lower: Statistic = None
    before_upper: Statistic = None
    after_upper: Statistic = None
    comparable: bool = Field(description="Whether both models have the term, and it means the same in both")


class MetricChanges(BaseModel):
    before: Metrics
    after: Metrics


class RowChanges(BaseModel):
    """Among the rows that each model was fitted or tested on."""

    added: int
    removed: int
    changed: int = Field(description="The same project, with another value in a column that either model reads")
    unchanged: int


class TypicalChange(BaseModel):
    """Both models' estimates for one item, with 80% intervals. A side is null where that model cannot estimate it."""

    inputs: dict[str, bool | float | str | None]
    before: Statistic = None
    after: Statistic = None
    before_lower: Statistic = None
    after_lower: Statistic = None
    before_upper: Statistic = None
    after_upper: Statistic = None
    change: Statistic = Field(None, description="after / before - 1, where both are positive and in the same money")


class ModelChanges(Citable):
    """Its `citation` is that of the model before."""

    target: str
    coefficients: list[CoefficientChange]
    metrics: MetricChanges
    rows: RowChanges
    typical: TypicalChange
    warnings: list[Notice]
