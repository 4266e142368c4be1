"""The memory that JSON will take as Python objects, from a count of its punctuation."""

from dataclasses import dataclass
from typing import Self

import numpy as np

_BLOCK_BYTES = 2**17
# A float or a large integer, and its place in a list.
_VALUE_BYTES = 42
# Beyond those, and beyond its characters.
_STRING_BYTES = 32
_LIST_BYTES = 48
# A dict has room for five keys from the start. Past that, each takes an entry in a table that is a third empty.
_DICT_BYTES = 144
_KEY_BYTES = 36
# orjson lays out every key and value in a node of its own before it makes an object.
_NODE_BYTES = 16
# No number is longer, nor are most keys and labels.
_SHORT_ITEM_BYTES = 32
# A pydantic model, its own dict, and its set of the fields that were given.
_MODEL_BYTES = 480


@dataclass(frozen=True)
class JsonSize:
    """Punctuation inside strings counts too, which errs on the safe side."""

    length: int
    values: int
    keys: int
    strings: int
    lists: int
    objects: int
    # One emoji makes every character of its string take four bytes.
    character_bytes: int

    @classmethod
    def of(cls, content: bytes) -> Self:
        commas, colons, quotes, lists, objects = _counts(content, b',:"[{')
        plain = content.isascii() and not (b"\\" in content and b"\\u" in content)
        return cls(len(content), commas + lists + objects, colons, quotes // 2, lists, objects, 1 if plain else 4)

    @property
    def parsed(self) -> int:
        """The objects."""
        text = self.length * self.character_bytes if self.strings else 0
        return self.values * _VALUE_BYTES + self.strings * _STRING_BYTES + text + self._containers

    @property
    def parsing(self) -> int:
        """What reading takes beside the objects, and gives back. A text is copied as it is checked and tidied."""
        items = self.values + self.keys
        long_texts = max(0, self.length - items * _SHORT_ITEM_BYTES)
        return self.length + items * _NODE_BYTES + long_texts * 3 * (1 + self.character_bytes)

    @property
    def validating(self) -> int:
        """The copy that pydantic makes of each container, as a model at worst."""
        return self.values * 8 + self.lists * _LIST_BYTES + self.keys * _KEY_BYTES + self.objects * _MODEL_BYTES

    @property
    def _containers(self) -> int:
        return self.lists * _LIST_BYTES + self.objects * _DICT_BYTES + self.keys * _KEY_BYTES


def _counts(content: bytes, marks: bytes) -> list[int]:
    """Several times quicker than `bytes.count`."""
    counts = [0] * len(marks)
    characters = np.frombuffer(content, dtype=np.uint8)
    for start in range(0, len(content), _BLOCK_BYTES):
        block = characters[start : start + _BLOCK_BYTES]
        for place, mark in enumerate(marks):
            # Most of a long array holds only commas, and a search is quicker still.
            if content.find(mark, start, start + _BLOCK_BYTES) >= 0:
                counts[place] += int(np.count_nonzero(block == mark))
    return counts
