"""Helpers for refusals and warnings that carry their field, column and options as data."""

from collections.abc import Iterable, Sequence
from copy import copy

from costline.errors import Refusal
from costline.messages import Message, joined, option

BY_SIZE = option("interval", '"interval": "by_size"', "by_size")


def invalid(message: str, *path: str | int) -> Refusal:
    """An `invalid_request` about the field at `path`."""
    return Refusal("invalid_request", message, path=path)


def moved_to(refusal: Refusal, *path: str | int) -> Refusal:
    """The same refusal with another path, for when the spec that was fitted is not the one that the caller wrote."""
    moved = copy(refusal)
    moved.path = path
    return moved


def sole(columns: Iterable[str]) -> str | None:
    """A warning's `column`: None unless it is about exactly one."""
    distinct = set(columns)
    return distinct.pop() if len(distinct) == 1 else None


def form_code(name: str) -> Message:
    return option("form", name, name)


def method_code(name: str) -> Message:
    return option("method", name, name)


def codes(field: str, names: Sequence[str], last: str = " and ", most: int = 12) -> Message:
    """As `listing`, with each name marked as a value of that option."""
    shown: list[str] = [option(field, name, name) for name in names[:most]]
    shown += [f"{len(names) - most} more"] if len(names) > most else []
    return joined([joined(shown[:-1], ", "), *shown[-1:]], last)
