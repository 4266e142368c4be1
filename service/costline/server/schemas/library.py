"""The library of named models."""

from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from costline.server.schemas.common import AUTHOR
from costline.specs.common import Count, Request
from costline.specs.priors import ModelReference

APPROVED = "approved"

Note = Annotated[str, Field(max_length=2000)]
_NOTE = "Null for an `estimate` key, since a note may speak of a project"


class VersionRequest(Request):
    model_id: ModelReference
    note: Note | None = None


class AliasRequest(Request):
    version: Count
    note: Note | None = None


class Version(BaseModel):
    name: str
    version: int
    model_id: str
    note: str | None = Field(None, description=_NOTE)
    created_at: str
    by: str | None = Field(description=AUTHOR)


class Move(BaseModel):
    name: str
    alias: str
    version: int | None = Field(description="Null where the alias was removed")
    previous_version: int | None
    note: str | None = Field(None, description=_NOTE)
    created_at: str
    by: str | None = Field(description=AUTHOR)


class LibraryName(BaseModel):
    name: str
    latest: int = Field(description="The last version to be filed")
    aliases: dict[str, int]


class LibraryEntry(LibraryName):
    versions: list[Version]
    history: list[Move] = Field(description="Every move of an alias, oldest first")


class SpreadsheetToken(BaseModel):
    model: str = Field(description="The path must name the model in just this way")
    access_token: str | None = Field(description="Null where the service has no keys, and so needs none")


class Filing(NamedTuple):
    """A version that holds a model, and which version of that name is approved."""

    name: str
    version: int
    approved_version: int | None

    @property
    def is_approved(self) -> bool:
        return self.version == self.approved_version
