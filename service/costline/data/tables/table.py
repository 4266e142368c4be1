"""A typed table in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from costline.columns import Column, ColumnType, Names, RowNames, folded
from costline.data.tables.values.cells import number_text, text_of
from costline.data.tables.values.dates import to_days
from costline.documents.common import Money
from costline.documents.datasets import ColumnSummary

# For a text that its number does not keep, such as WBS 1.10, the rows that have it.
Spellings = dict[str, list[int]]

_LABELS_SHOWN = 20
_BYTES_PER_OBJECT = 60
_UNSTATED = Money()


@dataclass(frozen=True)
class WholeColumn:
    """A column with its metadata: code spellings, unit and origin."""

    column: Column
    spellings: Spellings = field(default_factory=dict)
    money: Money = _UNSTATED
    # The currency or the measure that its cells were written with, such as £ or kg.
    marks: tuple[str, ...] = ()
    # The columns that it was worked out from, directly or not.
    made_from: tuple[str, ...] = ()
    # What the file's row of units said of it, such as $K.
    file_unit: str = ""
    # Whether it was seen to number the rows, before a step removed or added some.
    numbers_rows: bool = False
    # For a formula's result that has no base year, such as cost * 1.1: that of the costs that it read, or 0.
    source_year: int = 0

    def as_category(self) -> Column:
        return self.column if self.column.type == "category" else _as_category(self.column, self.spellings)

    def text(self, row: int) -> str | None:
        """One cell as it reads, with rows counted from 0."""
        spelled = (text for text, rows in self.spellings.items() if row in rows)
        cell = _json_cells(self.column, self.column.values[row : row + 1])[0]
        return next(spelled, None if cell is None else text_of(cell))


class Table:
    """Typed columns of one length. It never changes, so threads share it and its arrays."""

    def __init__(self, columns: Sequence[Column | WholeColumn], row_count: int, *, label: str | None = None) -> None:
        """`label` is the column that was chosen to name the rows."""
        wholes = [one if isinstance(one, WholeColumn) else WholeColumn(one) for one in columns]
        self.row_count, self.chosen_label = row_count, label
        self._wholes = {one.column.name: one for one in wholes}
        self._columns = {one.column.name: one.column for one in wholes}
        self.money = {one.column.name: one.money for one in wholes if one.money != _UNSTATED}
        self.names = [one.column.name for one in wholes]
        self._finder = Names(self.names)
        # Of each column's labels, counted when first needed.
        self._characters: dict[str, int] = {}
        for one in wholes:
            one.column.values.setflags(write=False)

    @classmethod
    def of(cls, wholes: Sequence[WholeColumn], label: str | None) -> "Table":
        return cls(wholes, len(wholes[0].column.values), label=label)

    def column(self, name: str, as_category: bool = False) -> Column:
        return self.whole(name).as_category() if as_category else self.whole(name).column

    def whole(self, name: str) -> WholeColumn:
        return self._wholes.get(name) or self._wholes[self._finder.column(name)]

    def wholes(self) -> list[WholeColumn]:
        return list(self._wholes.values())

    def has(self, name: str) -> bool:
        return bool(self._finder.matches(name))

    def with_columns(self, *changed: WholeColumn) -> "Table":
        """Each replaces the column of its name, or goes last. The same column still names the rows."""
        by_name = {one.column.name: one for one in (*self.wholes(), *changed)}
        table, replaced = Table.of(list(by_name.values()), self.label), {one.column.name for one in changed}
        table._characters = {name: count for name, count in self._characters.copy().items() if name not in replaced}
        return table

    def labelled_by(self, name: str) -> "Table":
        return Table.of(self.wholes(), self.column(name).name)

    @cached_property
    def label(self) -> str | None:
        """The column that was chosen, or else the first of text whose values all differ."""
        named = (column.name for column in self._columns.values() if _names_each_row(column))
        return self.chosen_label or next(named, None)

    @cached_property
    def row_names(self) -> RowNames | None:
        if self.label is None:
            return None
        column = self.column(self.label, as_category=True)
        return _json_cells(column, column.values)

    def rows(self, offset: int, limit: int) -> list[dict[str, Any]]:
        cells = [_json_cells(one, one.values[offset : offset + limit]) for one in self._columns.values()]
        return [dict(zip(self.names, row, strict=True)) for row in zip(*cells, strict=True)]

    def summaries(self) -> list[ColumnSummary]:
        return [_summary(column, self.money.get(column.name, _UNSTATED)) for column in self._columns.values()]

    @cached_property
    def nbytes(self) -> int:
        for name in self._columns.keys() - self._characters.copy().keys():
            self._characters[name] = sum(map(len, self._columns[name].labels))
        labels = sum(len(column.labels) for column in self._columns.values())
        spelled = sum(len(rows) for one in self.wholes() for rows in one.spellings.values())
        texts = sum(self._characters.values()) + _BYTES_PER_OBJECT * (labels + spelled)
        return 8 * self.row_count * len(self.names) + texts


def _names_each_row(column: Column) -> bool:
    """Whether its labels all differ, and most rows have one."""
    named = len(column.labels)
    return 2 * named > len(column.values) and named == np.count_nonzero(~np.isnan(column.values))


def _as_category(column: Column, spellings: Spellings) -> Column:
    values = column.values.copy()
    keyed: dict[tuple[float, str], Any] = {}
    for text, rows in spellings.items():
        # Words come after the numbers.
        keyed[float(np.nan_to_num(values[rows[0]], nan=np.inf)), text] = rows
        values[rows] = np.nan
    known = ~np.isnan(values)
    levels, level_of_row = np.unique(values[known], return_inverse=True)
    plain = list(zip(levels.tolist(), _level_texts(column.type, levels), strict=True))
    order = sorted({*keyed, *plain}, key=lambda key: (key[0], len(key[1]) * (key[0] < np.inf), folded(key[1])))
    index = {key: at for at, key in enumerate(order)}
    values[known] = np.array([index[key] for key in plain])[level_of_row]
    for key, rows in keyed.items():
        values[rows] = index[key]
    return Column(column.name, "category", values, tuple(text for _, text in order))


def _level_texts(type: ColumnType, levels: NDArray[np.float64]) -> list[str]:
    if type == "date":
        return to_days(levels).astype(str).tolist()
    if type == "boolean":
        return ["true" if level else "false" for level in levels]
    return [number_text(level) for level in levels.tolist()]


def _json_cells(column: Column, values: NDArray[np.float64]) -> list[Any]:
    if column.type == "date":
        return [day and day.isoformat() for day in to_days(values).tolist()]
    cells = [value if value == value else None for value in values.tolist()]
    if column.type == "number":
        return cells
    meanings = column.labels if column.type == "category" else (False, True)
    return [None if cell is None else meanings[int(cell)] for cell in cells]


def _summary(column: Column, money: Money) -> ColumnSummary:
    blank = np.isnan(column.values)
    missing = int(np.count_nonzero(blank))
    known = column.values[~blank] if missing else column.values
    facts: dict[str, Any] = {}
    if column.type == "category":
        facts = {"distinct": len(column.labels), "labels": list(column.labels[:_LABELS_SHOWN])}
    elif known.size:
        if column.type != "boolean":
            facts["min"], facts["max"] = _json_cells(column, np.array([known.min(), known.max()]))
        if column.type != "date":
            # Dividing first keeps the largest doubles from overflowing.
            facts["mean"] = float((known / 2**32).sum()) / known.size * 2**32
    return ColumnSummary(name=column.name, type=column.type, missing=missing, **money.model_dump(), **facts)
