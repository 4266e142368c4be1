"""A cache with a budget of bytes."""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from typing import Generic, TypeVar

Value = TypeVar("Value")

# What the Python objects around even the smallest value take.
_ENTRY_BYTES = 4096


class BoundedCache(Generic[Value]):
    """Drops what was used longest ago. Safe to share between threads."""

    def __init__(self, budget: int) -> None:
        self._budget = self._room = budget
        self._used = 0
        self._entries: OrderedDict[str, tuple[Value, int]] = OrderedDict()
        self._lock = threading.RLock()

    def get(self, key: str) -> Value | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: str, value: Value, nbytes: int) -> None:
        size = nbytes + _ENTRY_BYTES
        with self._lock:
            self.discard([key])
            if size <= self._room:
                self._entries[key] = value, size
                self._used += size
                self.shrink_to(self._room)

    def shrink_to(self, room: int) -> int:
        """Keep within `room` bytes from now on, as well as within the budget. Return how many are in use."""
        with self._lock:
            self._room = max(0, min(room, self._budget))
            while self._used > self._room:
                self.discard([next(iter(self._entries))])
            return self._used

    def discard(self, keys: Iterable[str]) -> None:
        with self._lock:
            for key in keys:
                if key in self._entries:
                    self._used -= self._entries.pop(key)[1]
