"""Each method's options. A tuning option left out is cross-validated."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from costline.specs.common import Count, Fraction, NonNegative, Number, Positive, Request, if_given
from costline.specs.priors import Priors

Rule = Literal["min", "one_se"]


class Ols(Request):
    name: Literal["ols"] = "ols"


class Ridge(Request):
    name: Literal["ridge"] = "ridge"
    l2: NonNegative | None = None
    rule: Rule = "min"


class Lasso(Request):
    name: Literal["lasso"] = "lasso"
    l1: NonNegative | None = None
    rule: Rule = "min"


class ElasticNet(Request):
    name: Literal["elastic_net"] = "elastic_net"
    l1: NonNegative | None = None
    l2: NonNegative | None = None
    rule: Rule = "min"


class Shrinkage(Request):
    name: Literal["shrinkage"] = "shrinkage"


class GradientDescent(Request):
    name: Literal["gradient_descent"] = "gradient_descent"
    learning_rate: Positive | None = Field(
        None, description="Takes plain steps of this size. Left out: conjugate steps of the best length"
    )
    max_iterations: Annotated[Count, Field(le=1_000_000)] = 100_000
    tolerance: Annotated[Fraction, Field(ge=1e-14, le=1e-3)] = Field(
        1e-9, description="It stops when the gradient has fallen to this share of its first size, over the largest VIF"
    )


class Stepwise(Request):
    name: Literal["stepwise"] = "stepwise"
    direction: Literal["forward", "backward", "both"] = Field("both", description="`both` starts with no predictors")
    criterion: Literal["aic", "bic", "cv"] = Field(
        "aic", description="With `cv` it walks through every size, and cross-validation picks one"
    )


class BestSubsets(Request):
    name: Literal["best_subsets"] = "best_subsets"
    criterion: Literal["bic", "aic", "cp", "adj_r2", "cv"] = "bic"
    max_size: Count | None = Field(None, description="The most predictors to keep")


class Components(Request):
    name: Literal["pcr", "pls"]
    components: Count | None = Field(None, description="Left out: cross-validation picks from 1 to 100")


class Bayes(Request):
    name: Literal["bayes"] = "bayes"
    priors: Priors = Field(default_factory=list)


class Logistic(Request):
    name: Literal["logistic"] = "logistic"
    positive: Number | bool | str | None = Field(
        None, description="The outcome whose probability is estimated. Left out: true, yes or 1"
    )
    l2: NonNegative = 0.0


class Nonlinear(Request):
    name: Literal["nls", "mupe", "zmpe"]


class Anchored(Request):
    """A learning curve whose level wanders from lot to lot. It forecasts from where the latest lots stand."""

    name: Literal["anchored"] = "anchored"
    prior_slope: Annotated[float, Field(strict=True, gt=0.5, le=1.2)] | None = if_given(
        "The learning slope that is expected before any lot. Left out: 0.87"
    )
    prior_sd: Annotated[float, Field(strict=True, ge=1e-4, le=10)] | None = if_given(
        "The sd of that prior, in the exponent. Left out: 0.15"
    )

    @property
    def has_prior(self) -> bool:
        return self.prior_slope is not None or self.prior_sd is not None


MethodOptions = (
    Ols
    | Ridge
    | Lasso
    | ElasticNet
    | Shrinkage
    | GradientDescent
    | Stepwise
    | BestSubsets
    | Components
    | Bayes
    | Logistic
    | Nonlinear
    | Anchored
)
MethodName = Literal[
    "ols",
    "ridge",
    "lasso",
    "elastic_net",
    "shrinkage",
    "gradient_descent",
    "stepwise",
    "best_subsets",
    "pcr",
    "pls",
    "bayes",
    "logistic",
    "nls",
    "mupe",
    "zmpe",
    "anchored",
]


def _name_as_object(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


_Tagged = Annotated[MethodOptions, Field(discriminator="name")]
MethodChoice = Annotated[_Tagged, BeforeValidator(_name_as_object, json_schema_input_type=MethodName | _Tagged)]
