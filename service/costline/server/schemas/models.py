"""Models and comparisons as they are asked for and stored."""

from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from costline.documents.changes import ModelChanges
from costline.documents.common import Approval, Citation, Money, Notice
from costline.documents.comparisons import Choice, ComparisonDocument, RankedCandidate
from costline.documents.exploration import NearestProjects
from costline.documents.models import ModelDocument, Scores
from costline.server.schemas.common import OnDataset, Stored
from costline.specs.common import Reference, Request
from costline.specs.fitting import ComparisonSpec, EquationRequest, FitSpec, RefitSpec
from costline.specs.preparation import Prepare
from costline.specs.priors import UpdateRequest


class ModelRequest(FitSpec, OnDataset):
    pass


class ComparisonRequest(ComparisonSpec, OnDataset):
    pass


class RefitRequest(RefitSpec, OnDataset):
    pass


class ScoreRequest(Request):
    """One of `dataset_id` and `rows`. Each row has the model's inputs, and its actual under the target's name."""

    dataset_id: Reference | None = None
    rows: list[dict[str, Any]] | None = None
    only_new: bool = Field(False, description="Leave out the rows that the model's own data already had")
    prepare: Prepare = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.dataset_id is None) == (self.rows is None):
            raise ValueError("give exactly one of dataset_id and rows")
        if self.prepare and self.rows is not None:
            raise ValueError("prepare needs a dataset_id, so upload the rows first")
        return self


class Model(ModelDocument, Stored):
    spec: ModelRequest | EquationRequest | UpdateRequest | FitSpec = Field(
        description="The request with every default filled in. An imported model's has no dataset, exclusion or prior"
    )
    dataset_id: str | None = None
    parent_id: str | None = None
    refit_of: str | None = Field(None, description="The model that this one repeats on other data")
    # They change while the document does not, so they are cited but never stored with it.
    _approvals: tuple[Approval, ...] = ()

    @property
    def citation(self) -> Citation:
        ending = f"/{self.parent_id}/updates" if self.parent_id else "" if self.dataset_id else "/from-equation"
        read_by, made_by = f"GET /v1/models/{self.id}", f"POST /v1/models{ending}"
        made_by = "POST /v1/imports" if self.origin else made_by
        return Citation(self.id, read_by, made_by, self.created_by, self._approvals)

    def with_approvals(self, approvals: tuple[Approval, ...]) -> Self:
        cited = self.model_copy()
        cited._approvals = approvals
        return cited


class Ranked(RankedCandidate):
    spec: ModelRequest


class Recommendation(Choice):
    model_id: str


class Comparison(ComparisonDocument, Stored):
    spec: ComparisonRequest
    ranking: list[Ranked]  # type: ignore[assignment]
    recommendation: Recommendation
    dataset_id: str

    @property
    def citation(self) -> Citation:
        return Citation(self.id, f"GET /v1/comparisons/{self.id}", "POST /v1/comparisons", self.created_by)


class _OfModel(BaseModel):
    model_id: str


class Changes(ModelChanges, _OfModel):
    from_id: str

    @property
    def citation(self) -> Citation:
        return Citation(self.from_id, f"GET /v1/models/{self.from_id}")


class ScoredRow(BaseModel):
    row: int
    label: str | None
    actual: float = Field(description="For a logistic model, 1 for the class modelled and else 0")
    estimate: float
    miss: float = Field(description="actual - estimate")
    lower: float | None
    upper: float | None
    percentile: float | None = Field(description="Where the actual fell in the model's distribution, from 0 to 100")
    extrapolation: bool
    new: bool = Field(description="False for a row that the model's own data already had")


class Scorecard(Money, _OfModel):
    dataset_id: str | None
    metrics: Scores
    covered: float | None = Field(description="The share of actuals inside the 80% interval")
    rows: list[ScoredRow]
    warnings: list[Notice]


class Analogies(NearestProjects, _OfModel):
    pass
