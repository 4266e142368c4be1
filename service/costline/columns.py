"""A typed column as arrays, and how a name that a user typed finds one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, partial
from heapq import nlargest
from itertools import islice
from typing import Literal, Protocol
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from costline.errors import Refusal, quoted, row_list
from costline.progress import checkpoint

ColumnType = Literal["number", "category", "boolean", "date"]
# Each row's name, where it has one.
RowNames = Sequence[str | None]

_MOST_TO_SUGGEST_FROM, _MOST_ROWS = 5_000, 1_000
_MOST_TO_MATCH, _ALIKE = 50, 0.6


@dataclass(frozen=True)
class Column:
    """`values` holds numbers, 0/1, decimal years or indexes into `labels`. NaN is a missing cell."""

    name: str
    type: ColumnType
    values: NDArray[np.float64]
    labels: tuple[str, ...] = ()


class ColumnSource(Protocol):
    """What estimation needs of a table."""

    @property
    def row_count(self) -> int: ...

    @property
    def label(self) -> str | None:
        """The column that names the rows."""
        ...

    @property
    def row_names(self) -> RowNames | None: ...

    def column(self, name: str, as_category: bool = False) -> Column:
        """The column that `name` means, under its stored name, or `unknown_column`."""
        ...


def folded(text: str) -> str:
    """The same for texts that differ only by letter case, spaces or how an accent is encoded."""
    return " ".join(normalize("NFC", text).split()).casefold()


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to add to a refusal, or nothing if no known name is close."""
    matcher = SequenceMatcher(b=typed[:200])

    def likeness(ratio: Callable[[], float], name: str) -> float:
        checkpoint()
        matcher.set_seq1(name)
        return ratio() if matcher.real_quick_ratio() >= _ALIKE else 0

    # The exact ratio takes milliseconds for long names, so only those that share the most letters get it.
    likely = nlargest(_MOST_TO_MATCH, islice(known, _MOST_TO_SUGGEST_FROM), key=partial(likeness, matcher.quick_ratio))
    ratio, closest = max(((likeness(matcher.ratio, name), name) for name in likely), default=(0, ""))
    return f" Did you mean '{closest}'?" if ratio >= _ALIKE else ""


class Names:
    """Finds a name as given or, when only one can be meant, in another case or with stray spaces."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)

    @cached_property
    def _by_folded(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for name in self._names:
            groups[folded(name)].append(name)
        return dict(groups)

    def matches(self, name: str) -> list[str]:
        return [name] if name in self._names else self._by_folded.get(folded(name), [])

    def column(self, name: str) -> str:
        found = self.matches(name)
        if len(found) == 1:
            return found[0]
        if found:
            raise Refusal("unknown_column", f"'{name}' could mean {quoted(found)}. Spell it exactly.")
        known = f" The columns are {quoted(list(self._names), 30)}." if self._names else ""
        raise Refusal("unknown_column", f"There is no column '{name}'.{did_you_mean(name, self._names)}{known}")


def row_named(names: RowNames | None) -> Callable[[str], int]:
    """Finds the one row, counted from 1, that a project's name can mean."""
    rows: dict[str, list[int]] = defaultdict(list)
    for row, name in enumerate(names or (), start=1):
        if name:
            rows[name].append(row)
    known = Names(rows)

    def find(name: str) -> int:
        if names is None:
            raise Refusal("invalid_request", "This dataset has no label column, so name a row by its number.")
        found = [row for match in known.matches(name) for row in rows[match]]
        if len(found) > 1:
            message = f"'{name}' names {row_list(found)}. Give the row's number alone."
            raise Refusal("invalid_request", message, rows=found[:_MOST_ROWS])
        if not found:
            raise Refusal("unknown_category", f"No row is labelled '{name}'.{did_you_mean(name, rows)}")
        return found[0]

    return find
