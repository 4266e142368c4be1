"""Bounds how much heavy work runs at once, and for how long."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from starlette.concurrency import run_in_threadpool

from costline import progress
from costline.errors import Refusal
from costline.server.api.middleware.admission import current_account
from costline.server.resources.time_limit import TimeLimit, time_limit
from costline.server.settings import Settings

Result = TypeVar("Result")

# Long enough for a burst of small fits to clear, short enough that a refusal is prompt.
_WAIT_SECONDS = 2


class Slots:
    def __init__(self, settings: Settings, limit: str, time_limit: TimeLimit, what: str, way_out: str) -> None:
        count = getattr(settings, limit)
        self._settings, self._time_limit = settings, time_limit
        self._free = asyncio.Semaphore(count)
        self._full = f"The limit on {what} at once is {count} (COSTLINE_{limit.upper()}). {way_out}"

    async def run(self, work: Callable[[], Result]) -> Result:
        """Do the work in a thread once a slot is free, within the time limit."""
        try:
            async with asyncio.timeout(_WAIT_SECONDS):
                await self._free.acquire()
        except TimeoutError:
            raise Refusal("busy", self._full) from None
        try:
            with progress.watching(time_limit(self._settings, self._time_limit, current_account.get().working_time)):
                return await run_in_threadpool(work)
        finally:
            self._free.release()
