"""Shares one piece of work among threads. How it is cut never depends on their number, so neither do its digits."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar

from costline.progress import checkpoint

Item = TypeVar("Item")
Result = TypeVar("Result")

# With the caller's own.
THREADS = 2

# Kept between calls: a new thread often starts on its parent's core, and short work ends before it is moved.
_POOL = ThreadPoolExecutor(thread_name_prefix="beside")


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Each item keeps the caller's checkpoints. Once one fails no more are started, and none outlives the call."""
    if len(items) < 2:
        return list(map(work, items))
    waiting, results = deque(enumerate(items)), dict[int, Result]()

    def take_turns() -> None:
        try:
            while turn := _next(waiting):
                checkpoint()
                results[turn[0]] = work(turn[1])
        finally:
            waiting.clear()

    others = [_POOL.submit(copy_context().run, take_turns) for _ in range(THREADS - 1)]
    try:
        take_turns()
    finally:
        # When the pool is busy with other requests, the caller has done it all, and waits for no one.
        started = [other for other in others if not other.cancel()]
        wait(started)
    for other in started:
        other.result()
    return [results[index] for index in range(len(items))]


def _next(waiting: deque[Item]) -> Item | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
