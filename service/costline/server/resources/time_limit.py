"""The limits on the time that a request, or one piece of work may take."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from costline import progress
from costline.errors import Refusal
from costline.server.settings import Settings

TimeLimit = Literal["max_fit_seconds", "max_file_seconds"]

_WAYS_OUT: dict[TimeLimit, str] = {
    "max_fit_seconds": "Use fewer folds, candidates or predictors, or in an estimate fewer trials or elements.",
    "max_file_seconds": "Send or ask for fewer rows or columns at a time.",
}
# However short the limit on files, a quick request outlasts a turn of a busy processor.
_LEAST_SECONDS = 1


def time_limit(settings: Settings, limit: TimeLimit, clock: Callable[[], float]) -> progress.Watcher:
    """A watcher that stops the work at its first checkpoint past the limit, counted from now."""
    deadline = clock() + getattr(settings, limit)

    def check(_done: float | None) -> None:
        if clock() > deadline:
            raise _stopped(settings, limit)

    return check


class RequestTimer:
    """The time limit that every request has without asking: `max_file_seconds`, for all its work together."""

    def __init__(self, settings: Settings, clock: Callable[[], float]) -> None:
        self._settings, self._clock = settings, clock
        self._seconds = max(settings.max_file_seconds, _LEAST_SECONDS)
        self.restart()

    def restart(self) -> None:
        self._deadline = self._clock() + self._seconds

    def check(self, _done: float | None = None) -> None:
        if self._clock() > self._deadline:
            raise _stopped(self._settings, "max_file_seconds")

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For a fit, which has a limit of its own that may be longer."""
        left, self._deadline = self._deadline - self._clock(), math.inf
        try:
            yield
        finally:
            self._deadline = self._clock() + left


def _stopped(settings: Settings, limit: TimeLimit) -> progress.Halted:
    seconds = getattr(settings, limit)
    reason = f"The work was stopped at the time limit of {seconds:g} seconds (COSTLINE_{limit.upper()})."
    return progress.Halted(Refusal("too_large", f"{reason} {_WAYS_OUT[limit]}"))
