"""Shares one piece of work among threads. How it is cut never depends on their number, so neither do its digits."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from contextvars import ContextVar, copy_context
from functools import cached_property
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from costline.progress import checkpoint

Item = TypeVar("Item")
Result = TypeVar("Result")

# With the caller's own.
THREADS = 2

# Kept between calls: a new thread often starts on its parent's core, and short work ends before it is moved.
_POOL = ThreadPoolExecutor(thread_name_prefix="beside")
_is_shared: ContextVar[bool] = ContextVar("is_shared", default=False)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Like a loop, it raises the first item's failure, and keeps the caller's checkpoints. No work outlives the call.

    Work that is shared already is not shared again.
    """
    if len(items) < 2 or _is_shared.get():
        return list(map(work, items))
    waiting, results, failures = deque(enumerate(items)), dict[int, Result](), dict[int, BaseException]()

    def take_turns() -> None:
        _is_shared.set(True)
        while not failures and (turn := _next(waiting)):
            index, item = turn
            try:
                checkpoint()
                results[index] = work(item)
            except BaseException as failure:
                failures[index] = failure

    others = [_POOL.submit(copy_context().run, take_turns) for _ in range(THREADS - 1)]
    copy_context().run(take_turns)
    # When the pool is busy with other requests, the caller has done it all, and waits for no one.
    wait([other for other in others if not other.cancel()])
    try:
        if failures:
            raise failures[min(failures)]
    finally:
        # A failure's traceback leads back here, and that circle would keep the work's arrays alive.
        failures.clear()
    return [results[index] for index in range(len(items))]


def one_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, with the next result worked out while the caller uses this one."""
    with ThreadPoolExecutor(1) as beside:
        coming = None
        for item in items:
            ready, coming = coming, beside.submit(copy_context().run, work, item)
            if ready:
                yield ready.result()
        if coming:
            yield coming.result()


def _next(waiting: deque[Item]) -> Item | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


class _OneBlasThread:
    """A block in which BLAS keeps to one thread, as it does in the service.

    Its threads gain nothing on these small products, and on a busy machine they make a fit many times slower. The
    setting belongs to the whole process, so it is restored when the last caller leaves.
    """

    def __init__(self) -> None:
        self._lock, self._callers, self._limit = threading.Lock(), 0, ExitStack()

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._limit.enter_context(self._libraries.limit(limits=1, user_api="blas"))
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._limit.close()


one_blas_thread = _OneBlasThread()
