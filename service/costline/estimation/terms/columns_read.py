"""The columns that a request's predictors read, and their values as a model's inputs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from costline.columns import Column, ColumnSource
from costline.errors import FieldPath, Refusal
from costline.estimation.arrays import BLOCK, Floats, Ints, by_columns, pieces
from costline.estimation.sample.levels import level_codes
from costline.estimation.terms.design import Input
from costline.specs.fitting import ColumnPredictor, InteractionPredictor, Lots, Predictor, Study
from costline.threads import in_threads


@lru_cache(maxsize=4096)
def by_name(column: str) -> ColumnPredictor:
    return ColumnPredictor(column=column)


def parts_of(predictor: Predictor) -> list[ColumnPredictor]:
    parts = predictor.interaction if isinstance(predictor, InteractionPredictor) else [predictor]
    return [by_name(part) if isinstance(part, str) else part for part in parts]


def with_parts_changed(
    predictors: Sequence[Predictor], change: Callable[[str | ColumnPredictor], str | ColumnPredictor]
) -> list[Predictor]:
    """A bare name in an interaction is kept if its column has its own predictor, whose options it takes."""
    mains = {parts_of(one)[0].column for one in predictors if not isinstance(one, InteractionPredictor)}

    def changed(one: Predictor) -> Predictor:
        if not isinstance(one, InteractionPredictor):
            return change(one)
        parts = [part if isinstance(part, str) and part in mains else change(part) for part in one.interaction]
        return one.model_copy(update={"interaction": parts})

    return list(map(changed, predictors))


def columns_of(source: ColumnSource, predictors: Sequence[Predictor], lots: Lots | None) -> dict[str, Column]:
    """Each column that the predictors read, by the name that they use for it."""
    categorical: dict[str, bool] = dict.fromkeys([lots.first_unit, lots.last_unit] if lots else [], False)
    for predictor in predictors:
        if isinstance(predictor, str):
            categorical.setdefault(predictor, False)
            continue
        for part in parts_of(predictor):
            categorical[part.column] = categorical.get(part.column, False) or part.asks_for_a_category
    columns = {}
    for name, asked in categorical.items():
        try:
            columns[name] = source.column(name, asked)
        except Refusal as refusal:
            raise refusal.within(*next(path for path, own in _fields(predictors, lots) if own == name)) from None
    as_category = {column.name: column for column in columns.values() if column.type == "category"}
    return {name: as_category.get(column.name, column) for name, column in columns.items()}


def _fields(predictors: Sequence[Predictor], lots: Lots | None) -> Iterator[tuple[FieldPath, str]]:
    """The path of each field that names a column, and the name that it uses."""
    if lots:
        yield ("lots", "first_unit"), lots.first_unit
        yield ("lots", "last_unit"), lots.last_unit
    for index, predictor in enumerate(predictors):
        yield from ((("predictors", index), part.column) for part in parts_of(predictor))


def field_reading(column: str | int, source: ColumnSource, study: Study) -> FieldPath:
    """The path of the first predictor, or field of `lots`, that reads this column."""
    fields = _fields(study.predictors, study.lots)
    return next((path for path, name in fields if source.column(name).name == column), ("predictors",))


def input_values(source: ColumnSource, inputs: Sequence[Input], rows: Ints) -> Floats:
    """These rows' inputs. A category that training never saw has no level's effect."""
    values = np.empty((len(inputs), len(rows)))

    def fill(part: slice) -> None:
        for own, known in zip(values[part], inputs[part], strict=True):
            column = source.column(known.name, known.type == "category")
            own[:] = cells_in(column, rows)
            if known.type == "category":
                own[:] = level_codes(replace(column, values=own), known)[0]

    in_threads(fill, list(pieces(*values.shape, BLOCK)))
    return values


def as_inputs(columns: Sequence[Column], rows: Ints) -> list[Input]:
    """Each with the range or the levels that these rows have."""

    def as_input(column: Column, cells: Floats, low: float, high: float) -> Input:
        if column.type != "category":
            return Input(column.name, column.type, low, high)
        present = np.flatnonzero(np.bincount(cells.astype(np.intp)))
        return Input(column.name, "category", levels=tuple(column.labels[code] for code in present))

    def of_block(part: slice) -> list[Input]:
        cells = [cells_in(column, rows) for column in columns[part]]
        table = cells[0][None] if len(cells) == 1 else np.reshape(cells, (-1, len(rows)))
        return list(map(as_input, columns[part], cells, table.min(axis=1).tolist(), table.max(axis=1).tolist()))

    return by_columns(of_block, len(columns), len(rows))


def cells_in(column: Column, rows: Ints) -> Floats:
    # Rows are in ascending order, so as many as there are cells means all of them.
    return column.values if len(rows) == len(column.values) else column.values[rows]
