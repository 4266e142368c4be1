"""A fit or a comparison that runs in the background."""

from typing import Literal

from pydantic import BaseModel, Field

from costline.schemas.problems import Problem

JobKind = Literal["model", "comparison"]
JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Job(BaseModel):
    id: str
    kind: JobKind
    created_at: str
    status: JobStatus
    progress: float = Field(ge=0, le=1)
    result_url: str | None = Field(description="Set once the job has succeeded")
    error: Problem | None = Field(description="Set once the job has failed")
