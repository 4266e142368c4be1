"""A whole project's cost, with its uncertainty."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from costline.documents.common import Citable, Document, Notice
from costline.documents.origin import Origin
from costline.errors import FieldPath
from costline.specs.common import if_given
from costline.specs.estimates import EstimateSpec

# Raised whenever the same request would get other figures.
METHOD = 2


class _Figures(BaseModel):
    point: float = Field(description="With every distribution at its mode, every model at its estimate, and no event")
    mean: float
    sd: float
    percentiles: dict[str, float]


class Total(_Figures):
    cv: float | None
    point_percentile: float = Field(description="The chance that `point` covers the cost, from 0 to 100")
    funded: float = Field(description="The percentile `fund_at`")
    standard_error: float = Field(description="The simulation's own, in `funded`")
    curve: list[float] = Field(description="The S-curve: percentiles 1 to 99")
    budget_percentile: float | None = if_given("The chance that the request's `budget` is enough, from 0 to 100")
    present_value: float | None = if_given("Of `funded`, in the base year, at the request's `discount_rate`")
    risk_reserve: float | None = if_given("The part of `funded` that is allocated to risk events, if there are any")


class ElementCost(_Figures):
    """What it adds to the total, after the `times`, `convert` and `probability` of the elements above it."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    name: str
    code: str | None = if_given("As in the request")
    unique_name: str | None = if_given(
        "Where its name repeats: its code and name, as `parent`, `spent_with`, drivers and warnings give it"
    )
    parent: str | None
    model: str | None = Field(alias="model_id")
    conversion: float | None = Field(
        description="What brought its own base year, or then-year money, to the estimate's"
    )
    variance_share: float | None = Field(description="Its covariance with the total, over the total's variance")
    allocated: float = Field(description="Its part of `funded`: its average cost in the trials whose total is that")
    spent_with: list[str] | None = if_given("The elements whose years it follows, having no `spend` of its own")

    @property
    def label(self) -> str:
        """What tells it from every other element."""
        return self.unique_name or self.name


DriverKind = Literal["input", "cost", "error", "times", "convert", "event", "coefficients"]


class CostDriver(BaseModel):
    """How the total changes when one uncertainty goes from its median to its 10th and 90th percentiles.

    The rest stay at their medians. An event goes to not happening, and to happening.
    """

    name: str
    kind: DriverKind
    low: float
    high: float


class YearOfSpending(BaseModel):
    year: int
    constant: float
    then_year: float | None


class EstimateWarning(Notice):
    element: str | None = None
    share: float | None = Field(None, description="Of the trials")


class FileOrigin(BaseModel):
    """Of a request that was read from a spreadsheet."""

    # By field, such as elements.3.cost.low.
    cells: dict[str, str]
    warnings: list[EstimateWarning]

    def cell_of(self, path: FieldPath) -> str | None:
        """That of the field or, failing that, of the nearest that holds it."""
        fields = (".".join(map(str, path[:length])) for length in range(len(path), 0, -1))
        return next((self.cells[field] for field in fields if field in self.cells), None)


class Costing(Citable):
    unit: str | None
    base_year: int | None
    total: Total
    elements: list[ElementCost]
    drivers: list[CostDriver] = Field(description="The widest swing first")
    years: list[YearOfSpending] = Field(description="Of `funded`")
    unphased: float = Field(description="The part of `funded` that is in no year")
    warnings: list[EstimateWarning]
    name: str
    spec: EstimateSpec = Field(description="The request, with its defaults filled in")
    method: int = Field(1, description="Which rules drew, correlated and allocated it. Release 0.2.0 had the first")


class EstimateDocument(Costing, Document):
    origin: Origin | None = if_given("Where it came from, if it was imported")
