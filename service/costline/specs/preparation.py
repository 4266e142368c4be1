"""The steps that derive one dataset from another, and what each did."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StrictFloat, StrictInt, StrictStr, model_validator

from costline.messages import quoted_option
from costline.specs.common import Count, Name, Reference, Request, Unit, Year

NewName = Annotated[str, Field(min_length=1, max_length=500)]
CellValue = StrictStr | StrictBool | StrictInt | StrictFloat | None


class PriceIndex(Request):
    """An ordinary dataset with a row for each year, and the names of its columns."""

    dataset: Reference = Field(alias="dataset_id")
    year: Name
    raw: Name
    weighted: Name | None = Field(None, description="Name it when the costs are budget (then-year) money")
    future_rate: float | None = Field(
        None, strict=True, gt=-1, lt=1, description="Yearly growth past the last year: 0.02 is 2%"
    )


class _Step(Request):
    reason: str | None = Field(None, max_length=2000, description="Shown in every report that rests on this step")


class FilterStep(_Step):
    kind: Literal["filter"]
    where: str = Field(description="A formula. The rows where it is true are kept")


class FormulaStep(_Step):
    kind: Literal["formula"]
    column: NewName = Field(description="The column to add, or to replace")
    formula: str


class InflationStep(_Step):
    kind: Literal["inflation"]
    column: Name
    into: NewName | None = Field(None, description="Left out: the column is replaced")
    year: Year | Name = Field(description="The year of the costs' money, or a column of years, dates or labels (FY19)")
    base_year: Year
    index: PriceIndex


class AppendStep(_Step):
    kind: Literal["append"]
    dataset: Reference = Field(alias="dataset_id")


class CorrectStep(_Step):
    kind: Literal["correct"]
    row: Count | None = Field(None, description="From 1, in the rows as the step before left them")
    label: Name | None = None
    values: dict[Name, CellValue] = Field(min_length=1, description="By column. null empties a cell")

    @model_validator(mode="after")
    def _names_a_row(self) -> Self:
        if self.row is None and self.label is None:
            raise ValueError("Give " + quoted_option("row") + " or " + quoted_option("label"))
        return self


class DescribeStep(_Step):
    kind: Literal["describe"]
    column: Name
    unit: Unit | None = Field(None, description="Left out: as it was")
    base_year: Year | None = Field(None, description="Left out: as it was")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.unit is None and self.base_year is None:
            raise ValueError("Give " + quoted_option("unit") + ", " + quoted_option("base_year") + " or both")
        return self


class LabelStep(_Step):
    kind: Literal["label"]
    column: Name


Step = Annotated[
    FilterStep | FormulaStep | InflationStep | AppendStep | CorrectStep | DescribeStep | LabelStep,
    Field(discriminator="kind"),
]


def dataset_named(step: Step) -> str | None:
    """The other dataset that the step reads."""
    if isinstance(step, InflationStep):
        return step.index.dataset
    return step.dataset if isinstance(step, AppendStep) else None


class DerivationRequest(Request):
    name: Name | None = None
    steps: list[Step] = Field(min_length=1)
