"""A dataset's file goes into the database in parts as it is written, so that it is never whole in memory."""

from collections.abc import Callable
from io import BytesIO
from typing import IO

import sqlalchemy as sa

from costline.server.storage.schema import dataset_parts

# A small file, or what writes a large one.
Parquet = bytes | Callable[[IO[bytes]], None]

_PART_BYTES = 2**20


def insert_parts(connection: sa.Connection, dataset_id: str, parquet: Parquet) -> None:
    parts = _Parts(connection, dataset_id)
    try:
        if isinstance(parquet, bytes):
            parts.write(parquet)
        else:
            parquet(parts)
    finally:
        if parts.failure:
            raise parts.failure
    parts.insert(least=1)


class _Parts(BytesIO):
    def __init__(self, connection: sa.Connection, dataset_id: str) -> None:
        self._connection, self._dataset_id = connection, dataset_id
        self._start, self._waiting = 0, bytearray()
        # A writer would pass on the database's error as one of its own.
        self.failure: Exception | None = None

    def write(self, more: bytes) -> int:  # type: ignore[override]
        self._waiting += more
        try:
            self.insert(least=_PART_BYTES)
        except Exception as failure:
            self.failure = failure
            raise
        return len(more)

    def insert(self, least: int) -> None:
        while len(self._waiting) >= least:
            part = self._waiting[:_PART_BYTES]
            row = {"dataset_id": self._dataset_id, "start": self._start, "parquet": part}
            self._connection.execute(dataset_parts.insert(), row)
            self._start += len(part)
            del self._waiting[:_PART_BYTES]
