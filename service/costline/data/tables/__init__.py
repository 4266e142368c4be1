"""Files and JSON to a typed table, and back."""

from costline.data.tables.building import Upload
from costline.data.tables.read import read_columns, read_file, read_rows
from costline.data.tables.table import Table
from costline.data.tables.values.known_types import InputReader, column_from_cells

__all__ = [
    "InputReader",
    "Table",
    "Upload",
    "column_from_cells",
    "read_columns",
    "read_file",
    "read_rows",
]
