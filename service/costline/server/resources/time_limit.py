"""The limit on the time that one piece of work may take."""

from collections.abc import Callable
from typing import Literal

from costline import progress
from costline.errors import Refusal
from costline.server.settings import Settings

TimeLimit = Literal["max_fit_seconds", "max_file_seconds"]

_WAYS_OUT: dict[TimeLimit, str] = {
    "max_fit_seconds": "Use fewer folds, candidates or predictors, or in an estimate fewer trials or elements.",
    "max_file_seconds": "Send or ask for fewer rows or columns at a time.",
}


def time_limit(settings: Settings, limit: TimeLimit, clock: Callable[[], float]) -> progress.Watcher:
    """A watcher that stops the work at its first checkpoint past the limit, counted from now."""
    seconds = getattr(settings, limit)
    deadline = clock() + seconds

    def check(_done: float | None) -> None:
        if clock() > deadline:
            reason = f"The work was stopped at the time limit of {seconds:g} seconds (COSTLINE_{limit.upper()})."
            raise progress.Halted(Refusal("too_large", f"{reason} {_WAYS_OUT[limit]}"))

    return check
