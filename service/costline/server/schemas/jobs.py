"""Work that makes a model, a comparison or an estimate in the background."""

from typing import Literal

from pydantic import BaseModel, Field

from costline.documents.estimates import FileOrigin
from costline.server.schemas.common import AUTHOR
from costline.server.schemas.models import ComparisonRequest, ModelRequest, RefitRequest
from costline.server.schemas.problems import Problem
from costline.specs.estimates import EstimateSpec
from costline.specs.fitting import EquationRequest
from costline.specs.priors import UpdateRequest

JobKind = Literal["model", "comparison", "estimate"]
JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class ParentAndUpdate(BaseModel):
    parent_id: str
    update: UpdateRequest


class OriginalAndRefit(BaseModel):
    original_id: str
    refit: RefitRequest


class PinnedEstimate(BaseModel):
    """A request as its caller wrote it, and what its references to models meant at that moment."""

    request: EstimateSpec
    # By reference.
    model_ids: dict[str, str]
    # By id, as airframe@3.
    versions: dict[str, str]
    revision_of: str | None = None
    # Where the request was read from a file.
    origin: FileOrigin | None = None


JobRequest = ModelRequest | EquationRequest | ParentAndUpdate | OriginalAndRefit | ComparisonRequest | PinnedEstimate
# What a job has to do. The name is stored with its request.
Task = Literal["model", "equation", "update", "refit", "comparison", "estimate"]
TASKS: dict[type[JobRequest], Task] = {
    ModelRequest: "model",
    EquationRequest: "equation",
    ParentAndUpdate: "update",
    OriginalAndRefit: "refit",
    ComparisonRequest: "comparison",
    PinnedEstimate: "estimate",
}


def kind_made_by(task: Task) -> JobKind:
    return task if task in ("comparison", "estimate") else "model"


class Job(BaseModel):
    id: str
    kind: JobKind = Field(description="What the job makes")
    created_at: str
    created_by: str | None = Field(description=AUTHOR)
    status: JobStatus
    progress: float = Field(ge=0, le=1)
    result_url: str | None = Field(description="Set once the job has succeeded")
    error: Problem | None = Field(description="Set once the job has failed")
