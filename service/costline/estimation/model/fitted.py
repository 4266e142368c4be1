"""The one fitted model. Every method makes it, and it predicts without the training data."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from costline.documents.common import Money
from costline.estimation.arrays import Floats, Mask, squared_lengths
from costline.estimation.error_models import AnyErrorModel
from costline.estimation.error_models.error_model import RowValues
from costline.estimation.error_models.losses import LOSSES, Loss
from costline.estimation.forms import FORMS
from costline.estimation.forms.form import Equation, Form
from costline.estimation.frozen import Array, Frozen
from costline.estimation.links import IDENTITY, Link, Scatter
from costline.estimation.model.anchor import Anchor
from costline.estimation.terms.design import Design, Input, Terms

Label = bool | int | float | str
# For a yes/no target: the other class, then the one modelled.
Classes = tuple[Label, Label] | None

_BY_NAME = PlainSerializer(lambda named: named.name)
StoredForm = Annotated[Form, PlainValidator(lambda form: FORMS.get(form, form)), _BY_NAME]
StoredLoss = Annotated[Loss, PlainValidator(lambda loss: LOSSES.get(loss, loss)), _BY_NAME]

# Version 1 held the loss and the error model in one word.
_NOISE_OF_VERSION_1 = {
    "additive": ("in_target_units", "additive"),
    "log": ("least_squares", "normal"),
    "relative": ("gamma_deviance", "percentage"),
    "binary": ("binomial_deviance", "binary"),
}


class Uncertainty(Frozen):
    """The parameters' covariance is unit² * root @ root.T. Without `df`, quantiles are normal."""

    root: Array
    sigma: float | None
    df: float | None
    # False where the root only shapes an interval, and theory gives the slopes no standard errors.
    formal: bool = True
    # The fit's own sigma, once priors have changed the scatter. Further priors are still weighed against it.
    sigma_before_priors: float | None = None
    # By pooled input: what a level never seen adds to the line's variance.
    new_levels: dict[str, float] = Field(default_factory=dict)

    @property
    def unit(self) -> float:
        return 1.0 if self.sigma is None else self.sigma_before_priors or self.sigma


class Region(Frozen):
    """Where an estimate is no extrapolation: the inputs whose leverage, |[1, terms] @ root|², is at most `limit`."""

    root: Array
    limit: float


class Bias(Frozen):
    """A log-space fit's mean is its median * factor * exp(-per_leverage * leverage). A root's needs `scatter`."""

    factor: float = 1.0
    per_leverage: float = 0.0
    variance: float = 0.0
    variance_growth: float = Field(0.0, exclude_if=lambda growth: not growth)

    @property
    def scatter(self) -> Scatter:
        return Scatter(self.variance, self.variance_growth)

    def variance_at(self, line: Floats) -> Floats | float:
        return self.variance + self.variance_growth * line**2 if self.variance_growth else self.variance


class Weighting(Frozen):
    column: str
    mean: float


