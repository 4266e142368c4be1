"""Refuses a model as a prior where it would count the same projects twice, or is in other money."""

from collections.abc import Callable, Iterator, Sequence, Sized
from itertools import product, starmap

import numpy as np

from costline.errors import FieldPath, Refusal, listing
from costline.estimation.error_models.spread import quantile
from costline.estimation.fit import Fit, priors_in
from costline.estimation.model.fitted import FittedModel
from costline.estimation.results.observations import Observations
from costline.estimation.sample.matching import TablePair
from costline.estimation.sample.meanings import MoneyChange, money_changes, money_of
from costline.modelling.fitting import models_cited, priors_of
from costline.specs.fitting import ComparisonSpec, FitSpec
from costline.specs.priors import ModelPrior, Prior, UpdateRequest

Spec = UpdateRequest | FitSpec | ComparisonSpec
# Independent projects miss their models independently. Rows with the same inputs are taken for the same projects if
# their misses correlate at this p-value. Rows paired only by name or order need misses as alike as one factor leaves.
_SIGNIFICANCE, _ALL_BUT_IDENTICAL = 0.001, 0.999


@np.errstate(all="ignore")
def require_new_evidence(fit: Fit, spec: Spec, find: Callable[[str], Fit]) -> None:
    """`fit` has the projects that the spec's priors are weighed against. `find` gives a model that one cites."""

    def with_its_priors(own: Fit) -> list[FittedModel]:
        names = models_cited(prior for document in own.lineage for prior in priors_in(document))
        return [own.model, *(own.references.get(name) or find(name).model for name in names)]

    for path, priors in _lists_of_priors(spec):
        fits, models = [fit], with_its_priors(fit) if isinstance(spec, UpdateRequest) else []
        for index, prior in enumerate(priors):
            if not isinstance(prior, ModelPrior):
                continue
            cited = find(prior.model)
            name, added = f"'{cited.document.name[:100]}'", with_its_priors(cited)
            field = (*path, "priors", index, "model_id")
            if any(starmap(_is_same_equation, product(models, added))) or any(
                _share_projects(one, cited) for one in fits
            ):
                raise Refusal(
                    "invalid_prior",
                    f"{name} rests on projects that are counted here already, so it is no new evidence, and would "
                    "make the intervals too narrow. Choose a model of other projects.",
                    path=field,
                )
            if changes := _in_other_money(cited, fit):
                message = f"{name} is in other money: {listing(changes)}. Fit both models in the same money."
                raise Refusal("invalid_prior", message, path=field)
            fits.append(cited)
            models += added


def _lists_of_priors(spec: Spec) -> Iterator[tuple[FieldPath, Sequence[Prior]]]:
    if isinstance(spec, UpdateRequest):
        yield (), spec.priors
    elif isinstance(spec, FitSpec):
        yield ("method",), priors_of([spec.method])
    else:
        for index, candidate in enumerate(spec.candidates or ()):
            yield ("candidates", index, "method"), priors_of([candidate.method])


def _in_other_money(cited: Fit, fit: Fit) -> list[MoneyChange]:
    theirs = money_of(cited.document)
    theirs[fit.document.target] = theirs.pop(cited.document.target)
    return [change for change in money_changes(theirs, money_of(fit.document)) if change.is_certain]


def _is_same_equation(one: FittedModel, other: FittedModel) -> bool:
    return np.array_equal(one.parameters, other.parameters) and np.array_equal(one.center, other.center)


def _has_same_inputs(one: FittedModel, other: FittedModel) -> bool:
    """Without the rows: other projects would not have the same means and the same greatest leverage."""
    if not (one.region and other.region and 0 < len(one.center) == len(other.center)):
        return False
    first, second = (
        np.append(np.sort(one.center), one.region.limit),
        np.append(np.sort(other.center), other.region.limit),
    )
    return np.allclose(first, second, rtol=1e-9, atol=0)


def _share_projects(one: Fit, other: Fit) -> bool:
    """Whether most of either's projects are the other's too, even with their costs inflated or converted."""
    if not (one.table and other.table):
        return _is_same_equation(one.model, other.model) or _has_same_inputs(one.model, other.model)
    target, inputs = one.model.target, [known.name for known in one.model.terms.distinct_inputs]
    tables = TablePair(one.table, other.table, [target, *inputs], other.table.names)
    there = tables.match(target).later
    rows = one.train[np.isin(there[one.train], other.train)]

    def are_most(rows: Sized) -> bool:
        return 2 * len(rows) > min(len(one.train), len(other.train))

    if not are_most(rows):
        return False
    alike = rows[~tables.differ(inputs, rows, there[rows])]
    # Two suppliers may quote for the same quantities, so equal inputs need an equal cost or name too.
    for name in filter(None, (target, one.table.label)):
        pair = TablePair(one.table, other.table, [name], other.table.names)
        if other.table.has(name) and are_most(alike[~pair.differ([name], alike, there[alike])]):
            return True
    if (df := len(rows) - len(one.model.parameters) - 1) < 1:
        return False
    # `Observations` takes rows in ascending order.
    own, theirs = (
        Observations.of(one.model, one.table, rows),
        Observations.of(other.model, other.table, np.sort(there[rows])),
    )
    correlation = np.corrcoef(own.residuals(df).raw[there[rows].argsort()], theirs.residuals(df).raw)[0, 1]
    inputs_tell_rows_apart = inputs and are_most(alike) and are_most(np.unique(own.values.T, axis=0))
    t = quantile(1 - _SIGNIFICANCE, df)
    return bool(correlation > (t / np.hypot(t, df**0.5) if inputs_tell_rows_apart else _ALL_BUT_IDENTICAL))
