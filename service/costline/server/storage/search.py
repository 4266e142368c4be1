"""What lists are searched by."""

from typing import Self

import sqlalchemy as sa
from pydantic import BaseModel

from costline.columns import folded
from costline.server.storage.schema import SEARCH_TABLES, library_versions, models


class Search(BaseModel, frozen=True):
    """A list's filters, or the same fields of one document. Letter case and extra spaces are ignored."""

    name: str | None = None
    target: str | None = None
    dataset_id: str | None = None

    @classmethod
    def in_document(cls, document: bytes) -> Self:
        return cls.model_validate_json(document)

    def as_stored(self) -> dict[str, str]:
        # Folded here, since the two databases disagree on the case of letters beyond ASCII. Postgres holds no NUL.
        return {field: folded((text or "").replace("\0", " ")) for field, text in self}

    def conditions(self, table: sa.Table) -> list[sa.ColumnElement[bool]]:
        """On a search table. A name matches by any part of it, and the others whole."""
        return [
            _is_named(table, text) if field == "name" else table.c[field] == text
            for field, text in self.as_stored().items()
            if getattr(self, field) is not None
        ]


def _is_named(table: sa.Table, text: str) -> sa.ColumnElement[bool]:
    """A model is also found by its names in the library."""
    by_own_name = table.c.name.contains(text, autoescape=True)
    if table is not SEARCH_TABLES[models]:
        return by_own_name
    filed = sa.select(models.c.position).join_from(library_versions, models).correlate(None)
    filed = filed.where(sa.func.lower(library_versions.c.name).contains(text, autoescape=True))
    return by_own_name | table.c.position.in_(filed)


EVERYTHING = Search()
