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
    lower: Statistic = None
    upper: Statistic = None
    vif: Statistic = None
    odds_ratio: Statistic = None


class Statistics(BaseModel):
    """The fit in its own space: logs for a log-space fit."""

    sigma: Statistic = None
    df: int | Statistic = None
    r2: Statistic = None
    adj_r2: Statistic = None
    f: Statistic = None
    f_p_value: Statistic = None
    aic: Statistic = None
    bic: Statistic = None
    press: Statistic = None
    spe: Statistic = None
    grsq: Statistic = None
    deviance: Statistic = None


class RegressionMetrics(BaseModel):
    n: int
    rmse: Statistic
    mae: Statistic
    r2: Statistic
    adj_r2: Statistic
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
    rows_recommended: int
    likely_shape: Literal["linear", "nonlinear", "unclear"]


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
    equation: str
    excel_formula: str = Field(description="Reads the inputs from A2, B2 and so on, in the order of `inputs`")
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
    leverage: Statistic
    studentized: Statistic
    cooks_distance: Statistic
