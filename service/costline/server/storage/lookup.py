"""Finds one row by its id."""

import re
from typing import Any

import sqlalchemy as sa

from costline.errors import Refusal

# Postgres raises on text that holds a NUL, where it should find nothing.
_POSSIBLE_ID = re.compile(r"[\w-]{1,100}", re.ASCII)


def exists(connection: sa.Connection, table: sa.Table, id: str) -> bool:
    query = sa.select(table.c.id).where(table.c.id == id)
    return bool(_POSSIBLE_ID.fullmatch(id)) and connection.scalar(query) is not None


def find(
    connection: sa.Connection, table: sa.Table, id: str, *columns: str | sa.Label[str]
) -> sa.Row[*tuple[Any, ...]]:
    """The named columns of one row, or `not_found`."""
    selected = [table.c[one] if isinstance(one, str) else one for one in columns or ["id"]]
    query = sa.select(*selected).where(table.c.id == id)
    row = connection.execute(query).first() if _POSSIBLE_ID.fullmatch(id) else None
    if row is None:
        kind = table.name.removesuffix("s")
        raise Refusal(
            "not_found",
            f"There is no {kind} with the id {id[:100]!r}. It may have been deleted. "
            f"Use the `id` that came back when the {kind} was created.",
        )
    return row
