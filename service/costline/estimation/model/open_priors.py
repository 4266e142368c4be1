"""Which priors a model can take. A prior needs some uncertainty of the model's own to be weighed against."""

from typing import NamedTuple

import numpy as np

from costline.estimation.model.fitted import FittedModel
from costline.estimation.results.coefficients import in_raw_powers


class OpenPriors(NamedTuple):
    kinds: list[str]
    # Those whose coefficients can move: not fixed, on a bound, or published with no standard error.
    terms: list[str]


def open_priors(model: FittedModel) -> OpenPriors:
    if not model.takes_priors:
        return OpenPriors([], [])
    root, formal = model.uncertainty.root * model.uncertainty.unit, model.uncertainty.formal
    level = bool((np.append(float(model.intercept), model.center) @ root).any())
    moves = (np.count_nonzero(in_raw_powers(model, np.eye(len(root)))[1:] @ root, axis=1) > 0) & ~model.is_held
    terms = [name for name, is_free in zip(model.terms.names, moves, strict=True) if is_free and formal]
    is_open = {
        "analogy": level if model.intercept else bool(terms),
        "level": level and model.has_center,
        "coefficient": bool(terms),
        "model": formal and bool(root.any()) and not model.terms.has_splines,
    }
    return OpenPriors([kind for kind in is_open if is_open[kind]], terms)
