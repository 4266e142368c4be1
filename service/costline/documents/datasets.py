"""Uploads, and the echo of how each was read."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from costline.columns import ColumnType
from costline.documents.common import Citable, Notice
from costline.specs.preparation import Step

FileFormat = Literal["csv", "xlsx", "xls", "ods", "parquet", "json", "frame"]
SkipReason = Literal["title", "group_names", "units", "repeated_header", "total", "note", "past_last_row"]


class ColumnSummary(BaseModel):
    name: str
    type: ColumnType
    unit: str | None = None
    base_year: int | None = None
    missing: int
    min: float | str | None = Field(None, description="A number, or an ISO date")
    max: float | str | None = None
    mean: float | None = Field(None, description="For a boolean, the share that is true")
    distinct: int | None = Field(None, description="How many labels a category has")
    labels: list[str] | None = Field(None, description="The first 20, in sorted order")


class SkippedRow(BaseModel):
    row: int = Field(description="The line or sheet row, from 1")
    reason: SkipReason
    text: str


class Reading(BaseModel):
    """How the file was read. What does not apply to its format is null."""

    format: FileFormat
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    sheet: str | None = None
    sheets: list[str] | None = None
    header_row: int | None = None
    skipped: list[SkippedRow] = Field([], description="The first 100")
    skipped_count: int = 0
    empty_rows: int = 0
    empty_columns: int = 0
    notes: list[str] = Field([], description="Other choices that the reader made")


class Effect(BaseModel):
    """What one step did."""

    rows_before: int
    rows_after: int
    note: str = Field("", description="What the step found or changed, such as a corrected cell's old value")
    warnings: list[Notice] = []


class DatasetDocument(Citable):
    name: str
    created_at: datetime
    sha256: str = Field(description="Of the upload. A derived dataset has its parent's, and its `reading` too")
    row_count: int
    label: str | None = Field(None, description="The column that names the rows")
    columns: list[ColumnSummary]
    reading: Reading
    warnings: list[Notice] = Field(description="With those of every dataset that it rests on")
    steps: list[Step] = Field([])
    effects: list[Effect] = Field([], description="One for each step")
