"""Files and JSON to a typed table, and back."""

from costline.tables.read import Upload, read_columns, read_file, read_rows
from costline.tables.table import Table
from costline.tables.values.known_types import InputReader, column_from_cells
from costline.tables.write import write_csv, write_parquet

__all__ = [
    "InputReader",
    "Table",
    "Upload",
    "column_from_cells",
    "read_columns",
    "read_file",
    "read_rows",
    "write_csv",
    "write_parquet",
]
