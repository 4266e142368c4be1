"""Which estimate revises which, and which rest on an alias that has moved."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from costline.server.storage.database import Database
from costline.server.storage.library import LATEST
from costline.server.storage.lookup import find
from costline.server.storage.records import EstimateRecord
from costline.server.storage.schema import (
    estimate_aliases,
    estimate_models,
    estimate_revisions,
    estimates,
    library_aliases,
    library_names,
    library_versions,
)
from costline.server.storage.search import Search

_links, _named, _versions = estimate_revisions.c, estimate_aliases.c, library_versions.c


class MovedAlias(NamedTuple):
    reference: str
    # What it means now. None if it has been removed.
    version: int | None


class EstimateSearch(Search, frozen=True):
    stale: bool | None = None
    # A model's id, a library name, or a reference such as airframe@approved.
    model: str | None = None

    def conditions(self, table: sa.Table) -> list[sa.ColumnElement[bool]]:
        chosen = [] if self.model is None else [_uses(self.model)]
        if self.stale is not None:
            is_stale = estimates.c.id.in_(_moved().with_only_columns(_named.estimate_id))
            chosen.append(is_stale if self.stale else ~is_stale)
        positions = sa.select(estimates.c.position).where(*chosen).correlate(None)
        return Search(name=self.name).conditions(table) + ([table.c.position.in_(positions)] if chosen else [])


class Revisions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def moved_aliases(self, estimate_ids: Collection[str]) -> dict[str, list[MovedAlias]]:
        """By id, for those of the estimates that are stale."""
        query = _moved().where(_named.estimate_id.in_(estimate_ids)).order_by(_named.name, _named.alias)
        found = defaultdict(list)
        with self._database.read() as connection:
            for row in connection.execute(query):
                found[row.estimate_id].append(MovedAlias(f"{row.name}@{row.alias}", row.version))
        return dict(found)

    def revised(self, estimate_ids: Collection[str]) -> set[str]:
        """Those of them that have a revision."""
        with self._database.read() as connection:
            return set(connection.scalars(sa.select(_links.revision_of).where(_links.revision_of.in_(estimate_ids))))


class RevisionSearch(Search, frozen=True):
    """An estimate, those that it revises, and all their revisions."""

    estimate_id: str

    def conditions(self, table: sa.Table) -> list[sa.ColumnElement[bool]]:
        found = sa.select(estimates.c.id).where(estimates.c.id == self.estimate_id)
        family = found.cte("family", recursive=True, nesting=True)
        is_later = _links.estimate_id == family.c.id
        others = sa.select(sa.case((is_later, _links.revision_of), else_=_links.estimate_id))
        family = family.union(
            others.join_from(estimate_revisions, family, is_later | (_links.revision_of == family.c.id))
        )
        positions = sa.select(estimates.c.position).where(estimates.c.id.in_(sa.select(family.c.id)))
        return [table.c.position.in_(positions.correlate(None))]


def insert_links(connection: sa.Connection, record: EstimateRecord) -> None:
    if record.revision_of is not None:
        find(connection, estimates, record.revision_of)
        connection.execute(estimate_revisions.insert().values(estimate_id=record.id, revision_of=record.revision_of))
    for reference, model_id in record.model_ids.items():
        name, _, alias = reference.partition("@")
        if alias and not alias.isdigit():
            row = {"estimate_id": record.id, "name": name, "alias": alias, "model_id": model_id}
            connection.execute(estimate_aliases.insert(), row)


def unlink(connection: sa.Connection, estimate_id: str) -> None:
    """Before an estimate is deleted, its revisions become revisions of the one that it revised, or of none."""
    earlier = connection.scalar(sa.select(_links.revision_of).where(_links.estimate_id == estimate_id))
    its_links = _links.revision_of == estimate_id
    old, new = f'"revision_of":"{estimate_id}"', '"revision_of":' + (f'"{earlier}"' if earlier else "null")
    later = estimates.c.id.in_(sa.select(_links.estimate_id).where(its_links))
    connection.execute(estimates.update().where(later).values(document=sa.func.replace(estimates.c.document, old, new)))
    moved = estimate_revisions.update().values(revision_of=earlier) if earlier else estimate_revisions.delete()
    connection.execute(moved.where(its_links))


def _moved() -> sa.Select[str, str, str, int]:
    """The aliases that no longer mean the model that an estimate used, unless it has been revised."""
    its_alias = (library_aliases.c.name == _named.name) & (library_aliases.c.alias == _named.alias)
    version = sa.case((_named.alias == LATEST, library_names.c.latest), else_=library_aliases.c.version)
    joined = (
        estimate_aliases.outerjoin(library_names, library_names.c.name == _named.name)
        .outerjoin(library_aliases, its_alias)
        .outerjoin(library_versions, (_versions.name == _named.name) & (_versions.version == version))
    )
    is_revised = _named.estimate_id.in_(sa.select(_links.revision_of))
    query = sa.select(_named.estimate_id, _named.name, _named.alias, _versions.version).select_from(joined)
    return query.where(_versions.model_id.is_distinct_from(_named.model_id), ~is_revised)


def _uses(model: str) -> sa.ColumnElement[bool]:
    """A name stands for all its versions. An alias stands for its model now, and for what it meant to an estimate."""
    name, at, which = model.partition("@")
    filed = sa.select(_versions.model_id).where(_versions.name == name)
    naming = sa.select(_named.estimate_id).where(_named.name == name)
    if at:
        pointed = sa.select(library_aliases.c.version).filter_by(name=name, alias=which)
        latest = sa.select(library_names.c.latest).filter_by(name=name)
        is_meant = _versions.version.in_(latest if which == LATEST else pointed)
        filed = filed.where(is_meant | (sa.cast(_versions.version, sa.Text) == which))
        naming = naming.where(_named.alias == which)
    used = estimate_models.c.model_id
    using = sa.select(estimate_models.c.estimate_id).where((used == model) | used.in_(filed))
    return estimates.c.id.in_(using) | estimates.c.id.in_(naming)
