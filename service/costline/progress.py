"""Checkpoints, at which the caller of long work learns its progress or its size, and may stop it by raising."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from costline.errors import Refusal


class TableSize(NamedTuple):
    """As much of a table as has been found in its file. `format` is given while that format's reader holds it too."""

    columns: int = 0
    rows: int = 0
    format: str | None = None
    unpacked_bytes: int = 0
    # The cells of a workbook's loaded sheets, or of one vast line of text.
    loaded_cells: int = 0
    distinct_texts: int = 0


class DesignSize(NamedTuple):
    """A fit, once its categories are expanded. `searched` counts the numbers that a lasso or subset search holds."""

    rows: int
    inputs: int
    terms: int
    searched: int = 0
    # Whether folds need copies of its rows, since their cross-products would be larger or will not serve.
    is_copied: bool = False


class TotalSize(NamedTuple):
    """A total of predictions that has no closed form, and must be simulated."""

    rows: int
    trials: int
    uncertainties: int


class FormulaSize(NamedTuple):
    """A formula that is about to be parsed."""

    characters: int


class SheetSize(NamedTuple):
    """The filled cells of one of a breakdown's sheets, which are about to become part of a request."""

    cells: int
    characters: int


Size = TableSize | DesignSize | TotalSize | FormulaSize | SheetSize
Watcher = Callable[[float | None], None]
Item = TypeVar("Item")

_ITEMS_BETWEEN_CHECKPOINTS = 100

_watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda done: None)
_size_watcher: ContextVar[Callable[[Size], None]] = ContextVar("size_watcher", default=lambda size: None)


def checkpoint(done: float | None = None) -> None:
    """Called often from inside long loops, with the share of the work done where that is known."""
    _watcher.get()(done)


def report_size(size: Size) -> None:
    """Called before allocating, with a size that the caller could not have known when the work began."""
    _size_watcher.get()(size)


def stoppable(items: Iterable[Item]) -> Iterator[Item]:
    """The items, with a checkpoint now and then."""
    for count, item in enumerate(items, start=1):
        if not count % _ITEMS_BETWEEN_CHECKPOINTS:
            checkpoint()
        yield item


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Call `watcher` at each checkpoint, as well as any watcher already in place."""
    outer = _watcher.get()

    def both(done: float | None) -> None:
        outer(done)
        watcher(done)

    with _replaced(both):
        yield


def watch_sizes(watcher: Callable[[Size], None]) -> None:
    """For the rest of this thread or asyncio task, and the threads that it calls on."""
    _size_watcher.set(watcher)


def watch_task(watcher: Watcher) -> None:
    """The one watcher for the rest of an asyncio task, and the threads that it calls on."""
    _watcher.set(watcher)


@contextmanager
def step(index: int, count: int, span: int = 1) -> Iterator[None]:
    """Report the progress made inside as `span` of `count` equal parts, from `index` on."""
    outer = _watcher.get()
    outer(index / count)
    with _replaced(lambda done: outer(None if done is None else (index + span * done) / count)):
        yield


@contextmanager
def _replaced(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


class Stopped(BaseException):
    """Raised by a watcher. Like a cancellation it is no `Exception`, so no step takes it for its own failure."""


class Halted(Stopped):
    """Stopped for a reason that the caller is told."""

    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.detail)
        self.refusal = refusal
