"""A dataset's file goes into the database in parts as it is written, so that it is never whole in memory."""

from collections.abc import Callable
from io import BytesIO
from typing import IO

import sqlalchemy as sa

from costline.server.storage.schema import dataset_parts

# The bytes of a small file, or a function that writes a large one.
Parquet = bytes | Callable[[IO[bytes]], None]

_PART_BYTES = 2**20


def insert_parts(connection: sa.Connection, dataset_id: str, parquet: Parquet) -> None:
    parts = _PartWriter(connection, dataset_id)
    try:
        if isinstance(parquet, bytes):
            parts.write(parquet)
        else:
            parquet(parts)
    finally:
        if parts.failure:
            raise parts.failure
    parts.insert_buffered(min_bytes=1)


class _PartWriter(BytesIO):
    def __init__(self, connection: sa.Connection, dataset_id: str) -> None:
        self._connection, self._dataset_id = connection, dataset_id
        self._start, self._buffer = 0, bytearray()
        # Kept so that it can be raised again, since polars wraps the database's error in one of its own.
        self.failure: Exception | None = None

    def write(self, more: bytes) -> int:  # type: ignore[override]
        self._buffer += more
        try:
            self.insert_buffered(min_bytes=_PART_BYTES)
        except Exception as failure:
            self.failure = failure
            raise
        return len(more)

    def insert_buffered(self, min_bytes: int) -> None:
        while len(self._buffer) >= min_bytes:
            part = self._buffer[:_PART_BYTES]
            row = {"dataset_id": self._dataset_id, "start": self._start, "parquet": part}
            self._connection.execute(dataset_parts.insert(), row)
            self._start += len(part)
            del self._buffer[:_PART_BYTES]
