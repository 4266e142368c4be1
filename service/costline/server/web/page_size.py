"""Counts a page's text as it is written, to hold it within the limits on size and memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from markupsafe import Markup, escape

from costline.server.resources import memory
from costline.server.settings import Settings

# The template's own text around a value, which is not seen here.
_CHARACTERS_AROUND = 50
_CHARACTERS_BETWEEN_CHECKS = 2**14
# One emoji makes every character of a string take four bytes.
_CHARACTER_BYTES = 4
_WAY_OUT = "Use fewer or shorter names, elements and rows, or send it through the API."


class _Count:
    """What a macro writes is counted again where it is placed, since it is copied there."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._written = self._checked = 0

    def add(self, characters: int) -> None:
        self._written += characters + _CHARACTERS_AROUND
        if (more := self._written - self._checked) > _CHARACTERS_BETWEEN_CHECKS:
            self._checked = self._written
            self._settings.check("max_page_characters", self._written, "characters or more for a page", _WAY_OUT)
            memory.hold(_CHARACTER_BYTES * more, "this page", _WAY_OUT)


_count: ContextVar[_Count | None] = ContextVar("page_count", default=None)


@contextmanager
def counting(settings: Settings) -> Iterator[None]:
    token = _count.set(_Count(settings))
    try:
        yield
    finally:
        _count.reset(token)


def counted(value: object) -> Markup:
    """For each value that a template prints."""
    text = escape(value)
    if count := _count.get():
        count.add(len(text))
    return text


def encoded(pieces: list[str]) -> bytes:
    memory.claim(2 * _CHARACTER_BYTES * sum(map(len, pieces)), "this page", _WAY_OUT)
    return "".join(pieces).encode()
