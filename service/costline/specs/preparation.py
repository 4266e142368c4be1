"""The steps that derive one dataset from another, and what each did."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StrictFloat, StrictInt, StrictStr, model_validator

from costline.messages import quoted_option
from costline.specs.common import Count, Name, Reference, Request, Unit, Year, if_given

NewName = Annotated[str, Field(min_length=1, max_length=500)]
CellValue = StrictStr | StrictBool | StrictInt | StrictFloat | None


class PriceIndex(Request):
    """An ordinary dataset of price levels or of yearly rates, by the year, the quarter or the month."""

    dataset: Reference = Field(alias="dataset_id")
    year: Name | None = Field(
        None,
        description="Its column of years, dates or labels such as FY19, 2023p, 2019-Q1, 2019M01 or 2020-21. Left "
        "out: its years are the column names, and a series is a row",
    )
    raw: Name | None = Field(None, description="The series of price levels")
    rates: Name | None = if_given("In place of `raw`: a series of growth over the year before")
    rates_in: Literal["percent", "share"] | None = if_given("Whether 2% is 2 or 0.02. Needed unless they have % signs")
    fiscal_start: Annotated[int, Field(strict=True, ge=1, le=12)] | None = if_given(
        "The month in which a year starts, for the dates of costs and of the index. A year is named for its end"
    )
    weighted: Name | None = Field(
        None,
        description="For budget (then-year) money by its year of obligation. It already allows for the outlays that "
        "follow, so it is wrong for years of spending",
    )
    future_rate: float | None = Field(
        None, strict=True, gt=-1, lt=1, description="Yearly growth past the last year: 0.02 is 2%"
    )

    @property
    def series(self) -> str:
        return self.raw or self.rates or ""

    @model_validator(mode="after")
    def _names_one_series(self) -> Self:
        if (self.raw is None) == (self.rates is None):
            raise ValueError("Give either " + quoted_option("raw") + " or " + quoted_option("rates"))
        if self.rates is None and self.rates_in is not None:
            raise ValueError(quoted_option("rates_in") + " goes with " + quoted_option("rates"))
        if self.rates is not None and self.weighted is not None:
            raise ValueError(quoted_option("weighted") + " needs " + quoted_option("raw") + ", whose base it shares")
        return self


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
    on_repeat: Literal["replace", "skip", "add"] | None = if_given(
        "What becomes of a project that is there already. Left out: it is refused"
    )


class LookupStep(_Step):
    """Brings columns from the row of another dataset that matches."""

    kind: Literal["lookup"]
    dataset: Reference = Field(alias="dataset_id")
    on: list[Name] = Field(min_length=1, max_length=20, description="The columns, in both, that must agree")
    take: list[Name] = Field(min_length=1, max_length=1000, description="The other dataset's columns to bring")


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


class LotsStep(_Step):
    """Adds `first_unit` and `last_unit`, counting down the rows."""

    kind: Literal["lots"]
    quantity: Name = Field(description="The column of units in each lot")
    total: Name | None = Field(None, description="The column of each lot's whole cost. With it, `unit_cost` is added")
    after: int = Field(0, strict=True, ge=0, le=2**31, description="The units built before the first row")


Step = Annotated[
    FilterStep
    | FormulaStep
    | InflationStep
    | AppendStep
    | CorrectStep
    | DescribeStep
    | LabelStep
    | LotsStep
    | LookupStep,
    Field(discriminator="kind"),
]


def dataset_named(step: Step) -> str | None:
    """The other dataset that the step reads."""
    if isinstance(step, InflationStep):
        return step.index.dataset
    return step.dataset if isinstance(step, AppendStep | LookupStep) else None


def naming_dataset(step: Step, reference: str) -> Step:
    """A step that reads another dataset, with that one called something else."""
    if isinstance(step, InflationStep):
        return step.model_copy(update={"index": step.index.model_copy(update={"dataset": reference})})
    return step.model_copy(update={"dataset": reference})


class DerivationRequest(Request):
    """One of `steps` and `like`."""

    name: Name | None = None
    steps: list[Step] = Field(default_factory=list, min_length=1)
    like: Reference | None = if_given(
        "A prepared dataset. All the steps that made it, from its upload on, are repeated"
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.steps) == (self.like is not None):
            raise ValueError("Give either " + quoted_option("steps") + " or " + quoted_option("like"))
        return self


Prepare = Annotated[
    StrictBool | None,
    Field(
        description="Whether to first repeat the steps that made the model's own data. It must be stated for a new "
        "upload in which they would remove rows, or change a column that the model uses"
    ),
]
