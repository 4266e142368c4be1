"""Finds one row by its id."""

import re
from typing import Any

import sqlalchemy as sa

from costline.errors import Refusal

_POSSIBLE_ID = re.compile(r"[\w-]{1,100}", re.ASCII)


def find(
    connection: sa.Connection, table: sa.Table, id: str, *columns: str | sa.Label[str]
) -> sa.Row[*tuple[Any, ...]]:
    """The named columns of one row, or `not_found`."""
    query = sa.select(*(table.c[one] if isinstance(one, str) else one for one in columns or ["id"])).where(
        table.c.id == id
    )
    # Postgres raises on text that holds a NUL, where it should find nothing.
    row = connection.execute(query).first() if _POSSIBLE_ID.fullmatch(id) else None
    if row is None:
        kind = table.name.removesuffix("s")
        raise Refusal(
            "not_found",
            f"There is no {kind} with the id {id[:100]!r}. It may have been deleted. "
            f"Use the `id` that came back when the {kind} was created.",
        )
    return row
