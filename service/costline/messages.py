"""Sentences that know which options they speak of, so that each interface can name those in its own words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

_IN_PYTHON = {"docs": "the docstring", "json_object": "dict"}


@dataclass(frozen=True)
class Mention:
    """An option that a message speaks of, and the characters of the message that name it."""

    name: str
    start: int
    end: int
    # What the message says to set it to, if anything.
    value: str | bool | int | None = None


class Message(str):
    """As a plain string it has the API's words. Join its parts with `+`: an f-string drops the options.

    >>> advice = "Give the index a " + option("future_rate") + "."
    >>> advice.worded(lambda mention: "yearly growth")
    'Give the index a yearly growth.'
    """

    options: tuple[Mention, ...] = ()

    @classmethod
    def of(cls, text: str, options: Iterable[Mention] | None = None) -> "Message":
        message = cls(text)
        message.options = getattr(text, "options", ()) if options is None else tuple(options)
        return message

    def __add__(self, other: str) -> "Message":
        shift, added = len(self), Message.of(other).options
        moved = (replace(one, start=one.start + shift, end=one.end + shift) for one in added)
        return Message.of(str.__add__(self, other), [*self.options, *moved])

    def __radd__(self, other: str) -> "Message":
        return Message.of(other) + self

    def worded(self, words_for: Callable[[Mention], str | None]) -> str:
        """With each option in the words given for it, or as it stands where there are none."""
        pieces, done = [], 0
        for mention in self.options:
            if (words := words_for(mention)) is not None:
                pieces += [self[done : mention.start], words]
                done = mention.end
        return "".join([*pieces, self[done:]])

    def in_python(self) -> str:
        def as_argument(one: Mention) -> str | None:
            is_a_setting = one.value is not None and one.name in self[one.start : one.end]
            return f"{one.name}={one.value!r}" if is_a_setting else _IN_PYTHON.get(one.name)

        return self.worded(as_argument)


def option(name: str, written: str | None = None, value: str | bool | int | None = None) -> Message:
    """An option's name for a message. `written` is how the API spells it, where that is not in backticks."""
    written = written or f"`{name}`"
    return Message.of(written, [Mention(name, 0, len(written), value)])


def quoted_option(name: str) -> Message:
    return option(name, f"'{name}'")


def joined(parts: Iterable[str], separator: str = " ") -> Message:
    """`str.join`, keeping the options."""
    whole = Message()
    for part in parts:
        whole += separator + part if whole else part
    return whole
