"""Estimates as they are previewed and stored."""

from pydantic import Field

from costline.documents.common import Citation
from costline.documents.estimate_changes import EstimateChanges
from costline.documents.estimates import Costing, EstimateDocument
from costline.server.schemas.common import Stored
from costline.specs.common import Reference, Request
from costline.specs.estimates import EstimateRequest

_REVISION_OF = "The id of the estimate that this one revises"


class NewEstimate(EstimateRequest):
    revision_of: Reference | None = Field(None, description=_REVISION_OF)

    def project(self) -> EstimateRequest:
        """As the library takes it, which knows no ids."""
        fields = {name: getattr(self, name) for name in EstimateRequest.model_fields}
        return EstimateRequest.model_construct(self.model_fields_set & fields.keys(), **fields)


class EstimatePreview(Costing):
    versions: dict[str, str] = Field({}, description="For each model in the library, by id: what it was, as airframe@3")
    revision_of: str | None = Field(
        None, description=f"{_REVISION_OF}. If that is deleted, the one that it revised takes its place"
    )


class Estimate(EstimatePreview, EstimateDocument, Stored):
    @property
    def citation(self) -> Citation:
        return Citation(self.id, f"GET /v1/estimates/{self.id}", "POST /v1/estimates", self.created_by)


class RerunRequest(Request):
    """It has no options."""


class Changes(EstimateChanges):
    estimate_id: str
    from_id: str = Field(description="The earlier estimate")
