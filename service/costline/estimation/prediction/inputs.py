"""Finds a model's inputs, by name, among the rows, columns or table that it is to predict."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from costline.columns import Column, Names
from costline.data.tables import InputReader, Table, Upload
from costline.data.tables.values.cells import label_key
from costline.errors import Refusal, quoted
from costline.estimation.arrays import Floats, Ints, Mask
from costline.estimation.model.fitted import Weighting
from costline.estimation.sample.checks import Fault, input_faults, refuse_rows
from costline.estimation.sample.levels import level_codes
from costline.estimation.terms.design import Input, Terms
from costline.progress import checkpoint

_DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]{1,2}")
_NUMBERS = {float, int}
# Gives an input's column, or None when the request has no such name.
Lookup = Callable[[Input], Column | None]


@dataclass(slots=True)
class Items:
    """The rows to predict, whatever their source."""

    lookup: Lookup
    count: int
    # How the caller numbers them, where that is not from 1.
    row_numbers: Ints | None = None
    # Where they came as rows, which can often be read in one step.
    rows: Sequence[Mapping[str, Any]] = ()
    # Called once they have been read, so that their memory can be freed before the arithmetic.
    release: Callable[[], None] | None = None
    # Where they came as columns.
    columns: Mapping[str, Sequence[Any]] | None = None
    # By a file's input, the rows in which it is missing though its cell is not blank.
    unread: Mapping[str, Mask] | None = None


def _find(names: Names, wanted: str) -> str | None:
    checkpoint()
    return names.column(wanted) if names.matches(wanted) else None


def in_rows(rows: Sequence[Mapping[str, Any]]) -> Items:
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

    return Items(lookup, len(rows), rows=rows)


def in_columns(columns: Mapping[str, list[Any]]) -> Items:
    lengths = {len(cells): name for name, cells in columns.items()}
    if len(lengths) > 1:
        said = ", ".join(f"'{name[:100]}' has {length}" for length, name in list(lengths.items())[:5])
        raise Refusal("invalid_request", f"The columns must be equally long: {said}.")
    names, reader = Names(columns), InputReader()

    def lookup(known: Input) -> Column | None:
        key = _find(names, known.name)
        return None if key is None else reader.column(known.name, columns[key], known.type)

    return Items(lookup, next(iter(lengths), 0), columns=columns)


def in_table(table: Table, row_numbers: Ints | None = None) -> Items:
    names = Names(table.names)

    def lookup(known: Input) -> Column | None:
        return None if (key := _find(names, known.name)) is None else table.column(key)

    return Items(lookup, table.row_count, row_numbers)


def in_upload(upload: Upload) -> Items:
    return replace(in_table(upload.table, upload.row_numbers), unread=upload.unread)


def gather(terms: Terms, items: Items) -> Floats:
    """Reads the model's inputs into an array of inputs by rows, or refuses those that are absent or unknown."""
    values, faults = read_inputs(terms, items)
    if faults:
        refuse_rows([*faults, *input_faults(terms, values)], items.row_numbers)
    return values


def read_inputs(terms: Terms, items: Items) -> tuple[Floats, list[Fault]]:
    """With a fault for each input that has unknown categories. An input that no row gives is refused."""
    inputs, count, row_numbers = terms.inputs, items.count, items.row_numbers
    values, absent, faults = np.empty((len(inputs), count)), [], []
    for index, known in enumerate(inputs):
        checkpoint()
        if (column := items.lookup(known)) is None:
            absent.append(known.name)
        elif known.type == "category":
            values[index], unknown = level_codes(_in_spelling_of(known, column), known)
            faults += unknown
        else:
            values[index] = column.values
    if absent := list(dict.fromkeys(absent)):
        needed = [known.name for known in terms.distinct_inputs]
        raise Refusal(
            "missing_value",
            f"No row gives {quoted(absent)}. The model needs {quoted(needed, 30)}.",
            path=(absent[0],),
            rows=(range(1, count + 1) if row_numbers is None else row_numbers)[:1000],
        )
    return values, faults


def unseen_levels(terms: Terms, items: Items) -> list[Fault]:
    """The rows that `gather` would refuse for a category that the model has not seen."""
    columns = ((known, items.lookup(known)) for known in terms.inputs if known.type == "category")
    faults = (level_codes(_in_spelling_of(known, column), known)[1] for known, column in columns if column)
    return [fault for some in faults for fault in some if fault.rows.any()]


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


def weights(weighting: Weighting, items: Items) -> Floats | None:
    values, faults = read_weights(weighting, items)
    refuse_rows(faults, items.row_numbers)
    return values


def read_weights(weighting: Weighting, items: Items) -> tuple[Floats | None, list[Fault]]:
    """A row that leaves its weight blank has the mean weight."""
    column = items.lookup(Input(weighting.column, "number"))
    if column is None:
        return None, []
    unusable = ~(column.values > 0)
    if unusable.any() and (written := items.lookup(Input(weighting.column, "category"))):
        unusable &= ~np.isnan(written.values)
    if items.unread:
        unusable |= items.unread.get(weighting.column, False)
    said = f"The weight '{column.name}' is not a positive number in "
    faults = [Fault("invalid_request", unusable, said, column=weighting.column)] if unusable.any() else []
    return np.where(np.isnan(column.values), weighting.mean, column.values), faults


def plain_numbers(names: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> Floats | None:
    """The inputs by rows, in one step, when every cell is a JSON number under its exact name."""
    try:
        cells = [row[name] for name in names for row in rows]
    except KeyError:
        return None
    return np.array(cells, dtype=float).reshape(len(names), -1) if _NUMBERS.issuperset(map(type, cells)) else None


def one_row(terms: Terms, row: Mapping[str, Any]) -> Floats:
    return gather(terms, in_rows([row]))
