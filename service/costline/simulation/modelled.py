"""An element whose cost is a model's, at inputs that may be uncertain."""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import NamedTuple, Self

import numpy as np

from costline.columns import Column, Names
from costline.data.tables import column_from_cells
from costline.errors import FieldPath, Refusal, listing, within
from costline.estimation.arrays import Floats, Ints, Mask, pieces
from costline.estimation.prediction.forecast import NamedModel
from costline.estimation.prediction.inputs import Items
from costline.estimation.sample.levels import recode
from costline.estimation.terms.design import Input
from costline.figures import as_typed
from costline.messages import option
from costline.progress import stoppable
from costline.simulation.distributions import Quantity, lognormal_factor
from costline.simulation.model_draws import ModelSources, Rows, score_count
from costline.simulation.model_inputs import values_of
from costline.simulation.sources import Identity, Source, Trials
from costline.simulation.values import Constant, Read, Value, ValueParser
from costline.specs.estimates import Element

# Inputs by rows.
_Cells = list[list[Column]]


class ElementDraws(NamedTuple):
    costs: Floats
    # The trials in which some row is outside what the model has seen.
    extrapolation: Mask


@dataclass
class ModelledElement:
    named: NamedModel
    # Inputs by rows. The weight comes last, where the element gives one.
    values: list[list[Value]]
    # Where the element states each of those.
    paths: list[list[FieldPath]]
    inputs: list[Input]
    row_count: int
    # Names that were given, and that the model does not read.
    unused: list[str]
    shared: ModelSources
    identity: Identity
    # A source for each row. Lots have one for them all.
    errors: slice
    # Set when the point estimate is worked out.
    at_point: Rows = field(init=False)

    @classmethod
    def of(
        cls, element: Element, identity: Identity, named: NamedModel, shared: ModelSources, parser: ValueParser
    ) -> Self:
        model, rows = named.forecaster.model, element.rows or [{}]
        if model.classes:
            message = "Its model estimates a chance, and not a cost. Give that as " + option("probability") + "."
            raise Refusal("invalid_request", message, path=("model",))
        given = list(dict.fromkeys(name for row in (element.inputs, *rows) for name in row))
        inputs = list(model.terms.inputs)
        if model.weighting and Names(given).matches(model.weighting.column):
            inputs.append(Input(model.weighting.column, "number"))
        found = [values_of(known, element, identity, rows, parser) for known in inputs]
        values, paths = [one[0] for one in found], [one[1] for one in found]
        needed = Names(known.name for known in inputs)
        unused = [name for name in given if not needed.matches(name)]
        error = Source(element.name, "error", ("error", *identity))
        errors = parser.sources.add_errors(error, 1 if model.terms.has_lots or not model.has_interval else len(rows))
        return cls(named, values, paths, inputs, len(rows), unused, shared, identity, errors)

    @property
    def has_lots(self) -> bool:
        return self.named.forecaster.model.terms.has_lots

    @property
    def has_separate_rows(self) -> bool:
        """Whether its rows are items that could as well be elements. Lots are parts of one production run."""
        return self.row_count > 1 and not self.has_lots

    @property
    def states_error(self) -> bool:
        return self.named.forecaster.model.has_interval

    def skewed_errors(self) -> dict[int, Quantity]:
        """By source, the factor by which each row's own error multiplies its cost. Empty where errors are amounts."""
        item, own = self.at_point.item, self.at_point.own
        if item is None or own is None or not item.link.multiplies or (self.has_lots and self.row_count > 1):
            return {}
        return dict(enumerate(map(lognormal_factor, own[:, 0]), self.errors.start))

    def values_in(self, row: int) -> list[Value]:
        return [by_row[row] for by_row in self.values]

    @property
    def width(self) -> int:
        """Roughly how many numbers one trial needs in memory."""
        model = self.named.forecaster.model
        return self.row_count * (len(self.inputs) + len(model.parameters) + score_count(model))

    @property
    def uncertain_cells(self) -> int:
        return sum(not isinstance(value, Constant) for row in self.values for value in row)

    @cached_property
    def _constant_forecast(self) -> Rows | None:
        """The one forecast that serves all trials. None unless every input is a constant."""
        if self.uncertain_cells:
            return None
        cells = [[value.column for value in row if isinstance(value, Constant)] for row in self.values]
        return self._forecast(cells, slice(0, 1))

    def at(self, trials: Trials, read: Read) -> ElementDraws:
        cells = (
            []
            if self._constant_forecast
            else [self._cells_of(place, trials, read) for place in range(len(self.inputs))]
        )
        if trials.scores is None:
            rows = self._constant_forecast or self._forecast(cells, slice(0, 1))
            if not trials.averages_events:
                self.at_point = rows
            return ElementDraws(rows.point, np.zeros(1, dtype=bool))
        of_model, errors = trials.scores[self.shared.scores], trials.scores[self.errors]
        if noise := trials.noise(self.identity):
            return self._drawn(cells, [of_model, errors], noise)
        return self._for_sensitivity(cells, [of_model, errors[:1]])

    def _cells_of(self, place: int, trials: Trials, read: Read) -> list[Column]:
        cells = []
        for value, path in zip(stoppable(self.values[place]), self.paths[place], strict=True):
            with within(*path):
                cells.append(value.at(trials, read))
        return cells

    def _for_sensitivity(self, cells: _Cells, scores: list[Floats]) -> ElementDraws:
        """Sensitivity trials move one source each, so only those that move this element's own are evaluated.

        The rest equal the last trial, which has every source at its median.
        """
        varying = [*scores[0], *scores[1], *(cell.values for row in cells for cell in row)]
        differs = reduce(np.logical_or, (values != values[-1] for values in stoppable(varying)))
        kept = np.append(np.flatnonzero(differs), -1)
        few = self._drawn(
            [[_select_trials(one, kept) for one in row] for row in cells], [one[..., kept] for one in scores]
        )
        places = np.full(len(differs), -1)
        places[kept[:-1]] = range(len(kept) - 1)
        return ElementDraws(few.costs[places], few.extrapolation[places])

    def _drawn(self, cells: _Cells, scores: list[Floats], noise: np.random.Generator | None = None) -> ElementDraws:
        """`scores` are the model's and the errors'."""
        certain, count = self._constant_forecast, scores[-1].shape[1]
        if not certain and all(len(cell.values) == 1 for row in cells for cell in row):
            certain = self._forecast(cells, slice(0, 1))
        draws = ElementDraws(np.empty(count), np.empty(count, dtype=bool))
        for part in pieces(count, self.row_count if certain else self.width):
            rows = certain or self._forecast_of_trials(cells, part)
            of_model, errors = (one[..., part] for one in scores)
            draws.costs[part] = rows.drawn_total(of_model, errors, noise)
            draws.extrapolation[part] = rows.extrapolation.any(axis=0)
        return draws

    def _forecast_of_trials(self, cells: _Cells, part: slice) -> Rows:
        try:
            return self._forecast(cells, part)
        except Refusal as refusal:
            if not refusal.rows:
                raise
            row, trial = divmod(refusal.rows[0] - 1, part.stop - part.start)
            first = slice(part.start + trial, part.start + trial + 1)
            reached = [
                f"{known.name} = {_in_words(_select_trials(column[row], first))}"
                for known, column in zip(self.inputs, cells, strict=True)
                if len(column[row].values) > 1
            ]
            # Forecast the first bad trial alone, so that the message numbers the element's rows and not the trials.
            with within(place=f"Its inputs can reach {listing(reached)}, so give them a narrower distribution"):
                self._forecast(cells, first)
            raise

    def _forecast(self, cells: _Cells, part: slice) -> Rows:
        forecaster, count = self.named.forecaster, part.stop - part.start
        model, columns = forecaster.model, {}
        for place, known in enumerate(self.inputs):
            typed = [_as_type(_select_trials(cell, part), known) for cell in stoppable(cells[place])]
            if model.terms.has_lots and place < 2:
                typed = list(map(_in_whole_units, typed, self.values[place]))
            columns[known.name] = _concatenated(known, typed, count)
        try:
            forecast = forecaster.predict(Items(lambda known: columns.get(known.name), self.row_count * count))
        except Refusal as refusal:
            # The model's path is an input's name, which the element may state in `inputs` or in a row.
            stated: dict[FieldPath, list[FieldPath]] = {
                (known.name,): paths for known, paths in zip(self.inputs, self.paths, strict=True)
            }
            paths = stated.get(refusal.path) if refusal.rows else None
            refusal.path = paths[(refusal.rows[0] - 1) // count] if paths else ()
            raise
        return Rows.of(model, forecast.values, forecast, self.row_count)


def _select_trials(column: Column, part: slice | Ints) -> Column:
    return column if len(column.values) == 1 else replace(column, values=column.values[part])


def _in_words(column: Column) -> str:
    return f"'{column.labels[int(column.values[0])]}'" if column.type == "category" else as_typed(column.values[0], 4)


def _in_whole_units(column: Column, value: Value) -> Column:
    return column if isinstance(value, Constant) else replace(column, values=np.rint(column.values))


def _as_type(column: Column, known: Input) -> Column:
    """Converts a column to the input's type, by the rules that a prediction uses."""
    if column.type == known.type:
        return column
    if column.type == "category":
        return Column("", known.type, recode(column.values, column_from_cells("", [*column.labels], known.type).values))
    distinct, places = np.unique(column.values, return_inverse=True)
    cells = distinct.astype(bool if column.type == "boolean" and known.type == "category" else float).tolist()
    typed = column_from_cells("", cells, known.type)
    return replace(typed, values=typed.values[places])


def _concatenated(known: Input, rows: list[Column], trials: int) -> Column:
    """Joins the rows' trials into one column, with one list of labels."""
    codes: dict[str, int] = {}
    values = np.empty((len(rows), trials))
    for place, row in enumerate(stoppable(rows)):
        shared = [codes.setdefault(label, len(codes)) for label in row.labels]
        values[place] = recode(row.values, shared) if place and shared else row.values
    return Column(known.name, known.type, values.ravel(), tuple(codes))
