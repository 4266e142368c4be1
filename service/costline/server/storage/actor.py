"""Who is writing. A request or a job says so once, and storage reads it at each write, so no operation can omit it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Actor(NamedTuple):
    name: str | None
    may_approve: bool


_current: ContextVar[Actor] = ContextVar("actor")


@contextmanager
def acting_as(actor: Actor) -> Iterator[None]:
    token = _current.set(actor)
    try:
        yield
    finally:
        _current.reset(token)


def current_actor() -> Actor:
    """There is no default, so a write that nobody asked for fails, and is not recorded as anonymous."""
    try:
        return _current.get()
    except LookupError:
        raise RuntimeError("A write must be made inside `Caller.acting()`.") from None
