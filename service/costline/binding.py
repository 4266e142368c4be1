"""Binds a prediction request's rows, columns or table to a model's inputs, by name."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from costline.columns import Column, Names
from costline.errors import Refusal, quoted
from costline.estimation.arrays import Floats, Ints
from costline.estimation.data.checks import input_faults, refuse_rows
from costline.estimation.data.levels import level_codes
from costline.estimation.model.fitted import Weighting
from costline.estimation.terms.design import Input, Terms
from costline.progress import checkpoint
from costline.tables import InputReader, Table
from costline.tables.values.cells import label_key

_DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]{1,2}")
_NUMBERS = {float, int}
# Gives an input's column, or None when the request has no such name.
Lookup = Callable[[Input], Column | None]


def _find(names: Names, wanted: str) -> str | None:
    checkpoint()
    return names.column(wanted) if names.matches(wanted) else None


def in_rows(rows: Sequence[Mapping[str, Any]]) -> Lookup:
    reader = InputReader()

    def lookup(known: Input) -> Column | None:
        try:
            return reader.column(known.name, [row[known.name] for row in rows], known.type)
        except KeyError:
            # Rows may each spell the name their own way.
            keys = {layout: _find(Names(layout), known.name) for layout in dict.fromkeys(map(tuple, rows))}
            if all(key is None for key in keys.values()):
                return None
            cells = [None if (key := keys[tuple(row)]) is None else row[key] for row in rows]
            return reader.column(known.name, cells, known.type)

    return lookup


def in_columns(columns: Mapping[str, list[Any]]) -> Lookup:
    names, reader = Names(columns), InputReader()

    def lookup(known: Input) -> Column | None:
        key = _find(names, known.name)
        return None if key is None else reader.column(known.name, columns[key], known.type)

    return lookup


def in_table(table: Table) -> Lookup:
    names = Names(table.names)
    return lambda known: None if (key := _find(names, known.name)) is None else table.column(key)


def gather(terms: Terms, lookup: Lookup, count: int, row_numbers: Ints | None = None) -> Floats:
    """The inputs by rows."""
    inputs = terms.inputs
    values, absent, faults = np.empty((len(inputs), count)), [], []
    for index, known in enumerate(inputs):
        if (column := lookup(known)) is None:
            absent.append(known.name)
        elif known.type == "category":
            values[index], unknown = level_codes(_in_spelling_of(known, column), known)
            faults += unknown
        else:
            values[index] = column.values
    if absent:
        raise Refusal(
            "missing_value",
            f"No row gives {quoted(absent)}. The model needs {quoted([known.name for known in inputs], 30)}.",
            rows=(range(1, count + 1) if row_numbers is None else row_numbers)[:1000],
        )
    if faults:
        refuse_rows([*faults, *input_faults(terms, values)], row_numbers)
    return values


def _in_spelling_of(known: Input, column: Column) -> Column:
    """Spellings that would have been one label in the model's data find that level."""
    levels = set(known.levels)
    if levels.issuperset(column.labels):
        return column
    by_key = {label_key(level): level for level in known.levels}

    def spelling(label: str) -> str:
        # The levels of a number column have a point, whatever mark its file had.
        number = label.replace(",", ".") if _DECIMAL_COMMA.fullmatch(label) else label
        return label if label in levels else by_key.get(label_key(label)) or by_key.get(label_key(number), label)

    return replace(column, labels=tuple(map(spelling, column.labels)))


def weights(weighting: Weighting, lookup: Lookup, row_numbers: Ints | None) -> Floats | None:
    """A row that leaves its weight blank has the mean weight."""
    column = lookup(Input(weighting.column, "number"))
    if column is None:
        return None
    unusable = ~(column.values > 0)
    if unusable.any() and (written := lookup(Input(weighting.column, "category"))):
        unusable &= ~np.isnan(written.values)
    refuse_rows(
        [("invalid_request", unusable, f"The weight '{column.name}' is not a positive number in {{rows}}.")],
        row_numbers,
    )
    return np.where(np.isnan(column.values), weighting.mean, column.values)


def plain_numbers(names: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> Floats | None:
    """The inputs by rows, in one step, when every cell is a JSON number under its exact name."""
    try:
        cells = [row[name] for name in names for row in rows]
    except KeyError:
        return None
    return np.array(cells, dtype=float).reshape(len(names), -1) if _NUMBERS.issuperset(map(type, cells)) else None


def one_row(terms: Terms, row: Mapping[str, Any]) -> Floats:
    return gather(terms, in_rows([row]), 1)
