"""Who asks for an operation."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Self

from costline.server.settings import Role
from costline.server.storage.actor import Actor, acting_as


@dataclass(frozen=True)
class Caller:
    # None for someone who has no key, or has not signed in. Where no key has `approve`, each `write` key does.
    role: Role | None
    name: str | None = None

    @classmethod
    def of_job(cls, sender: str | None) -> Self:
        """A job never approves: a worker need not know the keys, and its sender's may have been withdrawn."""
        return cls("write", sender)

    def has(self, role: Role) -> bool:
        """Each role may do all that a lesser one may."""
        return self.role is not None and _RANKS[self.role] >= _RANKS[role]

    @property
    def may_see_data(self) -> bool:
        """Rows, projects' names and notes are data, which an `estimate` key never sees."""
        return self.has("write")

    def acting(self) -> AbstractContextManager[None]:
        """Whatever is stored or deleted inside this block is this caller's act, and is recorded as such."""
        return acting_as(Actor(self.name, may_approve=self.has("approve")))


_RANKS: dict[Role, int] = {"estimate": 0, "write": 1, "approve": 2}

NOBODY = Caller(None)
