"""Gives a stored resource another name. Every other byte of its document stays as it is."""

import json
import re
from typing import cast

from costline.server.schemas.events import Action
from costline.server.storage import events
from costline.server.storage.database import Database
from costline.server.storage.lookup import find
from costline.server.storage.schema import SEARCH_TABLES
from costline.server.storage.search import Search
from costline.server.storage.store import TABLES, Kind

_KEY = re.compile(r'\s*[{,]\s*"((?:[^"\\]|\\.)*)"\s*:\s*')
# Only skips a value, so it keeps none of the objects that it passes.
_SKIPPER = json.JSONDecoder(object_pairs_hook=lambda pairs: None)


def rename(database: Database, kind: Kind, id: str, name: str) -> None:
    """The name that it already has changes nothing, since a form may be sent twice."""
    table = TABLES[kind]
    columns = ["document", "unnamed_document"] if kind == "model" else ["document"]
    with database.write(exclusive=True) as connection:
        position, *documents = find(connection, table, id, "position", *columns)
        if Search.in_document(documents[0]).name == name:
            return
        renamed = {column: text and _renamed(text, name) for column, text in zip(columns, documents, strict=True)}
        connection.execute(table.update().where(table.c.id == id).values(renamed))
        searched, folded = SEARCH_TABLES[table], Search(name=name).as_stored()["name"]
        connection.execute(searched.update().where(searched.c.position == position).values(name=folded))
        events.record(connection, cast(Action, f"{kind}.renamed"), **{f"{kind}_id": id})


def _renamed(document: str, name: str) -> str:
    """Its request is renamed too, since a refit or a copy takes its name from there."""
    for path in (["name"], ["spec", "name"]):
        if (start := _start_of(document, path)) is not None:
            end = _SKIPPER.raw_decode(document, start)[1]
            document = "".join([document[:start], json.dumps(name, ensure_ascii=False), document[end:]])
    return document


def _start_of(document: str, path: list[str]) -> int | None:
    """Where the value under those keys starts, if there is one."""
    at = 0
    for wanted in path:
        while (key := _KEY.match(document, at)) and key[1] != wanted:
            at = _SKIPPER.raw_decode(document, key.end())[1]
        if key is None or (wanted != path[-1] and document[key.end()] != "{"):
            return None
        at = key.end()
    return at
