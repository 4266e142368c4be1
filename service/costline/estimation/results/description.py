"""The equation, coefficients, statistics and metrics of any model: fitted, updated or published."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from costline.documents.details import Details, PriorDetails
from costline.documents.models import Coefficient, Metrics, Scores, Statistics
from costline.errors import quoted
from costline.estimation.arrays import Floats, run_both
from costline.estimation.model.equation import equation_text
from costline.estimation.model.fitted import FittedModel
from costline.estimation.results.coefficients import coefficient_table
from costline.estimation.results.observations import Observations
from costline.estimation.results.residuals import Residuals
from costline.estimation.results.statistics import fit_statistics
from costline.estimation.validation.cross_validation import HeldOut
from costline.estimation.validation.metrics import Estimates, pinball_losses, score


@dataclass(frozen=True)
class Scored:
    """A model's estimates and residuals on its training, held-out and test rows."""

    train: Observations
    residuals: Residuals
    test: Observations | None
    # How many parameters adjusted R² counts.
    parameters: int
    held_out: HeldOut | None = None
    # In place of `held_out`: the later lots, as the earlier ones forecast them.
    forward: Estimates | None = None

    def _estimates(self, rows: Observations, line: Floats, estimate: Floats, line_variance: Floats) -> Estimates:
        model = self.train.model
        if model.classes:
            return Estimates(rows.actual, estimate)
        item, _ = model.errors.spreads(model.row_values(rows.design, line, estimate, line_variance, rows.weights))
        return Estimates(rows.actual, estimate, pinball_losses(rows.actual, item, self.train.actual.min()))

    @cached_property
    def cross_validated(self) -> Estimates | None:
        """Each row's interval is the model's own, about the row's held-out estimate and as wide as for a new row."""
        if not self.held_out:
            return self.forward
        line_variance = self.residuals.line_variance_when_left_out
        return self._estimates(self.train, self.held_out.line, self.held_out.estimate, line_variance)

    def metrics(self) -> Metrics:
        train, test, model = self.train, self.test, self.train.model

        def scores(own: Estimates | None) -> Scores | None:
            return score(own, self.parameters, bool(model.classes)) if own else None

        seen, held_out = run_both(
            lambda: scores(self._estimates(train, self.residuals.line, train.estimate, self.residuals.line_variance)),
            lambda: scores(self.cross_validated),
            len(train.actual),
        )
        if not test:
            return Metrics(train=seen, cv=held_out)
        tested = self._estimates(test, model.line(test.design), test.estimate, model.line_variance(test.design))
        return Metrics(train=seen, test=scores(tested), cv=held_out)


@dataclass(frozen=True)
class Inference:
    """Which tests are valid for the coefficients. By default none is, as for a prior or a published figure."""

    tests: bool = False
    # Plain least squares alone has an F test and a PRESS.
    exact: bool = False
    inflation: Floats | None = None
    # The parameters beyond double precision.
    precise: list[Fraction] | None = None
    details: Details = field(default_factory=Details)


@dataclass(frozen=True)
class Description:
    equation: str
    coefficients: list[Coefficient]
    statistics: Statistics
    metrics: Metrics
    details: Details


def describe(model: FittedModel, scored: Scored | None, inference: Inference) -> Description:
    """A published equation has no rows to be `scored` on."""
    statistics, metrics = Statistics(sigma=model.uncertainty.sigma, df=model.uncertainty.df), Metrics()
    if scored:
        of_the_fit = partial(fit_statistics, scored.train, scored.residuals, inference.exact)
        statistics, metrics = run_both(of_the_fit, scored.metrics, len(scored.train.actual))
    return Description(
        equation=equation_text(model, _typical_size(scored.train.actual) if scored else None),
        coefficients=coefficient_table(model, inference.tests, inference.inflation, inference.precise),
        statistics=statistics,
        metrics=metrics,
        details=with_derived_details(inference.details, model),
    )


def _typical_size(actual: Floats) -> float:
    probes = np.abs(actual[:: 1 + len(actual) // 1000])
    return float(np.median(probes) or np.abs(actual).mean())


def with_derived_details(details: Details, model: FittedModel) -> Details:
    return details.model_copy(update=_derived_details(model, isinstance(details, PriorDetails)))


def _derived_details(model: FittedModel, has_priors: bool) -> dict[str, Any]:
    """The details that follow from the model, whatever made it."""
    details = model.form.details(model.equation) | model.errors.details()
    if model.floor is not None:
        floor = np.array(model.floor)
        details["floor"] = float(model.link.mean(floor, model.bias.variance_at(floor)))
    published = model.region is None and model.form.is_straight
    if model.has_center and (has_priors or published):
        details["level"] = float(model.link.from_line(model.parameters[0] + model.center @ model.parameters[1:]))
    if dates := [known.name for known in model.terms.inputs if known.type == "date"]:
        details["dates"] = f"A date in {quoted(dates)} counts as a decimal year: 2 July 2024 is 2024.5."
    if model.classes:
        details["positive"] = model.classes[1]
    if model.loss.works_in_logs(model.link):
        details["bias_factor"] = model.bias.factor
    return details
