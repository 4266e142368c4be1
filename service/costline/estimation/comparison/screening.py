"""Sets aside the predictors that would stop a candidate: constant ones, and those that others determine."""

from collections.abc import Iterator, Sequence

import numpy as np

from costline.columns import ColumnSource
from costline.documents.common import Notice
from costline.errors import quoted
from costline.estimation.defaults import method_of
from costline.estimation.faults import codes, sole
from costline.estimation.problem import FitProblem
from costline.estimation.problem_builder import ProblemBuilder
from costline.estimation.terms.columns_read import columns_of, parts_of
from costline.specs.fitting import ColumnPredictor, FitSpec, Predictor
from costline.specs.methods import Ols

_CONSTANT = "has the same value, or none, in every row"


class SetAside:
    """Each predictor that was set aside and why, with the forms in which that was so, unless it was in all."""

    def __init__(self) -> None:
        self._forms: dict[tuple[str, str | None, str], dict[str, None]] = {}

    def __bool__(self) -> bool:
        return bool(self._forms)

    def add(self, name: str, column: str | None, why: str, form: str | None = None) -> None:
        self._forms.setdefault((name, column, why), {}).update({form: None} if form else {})

    def notices(self) -> Iterator[Notice]:
        for (name, column, why), forms in self._forms.items():
            where = " in the " + codes("form", list(forms)) + f" form{'s' if len(forms) > 1 else ''}" if forms else ""
            message = f"'{name}' was set aside" + where + f": it {why}."
            yield Notice(code="predictor_set_aside", message=message, column=column)


def without_empty_columns(
    source: ColumnSource, predictors: Sequence[Predictor], set_aside: SetAside
) -> list[Predictor]:
    """Drops constant columns and the rows' names, before rows are chosen, so that their gaps cost no rows."""
    useless = set()
    fixed = {one.column for one in predictors if isinstance(one, ColumnPredictor) and one.fixed is not None}
    rated = {part.column for one in predictors for part in parts_of(one) if part.order}
    for name, column in columns_of(source, predictors, None).items():
        if name not in fixed and not np.fmin.reduce(column.values, initial=np.inf) < np.fmax.reduce(
            column.values, initial=-np.inf
        ):
            useless.add(name)
            set_aside.add(column.name, column.name, _CONSTANT)
        elif column.name == source.label and column.type == "category" and name not in rated:
            useless.add(name)
            set_aside.add(column.name, column.name, "names the rows, so it says nothing of a new project")
    return [one for one in predictors if not useless or not any(part.column in useless for part in parts_of(one))]


def screened(builder: ProblemBuilder, spec: FitSpec, set_aside: SetAside) -> FitSpec:
    while True:
        # Shrinkage has a term for every level, and those depend on each other by design.
        plain = spec.model_copy(update={"method": Ols()}) if method_of(spec)[0].shrinks_levels else spec
        problem = builder.problem(*builder.resolved(plain))
        # A learning curve's own terms come before the predictors, and cannot be set aside.
        first = problem.lot_terms
        faults = {owner - first: why for owner, why in _faults(problem).items() if owner >= first}
        if not faults:
            return spec
        for index, why in faults.items():
            column = sole(builder.sample.source.column(part.column).name for part in parts_of(spec.predictors[index]))
            name = problem.terms.predictors[first + index].name
            set_aside.add(name, column, why, None if why == _CONSTANT else spec.form)
        kept = [one for index, one in enumerate(spec.predictors) if index not in faults]
        spec = spec.model_copy(update={"predictors": kept})


def _faults(problem: FitProblem) -> dict[int, str]:
    # A fixed coefficient needs no variation, and pooled levels may overlap other terms.
    terms = problem.terms
    problem = problem.keeping(np.flatnonzero(~terms.is_fixed & (~terms.pooled | problem.constant)))
    owners = problem.terms.owners
    if problem.constant.any():
        return {
            int(owners[index]): _CONSTANT
            if problem.constant[owners == owners[index]].all()
            else f"has a term, '{problem.terms.names[index]}', with the same value in every row"
            for index in np.flatnonzero(problem.constant)
        }
    if not problem.is_tall or problem.has_full_rank:
        return {}
    independent = problem.decomposition.independent()
    involved = np.unique(owners[problem.decomposition.dependent()]).tolist()
    # An interaction goes before its parts, which carry the main effects.
    parts = {part for owner in involved for part in problem.terms.predictors[owner].parts}
    # Prefer a predictor that takes nothing with it: a country, and not the cities within it.
    wholly = (
        owner
        for owner in reversed(involved)
        if owner not in parts and len(problem.decomposition.independent(owners != owner)) == len(independent)
    )
    owner = next(wholly, max(set(involved) - parts))
    others = [problem.terms.predictors[other].name for other in involved if other != owner]
    return {owner: f"follows exactly from {quoted(others) or 'the other terms'}"}
