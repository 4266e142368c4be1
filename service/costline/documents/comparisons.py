"""The document that describes a comparison, and its parts."""

from pydantic import BaseModel, Field

from costline.documents.common import Document, Mentions, Notice, Statistic
from costline.documents.models import Advice, Metrics, RowAccount
from costline.errors import ErrorCode
from costline.specs.fitting import ComparisonSpec, FitSpec, RankBy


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
