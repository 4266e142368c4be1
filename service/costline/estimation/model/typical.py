"""The typical item: what an estimate is explained against, and where a chart holds the other inputs."""

from collections.abc import Callable, Sequence

import numpy as np

from costline.estimation.arrays import Floats, scattered
from costline.estimation.model.fitted import FittedModel
from costline.estimation.terms.design import Factor, Input, Operation

_ROWS_FOR_A_MEDIAN = 5_000
_UNDO: dict[Operation, Callable[[float], float]] = {
    "none": lambda x: x,
    "log": np.exp,
    "sqrt": np.square,
    "fourth_root": lambda x: np.power(x, 4),
    "inverse": np.reciprocal,
}


def typical_of_rows(inputs: Sequence[Input], values: Floats) -> Floats:
    """Each input's median or commonest category. `values` is inputs by rows."""
    values = values.take(scattered(values.shape[1], _ROWS_FOR_A_MEDIAN), axis=1)
    # An observed value keeps a switch at 0 or 1, and pairs a lot's ends, since lots never overlap.
    place = (values.shape[1] - 1) // 2
    middle = np.partition(values, place, axis=1)[:, place].copy()
    for index, known in enumerate(inputs):
        if known.type == "category":
            middle[index] = np.bincount(values[index].astype(np.intp)).argmax()
    return middle


@np.errstate(all="ignore")
def typical_item(model: FittedModel) -> Floats:
    """One item's inputs, as a column. NaN where a published equation suggests no value."""
    if model.typical is not None:
        return model.typical[:, None].copy()
    # A published equation has no rows, and a model stored by 0.1.0 kept only its terms' means.
    means: list[dict[Factor, float]] = [{} for _ in model.terms.inputs]
    for term, mean in zip(model.terms.terms, model.center.tolist(), strict=True):
        factor = term.factors[0]
        if len(term.factors) == 1 and factor.power == 1 and not factor.knots and (model.has_center or factor.center):
            means[factor.input][factor] = mean + factor.center
    item = np.array(list(map(_from_means, model.terms.inputs, means)), dtype=float)[:, None]
    if model.terms.has_lots:
        item[:2, 0] = _lot_from_means(means[0]) if model.terms.inputs[0].max else np.nan
    for factor in (factor for term in model.terms.terms for factor in term.factors):
        # A stated range may reach where its own log or inverse is undefined.
        if not np.isfinite(factor.base(item)).all():
            item[factor.input] = np.nan
    return item


def baseline_item(model: FittedModel) -> Floats:
    """The typical item, with any input that nothing is known of at 0, or at 1 where it is logged or inverted."""
    item = typical_item(model)
    unknown = np.isnan(item[:, 0])
    if not unknown.any():
        return item
    item[unknown] = 0
    for factor in (factor for term in model.terms.terms for factor in term.factors):
        if unknown[factor.input] and factor.domain and factor.domain.refuses(np.zeros(1)).any():
            item[factor.input] = 1
    if model.terms.has_lots and unknown[:2].any():
        item[:2] = 1
    return item


def _from_means(known: Input, means: dict[Factor, float]) -> float:
    if known.type == "category":
        return _commonest_level(known, means)
    undone = (_UNDO[one.transform](mean) - one.shift for one, mean in means.items() if one.transform in _UNDO)
    value = next(undone, np.array([known.min, known.max], dtype=float).mean())
    if known.type != "number":
        # A switch is off or on, and a date must be a whole day, as the start of a year is.
        return float(np.clip(round(value), known.min, known.max))
    # Twelve digits give a stated center back as it was written.
    return float(f"{value:.12g}")


def _commonest_level(known: Input, means: dict[Factor, float]) -> int:
    shares = np.full(len(known.levels), np.nan)
    for factor, mean in means.items():
        if factor.level is None:
            return round(mean)
        shares[factor.level] = mean
    without_a_term = np.isnan(shares)
    shares[without_a_term] = (1 - np.nansum(shares)) / max(1, without_a_term.sum())
    return int(shares.argmax())


def _lot_from_means(means: dict[Factor, float]) -> tuple[int, int]:
    usual = {factor.transform: float(np.exp(mean)) for factor, mean in means.items() if factor.is_logged}
    size = max(1, round(usual.get("lot_size", 1)))
    first = max(1, round(usual["unit"] - (size - 1) / 2))
    return first, first + size - 1
