"""Gives a predictor the order that its column came with, unless the caller says otherwise."""

from collections.abc import Mapping
from typing import Any, TypeVar

from costline.columns import Names
from costline.specs.checking import validated
from costline.specs.fitting import Candidate, ColumnPredictor, ComparisonSpec, FitSpec, InteractionPredictor, Predictor

Spec = TypeVar("Spec", FitSpec, ComparisonSpec, Candidate)


def rated(spec: Spec, ratings: Mapping[str, list[Any]]) -> Spec:
    """`ratings` has the levels of some columns, lowest first."""
    if not ratings or spec.predictors is None:
        return spec
    names = Names(ratings)

    def with_order(predictor: Predictor) -> Predictor:
        if isinstance(predictor, InteractionPredictor):
            return predictor.model_copy(update={"interaction": list(map(with_order, predictor.interaction))})
        own = ColumnPredictor(column=predictor) if isinstance(predictor, str) else predictor
        if not names.matches(own.column) or own.categorical is not None or own.asks_for_a_category:
            return predictor
        return validated(
            ColumnPredictor, own.model_dump(exclude_unset=True) | {"order": ratings[names.column(own.column)]}
        )

    update: dict[str, Any] = {"predictors": list(map(with_order, spec.predictors))}
    if isinstance(spec, ComparisonSpec) and spec.candidates:
        update["candidates"] = [rated(candidate, ratings) for candidate in spec.candidates]
    return spec.model_copy(update=update)
