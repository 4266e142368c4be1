"""Estimates as they are previewed and stored."""

from typing import Any

from pydantic import Field

from costline.documents.common import Citation
from costline.documents.estimate_changes import EstimateChanges
from costline.documents.estimates import Costing, EstimateDocument, FileOrigin
from costline.server.schemas.common import Stored
from costline.specs.common import Name, Reference, Request
from costline.specs.estimates import EstimateSpec
from costline.specs.reading import ReadOptions

_REVISION_OF = "The id of the estimate that this one revises"


class EstimateRequest(EstimateSpec):
    revision_of: Reference | None = Field(None, description=_REVISION_OF)

    def project(self) -> EstimateSpec:
        """As the library takes it, which knows no ids."""
        fields = {name: getattr(self, name) for name in EstimateSpec.model_fields}
        return EstimateSpec.model_construct(self.model_fields_set & fields.keys(), **fields)


class EstimateFromFile(EstimateRequest):
    origin: FileOrigin


class BreakdownOptions(ReadOptions):
    """The estimate's own fields, each of which replaces the file's, and how the file is read."""

    name: Name | None = Field(None, description="Left out: the workbook's own, or else the file's name")
    unit: str | None = None
    base_year: int | None = None
    fund_at: float | None = None
    budget: float | None = None
    discount_rate: float | None = None
    correlation: float | None = None
    percentiles: list[float] | None = None
    trials: int | None = None
    seed: int | None = None
    index_dataset_id: str | None = Field(None, alias="index.dataset_id")
    index_year: str | None = Field(None, alias="index.year")
    index_raw: str | None = Field(None, alias="index.raw")
    index_rates: str | None = Field(None, alias="index.rates")
    index_rates_in: str | None = Field(None, alias="index.rates_in")
    index_weighted: str | None = Field(None, alias="index.weighted")
    index_fiscal_start: int | None = Field(None, alias="index.fiscal_start")
    index_future_rate: float | None = Field(None, alias="index.future_rate")
    revision_of: Reference | None = Field(None, description=f"{_REVISION_OF}. Left out: the workbook's own")

    def fields_of_estimate(self) -> dict[str, Any]:
        """The request checks them."""
        return self.model_dump(exclude_none=True, exclude=set(ReadOptions.model_fields))


class EstimatePreview(Costing):
    versions: dict[str, str] = Field({}, description="For each model in the library, by id: what it was, as airframe@3")
    revision_of: str | None = Field(
        None, description=f"{_REVISION_OF}. If that is deleted, the one that it revised takes its place"
    )


class Estimate(EstimatePreview, EstimateDocument, Stored):
    @property
    def citation(self) -> Citation:
        return Citation(self.id, f"GET /v1/estimates/{self.id}", "POST /v1/estimates", self.created_by)

    @property
    def model_ids(self) -> dict[str, str]:
        """The model that each reference in its request meant when it was made."""
        pairs = zip(self.spec.elements, self.elements, strict=True)
        return {stated.model: cost.model for stated, cost in pairs if stated.model and cost.model}


class RerunRequest(Request):
    """It has no options."""


class StoredEstimateChanges(EstimateChanges):
    estimate_id: str
    from_id: str = Field(description="The earlier estimate")
