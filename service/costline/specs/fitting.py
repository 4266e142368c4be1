"""Requests that make a model or a comparison."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from costline.specs.common import Count, Name, NonNegative, Number, Positive, Request, Unit, Year, if_given
from costline.specs.methods import MethodChoice
from costline.specs.preparation import Prepare

FormName = Literal[
    "linear", "power", "exponential", "square_root", "fourth_root", "triad", "unit_curve", "cumulative_curve"
]
Transform = Literal["none", "log", "sqrt", "fourth_root", "inverse"]
BiasCorrection = Literal["ping", "smearing", "goldberger", "none"]
Interval = Literal["standard", "by_size"]
RankBy = Literal["pinball", "rmse", "mae", "mape", "r2", "adj_r2", "pred25", "log_loss", "brier", "auc", "accuracy"]


def _ascending(ends: list[float | None]) -> list[float | None]:
    low, high = ends
    if low is not None and high is not None and low > high:
        raise ValueError("give the lowest value first")
    return ends


_PAIR = Field(min_length=2, max_length=2)
Bounds = Annotated[list[Number | None], _PAIR, AfterValidator(_ascending)]
_Share = Annotated[float, Field(strict=True, ge=0.01, le=2)]
CurveSlope = _Share | Annotated[list[_Share | None], _PAIR, AfterValidator(_ascending)]


class Constrained(Request):
    fixed: Number | None = if_given("Its coefficient is this. In a power form, that is its exponent")
    bounds: Bounds | None = if_given("Its coefficient lies here. `null` is an open end, so `[0, null]` states a sign")

    @model_validator(mode="after")
    def _one_constraint(self) -> Self:
        if self.fixed is not None and self.bounds is not None:
            raise ValueError("give fixed or bounds, not both")
        return self

    @property
    def has_constraint(self) -> bool:
        return self.fixed is not None or self.bounds not in (None, [None, None])

    @property
    def says_more_than_a_sign(self) -> bool:
        """A sign means the same in every form. Any other number is a slope in one, and an exponent in another."""
        return bool(self.fixed or any(self.bounds or ()))


class ColumnPredictor(Constrained):
    column: str
    transform: Transform | None = Field(None, description="Left out, the form decides")
    categorical: bool | None = Field(None, description="`true` takes a column of numeric codes as a category")
    reference: Number | bool | str | None = Field(
        None, description="The level that the others are measured from. Left out: the first in sorted order"
    )
    polynomial: Count | None = Field(
        None,
        description="Adds the powers up to this degree, after any transform. Far from zero they are fitted and "
        "printed about the middle of the data, but `coefficients` are those of the raw powers",
    )
    spline: Count | None = Field(
        None, description="Degrees of freedom of a natural cubic spline, with its knots at quantiles as in R's `ns`"
    )
    shift: Number | None = if_given("Added before the transform, so that a column with zeros can be logged")
    order: Annotated[list[Number | bool | str], Field(min_length=2, max_length=1000)] | None = if_given(
        "A rating's levels, lowest first. It makes one term, which counts steps from the first"
    )
    pool: bool | None = if_given("Shrink a category's levels toward their average, which a level never seen gets")

    @model_validator(mode="after")
    def _one_kind_of_category(self) -> Self:
        if (self.order is not None) + bool(self.pool) + (self.reference is not None) > 1:
            raise ValueError("give only one of order, pool and reference")
        return self

    @property
    def asks_for_a_category(self) -> bool:
        has_levels = bool(self.order or self.pool) or self.reference is not None
        return has_levels if self.categorical is None else self.categorical


class InteractionPredictor(Constrained):
    interaction: list[str | ColumnPredictor] = Field(
        min_length=2,
        max_length=5,
        description="Columns to multiply. One that is given by name takes the options of that column's own predictor",
    )


def _predictor_kind(value: Any) -> str:
    if isinstance(value, str):
        return "name"
    joint = "interaction" in value if isinstance(value, dict) else isinstance(value, InteractionPredictor)
    return "product" if joint else "object"


Predictor = Annotated[
    Annotated[str, Tag("name")]
    | Annotated[ColumnPredictor, Tag("object")]
    | Annotated[InteractionPredictor, Tag("product")],
    Discriminator(_predictor_kind),
]


class Lots(Request):
    first_unit: str
    last_unit: str = Field(description="It may be the same column as `first_unit`, where each row is one unit")
    rate: bool = Field(False, description="Lets the size of a lot affect its unit cost")
    learning_slope: CurveSlope | None = if_given("A number such as 0.85 fixes it, and a pair bounds it")
    rate_slope: CurveSlope | None = if_given("The same for the rate term, which it brings in")

    @property
    def has_rate(self) -> bool:
        return self.rate or self.rate_slope is not None


DEFAULT_REASON = "Excluded by the analyst"


class Exclusion(Request):
    """A `label` follows its project to wherever its row is, so it outranks a `row` beside it."""

    row: Count | None = None
    label: str | None = if_given("The project's name, in the dataset's label column")
    reason: Annotated[str, Field(max_length=2000)] = DEFAULT_REASON
    automatic: Literal["zero", "wild", "gap"] | None = if_given(
        "Why a comparison left the row out by itself. It holds only while that is so, and a refit does not inherit it"
    )
    column: str | None = if_given("For an automatic exclusion, the column that has the gap")

    @model_validator(mode="after")
    def _names_a_row(self) -> Self:
        if self.row is None and self.label is None:
            raise ValueError("give its row or its label")
        return self


class Validation(Request):
    folds: Annotated[int, Field(strict=True, ge=0, le=2**31)] | Literal["loo"] | None = Field(
        None, description="0 for none. Left out: leave-one-out up to 30 rows, else 10"
    )
    forward: Literal[True] | None = if_given(
        "Forecast the later lots from the earlier ones, in `folds` blocks (left out: up to 5). Always so for "
        "`anchored` and in a comparison of lots, and for any curve that sets no `folds`, `group_by` or `test_fraction`"
    )
    group_by: str | None = Field(
        None, description="A column whose groups stay in one fold. Without `folds`, one group is left out at a time"
    )
    test_fraction: Annotated[float, Field(strict=True, ge=0, lt=1)] | None = Field(
        None,
        description="The share of rows to keep out of the fit and score in `metrics.test`. It takes whole groups, or "
        "the latest lots where validation is forward",
    )
    test_rows: list[Count] | None = None
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**63)] = 0

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.folds == 1:
            raise ValueError("one fold leaves nothing to fit: give 2 or more, 'loo', or 0 for none")
        if self.test_fraction and self.test_rows:
            raise ValueError("give test_fraction or test_rows, not both")
        return self


class Study(Request):
    """What a model and a comparison have in common: the columns, and how the rows are split."""

    name: Name | None = None
    target: str
    predictors: list[Predictor]
    lots: Lots | None = None
    weights: str | None = Field(
        None, description="A column in proportion to 1 / each row's variance. A zero leaves its row out"
    )
    exclude: list[Exclusion] = Field(default_factory=list)
    validation: Validation = Validation()

    @property
    def screens_costs(self) -> bool:
        """Whether zero and wild costs are left out unasked."""
        return any(one.automatic in ("zero", "wild") for one in self.exclude)


class FitSpec(Study):
    form: FormName = "linear"
    method: MethodChoice | None = Field(None, description="Left out: ols, or mupe for a triad, or anchored for a curve")
    intercept: bool = Field(
        True, description="With `false` there is no constant, and the first category has a term for every level"
    )
    bias_correction: BiasCorrection | None = Field(None, description="Left out: ping, for a log-space fit")
    interval: Interval | None = Field(None, description="Left out: by_size for a root form, else standard")


class Candidate(Request):
    name: Name | None = None
    form: FormName = "linear"
    method: MethodChoice | None = None
    predictors: list[Predictor] | None = None
    lots: Lots | None = None
    intercept: bool = True
    bias_correction: BiasCorrection | None = None
    interval: Interval | None = None


class ComparisonSpec(Study):
    candidates: Annotated[list[Candidate], Field(min_length=1)] | None = None
    rank_by: RankBy | None = Field(None, description="Left out: pinball, or log_loss for a yes/no target")
    challengers: bool = Field(
        False,
        description="Also scores scikit-learn's random forest and gradient boosting, with 100 trees. Past 5,000 rows "
        "the forest samples rows and columns, and boosting uses histograms. Neither is ever recommended",
    )
    form: FormName | None = if_given(
        "Keeps the default candidates to this form. A `fixed` or `bounds` that says more than a sign needs it"
    )

    @property
    def screens_costs(self) -> bool:
        return not self.candidates


class Published(Request):
    estimate: Number
    std_error: NonNegative | None = Field(
        None,
        description="Taken as independent. Left out: a slope is exact, and the intercept has `sigma` / √`n`",
    )


class PublishedTerm(Published):
    column: str
    transform: Transform | None = Field(None, description="`none` makes the term a multiplier in a power form")
    center: Number | None = Field(
        None,
        description="The term is written about this value, as in 0.42·(power − 19.4), and the intercept is the "
        "line's value there. It is in the column's own units. A `level` prior needs it",
    )
    range: Annotated[list[Number], Field(min_length=2, max_length=2)] | None = Field(
        None, description="Where the equation is valid. An input outside it is an `extrapolation`"
    )


class EquationRequest(Request):
    """Coefficients mean what they do in a fitted model: in a power form the intercept is ln a."""

    name: Name | None = None
    target: str
    unit: Unit | None = if_given("What the target is in, such as $M")
    base_year: Year | None = if_given("The year whose money it is in")
    form: FormName = "linear"
    intercept: Published | None = None
    multiplier: Published | None = if_given("The a of a power, exponential or curve form, in place of `intercept`")
    terms: list[PublishedTerm] = Field(default_factory=list)
    scale: Published | None = Field(None, description="A triad's b")
    lots: Lots | None = None
    learning: Published | None = Field(None, description="A learning curve's exponent b")
    rate: Published | None = Field(None, description="The exponent c of the lot size")
    sigma: Positive | None = Field(
        None, description="The standard error of the estimate. In a log form it is in logs, and at most 2"
    )
    cv: Annotated[Positive, Field(le=5)] | None = if_given(
        "A percentage error such as 0.3, in place of `sigma`. A new item is then lognormal, with the "
        "estimate as its mean"
    )
    n: Count | None = Field(
        None,
        description="The number of projects behind the equation. Beside `cv`, it makes the error Student's t in logs",
    )
    bias_correction: Literal["ping", "none"] = "ping"


class RefitSpec(Request):
    name: Name | None = Field(None, description="Left out: that of the model")
    exclude: list[Exclusion] = Field(default_factory=list, description="More exclusions, among the new rows")
    forget_rows: list[Count] = Field(
        default_factory=list, description="Excluded or test rows of the model's own dataset that are not to be followed"
    )
    prepare: Prepare = None
