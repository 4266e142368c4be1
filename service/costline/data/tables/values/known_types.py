"""JSON prediction inputs, whose types the model already knows."""

from math import nan
from typing import Any

import numpy as np

from costline.columns import Column, ColumnType
from costline.data.tables.formats.json_rows import SCALARS, grid_of_columns
from costline.data.tables.lexicon import only_numbers
from costline.data.tables.values.cells import BOOLEAN, DATE, NUMBER, label_of, parse_cell, text_of, tidy
from costline.data.tables.values.conventions import Doubt, ParsedValues, parse_values
from costline.data.tables.values.typed import TypeInferrer, fits_type
from costline.limits import Limits
from costline.progress import stoppable
from costline.specs.reading import ReadOptions

_KINDS = {"number": NUMBER, "date": DATE, "boolean": BOOLEAN}


def column_from_cells(name: str, cells: list[Any], column_type: ColumnType) -> Column:
    """Reads a single column, whose decimal mark is compared with no other's."""
    return InputReader().column(name, cells, column_type)


class InputReader:
    """Reads one request's inputs, a column at a time."""

    def __init__(self) -> None:
        self._with_decimal_comma: str | None = None
        # The name of a column that was only taken to have the point, and the cell that depends on it.
        self._unproven: tuple[str, Doubt] | None = None

    def column(self, name: str, cells: list[Any], column_type: ColumnType) -> Column:
        """Read as the same cells in a file would be. One that is blank or unreadable is NaN."""
        if column_type != "category" and (numbers := only_numbers(cells)) is not None:
            return Column(name, column_type, np.where(fits_type(numbers, column_type), numbers, nan))
        classes = set(map(type, cells))
        if not classes <= SCALARS:
            cells = [cell if type(cell) in SCALARS else None for cell in cells]
        if column_type == "category":
            return _category(name, cells)
        if classes <= {str, bool}:
            # Cells with one reading, such as 2024-01-31, need no grid, which keeps a one-row prediction fast.
            parsed = {cell: parse_cell(text_of(cell)) for cell in stoppable(set(cells))}
            kind = _KINDS[column_type]
            readings = parsed.values()
            if all(one.kind == kind and one.first == one.second and not one.currency + one.unit for one in readings):
                return Column(name, column_type, np.array([parsed[cell].first for cell in cells]))
        grid, options = grid_of_columns({name: cells}, Limits(max_rows=len(cells))), ReadOptions()
        with np.errstate(all="ignore"):
            parsed_values = parse_values(grid, [name], options, ",")
            column = TypeInferrer(grid, parsed_values, options).table({0: name}, {name: column_type}).column(name)
        self._compare_marks(name, parsed_values)
        return column

    def _compare_marks(self, name: str, parsed_values: ParsedValues) -> None:
        """JSON's decimal mark is the point, but that cannot settle 1,200 beside 69,5."""
        if parsed_values.decimal == "," or parsed_values.unusual_mark:
            self._with_decimal_comma = name
        elif parsed_values.unproven:
            self._unproven = name, parsed_values.unproven[0]
        if self._unproven and self._with_decimal_comma is not None:
            doubted, doubt = self._unproven
            raise doubt.refusal(doubted, NUMBER, f", since '{self._with_decimal_comma}' has a decimal comma")


def _category(name: str, cells: list[Any]) -> Column:
    texts = [cell if cell.__class__ is str else text_of(cell) for cell in cells]
    label_for = {text: label_of(tidy(text)) for text in stoppable(dict.fromkeys(texts))}
    labels = sorted(filter(None, set(label_for.values())))
    index = {label: float(at) for at, label in enumerate(labels)}
    values = np.array([index.get(label_for[text], nan) for text in texts], dtype=np.float64)
    return Column(name, "category", values, tuple(labels))
