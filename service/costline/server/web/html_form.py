"""What was typed in a form, and what is wrong with it.

A field is named by its path in the API's request, as in `predictors.0.fixed`. So a request can fill a form in, and
the schema's faults find their fields.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self, TypeVar
from urllib.parse import unquote

from pydantic import BaseModel, ValidationError

from costline.errors import FieldPath, Refusal
from costline.progress import checkpoint
from costline.server.errors import status_of
from costline.server.web.faults import FILL_IN, sentences_for
from costline.server.web.option_labels import with_labels
from costline.specs.checking import Schema

Read = TypeVar("Read")

_PLACE = re.compile(r"0|[1-9][0-9]{0,8}")
# No request is nested deeper. Further dots stay in the last step.
_DEEPEST = 10


class _FormHasFaults(Exception):
    pass


def path(within: str, *steps: str | int) -> str:
    """The name of a field. A step may be a user's name, with dots of its own."""
    escaped = (str(step).replace("%", "%25").replace(".", "%2E") for step in steps)
    return ".".join(filter(None, [within, *escaped]))


def steps_in(name: str) -> FieldPath:
    """Undoes `path`."""
    return tuple(int(step) if _PLACE.fullmatch(step) else unquote(step) for step in name.split(".") if name)


def field_text(value: object) -> str:
    return repr(value).lower().removesuffix(".0") if isinstance(value, bool | float) else str(value)


def without_blanks(**fields: Any) -> dict[str, Any]:
    """Drops what was left blank, so that the request's defaults apply."""
    return {name: value for name, value in fields.items() if value not in (None, {}, [])}


@dataclass(slots=True)
class _Field:
    """A tree, so that work on one row does not pass over all the others."""

    texts: list[str] = field(default_factory=list)
    within: dict[str, "_Field"] = field(default_factory=dict)

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.texts)) and all(one.is_blank for one in self.within.values())


