"""The limit on the time that one fit may take."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from costline import progress
from costline.errors import Refusal
from costline.limits import Limits


class _OutOfTime(progress.Stopped):
    pass


@contextmanager
def time_limit(limits: Limits) -> Iterator[None]:
    """Stop the work inside at its first checkpoint past the limit."""
    deadline = time.monotonic() + limits.max_fit_seconds

    def check(_done: float | None) -> None:
        if time.monotonic() > deadline:
            raise _OutOfTime

    try:
        with progress.watching(check):
            yield
    except _OutOfTime:
        raise Refusal(
            "too_large",
            f"The fit was stopped at the time limit of {limits.max_fit_seconds:g} seconds "
            "(COSTLINE_MAX_FIT_SECONDS). Use fewer folds, candidates or predictors.",
        ) from None
