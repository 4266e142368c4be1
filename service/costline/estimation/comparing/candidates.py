"""The candidates that suit a dataset, when the request names none."""

from collections.abc import Iterator, Sequence

import numpy as np

from costline.columns import Column
from costline.estimation.binding import columns_of
from costline.estimation.sample import Sample
from costline.schemas.fitting import (
    Candidate,
    ColumnPredictor,
    FormName,
    InteractionPredictor,
    Lots,
    Predictor,
)

_ROWS_PER_CURVED_TERM = 15
_VALUES_TO_CURVE = 8
# Iterative and stepwise fits grow faster than the rest with the number of terms, and gain little there.
_MOST_TERMS_TO_ITERATE = 60


def _candidate(form: FormName, method: object, predictors: Sequence[Predictor], name: str | None = None) -> Candidate:
    return Candidate.model_validate({"name": name, "form": form, "method": method, "predictors": predictors})


def suitable_candidates(
    sample: Sample, predictors: list[Predictor], lots: Lots | None, binary: bool
) -> list[Candidate]:
    if lots:
        return list(_learning_curves(_Predictors(sample, predictors).loggable(), lots))
    choices = _Predictors(sample, predictors)
    return list(_logistic(choices) if binary else _regressions(choices))


class _Predictors:
    """The request's predictors, and the ways of rewriting them that their values allow."""

    def __init__(self, sample: Sample, predictors: list[Predictor]) -> None:
        self.given, self.rows = predictors, len(sample.train)
        self._used = np.append(sample.train, sample.test)
        self._columns = columns_of(sample.source, predictors, None)
        self.terms = sum(max(1, len(column.labels) - 1) for column in self._columns.values())
        self.positive_target = self._is_positive(sample.target)
        self._positive = {name for name, column in self._columns.items() if self._is_positive(column)}
        self.any_logged = any(isinstance(predictor, str) and predictor in self._positive for predictor in predictors)

    def _is_positive(self, column: Column) -> bool:
        return column.type == "number" and bool(column.values[self._used].min() > 0)

    def _distinct(self, name: str) -> int:
        column = self._columns[name]
        return len(np.unique(column.values[self._used[:2000]])) if column.type in ("number", "date") else 0

    def _unlogged_if_need_be(self, part: str | ColumnPredictor) -> str | ColumnPredictor:
        own = ColumnPredictor(column=part) if isinstance(part, str) else part
        column = self._columns[own.column]
        if own.transform or own.column in self._positive or column.type != "number":
            return part
        return own.model_copy(update={"transform": "none"})

    def loggable(self) -> list[Predictor]:
        """For the forms that take logs: a column with a zero or negative value stays as it is."""
        mains = {one if isinstance(one, str) else getattr(one, "column", None) for one in self.given}
        return [
            InteractionPredictor(
                interaction=[
                    part if isinstance(part, str) and part in mains else self._unlogged_if_need_be(part)
                    for part in one.interaction
                ]
            )
            if isinstance(one, InteractionPredictor)
            else self._unlogged_if_need_be(one)
            for one in self.given
        ]

    def logged(self) -> list[Predictor]:
        return [
            ColumnPredictor(column=one, transform="log") if isinstance(one, str) and one in self._positive else one
            for one in self.given
        ]

    def curved(self, predictors: list[Predictor]) -> list[Predictor] | None:
        """Splines, which stay straight beyond the data, where there are rows enough."""
        bent = {one for one in predictors if isinstance(one, str) and self._distinct(one) >= _VALUES_TO_CURVE}
        if not bent or self.rows < _ROWS_PER_CURVED_TERM * (1 + self.terms + len(bent)):
            return None
        return [
            ColumnPredictor(column=one, spline=2) if isinstance(one, str) and one in bent else one for one in predictors
        ]


def _regressions(choices: _Predictors) -> Iterator[Candidate]:
    tall = choices.rows > choices.terms + 3
    modest = tall and choices.terms <= _MOST_TERMS_TO_ITERATE
    forms: list[tuple[FormName, list[Predictor]]] = [("linear", choices.given)]
    if choices.positive_target:
        forms.append(("power", choices.loggable()) if choices.any_logged else ("exponential", choices.given))
    for form, predictors in forms:
        names = ["ols"] if tall or form == "linear" else []
        names += ["ridge", "lasso"] if choices.terms > 1 else []
        names += ["stepwise"] if modest and choices.terms > 1 else []
        names += ["pls"] if not tall and choices.terms > 2 else []
        names += ["mupe", "nls"] if modest and form != "linear" else []
        yield from (_candidate(form, name, predictors) for name in names)
        if modest and (curved := choices.curved(predictors)):
            yield _candidate(form, "ols", curved, f"{form} ols with splines")
    if choices.positive_target and choices.any_logged and tall:
        yield _candidate("exponential", "ols", choices.given)
        if choices.terms == 1 and choices.rows >= 10:
            yield _candidate("triad", "mupe", choices.given)


def _logistic(choices: _Predictors) -> Iterator[Candidate]:
    variants = [("", choices.given), *([(" on logs", choices.logged())] if choices.any_logged else [])]
    for suffix, predictors in variants:
        for l2 in (0.0, 0.01, 0.1):
            name = f"linear logistic{suffix}{f' with l2 {l2}' if l2 else ''}"
            yield _candidate("linear", {"name": "logistic", "l2": l2}, predictors, name)
    if curved := choices.curved(choices.given):
        yield _candidate("linear", "logistic", curved, "linear logistic with splines")


def _learning_curves(predictors: list[Predictor], lots: Lots) -> Iterator[Candidate]:
    for form in ("unit_curve", "cumulative_curve"):
        for rate in (False, True):
            for method in ("ols", "mupe"):
                candidate = _candidate(form, method, predictors, f"{form} {method}{' with rate' * rate}")
                yield candidate.model_copy(update={"lots": lots.model_copy(update={"rate": rate})})
