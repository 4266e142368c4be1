"""Events: each is added in the transaction of its act, and none is ever changed or deleted."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from costline.clock import now
from costline.columns import folded
from costline.server.schemas.events import Action, Event, EventSearch, Subject
from costline.server.storage.actor import current_actor
from costline.server.storage.database import Database
from costline.server.storage.schema import events

_IDENTIFIERS = [column for column in events.c if column.name.endswith("_id") or column.name == "name"]


def record(connection: sa.Connection, action: Action, **subject: Any) -> None:
    record_each(connection, [(action, subject)])


def record_each(connection: sa.Connection, acts: Iterable[tuple[Action, dict[str, Any]]]) -> None:
    by = current_actor().name
    shared = {"at": now(), "by": by, "by_folded": by and folded(by)}
    if rows := [{**shared, "action": action, **vars(Subject(**subject))} for action, subject in acts]:
        connection.execute(events.insert(), rows)


class EventLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, limit: int, before: int | None, search: EventSearch) -> tuple[list[Event], int | None]:
        """Newest first, and the `before` of the next page if there is one."""
        query = events.select().order_by(events.c.position.desc()).limit(limit + 1)
        for field in EventSearch.model_fields:
            if (text := getattr(search, field)) is not None:
                query = query.where(_condition(field, text))
        if before is not None:
            query = query.where(events.c.position < before)
        with self._database.read() as connection:
            rows = connection.execute(query).mappings().all()
        items = [
            Event(**row, subject=Subject(**{field: row[field] for field in Subject.model_fields}))
            for row in rows[:limit]
        ]
        return items, rows[limit - 1]["position"] if len(rows) > limit else None


def _condition(field: str, text: str) -> sa.ColumnElement[bool]:
    match field:
        case "by":
            return events.c.by_folded == folded(text)
        case "name":
            return sa.func.lower(events.c.name).contains(folded(text), autoescape=True)
        case "subject":
            return sa.or_(*(column == text for column in _IDENTIFIERS))
    return events.c[field] == text
