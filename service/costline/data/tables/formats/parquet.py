"""Parquet to a grid.

pyarrow does this, where polars aborts the process at a corrupt page header. It is imported on first use.
"""

from collections.abc import Callable, Iterator
from typing import Any

from costline.data.tables.formats.arrow import holds_cells, put_column
from costline.data.tables.formats.damage import refusing_damage
from costline.data.tables.grid import Grid
from costline.data.tables.size import Allowance
from costline.errors import Refusal
from costline.progress import TableSize, checkpoint


def grid_of_parquet(
    content: bytes, allowance: Allowance, choose: Callable[[list[str]], list[int]]
) -> tuple[Grid, list[str]]:
    size, names, columns = parquet_columns(content, allowance, choose)
    grid = Grid.blank(size, allowance)
    for at, column in enumerate(columns):
        put_column(grid, at, column)
    return grid, names


def parquet_columns(
    content: bytes, allowance: Allowance, choose: Callable[[list[str]], list[int]]
) -> tuple[TableSize, list[str], Iterator[Any]]:
    """The columns at the positions that `choose` gives. Each is decoded in turn, so check first that they fit."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with refusing_damage():
        footer = pq.read_metadata(pa.BufferReader(content))
        # Text is kept as a dictionary, so that one long label is not copied into every row.
        texts = [at for at in range(footer.num_columns) if footer.schema.column(at).physical_type == "BYTE_ARRAY"]
        file = pq.ParquetFile(pa.BufferReader(content), metadata=footer, read_dictionary=texts)
        names, fields = file.schema_arrow.names, list(file.schema_arrow)
        unpacked = sum(footer.row_group(group).total_byte_size for group in range(footer.num_row_groups))
        if footer.num_rows < 0:
            raise ValueError("a negative number of rows")
    allowance.check_unpacked(unpacked)
    chosen = [fields[at] for at in choose(names)]
    for field in chosen:
        if not holds_cells(field.type):
            held = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
            raise Refusal("unreadable_file", f"Column {field.name!r} holds {held}, not single cells. Leave it out.")

    def column(at: int, field: Any) -> Any:
        checkpoint()
        with refusing_damage():
            table = file.read([field.name], use_threads=False)
            table.validate(full=True)
            if table.num_rows != footer.num_rows:
                raise ValueError("its columns are not as its footer states")
        return table.column(sum(earlier.name == field.name for earlier in chosen[:at]))

    size = TableSize(len(chosen), footer.num_rows, "parquet", unpacked)
    return size, [field.name for field in chosen], (column(at, field) for at, field in enumerate(chosen))
