"""What was typed in a form, and what is wrong with it.

A field is named by its path in the API's request, as in `predictors.0.fixed`. So a request can fill a form in, and
the schema's faults find their fields.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from costline.api.parsing.field_errors import Schema
from costline.errors import Refusal
from costline.web.faults import faults_in
from costline.web.wording import spoken

Read = TypeVar("Read")

_QUOTED = re.compile(r"[`']([^`']+)[`']")
# A form takes one step at a time.
_ONLY_STEP = re.compile(r"^Step 1 \(\w+\): ")


class _Mistyped(Exception):
    pass


def path(within: str, *steps: str | int) -> str:
    """The name of a field. A step may be a user's name, with dots of its own."""
    escaped = (str(step).replace("%", "%25").replace(".", "%2E") for step in steps)
    return ".".join(filter(None, [within, *escaped]))


def _is_within(key: str, name: str) -> bool:
    return f"{key}.".startswith(f"{name}.")


def given(**fields: Any) -> dict[str, Any]:
    """Without what was left blank, so that the request's defaults hold."""
    return {name: value for name, value in fields.items() if value not in (None, {}, [])}


class Form:
    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self._values: dict[str, list[str]] = {}
        for name, value in pairs:
            self._values.setdefault(name, []).append(value)
        self._faults: dict[str, str] = {}
        self.status = 200

    @classmethod
    def holding(cls, request: BaseModel | Mapping[str, Any]) -> Self:
        form = cls()
        form.fill("", request)
        return form

    def fill(self, name: str, value: Any) -> None:
        if isinstance(value, BaseModel):
            value = value.model_dump(mode="json", exclude_unset=True)
        if isinstance(value, Mapping | list):
            for step, part in value.items() if isinstance(value, Mapping) else enumerate(value):
                self.fill(path(name, step), part)
        elif isinstance(value, bool | float):
            self._values[name] = [repr(value).lower().removesuffix(".0")]
        elif value is not None:
            self._values[name] = [str(value)]

    def clear(self, name: str) -> None:
        """That field, and all within it."""
        self._values = {key: texts for key, texts in self._values.items() if not _is_within(key, name)}

    def all(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def choose(self, name: str, values: list[str]) -> None:
        """Ticks those of the boxes that share a name."""
        self._values[name] = values

    def has_any(self, name: str, but: str = "") -> bool:
        """Whether anything was typed in that field, or in one within it."""
        return any(self.text(key) for key in self._values if _is_within(key, name) and key != but)

    def text(self, name: str) -> str | None:
        return next((text.strip() for text in self.all(name)), "") or None

    def is_ticked(self, name: str) -> bool:
        return self.text(name) == "true"

    def read(self, name: str, reader: Callable[[str], Read]) -> Read | None:
        """None where it is blank, or where the reader finds fault with it."""
        try:
            return reader(text) if (text := self.text(name)) else None
        except ValueError as error:
            self.find_fault(name, str(error))
            return None

    def rows(self, name: str, spare: int = 0) -> list[str]:
        """The names of a list's rows that are not blank, and then of some `spare` ones."""
        in_list = re.compile(rf"{re.escape(name)}\.([0-9]{{1,9}})(\.|$)")
        places = sorted({int(found[1]) for key in self._values if (found := in_list.match(key)) and self.text(key)})
        following = places[-1] + 1 if places else 0
        return [path(name, place) for place in (*places, *range(following, following + spare))]

    def find_fault(self, name: str, message: str) -> None:
        self._faults.setdefault(name, message)
        self.status = 422

    def stop_at_faults(self) -> None:
        if self._faults:
            raise _Mistyped

    def validated(self, schema: type[Schema], body: dict[str, Any], within: str = "") -> Schema:
        """The request, once nothing is at fault. Its lists must be numbered as the form's rows are: see `compact`."""
        self.stop_at_faults()
        try:
            return schema.model_validate(body)
        except ValidationError as error:
            for steps, message in faults_in(error, body):
                self.find_fault(path(within, *steps), message)
            raise _Mistyped from None

    def compact(self, name: str) -> list[str]:
        """Closes the gaps that blank rows leave in a list, and returns the names of the rest."""
        moves = {row: path(name, place) for place, row in enumerate(self.rows(name))}
        inside = {key: texts for key, texts in self._values.items() if key.startswith(f"{name}.")}
        self._values = {key: texts for key, texts in self._values.items() if key not in inside}
        for key, texts in inside.items():
            place, dot, rest = key.removeprefix(f"{name}.").partition(".")
            if row := moves.get(f"{name}.{place}"):
                self._values[row + dot + rest] = texts
        return list(moves.values())

    @contextmanager
    def keeping_faults(self, otherwise: str = "") -> Iterator[None]:
        """Ends the block at a fault or a refusal, which is kept to be shown with the form."""
        try:
            yield
        except _Mistyped:
            pass
        except Refusal as refusal:
            self.refuse(refusal.detail, otherwise)
            self.status = refusal.status

    def refuse(self, detail: str, otherwise: str = "") -> None:
        """Beside the first field whose name it quotes, or else the field `otherwise`, or one whose value it quotes."""
        words = _QUOTED.findall(detail)
        named = [name for word in words for name in self._values if word in (name, name.rpartition(".")[2])]
        holding = [name for word in words for name, texts in self._values.items() if word in texts]
        self.find_fault(next(filter(None, [*named, otherwise, *holding]), ""), spoken(_ONLY_STEP.sub("", detail)))

    def take_fault(self, name: str) -> str | None:
        """For the field that shows it. What no field takes is shown above the form."""
        return self._faults.pop(name, None)

    def take_other_faults(self) -> list[str]:
        messages, self._faults = list(dict.fromkeys(self._faults.values())), {}
        return messages
