"""How large a table a body may turn into, checked before the memory is taken."""

from dataclasses import dataclass
from math import inf

from costline.errors import Refusal
from costline.limits import Limits
from costline.progress import TableSize, report_size

_WAY_OUT = "Send only the rows and columns that you need, and clear any stray cell far from the table."
# Up to these sizes any body may expand. Past them, only as far as real data does.
_FREE_CELLS, _CELLS_PER_BYTE = 5_000_000, 10
_FREE_BYTES, _BYTES_PER_BYTE = 50 * 2**20, 200


@dataclass(frozen=True)
class Allowance:
    limits: Limits
    body_bytes: float = inf

    def check(self, width: int, height: int, spare_rows: int = 100, where: str = "The table") -> None:
        """`spare_rows` allows for titles, headers and notes, until it is known which rows they are."""
        self.limits.check("max_columns", width, "columns", _WAY_OUT)
        if height > self.limits.max_rows + spare_rows:
            self.limits.check("max_rows", height, "rows", _WAY_OUT)
        if width * (height - spare_rows) > self.limits.max_cells:
            self.limits.check("max_cells", width * height, "cells", _WAY_OUT)
        if width * height > max(_FREE_CELLS, _CELLS_PER_BYTE * self.body_bytes):
            shape = f"{height:,} rows by {width:,} columns"
            raise Refusal("too_large", f"{where} spans {shape}, nearly all of them empty or alike. {_WAY_OUT}")

    def check_unpacked(self, nbytes: int) -> None:
        self.limits.check("max_unpacked_bytes", nbytes, "bytes, once unpacked,", "Send the one table as CSV.")
        if nbytes > max(_FREE_BYTES, _BYTES_PER_BYTE * self.body_bytes):
            cause = f"The file unpacks to {nbytes:,} bytes, over {_BYTES_PER_BYTE} times its size."
            raise Refusal("too_large", f"{cause} Send the one table as CSV.", limit="max_unpacked_bytes")

    def admit(self, size: TableSize) -> None:
        """Called before each allocation, with the size as it is known so far."""
        self.check(size.columns, size.rows)
        report_size(size)
