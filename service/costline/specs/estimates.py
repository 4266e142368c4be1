"""A whole project's work breakdown."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Discriminator, Field, StrictBool, Tag, field_validator, model_validator

from costline.messages import quoted_option
from costline.specs.common import Name, NonNegative, Number, Positive, Request, Unit, Year, if_given
from costline.specs.outline import LONGEST_CODE
from costline.specs.preparation import NewName, PriceIndex

Code = Annotated[str, Field(min_length=1, max_length=LONGEST_CODE)]
Percentile = Annotated[float, Field(strict=True, gt=0, lt=100)]
Correlation = Annotated[float, Field(strict=True, ge=-1, le=1)]
_Share = Annotated[float, Field(strict=True, ge=0, le=1)]
_End = Annotated[float, Field(strict=True, ge=0, le=100)]
# Thirds typed as 0.333 still make a whole.
_ROUNDING_OF_SHARES = 0.002


class _Range(Request):
    low: Number
    high: Number
    bounds_at: tuple[_End, _End] = Field(
        (0, 100),
        description="The percentiles of `low` and `high`. The wider range ends at zero, unless `low` is negative",
    )

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.low > self.high:
            raise ValueError(quoted_option("low") + " is above " + quoted_option("high"))
        if not self.bounds_at[0] < 50 < self.bounds_at[1]:
            raise ValueError(quoted_option("bounds_at") + " is a percentile below 50 and one above, such as [15, 85]")
        return self


class Uniform(_Range):
    distribution: Literal["uniform"]


class ThreePoint(_Range):
    distribution: Literal["triangular", "pert"]
    mode: Number

    @model_validator(mode="after")
    def _has_its_mode_inside(self) -> Self:
        if not self.low <= self.mode <= self.high:
            raise ValueError(
                quoted_option("mode") + " must lie between " + quoted_option("low") + " and " + quoted_option("high")
            )
        return self


class Normal(Request):
    distribution: Literal["normal"]
    mean: Number
    sd: NonNegative


class Lognormal(Request):
    distribution: Literal["lognormal"]
    mean: Positive | None = None
    median: Positive | None = None
    cv: float = Field(strict=True, ge=0, le=5, description="The sd over the mean: 0.3 is 30%")

    @model_validator(mode="after")
    def _has_one_centre(self) -> Self:
        if (self.mean is None) == (self.median is None):
            raise ValueError("Give one of " + quoted_option("mean") + " and " + quoted_option("median"))
        return self


Distribution = Uniform | ThreePoint | Normal | Lognormal


def _kind_of_value(value: Any) -> str:
    if isinstance(value, dict | BaseModel):
        return "distribution"
    return "formula" if isinstance(value, str) else "boolean" if isinstance(value, bool) else "number"


_Distribution = Annotated[Annotated[Distribution, Field(discriminator="distribution")], Tag("distribution")]
_Plain = Annotated[Number, Tag("number")] | Annotated[str, Tag("formula")] | _Distribution
Amount = Annotated[
    _Plain,
    Discriminator(
        _kind_of_value, custom_error_type="amount", custom_error_message="Give a number, a formula or a distribution"
    ),
    # Without a title, OpenAPI Generator calls an element's `cost` ElementCost, which is another schema.
    Field(title="Amount"),
]
Value = Annotated[_Plain | Annotated[StrictBool, Tag("boolean")], Discriminator(_kind_of_value)]

_Start = Annotated[
    Annotated[Year, Tag("number")] | Annotated[str, Tag("formula")],
    Discriminator(_kind_of_value, custom_error_type="year", custom_error_message="Give a year or a formula"),
]
_Profile = Literal["uniform", "rayleigh", "by_row"] | Annotated[list[_Share], Field(min_length=1, max_length=200)]


class Spend(Request):
    start: _Start = Field(description="The first year, or a formula of inputs that are certain")
    years: int | None = Field(None, strict=True, ge=1, le=200, description="Not needed beside a list of shares")
    profile: _Profile | None = if_given(
        "`rayleigh` spends early, with a long tail: 13%, 31%, 30%, 18% and 8% over five years. `by_row` "
        "buys the rows in order. A list gives each year's share. Left out: `by_row` for a curve's lots, "
        "and otherwise `uniform`"
    )

    @property
    def count(self) -> int:
        """Of its years."""
        return len(self.profile) if isinstance(self.profile, list) else self.years or 1

    @model_validator(mode="after")
    def _fills_its_years(self) -> Self:
        if not isinstance(self.profile, list):
            if self.years is None:
                raise ValueError(
                    "Give " + quoted_option("years") + ", or a list of shares as " + quoted_option("profile")
                )
        elif self.years not in (None, len(self.profile)):
            raise ValueError(quoted_option("profile") + f" has {len(self.profile)} shares for {self.years} years")
        elif abs(sum(self.profile) - 1) > _ROUNDING_OF_SHARES:
            raise ValueError(
                "The shares in " + quoted_option("profile") + f" add up to {sum(self.profile):g}, and not to 1"
            )
        return self


class Element(Request):
    """It has a `model`, or a `cost`, or children that it sums."""

    name: NewName
    code: Code | None = if_given("Such as 1.2, which a formula reads as [1.2]. Names may repeat if codes differ")
    parent: Name | None = Field(None, description="A name or a code. Left out: 1.2 is under 1, and 2110 under 2100")
    model: Name | None = Field(None, description="A model's id, or its name in the library, as in airframe@approved")
    inputs: dict[Name, Value] = Field({}, description="The model's. Beside `rows`, those that every row shares")
    rows: list[dict[Name, Value]] | None = Field(None, min_length=1, description="Items or lots, which are added up")
    cost: Amount | None = None
    unit: Unit | None = if_given("That of its `cost`, where it is not the estimate's")
    base_year: Year | None = if_given("That of its `cost`, where it is not the estimate's")
    then_year: StrictBool = Field(
        False,
        description="Its `cost` is fixed in the money of the years when it is paid. It needs `spend` and an `index`",
        exclude_if=lambda fixed: not fixed,
    )
    times: Amount | None = Field(None, description="A quantity or a factor. It converts nothing")
    convert: Amount | None = if_given(
        "What one of its own units is worth in the estimate's money: a labour rate, an exchange rate, or 0.001"
    )
    probability: _Share | None = Field(None, description="Makes it a risk event")
    spend: Spend | None = Field(None, description="Children inherit it. Left out: the years of the elements it reads")
    basis: str | None = Field(None, max_length=2000, description="Where its figures come from. Shown in the report")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.model is not None and self.cost is not None:
            raise ValueError(f"'{self.name}' has both " + quoted_option("model") + " and " + quoted_option("cost"))
        if self.model is None and (self.inputs or self.rows):
            raise ValueError(
                f"'{self.name}' has "
                + quoted_option("inputs")
                + " or "
                + quoted_option("rows")
                + ", which go with a "
                + quoted_option("model")
            )
        return self

    @model_validator(mode="after")
    def _has_one_money(self) -> Self:
        for field in ("unit", "base_year", "then_year"):
            if self.cost is None and getattr(self, field):
                raise ValueError(
                    f"'{self.name}' has " + quoted_option(field) + ", which goes with a " + quoted_option("cost")
                )
        if self.then_year and self.base_year:
            raise ValueError("A price in then-year money has no " + quoted_option("base_year"))
        return self


class Pair(Request):
    between: tuple[Name, Name] = Field(description="Two elements, or two inputs")
    value: Correlation


class EstimateSpec(Request):
    name: Name | None = None
    unit: Unit | None = Field(None, description="Left out: that of the elements, which must agree")
    base_year: Year | None = Field(None, description="Left out: that of the elements, which must agree")
    index: PriceIndex | None = Field(
        None,
        description="Converts other base years, and gives then-year money. Name its `weighted` only if each `spend` "
        "has the years in which money is obligated, and not those in which it is paid out",
    )
    inputs: dict[NewName, Value] = Field({}, description="Values that formulas read by name, drawn once in each trial")
    elements: list[Element] = Field(min_length=1)
    correlation: Correlation = Field(0.3, description="Between elements, rows and shared inputs. It moves no mean")
    correlations: list[Pair] = Field([], description="Each replaces `correlation` for its pair")
    trials: int = Field(10_000, strict=True, ge=100)
    seed: int = Field(0, strict=True, ge=0, lt=2**63)
    percentiles: tuple[Percentile, ...] = Field((10, 50, 80, 90), max_length=99)
    fund_at: Percentile = Field(80, description="The percentile of the total that is the budget")
    budget: Number | None = if_given("An amount of constant money. Adds the chance that it is enough")
    discount_rate: Number | None = if_given("A real rate: 0.03 is 3% a year. Adds the budget's present value")

    @field_validator("discount_rate")
    @classmethod
    def _is_a_share(cls, rate: float | None) -> float | None:
        if rate is not None and not -1 < rate < 1:
            raise ValueError("It is a share: write 3% as 0.03")
        return rate

    @field_validator("fund_at")
    @classmethod
    def _is_no_fraction(cls, fund_at: float) -> float:
        if fund_at <= 1:
            raise ValueError("It is a percentile: write 80% as 80")
        return fund_at
