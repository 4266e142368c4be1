"""Datasets, models, comparisons and estimates: added whole, never changed."""

from collections.abc import Collection, Sequence
from typing import Literal

import sqlalchemy as sa

from costline.errors import Refusal, listing
from costline.storage import library
from costline.storage.database import Database
from costline.storage.lookup import find
from costline.storage.parts import Parquet, insert_parts
from costline.storage.records import ComparisonRecord, EstimateRecord, ModelRecord
from costline.storage.schema import (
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
from costline.storage.search import EVERYTHING, Search

Kind = Literal["dataset", "model", "comparison", "estimate"]

TABLES = {"dataset": datasets, "model": models, "comparison": comparisons, "estimate": estimates}


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_dataset(self, id: str, document: bytes, parquet: Parquet, refers_to: Collection[str] = ()) -> None:
        with self._database.write(alone=bool(refers_to), large=callable(parquet)) as connection:
            _insert(connection, datasets, id, document)
            for referent in set(refers_to):
                find(connection, datasets, referent)
                connection.execute(dataset_references.insert(), {"dataset_id": id, "refers_to": referent})
            insert_parts(connection, id, parquet)

    def add_model(self, *lineage: ModelRecord) -> None:
        """All or none, parents first. Adding an id again changes nothing, since an interrupted job runs again."""
        with self._database.write(alone=True) as connection:
            for record in lineage:
                _insert_model(connection, record)

    def add_comparison(self, record: ComparisonRecord) -> None:
        with self._database.write(alone=True) as connection:
            if _holds(connection, comparisons, record.id):
                return
            find(connection, datasets, record.dataset_id)
            _insert_model(connection, record.recommended)
            links = {"dataset_id": record.dataset_id, "model_id": record.recommended.id}
            _insert(connection, comparisons, record.id, record.document, **links)

    def add_estimate(self, record: EstimateRecord) -> None:
        with self._database.write(alone=True) as connection:
            if _holds(connection, estimates, record.id):
                return
            if record.index_id is not None:
                find(connection, datasets, record.index_id)
            _insert(connection, estimates, record.id, record.document, dataset_id=record.index_id)
            for model_id in record.model_ids:
                find(connection, models, model_id)
                connection.execute(estimate_models.insert(), {"estimate_id": record.id, "model_id": model_id})

    def require(self, kind: Kind, id: str) -> None:
        with self._database.read() as connection:
            find(connection, TABLES[kind], id)

    def document(self, kind: Kind, id: str, *, named: bool = True) -> bytes:
        """Without `named`, a model's document has no project's name in it."""
        with self._database.read() as connection:
            return find(connection, TABLES[kind], id, _document(kind, named)).document.encode()

    def dataset_document(self, id: str) -> bytes:
        return self.document("dataset", id)

    def comparison_document(self, id: str) -> bytes:
        return self.document("comparison", id)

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
        referents = sa.select(model_references.c.refers_to).where(model_references.c.model_id == id)
        with self._database.read() as connection:
            row = find(connection, models, id, "dataset_id", "document", "fitted")
            refers_to = tuple(sorted(connection.scalars(referents)))
        return ModelRecord(id, row.dataset_id, row.document.encode(), row.fitted.encode(), refers_to)

    def page(
        self, kind: Kind, limit: int, before: int | None, search: Search = EVERYTHING, *, named: bool = True
    ) -> tuple[list[str], int | None]:
        """Documents, newest first, and the `before` of the next page if there is one."""
        query = newest(kind, limit + 1, before, search).add_columns(_document(kind, named))
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        return [row.document for row in rows[:limit]], rows[limit - 1].position if len(rows) > limit else None

    def delete(self, kind: Kind, id: str, *, cascade: bool = False) -> list[str]:
        """Return the ids of all that was deleted."""
        with self._database.write(alone=True) as connection:
            table = TABLES[kind]
            find(connection, table, id)
            derived = _datasets_resting_on(kind, id)
            doomed = _models_resting_on(kind, id, derived)
            dataset_ids = connection.scalars(derived).all()
            recommending = comparisons.c.model_id.in_(doomed)
            model_ids = connection.scalars(doomed).all()
            comparison_ids = connection.scalars(sa.select(comparisons.c.id).where(recommending)).all()
            costed_with = sa.select(estimate_models.c.estimate_id).where(estimate_models.c.model_id.in_(doomed))
            uses = (estimates.c.id.in_(costed_with), estimates.c.dataset_id.in_(derived))
            estimate_ids = {one for use in uses for one in connection.scalars(sa.select(estimates.c.id).where(use))}
            if not cascade:
                # The library comes first, so that the list is never cut short of what other tools may be calling.
                resting = {
                    "the library's": library.filed_as(connection, doomed),
                    "estimate": sorted(estimate_ids),
                    "dataset": dataset_ids,
                    "model": model_ids,
                    "comparison": comparison_ids,
                }
                _refuse_if_in_use(kind, id, resting)
            for use in uses:
                connection.execute(estimates.delete().where(use))
            library.withdraw(connection, doomed)
            connection.execute(comparisons.delete().where(recommending))
            connection.execute(models.delete().where(models.c.id.in_(doomed)))
            connection.execute(datasets.delete().where(datasets.c.id.in_(derived)))
            connection.execute(table.delete().where(table.c.id == id))
        return list({id, *dataset_ids, *model_ids, *comparison_ids, *estimate_ids})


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
    document = TABLES[kind].c.document
    return (document if named or kind != "model" else sa.func.coalesce(models.c.unnamed_document, document)).label(
        "document"
    )


def _holds(connection: sa.Connection, table: sa.Table, id: str) -> bool:
    return connection.scalar(sa.select(table.c.id).where(table.c.id == id)) is not None


def _insert(connection: sa.Connection, table: sa.Table, id: str, document: bytes, **columns: str | None) -> None:
    row = {"id": id, "document": document.decode(), **columns}
    position = connection.execute(table.insert(), row).inserted_primary_key
    assert position
    searched = Search.in_document(document).as_stored()
    connection.execute(SEARCH_TABLES[table].insert(), {"position": position[0], **searched})


def _insert_model(connection: sa.Connection, record: ModelRecord) -> None:
    if _holds(connection, models, record.id):
        return
    if record.dataset_id is not None:
        find(connection, datasets, record.dataset_id)
    texts = {"fitted": record.fitted, "unnamed_document": record.unnamed_document, "asked": record.asked}
    columns = {name: text.decode() for name, text in texts.items() if text is not None}
    _insert(connection, models, record.id, record.document, dataset_id=record.dataset_id, **columns)
    for referent in set(record.refers_to):
        find(connection, models, referent)
        connection.execute(model_references.insert(), {"model_id": record.id, "refers_to": referent})


def _datasets_resting_on(kind: Kind, id: str) -> sa.Select[str]:
    """The dataset itself, and every dataset that was derived with it at any remove."""
    itself = datasets.c.id == id if kind == "dataset" else sa.false()
    found = sa.select(datasets.c.id).where(itself).cte("derived", recursive=True, nesting=True)
    links = dataset_references.c
    return sa.select(found.union(sa.select(links.dataset_id).join(found, links.refers_to == found.c.id)).c.id)


def _models_resting_on(kind: Kind, id: str, derived: sa.Select[str]) -> sa.Select[str]:
    """The model itself or those of the `derived` datasets, and every model that refers to those at any remove."""
    direct = {"dataset": models.c.dataset_id.in_(derived), "model": models.c.id == id}
    found = sa.select(models.c.id).where(direct.get(kind, sa.false())).cte("resting", recursive=True, nesting=True)
    found = found.union(sa.select(model_references.c.model_id).join(found, model_references.c.refers_to == found.c.id))
    return sa.select(found.c.id)


def _refuse_if_in_use(kind: Kind, id: str, resting: dict[str, Sequence[str]]) -> None:
    users = [f"{other} {own}" for other, ids in resting.items() for own in ids if (other, own) != (kind, id)]
    if users:
        raise Refusal(
            "in_use",
            f"This {kind} is used by {listing(users, 5)}. "
            "Delete those first, or add ?cascade=true to delete them with it.",
        )
