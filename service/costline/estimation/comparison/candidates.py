"""The default candidates for a dataset. They are kept few, since each is another chance to win by luck."""

from collections.abc import Iterator

import numpy as np

from costline.estimation.forms import FORMS
from costline.estimation.sample.rows import FitSample
from costline.estimation.sample.targets import has_costs_among_zeros
from costline.estimation.terms.columns_read import columns_of, parts_of, with_parts_changed
from costline.estimation.terms.transforms import shift_for_zeros
from costline.estimation.terms.years import holds_years
from costline.specs.fitting import (
    Candidate,
    ColumnPredictor,
    Constrained,
    FormName,
    Lots,
    Predictor,
)

# Splines wait for this many rows for each coefficient, and this many distinct values for each degree of freedom.
_ROWS_TO_CURVE, _ROWS_TO_CURVE_LOGISTIC = 30, 12
_VALUES_PER_DEGREE = 4
_MOST_CURVED_TERMS = 60
# Among this many predictors, some are likely to be idle, and dropping them can beat shrinking them.
_PREDICTORS_TO_SELECT = 20


def suitable_candidates(
    sample: FitSample, predictors: list[Predictor], lots: Lots | None, binary: bool, form: FormName | None
) -> list[Candidate]:
    """In the one `form`, if that is given."""
    variants = PredictorVariants(sample, predictors)
    if lots:
        found = _learning_curves(variants.in_form("power"), lots)
    else:
        found = _logistic(variants) if binary else _regressions(variants, form)
    return [one for one in found if form in (None, one.form)]


class PredictorVariants:
    """The spec's predictors, and their variants (logged, shifted, splined) that the data's values allow."""

    def __init__(self, sample: FitSample, predictors: list[Predictor]) -> None:
        self.given, self._train, self._used = predictors, sample.train, np.append(sample.train, sample.test)
        self._columns = columns_of(sample.source, predictors, None)
        self._least = {
            name: column.values[self._used].min() for name, column in self._columns.items() if column.type == "number"
        }
        self.terms = sum(max(1, len(column.labels) - 1) for column in self._columns.values())
        self.rows_per_coefficient = len(sample.train) / (self.terms + 1)
        self.positive_target = sample.target.type == "number" and bool(sample.target.values[self._used].min() > 0)
        self.target_has_zeros = (
            sample.target.type == "number"
            and bool(sample.target.values[self._used].min() == 0)
            and has_costs_among_zeros(sample.target, sample.train)
        )
        self.has_bounds = any(isinstance(one, Constrained) and one.has_constraint and one.bounds for one in predictors)
        self.has_pools = any(part.pool for one in predictors for part in parts_of(one))

    def _distinct(self, name: str) -> int:
        column = self._columns[name]
        return len(np.unique(column.values[self._used[:2000]])) if column.type in ("number", "date") else 0

    def _transformable(self, part: str | ColumnPredictor, form: FormName) -> str | ColumnPredictor:
        """A driver with zeros is shifted before its log: left raw in an exponent, it would explode on a large item."""
        own = ColumnPredictor(column=part) if isinstance(part, str) else part
        least, values = self._least.get(own.column, 1), self._columns[own.column].values
        if own.transform or own.shift or least > 0 or (least == 0 and FORMS[form].transform != "log"):
            return part
        is_switch = bool(np.isin(values[self._used], (0, values[self._used].max())).all())
        if least < 0 or is_switch or not values[self._train].any():
            return own.model_copy(update={"transform": "none"})
        return own.model_copy(update={"shift": shift_for_zeros(values[self._train])})

    def in_form(self, form: FormName) -> list[Predictor]:
        if FORMS[form].transform == "none":
            return self.given
        return with_parts_changed(self.given, lambda part: self._transformable(part, form))

    def logged(self) -> list[Predictor]:
        return [
            ColumnPredictor(column=one, transform="log") if isinstance(one, str) and self._is_a_size(one) else one
            for one in self.given
        ]

    def _is_a_size(self, name: str) -> bool:
        least, column = self._least.get(name, 0), self._columns[name]
        return least > 0 and not holds_years(column, least, column.values[self._used].max())

    def curved(self, form: FormName, degree: int, rows_needed: int) -> list[Predictor] | None:
        """Splines, which stay straight beyond the data, where there are rows enough."""
        if self.rows_per_coefficient < rows_needed or self.terms * degree > _MOST_CURVED_TERMS:
            return None
        straight = self.in_form(form)
        bent = [
            parts_of(one)[0].model_copy(update={"spline": degree})
            if isinstance(given, str) and self._distinct(given) >= _VALUES_PER_DEGREE * degree
            else one
            for given, one in zip(self.given, straight, strict=True)
        ]
        return bent if bent != straight else None


