"""What one request or job is charged against the memory budget, and its wait for room."""

import asyncio
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import Self

from costline import progress
from costline.errors import Refusal
from costline.server.errors import HttpRefusal
from costline.server.resources import allocator, memory, needs
from costline.server.resources.budget import Budget, Reservation
from costline.server.settings import Settings

_SETTING = "COSTLINE_MEMORY_BUDGET_BYTES"
# Smaller charges are ignored: the HTTP server buffers this much for every connection anyway.
_UNCOUNTED_BYTES = 256 * 2**10
# Below this, freed memory stays in the process, where the next request reuses it faster.
_WORTH_GIVING_BACK_BYTES = 64 * 2**20
_LOOK_AGAIN_SECONDS = 0.02
# Routes share 40 threads. Those that wait for memory must leave some to those that need none.
_WAITING_THREADS = threading.Semaphore(24)


class NoRoom(progress.Halted):
    """The work fits the budget, but not beside the other work in hand."""

    def __init__(self, budget: Budget) -> None:
        detail = (
            f"Other work has taken the memory budget of {_megabytes(budget.total)} ({_SETTING}). "
            "Try again shortly, or send fewer large requests at once."
        )
        super().__init__(Refusal("busy", detail))


class Account:
    """Charged the sum of its holds and the largest of its claims."""

    def __init__(self, budget: Budget, settings: Settings) -> None:
        self._budget, self._settings = budget, settings
        self._reservation: Reservation | None = None
        self._held = self._largest_claim = 0
        self._waited = 0.0

    def working_time(self) -> float:
        """A clock that stands still while the work waits for memory."""
        return time.monotonic() - self._waited

    def claim(self, nbytes: int, what: str, way_out: str) -> None:
        if nbytes > self._largest_claim:
            self._block(self._wait_for_room(self._held + int(nbytes), what, way_out, progress.checkpoint))
            self._largest_claim = int(nbytes)

    def hold(self, nbytes: int, what: str, way_out: str) -> None:
        self._block(
            self._wait_for_room(self._held + self._largest_claim + int(nbytes), what, way_out, progress.checkpoint)
        )
        self._held += int(nbytes)

    def cover(self, nbytes: int, what: str, way_out: str) -> None:
        """Raise the whole charge to `nbytes`, if it is less."""
        self.claim(nbytes - self._held, what, way_out)

    async def hold_body(self, nbytes: int, way_out: str, check: Callable[[], None], *, arriving: bool) -> None:
        """`hold` for more of a body, on the event loop. `check` is called while it waits, and may raise."""
        total = self._held + self._largest_claim + nbytes
        with closing(self._wait_for_room(total, "this body", way_out, check, arriving)) as sleeps:
            for seconds in sleeps:
                await asyncio.sleep(seconds)
        self._held += nbytes

    def refuse_if_never_fits(self, nbytes: int, what: str, way_out: str, status: int = 422) -> None:
        if nbytes > self._budget.total:
            raise HttpRefusal(
                "too_large",
                f"{what[:1].upper()}{what[1:]} would take the request to about {_megabytes(nbytes)} of memory, "
                f"past the budget of {_megabytes(self._budget.total)} ({_SETTING}). {way_out}",
                status=status,
            )

    def keep_only(self, nbytes: int) -> None:
        """The work is over. An answer of `nbytes` may remain to be sent."""
        if self._reservation:
            if self._reservation.has > _WORTH_GIVING_BACK_BYTES:
                allocator.give_back()
            self._budget.lower(self._reservation, nbytes)
        self._held, self._largest_claim = nbytes, 0

    @contextmanager
    def charged(self) -> Iterator[Self]:
        """Take the charges of the work inside, and give them back at its end."""
        self.charge_task()
        try:
            yield self
        finally:
            memory.account.set(None)
            self.keep_only(0)

    def charge_task(self) -> None:
        """`charged` for the rest of an asyncio task, which must end with `keep_only(0)`."""
        memory.account.set(self)
        progress.watch_sizes(needs.claim_reported)

    def _wait_for_room(
        self, nbytes: int, what: str, way_out: str, check: Callable[[], None], arriving: bool = False
    ) -> Generator[float]:
        """Raise the charge to `nbytes`, yielding the seconds to sleep for as long as there is no room."""
        if nbytes <= _UNCOUNTED_BYTES:
            return
        self.refuse_if_never_fits(nbytes, what, way_out)
        reservation = self._reservation = self._reservation or Reservation()
        began, waited_before = time.monotonic(), self._waited
        self._budget.ask(reservation, nbytes, arriving=arriving)
        try:
            while reservation.has < nbytes:
                if reservation.turned_away or self._waited > self._settings.max_memory_wait_seconds:
                    raise NoRoom(self._budget)
                yield _LOOK_AGAIN_SECONDS
                self._waited = waited_before + time.monotonic() - began
                check()
        finally:
            if reservation.has < nbytes:
                self._budget.lower(reservation, reservation.has)

    def _block(self, sleeps: Generator[float]) -> None:
        with closing(sleeps):
            if next(sleeps, None) is None:
                return
            if _on_the_event_loop() or not _WAITING_THREADS.acquire(blocking=False):
                raise NoRoom(self._budget)
            try:
                for seconds in sleeps:
                    time.sleep(seconds)
            finally:
                _WAITING_THREADS.release()


def _on_the_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _megabytes(nbytes: int) -> str:
    return f"{nbytes / 2**20:,.0f} MiB" if nbytes >= 10 * 2**20 else f"{nbytes / 2**20:.2f} MiB"
