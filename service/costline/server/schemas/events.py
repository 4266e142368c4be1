"""The record of who wrote or deleted what."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from costline.server.schemas.common import AUTHOR
from costline.specs.common import Name, Reference, if_given

Action = Literal[
    "dataset.created",
    "dataset.renamed",
    "dataset.deleted",
    "model.created",
    "model.imported",
    "model.renamed",
    "model.deleted",
    "comparison.created",
    "comparison.renamed",
    "comparison.deleted",
    "estimate.created",
    "estimate.imported",
    "estimate.renamed",
    "estimate.deleted",
    "version.filed",
    "version.deleted",
    "alias.set",
    "alias.removed",
    "name.deleted",
    "job.queued",
    "job.cancelled",
]

# Events are never deleted, so they have no room for text that might name a project.
_Identifier = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")]


class Subject(BaseModel, extra="forbid"):
    """Ids and library names, which may no longer exist. Only those that apply are given."""

    dataset_id: _Identifier | None = if_given("The dataset, or the one that a new resource rests on")
    model_id: _Identifier | None = if_given("The model, or the one that a version holds or a comparison recommends")
    comparison_id: _Identifier | None = if_given("The comparison")
    estimate_id: _Identifier | None = if_given("The estimate")
    job_id: _Identifier | None = if_given("The job, whose result has the same id")
    name: _Identifier | None = if_given("The name in the library")
    alias: _Identifier | None = if_given("The alias")
    version: int | None = if_given("The version that was filed or deleted, or that the alias now points at")
    previous_version: int | None = if_given("The version that the alias pointed at before")


class Event(BaseModel):
    at: str
    by: str | None = Field(description=AUTHOR)
    action: Action
    subject: Subject


class EventSearch(BaseModel):
    by: Name | None = Field(None, description="The whole name of a key's holder, in any letter case")
    action: Action | None = None
    name: Name | None = Field(None, description="Part of a name in the library, in any letter case")
    subject: Reference | None = Field(None, description="Any id, or a whole name in the library")
    dataset_id: Reference | None = None
    model_id: Reference | None = None
