"""Files and JSON to a typed table, and back."""

from costline.tables.answers import write_csv
from costline.tables.inputs import column_from_cells
from costline.tables.parquet import write_parquet
from costline.tables.reader import Upload, read_columns, read_file, read_rows
from costline.tables.table import Table

__all__ = [
    "Table",
    "Upload",
    "column_from_cells",
    "read_columns",
    "read_file",
    "read_rows",
    "write_csv",
    "write_parquet",
]
