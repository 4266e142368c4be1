"""Finds how a model's coefficients would give one project's cost away."""

from collections.abc import Iterator

import numpy as np

from costline.errors import quoted
from costline.estimation.arrays import Floats
from costline.estimation.fit import Fit, evidence_in
from costline.estimation.results.observations import Observations

# With fewer residual degrees of freedom, sigma and the metrics are enough equations to solve for every miss.
_LEAST_DF = 3
# At this leverage a row's fitted value is within a thirtieth of sigma of its cost.
_FULL_LEVERAGE = 0.999
_ALL_THE_WEIGHT = 0.99
_ROUNDING = 1e-9


@np.errstate(all="ignore")
def disclosures(fit: Fit) -> list[str]:
    """A sentence for each cause. They name columns and levels, which the file holds anyway, and never a project."""
    found = [cause for document in fit.lineage if document.origin for cause in document.origin.discloses]
    if fit.model.anchor:
        found.append("An anchored curve goes on from its last lot, so it gives that lot's cost.")
    priors = (pair for document in fit.lineage for pair in evidence_in(document))
    if any(prior.kind == "analogy" and evidence.weight > _ALL_THE_WEIGHT for prior, evidence in priors):
        found.append("An analogy has nearly all the weight, so the model's estimate for it is its cost.")
    if fit.table:
        found += _of_rows(Observations.of(fit.model, fit.table, fit.train))
    return list(dict.fromkeys(found))


def _of_rows(train: Observations) -> Iterator[str]:
    rows, (leverage, rank) = len(train.actual), _leverage_and_rank(train)
    if rows - rank < _LEAST_DF:
        yield f"With only {rows} rows for its coefficients, the costs can be worked back from them and the errors."
    elif np.abs(train.actual - train.estimate).max() <= _ROUNDING * np.abs(train.actual).max():
        yield "The model fits its projects exactly, so its estimates for them are their costs."
    elif (alone := np.flatnonzero(leverage > _FULL_LEVERAGE)).size:
        yield from list(_lone_values(train, alone.tolist())) or [
            "One project alone decides a coefficient, as in an interaction or far outside the others' range, "
            "so the model's estimate for it is its cost."
        ]


def _leverage_and_rank(train: Observations) -> tuple[Floats, int]:
    """Those of plain least squares, whatever the method, since a known penalty or prior can be undone."""
    model = train.model
    x = train.design.x[:, ~model.terms.is_fixed]
    if model.intercept:
        x = np.column_stack([np.ones(len(x)), x - x.mean(axis=0)])
    if train.weights is not None:
        x *= np.sqrt(train.weights)[:, None]
    x /= np.maximum(np.linalg.norm(x, axis=0), np.finfo(float).tiny)
    directions, sizes, _ = np.linalg.svd(x, full_matrices=False)
    basis = directions[:, sizes > _ROUNDING]
    return np.vecdot(basis, basis), basis.shape[1] + len(model.form.own_parameters)


def _lone_values(train: Observations, alone: list[int]) -> Iterator[str]:
    for known, values in zip(train.model.terms.inputs, train.values, strict=True):
        distinct, counts = np.unique(values, return_counts=True)
        lone = np.intersect1d(distinct[counts == 1], values[alone])
        if lone.size and known.type == "category":
            levels = quoted([known.levels[int(code)] for code in lone])
            yield f"In '{known.name}', the level {levels} has one row, so its coefficient gives that project's cost."
        elif lone.size and len(distinct) == 2:
            yield f"Only one row differs from the rest in '{known.name}', so its coefficient gives that project's cost."
