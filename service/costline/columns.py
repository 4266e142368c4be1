"""A typed column as arrays, and how a name that a user typed finds one."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Literal, Protocol
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from costline.errors import Refusal, quoted

ColumnType = Literal["number", "category", "boolean", "date"]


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

    def column(self, name: str, as_category: bool = False) -> Column:
        """The column that `name` means, under its stored name, or `unknown_column`."""
        ...


def folded(text: str) -> str:
    """The same for texts that differ only by letter case, spaces or how an accent is encoded."""
    return " ".join(normalize("NFC", text).split()).casefold()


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
        close = get_close_matches(name[:200], self._names, n=1)
        hint = f" Did you mean '{close[0]}'?" if close else ""
        known = f" The columns are {quoted(list(self._names), 30)}." if self._names else ""
        raise Refusal("unknown_column", f"There is no column '{name}'.{hint}{known}")
