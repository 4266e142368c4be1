"""Datasets, models, comparisons and estimates: added whole, and their numbers never changed.

Each `add_` method returns the document as it is stored, which names the current actor as its author.
"""

from collections.abc import Collection
from typing import Literal, cast

import sqlalchemy as sa
from pydantic_core import from_json

from costline.errors import Refusal, listing
from costline.server.schemas.events import Action
from costline.server.storage import events, revisions
from costline.server.storage.actor import current_actor
from costline.server.storage.authors import signed
from costline.server.storage.database import Database
from costline.server.storage.dependents import Dependents, KindsAndIds
from costline.server.storage.library import require_approver
from costline.server.storage.lookup import exists, find
from costline.server.storage.parts import Parquet, insert_parts
from costline.server.storage.records import ComparisonRecord, EstimateRecord, ModelRecord
from costline.server.storage.redaction import redacted
from costline.server.storage.schema import (
    SEARCH_TABLES,
    comparisons,
    dataset_parts,
    dataset_references,
    datasets,
    estimate_models,
    estimates,
    model_references,
    models,
)
from costline.server.storage.search import EVERYTHING, Search

Kind = Literal["dataset", "model", "comparison", "estimate"]

TABLES: dict[Kind, sa.Table] = {"dataset": datasets, "model": models, "comparison": comparisons, "estimate": estimates}

# Enough of a document's start to hold its id, its author and the longest name.
_START_CHARACTERS = 4_000


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_dataset(self, id: str, document: bytes, parquet: Parquet, refers_to: Collection[str] = ()) -> bytes:
        """Adding an id again changes nothing, since a form may be sent twice at once."""
        try:
            self._add_dataset(id, document, parquet, refers_to)
        except sa.exc.IntegrityError:
            if not self.holds("dataset", id):
                raise
        return _signed(document)

    def _add_dataset(self, id: str, document: bytes, parquet: Parquet, refers_to: Collection[str]) -> None:
        with self._database.write(exclusive=bool(refers_to), large=callable(parquet)) as connection:
            insert_resource(connection, "dataset", id, document)
            for used_id in set(refers_to):
                find(connection, datasets, used_id)
                connection.execute(dataset_references.insert(), {"dataset_id": id, "refers_to": used_id})
            insert_parts(connection, id, parquet)

    def add_model(self, *lineage: ModelRecord) -> bytes:
        """All or none, parents first. Adding an id again changes nothing, since an interrupted job runs again."""
        with self._database.write(exclusive=True) as connection:
            for record in lineage:
                insert_model(connection, record)
        return _signed(lineage[-1].document)

    def add_comparison(self, record: ComparisonRecord) -> bytes:
        with self._database.write(exclusive=True) as connection:
            if exists(connection, comparisons, record.id):
                return _signed(record.document)
            find(connection, datasets, record.dataset_id)
            insert_model(connection, record.recommended)
            links = {"dataset_id": record.dataset_id, "model_id": record.recommended.id}
            insert_resource(connection, "comparison", record.id, record.document, action=None, **links)
        return _signed(record.document)

    def add_estimate(self, record: EstimateRecord) -> bytes:
        with self._database.write(exclusive=True) as connection:
            if not exists(connection, estimates, record.id):
                insert_estimate(connection, record)
        return _signed(record.document)

    def require(self, kind: Kind, id: str) -> None:
        with self._database.read() as connection:
            find(connection, TABLES[kind], id)

    def holds(self, kind: Kind, id: str) -> bool:
        with self._database.read() as connection:
            return exists(connection, TABLES[kind], id)

    def document(self, kind: Kind, id: str, *, named: bool = True) -> bytes:
        """Without `named`, a model's document is as an `estimate` key may see it: see redaction.py."""
        with self._database.read() as connection:
            document = find(connection, TABLES[kind], id, _document(kind, named)).document
        return _as_shown(document, kind, named).encode()

    def name(self, kind: Kind, id: str) -> str:
        with self._database.read() as connection:
            start = find(connection, TABLES[kind], id, _start_of_document(kind)).start
        return self._name_in(start, kind, id)

    def names(self, kind: Kind, ids: Collection[str]) -> dict[str, str]:
        """By id, for those that are stored."""
        query = sa.select(TABLES[kind].c.id, _start_of_document(kind)).where(TABLES[kind].c.id.in_(ids))
        with self._database.read() as connection:
            starts = connection.execute(query).all()
        return {id: self._name_in(start, kind, id) for id, start in starts}

    def _name_in(self, start: str, kind: Kind, id: str) -> str:
        """A document starts with its name, but for the estimates that release 0.2.0 stored."""
        name = from_json(start, allow_partial=True).get("name")
        return name or Search.in_document(self.document(kind, id)).name or id

    def recommended_model_id(self, comparison_id: str) -> str:
        with self._database.read() as connection:
            return find(connection, comparisons, comparison_id, "model_id").model_id

    def recommended_by(self, model_id: str) -> str | None:
        """The id of the comparison that made this model, if that is still stored."""
        with self._database.read() as connection:
            return connection.scalar(sa.select(comparisons.c.id).where(comparisons.c.model_id == model_id))

    def asked(self, model_id: str) -> str | None:
        with self._database.read() as connection:
            return find(connection, models, model_id, "asked").asked

    def dataset_parquet(self, id: str) -> bytes:
        query = sa.select(dataset_parts.c.parquet).where(dataset_parts.c.dataset_id == id).order_by("start")
        with self._database.read() as connection:
            parts = connection.execution_options(large_bytes=True).scalars(query).all()
            # Afterwards, so that a dataset deleted meanwhile is not taken for an empty file.
            find(connection, datasets, id)
        return b"".join(parts)

    def model(self, id: str) -> ModelRecord:
        used_ids = sa.select(model_references.c.refers_to).where(model_references.c.model_id == id)
        with self._database.read() as connection:
            row = find(connection, models, id, "dataset_id", "document", "fitted")
            refers_to = tuple(sorted(connection.scalars(used_ids)))
        return ModelRecord(id, row.dataset_id, row.document.encode(), row.fitted.encode(), refers_to)

    def page(
        self, kind: Kind, limit: int, before: int | None, search: Search = EVERYTHING, *, named: bool = True
    ) -> tuple[list[str], int | None]:
        """Documents, newest first, and the `before` of the next page if there is one."""
        query = newest(kind, limit + 1, before, search).add_columns(_document(kind, named))
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        documents = [_as_shown(row.document, kind, named) for row in rows[:limit]]
        return documents, rows[limit - 1].position if len(rows) > limit else None

    def dependents(self, kind: Kind, id: str) -> KindsAndIds:
        with self._database.read() as connection:
            return Dependents(kind, id).listed(connection)

    def aliases_resting_on(self, kind: Kind, id: str) -> list[str]:
        with self._database.read() as connection:
            return Dependents(kind, id).aliases(connection)

    def delete(self, kind: Kind, id: str, *, cascade: bool = False) -> list[str]:
        """Return the ids of all that was deleted."""
        dependents = Dependents(kind, id)
        with self._database.write(exclusive=True) as connection:
            find(connection, TABLES[kind], id)
            require_approver(dependents.aliases(connection))
            listed = dependents.listed(connection)
            if not cascade:
                _refuse_if_in_use(kind, listed)
            deleted = [(its_kind, its_id) for its_kind, its_id in [*listed, (kind, id)] if its_kind in TABLES]
            for its_kind, its_id in deleted:
                if its_kind == "estimate":
                    revisions.unlink(connection, its_id)
            dependents.delete(connection)
            connection.execute(TABLES[kind].delete().where(TABLES[kind].c.id == id))
            events.record_each(
                connection, [(cast(Action, f"{one}.deleted"), {f"{one}_id": its_id}) for one, its_id in deleted]
            )
        return [its_id for _, its_id in deleted]


