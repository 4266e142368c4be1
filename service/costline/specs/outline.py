"""What a breakdown's names and codes say: which element a reference means, and which one a code stands under."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Protocol
from unicodedata import normalize

from costline.columns import folded

DEEPEST = 30
# A file's cell may hold a longer one, which is refused later. The patterns below would take minutes on it.
LONGEST_CODE = 100

_TRAILING_ZEROS = re.compile(r"(\.0+)*\.?$")
_LAST_PART = re.compile(r"[.,-][^.,-]*$")


class Outlined(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def code(self) -> str | None: ...
    @property
    def parent(self) -> str | None: ...


def code_key(code: str) -> str:
    """The same for all spellings of one code. 1.0 is 1, but 1.10 is not 1.1."""
    if len(code) > LONGEST_CODE:
        return folded(code)
    return _TRAILING_ZEROS.sub("", folded(normalize("NFKC", code)), count=1) or code


class Outline:
    """An element is identified by its `place`: its index among the elements. Nothing is refused here."""

    def __init__(self, elements: Sequence[Outlined]) -> None:
        self._elements = elements
        uses = Counter(folded(one.name) for one in elements)
        # What messages and reports call each: its name, after its code where the name repeats.
        self.labels = [
            f"{one.code} {one.name}" if one.code and uses[folded(one.name)] > 1 else one.name for one in elements
        ]
        self._by_name: dict[str, list[int]] = defaultdict(list)
        self._by_code: dict[str, list[int]] = defaultdict(list)
        for place, (one, label) in enumerate(zip(elements, self.labels, strict=True)):
            for name in {folded(one.name), folded(label)}:
                self._by_name[name].append(place)
            if one.code:
                self._by_code[code_key(one.code)].append(place)
        numbers = [code for code in self._by_code if code.isascii() and code.isdigit() and code.strip("0")]
        # In a running count, such as 9, 10, 11 or 001, 002, no number stands under another.
        self._counting_widths = {len(code) + 1 for code in numbers}
        self._counting_widths |= {len(code) for code in numbers if code.lstrip("0") == "1"}

    def named(self, name: str) -> list[int]:
        return self._by_name.get(folded(name), [])

    def coded(self, code: str) -> list[int]:
        return self._by_code.get(code_key(code), [])

    def matches(self, reference: str) -> list[int]:
        """The elements that have it as their name, label or code."""
        return sorted({*self.named(reference), *self.coded(reference)})

    def parents_of(self, place: int) -> list[int]:
        """Those that its `parent` may mean or, without one, the nearest that its code stands under."""
        element = self._elements[place]
        if element.parent is not None:
            found = self.matches(element.parent)
            return [one for one in found if one != place] or found
        above = self._codes_above(code_key(element.code)) if element.code and len(element.code) <= LONGEST_CODE else ()
        return next(filter(None, map(self.coded, above)), [])[:1]

    def _codes_above(self, code: str) -> Iterator[str]:
        """Nearest first: 1.2 and 1 for 1.2.3, or 2100 and 2000 for 2110."""
        while last := _LAST_PART.search(code):
            code = code[: last.start()]
            yield code
        if code.isascii() and code.isdigit() and len(code) not in self._counting_widths:
            for kept in range(len(code.rstrip("0")) - 1, 0, -1):
                yield code[:kept].ljust(len(code), "0")
