"""Divides one process's memory among its requests, its jobs and its caches."""

import threading
from dataclasses import dataclass
from typing import Protocol

# A charge up to this is small: it passes the queue, and may draw on a reserve that lies beyond the budget.
SMALL_BYTES = 4 * 2**20
RESERVE_BYTES = 32 * 2**20


class Cache(Protocol):
    def shrink_to(self, room: int) -> int:
        """Keep within `room` bytes from now on, and return how many are in use."""
        ...


@dataclass(eq=False)
class Reservation:
    """One request's part of the budget. It is in the queue while it `wants` more than it `has`."""

    has: int = 0
    wants: int = 0
    # Its place in the queue, which it keeps when it asks for more.
    turn: int = 0
    # Removed from the queue to break a deadlock: it holds memory that an older request waits for.
    turned_away: bool = False


class Budget:
    """Never blocks: a reservation that is queued is raised as soon as there is room, and its owner looks again."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.used = 0
        self._caches: list[Cache] = []
        self._queue: list[Reservation] = []
        self._arriving: set[Reservation] = set()
        self._turns = 0
        self._lock = threading.Lock()

    @property
    def waiting(self) -> int:
        return len(self._queue)

    def lend_to(self, cache: Cache) -> None:
        """Let a cache use the memory that no request holds. Caches that were added earlier shrink first."""
        with self._lock:
            self._caches.insert(0, cache)
            self._fit_caches()

    def ask(self, reservation: Reservation, nbytes: int, *, arriving: bool = False) -> None:
        """Raise it to `nbytes`, at most the total, or queue it. `arriving` is for a body with more to come."""
        with self._lock:
            (self._arriving.add if arriving else self._arriving.discard)(reservation)
            self._turns += 1
            reservation.turn, reservation.wants = reservation.turn or self._turns, nbytes
            self._queue = sorted([*self._queue, reservation], key=lambda queued: queued.turn)
            self._settle()

    def lower(self, reservation: Reservation, nbytes: int) -> None:
        """Leave the queue, and give back all but `nbytes`."""
        with self._lock:
            self._arriving.discard(reservation)
            kept = min(nbytes, reservation.has)
            self.used -= reservation.has - kept
            reservation.has = reservation.wants = kept
            self._settle()
            reservation.turned_away = False

    def _fit_caches(self) -> None:
        room = self.total + RESERVE_BYTES - self.used
        for cache in self._caches:
            room -= cache.shrink_to(room)

    def _settle(self) -> None:
        self._grant()
        while self._is_deadlocked():
            holders = [reservation for reservation in self._queue[1:] if reservation.has]
            youngest = max(holders, key=lambda reservation: (reservation.has > SMALL_BYTES, reservation.turn))
            youngest.turned_away = True
            self._queue.remove(youngest)
        self._fit_caches()

    def _grant(self) -> None:
        still_waiting: list[Reservation] = []
        arriving, is_next = sum(reservation.has for reservation in self._arriving), True
        for reservation in self._queue:
            if reservation.wants <= reservation.has:
                continue
            if self._fits(reservation, self.used, arriving, is_next):
                growth, reservation.has = reservation.wants - reservation.has, reservation.wants
                self.used += growth
                arriving += growth if reservation in self._arriving else 0
            else:
                still_waiting.append(reservation)
                is_next = is_next and reservation in self._arriving
        self._queue = still_waiting

    def _is_deadlocked(self) -> bool:
        """Whether nobody in the queue could go on, even once all the work outside it had ended."""
        stuck = sum(reservation.has for reservation in self._queue)
        arriving, is_next = sum(reservation.has for reservation in self._queue if reservation in self._arriving), True
        for reservation in self._queue:
            if self._fits(reservation, stuck, arriving, is_next):
                return False
            is_next = is_next and reservation in self._arriving
        return bool(self._queue)

    def _fits(self, reservation: Reservation, used: int, arriving: int, is_next: bool) -> bool:
        """`arriving` is the part of `used` that is bodies on their way. `is_next`: no older work is waiting."""
        growth = reservation.wants - reservation.has
        if reservation.wants <= SMALL_BYTES:
            return used + growth <= self.total + RESERVE_BYTES
        # A slow client can hold memory for long, so bodies still arriving may together take only half the budget.
        if (
            reservation in self._arriving
            and arriving > reservation.has + RESERVE_BYTES
            and arriving + growth > self.total // 2
        ):
            return False
        # New work goes in order, or a large request would starve. Running work may pass, since its end frees memory.
        return used + growth <= self.total and (is_next or reservation.has > SMALL_BYTES)
