"""The store, with each read that may be large charged to the request that makes it."""

import sqlite3
import threading
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import sqlalchemy as sa

from costline.progress import checkpoint
from costline.server.resources import memory
from costline.server.resources.json_size import JsonSize
from costline.server.storage import schema
from costline.server.storage.database import Database
from costline.server.storage.parts import Parquet
from costline.server.storage.records import ModelRecord
from costline.server.storage.search import EVERYTHING, Search
from costline.server.storage.store import TABLES, Kind, Store, newest

MOST_BYTES_IN_A_PAGE = 16 * 2**20

# A text is in memory as the driver's copy, as a string and as bytes.
_COPIES = 3
# Pydantic's node for each number of a model, then a float and its place in a list.
_NUMBER_BYTES = 72
_SMALLER_MODEL = "Fit a model with fewer terms, or raise the budget."


class ChargedStore(Store):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        # An older SQLite reads a whole text to tell its length, so only one thread at a time asks it.
        reads_to_measure = database.is_sqlite and sqlite3.sqlite_version_info < (3, 43)
        self._length = sa.func.length if reads_to_measure else sa.func.octet_length
        self._measuring: AbstractContextManager[Any] = threading.Lock() if reads_to_measure else nullcontext()

    def add_dataset(self, id: str, document: bytes, parquet: Parquet, refers_to: Collection[str] = ()) -> bytes:
        # A caller who has hung up would never learn the id.
        checkpoint()
        return super().add_dataset(id, document, parquet, refers_to)

    def document(self, kind: Kind, id: str, *, named: bool = True) -> bytes:
        length = self._stored_bytes(kind, id, "document")
        memory.hold(_COPIES * length, f"reading this {kind}", "Raise the budget.")
        return super().document(kind, id, named=named)

    def model(self, id: str) -> ModelRecord:
        """Also charges for parsing the record, which is what every caller does next."""
        length = self._stored_bytes("model", id, "document", "fitted")
        memory.claim(_COPIES * length, "loading this model", _SMALLER_MODEL)
        record = super().model(id)
        numbers = JsonSize.of(record.fitted).values
        memory.hold(max(length, 8 * numbers) + JsonSize.of(record.document).parsed, "this model", _SMALLER_MODEL)
        memory.claim(_NUMBER_BYTES * numbers, "loading this model", _SMALLER_MODEL)
        checkpoint()
        return record

    def page(
        self, kind: Kind, limit: int, before: int | None, search: Search = EVERYTHING, *, named: bool = True
    ) -> tuple[list[str], int | None]:
        """A page of long documents holds fewer than `limit`, but never none."""
        query = newest(kind, limit, before, search).with_only_columns(self._length(TABLES[kind].c.document))
        count = length = 0
        with self._measuring, self._database.read() as connection, connection.scalars(query) as lengths:
            for one in lengths:
                if count and length + one > MOST_BYTES_IN_A_PAGE:
                    limit = count
                    break
                count, length = count + 1, length + one
        memory.hold(_COPIES * length, "this page", "Ask for fewer with `?limit`.")
        return super().page(kind, limit, before, search, named=named)

    def claim_rewriting(self, kind: Kind, id: str) -> None:
        """A model has two documents, and each is held as it was and as it will be."""
        memory.claim(
            4 * _COPIES * self._stored_bytes(kind, id, "document"), f"renaming this {kind}", "Raise the budget."
        )

    def parquet_bytes(self, dataset_id: str) -> int:
        parts = schema.dataset_parts
        query = sa.select(sa.func.sum(sa.func.length(parts.c.parquet))).where(parts.c.dataset_id == dataset_id)
        with self._database.read() as connection:
            return int(connection.scalar(query) or 0)

    def _stored_bytes(self, kind: Kind, id: str, *columns: str) -> int:
        self.require(kind, id)
        table = TABLES[kind]
        query = sa.select(*(self._length(table.c[name]) for name in columns)).where(table.c.id == id)
        with self._measuring, self._database.read() as connection:
            return sum(connection.execute(query).first() or ())
