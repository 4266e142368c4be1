"""Turns a spec and a sample into a `FitProblem`: builds the terms, and checks their values."""

from typing import Any

import numpy as np

from costline.errors import Refusal, within
from costline.estimation.arrays import Floats, Ints
from costline.estimation.defaults import method_of, with_defaults
from costline.estimation.faults import form_code, method_code, moved_to
from costline.estimation.forms import FORMS
from costline.estimation.links import IDENTITY
from costline.estimation.model.fitted import Classes
from costline.estimation.problem import FitProblem
from costline.estimation.sample import exclusions, targets
from costline.estimation.sample.checks import checked_design, refuse_overlaps, within_limits
from costline.estimation.sample.lot_totals import refuse_lot_totals
from costline.estimation.sample.rows import FitSample
from costline.estimation.terms.binding import Binder, Coding
from costline.estimation.terms.columns_read import columns_of, field_reading, input_values
from costline.estimation.terms.design import Design, Terms
from costline.limits import Limits
from costline.messages import option
from costline.progress import DesignSize, report_size
from costline.specs.fitting import ColumnPredictor, FitSpec
from costline.specs.methods import Logistic


class ProblemBuilder:
    """Caches the last problem, so consecutive candidates with the same terms share its factorisations."""

    def __init__(self, sample: FitSample, limits: Limits) -> None:
        self.sample, self._limits = sample, limits
        self._last: tuple[object, FitProblem] | None = None

    def resolved(self, request: FitSpec) -> tuple[FitSpec, Classes]:
        """With every default filled in, and each name as the table spells it."""
        spec, sample, classes = with_defaults(request), self.sample, None
        update: dict[str, Any] = {
            "target": sample.target.name,
            "weights": sample.weights and sample.weights.name,
            "validation": sample.validation,
            "exclude": exclusions.resolved(spec.exclude, sample.source),
        }
        if isinstance(spec.method, Logistic):
            classes = targets.two_classes(sample.target, np.append(sample.train, sample.test), spec.method.positive)
            update["method"] = spec.method.model_copy(update={"positive": classes[1]})
        return spec.model_copy(update=update), classes

    def problem(self, spec: FitSpec, classes: Classes = None) -> FitProblem:
        sample, rows = self.sample, self.sample.train
        form, (method, options) = FORMS[spec.form], method_of(spec)
        actual = self._actual(spec, rows, classes)
        has_powers = any(isinstance(part, ColumnPredictor) and part.polynomial for part in spec.predictors)
        has_levels = method.shrinks_levels and any(
            column.type == "category" for column in columns_of(sample.source, spec.predictors, None).values()
        )
        coding = Coding(
            transform=form.transform,
            intercept=spec.intercept,
            # Centring moves a constant into the intercept, and would change what a penalty means.
            centred=has_powers and spec.intercept and not form.own_parameters and not method.shrinks(options),
            about_average=has_levels,
            reserved=("intercept", *form.own_parameters),
        )
        key = (spec.form, spec.predictors, spec.lots, coding, classes)
        if self._last and self._last[0] == key:
            return self._last[1]
        self._last = None
        terms = Binder(sample.source, rows, self._limits, coding).bind(spec.predictors, spec.lots)
        report_size(DesignSize(len(rows), len(terms.inputs), len(terms.terms)))
        values = input_values(sample.source, terms.inputs, rows)
        terms = terms.with_knots_from(values)
        design = terms.design(values) if within_limits(terms) else self._checked_design(spec, terms, values, rows)
        if design.lots is not None:
            refuse_overlaps(design.lots, rows + 1)
            refuse_lot_totals(spec.target, terms, design, actual)
        problem = FitProblem(
            form=form,
            terms=terms,
            values=values,
            design=design,
            actual=actual,
            weights=targets.row_weights(sample.weights, rows, bool(classes)) if sample.weights else None,
            intercept=spec.intercept,
            folds=sample.folds,
            purpose="validated" if sample.validation.folds and sample.blocks is None else "unvalidated",
            limits=self._limits,
            lot_terms=len(terms.predictors) - len(spec.predictors),
        )
        self._last = key, problem
        return problem

    def _checked_design(self, spec: FitSpec, terms: Terms, values: Floats, rows: Ints) -> Design:
        try:
            return checked_design(terms, values, rows + 1)
        except Refusal as refusal:
            raise moved_to(refusal, *field_reading(refusal.path[0], self.sample.source, spec)) from None

    def _actual(self, spec: FitSpec, rows: Ints, classes: Classes) -> Floats:
        if classes:
            return targets.outcomes(self.sample.target, rows, classes)
        (method, _), link, must_be_positive = method_of(spec), FORMS[spec.form].link, None
        if method.loss.is_relative:
            must_be_positive = method_code(method.name) + " works in percentage errors"
        elif method.kind == "least_squares" and link is not IDENTITY:
            must_be_positive = "the " + form_code(spec.form) + f" form takes its {link.scale_name}"
        elif spec.interval == "by_size":
            must_be_positive = (
                "the interval " + option("interval", "by_size", "by_size") + " works in percentage errors"
            )
        target = self.sample.target
        or_zero = spec.interval == "by_size" and method.loss.fits_zeros(link)
        or_zero = or_zero and targets.has_costs_among_zeros(target, self.sample.train)
        with within("target"):
            return targets.quantities(target, rows, must_be_positive, or_zero)

    def test_rows(self, spec: FitSpec, terms: Terms, classes: Classes) -> tuple[Design, Floats] | None:
        """The held-out rows' design and targets, checked as the training rows were, if there are any."""
        rows = self.sample.test
        if not rows.size:
            return None
        design = self._checked_design(spec, terms, input_values(self.sample.source, terms.inputs, rows), rows)
        return design, self._actual(spec, rows, classes)
