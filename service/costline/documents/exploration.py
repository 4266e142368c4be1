"""A dataset's drivers, and the past projects nearest to a new one."""

from typing import Literal

from pydantic import BaseModel, Field

from costline.documents.common import Notice
from costline.specs.fitting import FormName
from costline.specs.predictions import Cell

Scale = Literal["log", "asinh"]


class DriverWarning(BaseModel):
    code: Literal["identifier", "mostly_missing", "leakage", "constant"]
    message: str


class Driver(BaseModel):
    column: str
    form: FormName | None = Field(
        description="The simplest within 1% of the least error, among linear, power, exponential and the roots. Null "
        "where the column gives nothing to fit"
    )
    shift: float | None = Field(description="The predictor's `shift`, where a column with zeros is logged")
    r2: float | None = Field(description="Each row is estimated without itself. A row with no value gets the average")
    rows: int = Field(description="How many of the rows ranked on have a value")
    warnings: list[DriverWarning]


class Drivers(BaseModel):
    target: str
    rows: int = Field(
        description="How many rows the ranking rests on. Rows far outside the quartiles are left out, up to 5% of "
        "all, and a table of over 2 million cells is sampled"
    )
    scale: Scale = Field(description="What errors are measured on: the target's log, or asinh where it has none")
    items: list[Driver] = Field(description="Best first")
    warnings: list[Notice]


class PastProject(BaseModel):
    row: int
    label: str | None
    inputs: dict[str, Cell]
    actual: bool | float | str
    distance: float = Field(description="0 for the same inputs, and about 1 for two past projects picked at random")
    adjusted: float | None = Field(
        description="Its cost, moved to the new inputs: by the ratio of the two estimates where the model's errors "
        "are percentages, and otherwise by their difference"
    )


class NearestProjects(BaseModel):
    unit: str | None
    base_year: int | None
    estimate: float = Field(description="The model's own estimate for the new inputs")
    items: list[PastProject] = Field(description="Nearest first")
    warnings: list[Notice]
