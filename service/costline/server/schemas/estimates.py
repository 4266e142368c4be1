"""Estimates as they are previewed and stored."""

from pydantic import Field

from costline.documents.common import Citation
from costline.documents.estimates import Costing, EstimateDocument
from costline.server.schemas.common import Stored


class EstimatePreview(Costing):
    versions: dict[str, str] = Field({}, description="For each model in the library, by id: what it was, as airframe@3")


class Estimate(EstimatePreview, EstimateDocument, Stored):
    @property
    def citation(self) -> Citation:
        return Citation(self.id, f"GET /v1/estimates/{self.id}", "POST /v1/estimates", self.created_by)
