"""Stores all that a file brings in one transaction. It sets no alias, and extends no other model's name."""

from collections.abc import Callable, Sequence
from hashlib import sha256
from itertools import count
from typing import NamedTuple

import sqlalchemy as sa

from costline.progress import checkpoint, stoppable
from costline.server.schemas.imports import ImportedVersion
from costline.server.storage.database import Database
from costline.server.storage.library import insert_version
from costline.server.storage.lookup import exists
from costline.server.storage.parts import insert_parts
from costline.server.storage.records import EstimateRecord, ModelRecord
from costline.server.storage.schema import datasets, estimates, library_versions, models
from costline.server.storage.store import insert_estimate, insert_model, insert_resource

_versions = library_versions.c
_LONGEST_NAME = 100


class IncomingVersion(NamedTuple):
    name: str
    version: int
    series: str
    model_id: str


class IndexRecord(NamedTuple):
    id: str
    document: bytes
    parquet: bytes


class Imports:
    def __init__(self, database: Database) -> None:
        self._database = database

    def series_of(self, name: str) -> str:
        """An id that tells a library name from the same name elsewhere. An imported name keeps its sender's."""
        query = library_versions.select().where(_versions.name == name).order_by("version").limit(1)
        with self._database.read() as connection:
            first = connection.execute(query).first()
        seed = f"{name} {first.model_id} {first.created_at}" if first else name
        return (first and first.series) or sha256(seed.encode()).hexdigest()[:32]

    def add(
        self,
        records: Sequence[ModelRecord],
        versions: Sequence[IncomingVersion],
        index: IndexRecord | None,
        estimate: Callable[[list[ImportedVersion]], EstimateRecord] | None,
    ) -> tuple[list[ImportedVersion], set[str]]:
        """Return the versions as they were filed here, and the ids that are new.

        `estimate` makes its record from those versions, since their local names and numbers are not known before.
        """
        with self._database.write(exclusive=True) as connection:
            new = {one.id for one in records if not exists(connection, models, one.id)}
            for record in stoppable(records):
                if record.id in new:
                    insert_model(connection, record, "model.imported")
            filed = [_file(connection, one) for one in stoppable(versions)]
            if estimate and not exists(connection, estimates, (made := estimate(filed)).id):
                if index and not exists(connection, datasets, index.id):
                    insert_resource(connection, "dataset", index.id, index.document)
                    insert_parts(connection, index.id, index.parquet)
                insert_estimate(connection, made, "estimate.imported")
                new.add(made.id)
            # A caller who has hung up would never learn the ids.
            checkpoint()
        return filed, new


def _file(connection: sa.Connection, incoming: IncomingVersion) -> ImportedVersion:
    model_id, sent_as = incoming.model_id, f"{incoming.name}@{incoming.version}"
    is_its_name = (_versions.series == incoming.series) | (_versions.name == incoming.name)
    holding = library_versions.select().where(_versions.model_id == model_id, is_its_name).order_by("name", "version")
    if held := connection.execute(holding).first():
        return ImportedVersion(name=held.name, version=held.version, model_id=model_id, sent_as=sent_as, new=False)
    name = _own_name(connection, incoming)
    filed = insert_version(connection, name, model_id, None, series=incoming.series, sent_version=incoming.version)
    return ImportedVersion(name=filed.name, version=filed.version, model_id=model_id, sent_as=sent_as, new=True)


def _own_name(connection: sa.Connection, incoming: IncomingVersion) -> str:
    """The first of airframe, airframe-2 and so on that is free, or holds only earlier versions of the same name."""
    endings = ("" if number == 1 else f"-{number}" for number in count(1))
    names = (incoming.name[: _LONGEST_NAME - len(ending)] + ending for ending in endings)
    is_in_the_way = _versions.series.is_distinct_from(incoming.series) | (_versions.sent_version > incoming.version)
    others = sa.select(_versions.version).where(is_in_the_way).limit(1)
    return next(name for name in stoppable(names) if connection.scalar(others.where(_versions.name == name)) is None)