class HtmlForm:
    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self._root = _Field()
        for name, value in pairs:
            self._made(name).texts.append(value)
        self._faults: dict[str, str] = {}
        self.status = 200

    def _made(self, name: str) -> _Field:
        checkpoint()
        at = self._root
        for step in name.split(".", _DEEPEST):
            at = at.within.setdefault(step, _Field())
        return at

    def _found(self, name: str) -> _Field:
        # Whatever reads or shows a form comes through here, so none of it needs a checkpoint of its own.
        checkpoint()
        at = self._root
        for step in name.split(".", _DEEPEST):
            at = at.within.get(step) or _Field()
        return at

    @classmethod
    def filled_from(cls, request: BaseModel | Mapping[str, Any]) -> Self:
        form = cls()
        form.fill("", request)
        return form

    def fill(self, name: str, value: Any) -> None:
        if isinstance(value, BaseModel):
            value = value.model_dump(mode="json", exclude_unset=True)
        if isinstance(value, Mapping | list):
            for step, part in value.items() if isinstance(value, Mapping) else enumerate(value):
                self.fill(path(name, step), part)
        elif value is not None:
            self.choose(name, [field_text(value)])

    def clear(self, name: str) -> None:
        """That field, and all within it."""
        found = self._found(name)
        found.texts, found.within = [], {}

    def all(self, name: str) -> list[str]:
        return self._found(name).texts

    def pairs(self, name: str) -> Iterator[tuple[str, str]]:
        """The name and text of that field and of all within it, unless they are blank."""
        found = self._found(name)
        yield from ((name, text) for text in found.texts if text.strip())
        for step in found.within:
            yield from self.pairs(f"{name}.{step}")

    def choose(self, name: str, values: list[str]) -> None:
        """Sets all of a field's values, as for several checkboxes that share a name."""
        self._made(name).texts = values

    def has_any(self, name: str, but: str = "") -> bool:
        """Whether anything was typed in that field, or in one within it, leaving aside its step `but`."""
        found = self._found(name)
        return not _Field(found.texts, {step: one for step, one in found.within.items() if step != but}).is_blank

    def text(self, name: str) -> str | None:
        return next((text.strip() for text in self.all(name)), "") or None

    def is_ticked(self, name: str) -> bool:
        return self.text(name) == "true"

    def read(self, name: str, reader: Callable[[str], Read]) -> Read | None:
        """None where it is blank, or where the reader finds fault with it."""
        try:
            return reader(text) if (text := self.text(name)) else None
        except ValueError as error:
            self.add_fault(name, str(error))
            return None

    def require(self, name: str) -> None:
        if not self.text(name):
            self.add_fault(name, FILL_IN)

    def rows(self, name: str, spare: int = 0) -> list[str]:
        """The names of a list's rows that are not blank, and then of some `spare` ones."""
        rows = self._found(name).within.items()
        places = sorted(int(step) for step, row in rows if _PLACE.fullmatch(step) and not row.is_blank)
        following = places[-1] + 1 if places else 0
        return [path(name, place) for place in (*places, *range(following, following + spare))]

    def add_fault(self, name: str, message: str) -> None:
        self._faults.setdefault(name, message)
        self.status = 422

    def has_fault(self, name: str) -> bool:
        return name in self._faults

    def stop_at_faults(self) -> None:
        if self._faults:
            raise _FormHasFaults

    def validated(self, schema: type[Schema], body: dict[str, Any], within: str = "") -> Schema:
        """The request, once nothing is at fault. Its lists must be numbered as the form's rows are: see `compact`."""
        self.stop_at_faults()
        try:
            return schema.model_validate(body)
        except ValidationError as error:
            for steps, message in sentences_for(error, schema, body):
                # One field may hold a whole list.
                names = [path(within, *steps[: depth + 1]) for depth in range(len(steps))]
                self.add_fault(next(filter(self.text, names), path(within, *steps)), message)
            raise _FormHasFaults from None

    def compact(self, name: str) -> list[str]:
        """Closes the gaps that blank rows leave in a list, and returns the names of the rest."""
        kept = [self._found(row) for row in self.rows(name)]
        self._made(name).within = {str(place): row for place, row in enumerate(kept)}
        return [path(name, place) for place in range(len(kept))]

    @contextmanager
    def catching_faults(self, otherwise: str = "", refuse: Callable[[Refusal], None] | None = None) -> Iterator[None]:
        """Catches a fault or a refusal in the block, to be shown with the form. `refuse` may choose its field."""
        try:
            yield
        except _FormHasFaults:
            pass
        except Refusal as refusal:
            (refuse or partial(self.refuse, otherwise=otherwise))(refusal)
            self.status = status_of(refusal)

    def refuse(self, refusal: Refusal, otherwise: str = "") -> None:
        """Beside the field at fault, or else the field `otherwise`, or else the nearest group that holds the value."""
        outwards = [refusal.path[:depth] for depth in range(len(refusal.path), 0, -1)]
        # An item's fields have its inputs' own names, unescaped, as in the API's query.
        names = [name for steps in outwards for name in (path("", *steps), ".".join(map(str, steps)))]
        fields = [name for name in names if self._found(name).texts]
        groups = [name for name in names if self._found(name).within]
        beside = next(filter(None, [*fields, otherwise, *groups]), "")
        self.add_fault(beside, with_labels(refusal.detail_beside(steps_in(beside))))

    def adopt_faults(self, other: "HtmlForm") -> None:
        """Moves the other form's faults to this one. Where both have one for a field, this form's stays."""
        self._faults, other._faults = other._faults | self._faults, {}
        self.status = max(self.status, other.status)

    def take_fault(self, name: str) -> str | None:
        """Removes and returns the field's fault. Those that no field takes are shown above the form."""
        return self._faults.pop(name, None)

    def take_other_faults(self) -> list[str]:
        messages, self._faults = list(dict.fromkeys(self._faults.values())), {}
        return messages