class FittedModel(Frozen):
    version: Literal[2] = 2
    target: str
    form: StoredForm
    terms: Terms
    intercept: bool
    parameters: Array
    loss: StoredLoss
    errors: AnyErrorModel
    uncertainty: Uncertainty
    # The terms' means: where a prior on the level applies.
    center: Array
    # False for a published equation that does not say where its data lay.
    has_center: bool = True
    # Each input's median or commonest category. Read it through `typical_item`, since not every model has it.
    typical: Array | None = None
    bias: Bias = Bias()
    # The least that the line is taken to be, which keeps an estimate positive.
    floor: float | None = None
    region: Region | None = None
    weighting: Weighting | None = None
    # What the target is in, where that was said.
    money: Money | None = None
    # Whether training saw a target below zero, so that a negative estimate is no surprise.
    signed: bool = False
    classes: Classes = None
    # Left out where there is none, so that other models are stored as they always were.
    anchor: Anchor | None = Field(None, exclude_if=lambda anchor: anchor is None)

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, stored: dict[str, Any]) -> dict[str, Any]:
        if stored.get("version") != 1:
            return stored
        loss, errors = _NOISE_OF_VERSION_1[stored.pop("noise")]
        return stored | {"version": 2, "loss": loss, "errors": {"kind": errors}}

    @cached_property
    def link(self) -> Link:
        return self.loss.link(self.form.link)

    @property
    def equation(self) -> Equation:
        bias, step = self.bias, self.anchor.step if self.anchor else None
        return Equation(self.terms, self.parameters, self.center, bias.factor, bias.scatter, self.floor, step)

    @property
    def parameter_names(self) -> list[str]:
        return ["intercept", *self.form.own_parameters, *self.terms.names]

    @property
    def slopes(self) -> Floats:
        """The terms' own parameters."""
        return self.parameters[1 + len(self.form.own_parameters) :]

    @property
    def valid_inputs(self) -> tuple[Input, ...]:
        return self.form.valid_inputs(self.terms)

    @property
    def is_held(self) -> Mask:
        """The terms whose coefficient is fixed, or has ended on a bound."""
        if not self.terms.has_bounds:
            return self.terms.is_fixed
        low, high = self.terms.bounds(len(self.terms.terms))
        return self.terms.is_fixed | (self.slopes == low) | (self.slopes == high)

    @property
    def takes_priors(self) -> bool:
        return self.form.is_straight and not self.classes

    @property
    def has_interval(self) -> bool:
        return self.classes is not None or self.uncertainty.sigma is not None

    @property
    def has_line_interval(self) -> bool:
        """A published equation may state its scatter, and nothing of how sure its coefficients are."""
        return self.has_interval and self.uncertainty.root.size > 0

    @property
    def is_a_straight_line(self) -> bool:
        """Whether the estimate itself is a sum of its terms."""
        return self.form.is_straight and self.link is IDENTITY

    @property
    def misses_by_shares(self) -> bool:
        return self.errors.is_proportional(self.link)

    def line(self, design: Design) -> Floats:
        if self.anchor:
            return self.anchor.line(self.form, self.parameters, design)
        return self.form.line(self.parameters, design)

    @property
    def line_root(self) -> Floats:
        """The covariance's root, with a last row for an anchor's shift. Not cached, since a copy would keep it."""
        return np.vstack([self.uncertainty.root, self.anchor.root]) if self.anchor else self.uncertainty.root

    def line_gradient(self, design: Design) -> Floats:
        """Rows by each parameter of `line_root` but the intercept."""
        gradient = self.form.gradient(self.parameters, design)
        return np.column_stack([gradient, self.anchor.later_share(design)]) if self.anchor else gradient

    def line_variance(self, design: Design) -> Floats:
        """In units of sigma²: the leverage, for unweighted least squares."""
        return squared_lengths(self.line_gradient(design), self.line_root)

    def leverage(self, design: Design) -> Floats:
        """For diagnostics of the rows fitted. An anchored curve's misses are measured from its plain curve."""
        if self.anchor and self.region:
            return squared_lengths(design.x, self.region.root)
        return self.line_variance(design)

    def estimate(self, design: Design, line: Floats | None = None) -> Floats:
        """The mean. `line` saves working that out again."""
        line = self.line(design) if line is None else line
        line = line if self.floor is None else np.maximum(line, self.floor)
        mean = self.link.mean(line, self.bias.variance_at(line))
        if self.bias.per_leverage:
            mean = mean * np.exp(-self.bias.per_leverage * self.line_variance(design))
        return mean if self.bias.factor == 1 else mean * self.bias.factor

    def row_values(
        self, design: Design, line: Floats, estimate: Floats, line_variance: Floats, weights: Floats | None
    ) -> RowValues:
        """What the error model needs. Rows without `weights` have the mean weight."""
        weight = weights if weights is not None else self.weighting.mean if self.weighting else 1.0
        if self.anchor:
            weight = 1 / self.anchor.variance(design, self.relative_weights(weights))
        sigma, df = self.uncertainty.sigma, self.uncertainty.df
        return RowValues(self.link, line, estimate, line_variance, weight, 1.0 if sigma is None else sigma, df)

    def relative_weights(self, weights: Floats | None) -> Floats | float:
        return weights / self.weighting.mean if weights is not None and self.weighting else 1.0


# The models that priors cite, by what the priors call them.
References = Mapping[str, FittedModel]
