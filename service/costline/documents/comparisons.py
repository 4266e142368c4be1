"""The document that describes a comparison, and its parts."""

from pydantic import BaseModel, Field

from costline.documents.common import Document, Mentions, Notice, Statistic
from costline.documents.models import Advice, Metrics, RowAccount
from costline.errors import ErrorCode
from costline.specs.fitting import ComparisonSpec, FitSpec, RankBy

_MOST_TIED = 8


class RankedCandidate(BaseModel):
    rank: int
    name: str
    spec: FitSpec
    equation: str
    metrics: Metrics
    std_error: Statistic = Field(description="Of the cross-validated score that ranks the candidates")
    tied_with_best: bool
    warnings: list[Notice]


class Failed(BaseModel):
    name: str
    code: ErrorCode
    detail: str
    options: Mentions = ()


class Challenger(BaseModel):
    name: str
    metrics: Metrics
    std_error: Statistic


class Choice(BaseModel):
    name: str
    reason: str
    warnings: list[Notice] = Field(default_factory=list, description="Those of the recommended model")


class ComparisonDocument(Document):
    target: str
    spec: ComparisonSpec
    rank_by: RankBy
    rows: RowAccount
    ranking: list[RankedCandidate]
    failed: list[Failed]
    challengers: list[Challenger]
    recommendation: Choice
    advice: Advice
    warnings: list[Notice]

    @property
    def tied(self) -> list[RankedCandidate]:
        """The leading candidates that are tied with the best, apart from the recommended one."""
        others = (one for one in self.ranking if one.name != self.recommendation.name)
        return [one for one in others if one.tied_with_best][:_MOST_TIED]