def newest(kind: Kind, limit: int, before: int | None, search: Search) -> sa.Select[int]:
    """The positions of a page, chosen without reading a document."""
    table = TABLES[kind]
    conditions = search.conditions(SEARCH_TABLES[table])
    position = (SEARCH_TABLES[table] if conditions else table).c.position
    if before is not None:
        conditions.append(position < before)
    chosen = sa.select(position).where(*conditions).order_by(position.desc()).limit(limit).correlate(None)
    return sa.select(table.c.position).where(table.c.position.in_(chosen)).order_by(table.c.position.desc())


def _document(kind: Kind, named: bool) -> sa.Label[str]:
    if kind == "model" and not named:
        return sa.func.coalesce(models.c.unnamed_document, models.c.document).label("document")
    return TABLES[kind].c.document.label("document")


def _start_of_document(kind: Kind) -> sa.Label[str]:
    return sa.func.substr(TABLES[kind].c.document, 1, _START_CHARACTERS).label("start")


def _as_shown(document: str, kind: Kind, named: bool) -> str:
    return redacted(document) if kind == "model" and not named else document


def _signed(document: bytes) -> bytes:
    return signed(document, current_actor().name)


def insert_resource(
    connection: sa.Connection, kind: Kind, id: str, document: bytes, action: Action | None = None, **columns: str | None
) -> None:
    """Every resource is stored through this, which gives it its author and its event."""
    table, row = TABLES[kind], {"id": id, "document": _signed(document).decode(), **columns}
    position = connection.execute(table.insert(), row).inserted_primary_key
    assert position
    searched = Search.in_document(document).as_stored()
    connection.execute(SEARCH_TABLES[table].insert(), {"position": position[0], **searched})
    links = {name: columns.get(name) for name in ("dataset_id", "model_id")}
    events.record(connection, action or cast(Action, f"{kind}.created"), **links | {f"{kind}_id": id})


def insert_model(connection: sa.Connection, record: ModelRecord, action: Action | None = None) -> None:
    if exists(connection, models, record.id):
        return
    if record.dataset_id is not None:
        find(connection, datasets, record.dataset_id)
    unnamed = record.unnamed_document and _signed(record.unnamed_document)
    texts = {"fitted": record.fitted, "unnamed_document": unnamed, "asked": record.asked}
    columns = {name: text.decode() for name, text in texts.items() if text is not None}
    insert_resource(connection, "model", record.id, record.document, action, dataset_id=record.dataset_id, **columns)
    for used_id in set(record.refers_to):
        find(connection, models, used_id)
        connection.execute(model_references.insert(), {"model_id": record.id, "refers_to": used_id})


def insert_estimate(connection: sa.Connection, record: EstimateRecord, action: Action | None = None) -> None:
    if record.index_id is not None:
        find(connection, datasets, record.index_id)
    insert_resource(connection, "estimate", record.id, record.document, action, dataset_id=record.index_id)
    for model_id in set(record.model_ids.values()):
        find(connection, models, model_id)
        connection.execute(estimate_models.insert(), {"estimate_id": record.id, "model_id": model_id})
    revisions.insert_links(connection, record)


def _refuse_if_in_use(kind: Kind, dependents: KindsAndIds) -> None:
    if users := [f"{its_kind} {its_id}" for its_kind, its_id in dependents]:
        raise Refusal(
            "in_use",
            f"This {kind} is used by {listing(users, 5)}. "
            "Delete those first, or add ?cascade=true to delete them with it.",
        )