def _candidate(form: FormName, method: object, predictors: list[Predictor], **more: object) -> Candidate:
    return Candidate.model_validate({"form": form, "method": method, "predictors": predictors, **more})


def _usual_forms(variants: PredictorVariants) -> list[FormName]:
    if variants.positive_target:
        return ["linear", "power", "square_root", "fourth_root"]
    return ["linear", "power", "square_root"] if variants.target_has_zeros else ["linear"]


def _regressions(variants: PredictorVariants, only: FormName | None) -> Iterator[Candidate]:
    if only and "least_squares" not in FORMS[only].methods:
        yield from (_candidate(only, method, variants.in_form(only)) for method in ("mupe", "zmpe", "nls"))
        return
    forms = [only] if only else _usual_forms(variants)
    interval = "by_size" if variants.positive_target or variants.target_has_zeros else None
    for form in forms:
        predictors = variants.in_form(form)
        if variants.target_has_zeros and FORMS[form].link.multiplies:
            # Zero has no log, and MUPE takes none.
            yield _candidate(form, "mupe", predictors, interval=interval)
            continue
        if form == "linear":
            yield _candidate(form, "ols", predictors)
        # One slope has no others to be shrunk with, and keeps its standard error.
        if (interval or form != "linear") and (form in ("power", only) or variants.terms <= 1):
            name = "linear ols, by size" if form == "linear" else None
            yield _candidate(form, "ols", predictors, interval=interval, name=name)
        if variants.terms > 1:
            yield _candidate(form, "shrinkage", predictors, interval=interval)
        if (
            form in ("linear", "power")
            and len(predictors) >= _PREDICTORS_TO_SELECT
            and not (variants.has_bounds or variants.has_pools)
        ):
            yield _candidate(form, "lasso", predictors, interval=interval)
    # Splines would bend the one form that was asked for into another.
    form = "square_root" if "square_root" in forms else "linear"
    if not only and (curved := variants.curved(form, 3, _ROWS_TO_CURVE)):
        yield _candidate(form, "ols", curved, interval=interval, name=f"{form} ols with splines")


def _logistic(variants: PredictorVariants) -> Iterator[Candidate]:
    by_name = {"linear logistic": variants.given}
    if variants.logged() != variants.given:
        by_name["linear logistic on logs"] = variants.logged()
    for name, predictors in by_name.items():
        for l2 in (0.0, 0.01, 0.1):
            own = f"{name} with l2 {l2}" if l2 else name
            yield _candidate("linear", {"name": "logistic", "l2": l2}, predictors, name=own)
    if curved := variants.curved("linear", 2, _ROWS_TO_CURVE_LOGISTIC):
        yield _candidate("linear", "logistic", curved, name="linear logistic with 2-df splines")


def _learning_curves(predictors: list[Predictor], lots: Lots) -> Iterator[Candidate]:
    # A rate slope that the analyst fixed or bounded holds for every candidate.
    rates = [True] if lots.rate_slope else [False, True]
    for form in (name for name in FORMS if FORMS[name].takes_lots):
        for rate in rates:
            name = f"{form} anchored with rate" if rate else f"{form} anchored"
            yield _candidate(form, "anchored", predictors, name=name, lots=lots.model_copy(update={"rate": rate}))
