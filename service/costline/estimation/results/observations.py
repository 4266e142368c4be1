"""A model's inputs, actuals and estimates on the rows that it was fitted or tested on."""

from dataclasses import dataclass, replace
from typing import Self

from costline.columns import ColumnSource
from costline.estimation.arrays import Floats, Ints
from costline.estimation.model.fitted import FittedModel
from costline.estimation.results.residuals import Residuals
from costline.estimation.sample import targets
from costline.estimation.terms.columns_read import input_values
from costline.estimation.terms.design import Design


@dataclass(frozen=True)
class Observations:
    """`values` is inputs by rows. For a logistic model `actual` is 1 for the class modelled, else 0."""

    model: FittedModel
    row_numbers: Ints
    values: Floats
    design: Design
    actual: Floats
    estimate: Floats
    weights: Floats | None

    @classmethod
    def of(cls, model: FittedModel, source: ColumnSource, rows: Ints) -> Self:
        values, target = input_values(source, model.terms.inputs, rows), source.column(model.target)
        design = model.terms.design(values)
        actual = targets.outcomes(target, rows, model.classes) if model.classes else target.values[rows]
        weights = None
        if model.weighting:
            weights = targets.row_weights(source.column(model.weighting.column), rows, bool(model.classes))
        return cls(model, rows + 1, values, design, actual, model.estimate(design), weights)

    def under(self, model: FittedModel) -> Self:
        """The same rows, estimated by another model of the same terms."""
        return replace(self, model=model, estimate=model.estimate(self.design))

    def residuals(self, df: float) -> Residuals:
        """For the training rows, given the fit's residual degrees of freedom."""
        model, line = self.model, self.model.line(self.design)
        raw, line_variance = model.loss.residuals(model.link, self.actual, line), model.leverage(self.design)
        return Residuals(
            model.loss, model.link, line, raw, self.weights, line_variance, df, 1.0 if model.classes else None
        )
