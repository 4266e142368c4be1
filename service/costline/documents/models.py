"""The document that describes a model, and its parts."""

from typing import Literal

from pydantic import BaseModel, Field

from costline.columns import ColumnType
from costline.documents.common import Document, Notice, Statistic
from costline.documents.details import AnyDetails
from costline.documents.origin import Origin
from costline.specs.common import if_given
from costline.specs.fitting import EquationRequest, FitSpec, FormName
from costline.specs.priors import UpdateRequest


class Coefficient(BaseModel):
    term: str
    estimate: float
    std_error: Statistic = None
    statistic: Statistic = None
    p_value: Statistic = None
    lower: Statistic = Field(None, description="With `upper`, the 95% bounds, where the method has them")
    upper: Statistic = None
    vif: Statistic = Field(None, description="The variance inflation factor: 1 / (1 - R²) of this term on the others")
    odds_ratio: Statistic = Field(None, description="In a logistic model, what one more unit multiplies the odds by")


class Statistics(BaseModel):
    """The fit in its own space: logs for a log-space fit."""

    sigma: Statistic = None
    df: int | Statistic = Field(
        None, description="Residual degrees of freedom, which are fractional for a penalised fit"
    )
    r2: Statistic = Field(None, description="Uncentred where there is no intercept")
    adj_r2: Statistic = None
    f: Statistic = None
    f_p_value: Statistic = None
    aic: Statistic = Field(
        None,
        description="Like `bic`, it counts sigma as a parameter, and it compares across forms",
    )
    bic: Statistic = None
    press: Statistic = Field(
        None, description="The leave-one-out sum of squares. Like `f`, it is for least squares only"
    )
    spe: Statistic = Field(None, description="The standard percent error: √(Σ((actual - estimate) / estimate)² / df)")
    grsq: Statistic = Field(None, description="The squared correlation of actuals and estimates")
    deviance: Statistic = None


class RegressionMetrics(BaseModel):
    n: int
    rmse: Statistic
    mae: Statistic
    r2: Statistic
    adj_r2: Statistic = Field(
        description="1 - (1 - r2)(n - 1) / (n - p), where p counts the intercept but no slope that lasso set to zero"
    )
    mape: Statistic
    pred25: Statistic
    bias: Statistic
    pinball: Statistic = Field(None, description="The mean loss of the nine deciles: in logs, for a positive target")


class ClassMetrics(BaseModel):
    n: int
    log_loss: Statistic
    brier: Statistic
    auc: Statistic
    accuracy: Statistic


Scores = RegressionMetrics | ClassMetrics


class Metrics(BaseModel):
    """In the target's units, so that any two models compare."""

    train: Scores | None = None
    test: Scores | None = None
    cv: Scores | None = None


class Advice(BaseModel):
    rows_recommended: int = Field(
        description="50, plus 10 for each predictor that is not fixed. For a curve, three lots for each coefficient"
    )
    likely_shape: Literal["linear", "nonlinear", "unclear"] = Field(
        description="`linear` if the target and each positive predictor span at most a factor of 10, and `nonlinear` "
        "if one spans over 100"
    )


class ModelInput(BaseModel):
    """A column that a prediction needs, with the values that the model has seen."""

    name: str
    type: ColumnType
    min: float | None = None
    max: float | None = None
    levels: tuple[str, ...] = ()
    unit: str | None = Field(None, exclude_if=lambda unit: unit is None)
    base_year: int | None = Field(None, exclude_if=lambda year: year is None)
    pooled: bool = Field(False, description="Other levels are estimated too", exclude_if=lambda pooled: not pooled)


class LeftOut(BaseModel):
    reason: str
    rows: list[int]
    labels: list[str | None] | None = Field(None, description="Their names", exclude_if=lambda labels: labels is None)


class RowAccount(BaseModel):
    """uploaded = train + test + the rows left out."""

    uploaded: int
    train: int
    test: int
    test_rows: list[int]
    left_out: list[LeftOut]


class ModelDocument(Document):
    target: str
    unit: str | None = Field(None, description="What the target is in")
    base_year: int | None = None
    form: FormName
    method: str = Field(description="A method's name, or `published`")
    spec: FitSpec | EquationRequest | UpdateRequest = Field(description="The request with every default filled in")
    equation: str = Field(description="It gives the estimate to about five digits. `ln` is the natural log")
    excel_formula: str = Field(
        description="Reads the inputs from A2, B2 and so on, in the order of `inputs`. With hundreds of terms it can "
        "pass Excel's 8,192 characters"
    )
    inputs: list[ModelInput]
    coefficients: list[Coefficient]
    statistics: Statistics
    metrics: Metrics
    rows: RowAccount | None = None
    details: AnyDetails
    advice: Advice | None = None
    warnings: list[Notice]
    origin: Origin | None = if_given("Where it came from, if it was imported")


class Diagnostic(BaseModel):
    row: int
    label: str | None = None
    actual: float
    fitted: float
    residual: float = Field(description="actual - fitted, in the target's units")
    leverage: Statistic = Field(description="How unusual the row's inputs are")
    studentized: Statistic = Field(description="Its miss, in the other rows' standard deviations")
    cooks_distance: Statistic = Field(description="How far the fit would move without it")
