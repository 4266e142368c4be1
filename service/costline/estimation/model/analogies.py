"""The past projects nearest to a new item, and what each would have cost with the item's inputs."""

from dataclasses import dataclass

import numpy as np

from costline.columns import ColumnSource
from costline.estimation.arrays import Floats, Ints, pieces, scattered
from costline.estimation.model.contributions import contributor_of, moves
from costline.estimation.model.fitted import FittedModel
from costline.estimation.model.typical import baseline_item
from costline.estimation.results.observations import Observations
from costline.estimation.terms.columns_read import input_values
from costline.estimation.terms.design import Factor

ROWS_FOR_A_SPREAD = 5_000


@dataclass(frozen=True)
class Analogy:
    # Counted from 1.
    row: int
    label: str | None
    # In the order of the model's inputs. A category is an index into its levels.
    values: Floats
    # For a yes/no target, 1 for the class modelled, else 0.
    actual: float
    # 0 for the same inputs, and about 1 for two of the past projects picked at random.
    distance: float
    # None for a yes/no target, and where a ratio of estimates has no meaning.
    adjusted: float | None


@np.errstate(all="ignore")
def analogies(model: FittedModel, source: ColumnSource, training_rows: Ints, item: Floats, count: int) -> list[Analogy]:
    """Nearest first. `item` is one column of inputs, which the model must be able to estimate."""
    inputs, width = model.terms.inputs, 8 * (len(model.terms.inputs) + 1)
    sample = training_rows[scattered(len(training_rows), ROWS_FOR_A_SPREAD)]
    ruler = _Distance(model, input_values(source, inputs, sample))
    blocks = (input_values(source, inputs, training_rows[rows]) for rows in pieces(len(training_rows), width))
    distances = np.concatenate([ruler.distances(values, item) for values in blocks])
    nearest = np.sort(np.argsort(distances, kind="stable")[:count])
    seen, names = Observations.of(model, source, training_rows[nearest]), source.row_names
    design = model.terms.design(item)
    # A past lot's miss already holds what an anchored curve adds for later units, so the plain line is used.
    adjusted = _adjusted(seen, model.estimate(design, model.form.line(model.parameters, design)).item())
    found = [
        Analogy(
            row=row,
            label=names[row - 1] if names else None,
            values=seen.values[:, place],
            actual=float(seen.actual[place]),
            distance=float(distances[nearest[place]]),
            adjusted=float(adjusted[place]) if np.isfinite(adjusted[place]) else None,
        )
        for place, row in enumerate(seen.row_numbers.tolist())
    ]
    return sorted(found, key=lambda one: one.distance)


class _Distance:
    """Euclidean distance between items, with each input measured by its effect on the estimate."""

    def __init__(self, model: FittedModel, past: Floats) -> None:
        self._model = model
        self._influence = moves(model, past, baseline_item(model)).std(axis=1)
        self._between_any_two = float(np.sqrt(2 * self._influence @ self._influence)) or 1.0
        # Each input on the scale of its first term, with its spread there.
        self._scales: dict[int, tuple[Factor, float]] = {}
        for factor in (factor for term in model.terms.terms for factor in term.factors):
            if (place := contributor_of(model.terms, factor.input)) not in self._scales:
                self._scales[place] = factor, float(factor.base(past).std()) or np.inf

    def distances(self, values: Floats, item: Floats) -> Floats:
        apart = np.abs(moves(self._model, values, item))
        for place, (factor, spread) in self._scales.items():
            # Two categories that cost alike, or the two sides of a curve's peak, are still unlike.
            if factor.level is None:
                gap = np.abs(factor.base(values) - factor.base(item)) / spread
            else:
                gap = (values[factor.input] != item[factor.input]).astype(float)
            apart[place] = np.maximum(apart[place], gap * self._influence[place])
        return np.linalg.norm(apart / self._between_any_two, axis=0)


def _adjusted(seen: Observations, estimate: float) -> Floats:
    """Scales each project's cost to the item: by ratio if the model's errors are percentages, else by difference."""
    if seen.model.classes:
        return np.full(len(seen.actual), np.nan)
    if not seen.model.misses_by_shares:
        return seen.actual + (estimate - seen.estimate)
    change = estimate / seen.estimate
    return np.where(change > 0, seen.actual * change, np.nan)
