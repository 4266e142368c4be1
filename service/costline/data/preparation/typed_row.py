"""One project that was typed, as a table that can be added to the data that it was typed for."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from costline.data.preparation.rows import select_rows
from costline.data.tables.table import Table
from costline.data.tables.values.corrections import read_correction
from costline.documents.datasets import Reading
from costline.errors import within
from costline.progress import stoppable


def row_like(table: Table, cells: Mapping[str, str], reading: Reading) -> Table:
    """Each cell is read as a correction would be, and is in its column's unit and money."""
    wholes = []
    for whole in stoppable(table.wholes()):
        with within("cells", whole.column.name):
            read, place = read_correction(cells.get(whole.column.name), whole, reading)
        cell = select_rows(read, np.array([place]))
        wholes.append(replace(whole, column=cell.column, spellings=cell.spellings))
    return Table.of(wholes, table.label)
