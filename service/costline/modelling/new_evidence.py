"""Refuses a model as a prior where it would count the same projects twice."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from costline.errors import FieldPath, Refusal
from costline.estimation.fit import Fit
from costline.estimation.sample.matching import TablePair
from costline.modelling.fitting import priors_of
from costline.specs.fitting import ComparisonSpec, FitSpec
from costline.specs.priors import ModelPrior, Prior, UpdateRequest

Spec = UpdateRequest | FitSpec | ComparisonSpec


def require_new_evidence(fit: Fit, spec: Spec, find: Callable[[str], Fit]) -> None:
    """`fit` has the projects that the spec's priors are weighed against. `find` gives a model that one cites."""
    for path, priors in _lists_of_priors(spec):
        counted = [fit]
        for index, prior in enumerate(priors):
            if isinstance(prior, ModelPrior):
                cited = find(prior.model)
                if any(_is_same_evidence(one, cited) for one in counted):
                    raise Refusal(
                        "invalid_prior",
                        f"'{cited.document.name[:100]}' rests on projects that are counted here already, so it is no "
                        "new evidence, and would make the intervals too narrow. Choose a model of other projects.",
                        path=(*path, "priors", index, "model_id"),
                    )
                counted.append(cited)


def _lists_of_priors(spec: Spec) -> Iterator[tuple[FieldPath, Sequence[Prior]]]:
    if isinstance(spec, UpdateRequest):
        yield (), spec.priors
    elif isinstance(spec, FitSpec):
        yield ("method",), priors_of([spec.method])
    else:
        for index, candidate in enumerate(spec.candidates or ()):
            yield ("candidates", index, "method"), priors_of([candidate.method])


def _is_same_evidence(one: Fit, other: Fit) -> bool:
    """Whether most of either's projects are the other's too, with the same cost and inputs."""
    if not (one.table and other.table):
        # Without the rows, only the very same equation can be recognised.
        first, second = one.model, other.model
        return np.array_equal(first.parameters, second.parameters) and np.array_equal(first.center, second.center)
    columns = list(dict.fromkeys(one.columns_read))
    if not other.table.has(one.model.target):
        return False
    tables = TablePair(one.table, other.table, columns, other.table.names)
    there = tables.match(one.model.target).later
    rows = one.train[np.isin(there[one.train], other.train)]
    shared = np.count_nonzero(~tables.differ(columns, rows, there[rows]))
    return 2 * int(shared) > min(len(one.train), len(other.train))
