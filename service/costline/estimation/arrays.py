"""Array types, and the cutting of large work into pieces that fit in memory."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import chain
from operator import call, iadd
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from costline.progress import checkpoint
from costline.threads import Item, Result, in_threads

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
Other = TypeVar("Other")

# Elements in a batch's largest temporary, and in a block of rows that should stay in the processor's cache.
BATCH = 4_000_000
BLOCK = 130_000
_MOST_PARTS = 8
ROWS_WORTH_A_THREAD = 15_000
# numpy copies through a buffer when its inner loop is shorter than about 4,000.
_LONG_LOOP = 5_000


def pieces(count: int, width: int, budget: int = BATCH) -> Iterator[slice]:
    """Slices of `count` items, each item `width` elements large."""
    size = max(1, budget // max(1, width))
    for start in range(0, count, size):
        checkpoint()
        yield slice(start, min(count, start + size))


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices of rows that fit the cache, but are long enough for numpy to loop over quickly."""
    return pieces(rows, width, min(max(BLOCK, _LONG_LOOP * width), BATCH // 4))


def by_blocks(work: Callable[[slice], Result], rows: int, width: int) -> list[Result]:
    """Runs `work` on each block of rows, in threads."""
    return in_threads(work, list(blocks(rows, width))) if rows * width > BLOCK else [work(slice(0, rows))]


def by_columns(work: Callable[[slice], list[Result]], columns: int, rows: int) -> list[Result]:
    """Runs `work` on groups of columns, in threads, and joins the lists that it returns."""
    return list(chain.from_iterable(in_threads(work, list(pieces(columns, rows, BLOCK)))))


def summed(work: Callable[[slice], Floats], rows: int, width: int, size: int) -> Floats:
    """Sums `work` over a few ranges of rows, in threads. Each result has `size` elements, which limits their number."""
    count = max(1, min(_MOST_PARTS, rows * width // (2 * BLOCK), BATCH // size))
    parts = [slice(rows * part // count, rows * (part + 1) // count) for part in range(count)]
    return reduce(iadd, in_threads(work, parts))


def by_items(work: Callable[[Item], Result], items: Sequence[Item], rows: int) -> list[Result]:
    """Maps `work` over the items, in threads if each passes over enough `rows` to repay one."""
    return in_threads(work, items) if rows > ROWS_WORTH_A_THREAD else list(map(work, items))


def run_both(first: Callable[[], Result], second: Callable[[], Other], rows: int) -> tuple[Result, Other]:
    """Calls two functions, in threads if there are enough rows."""
    jobs: list[Callable[[], Any]] = [first, second]
    one, other = by_items(call, jobs, rows)
    return one, other


def scattered(count: int, most: int) -> Ints:
    """A seeded random sample of at most `most` positions, ascending. A stride could match a pattern in the rows."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def renumbered(keys: Ints) -> tuple[Ints, Ints]:
    """The keys renumbered from 0 without gaps, and the distinct keys. Unlike `np.unique`, this needs no sort."""
    present = np.bincount(keys) > 0
    return (np.cumsum(present) - 1)[keys], np.flatnonzero(present)


def has_two_values(values: Floats) -> bool:
    """Whether there are at most two distinct values."""
    return bool(((values == values.min()) | (values == values.max())).all())


def ratio(top: Floats | float, bottom: Floats, where: Mask) -> Floats:
    """top / bottom where `where` holds, and zero elsewhere."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom, where).shape), where=where)


def times_upper(columns: Floats, matrix: Floats) -> Floats:
    """matrix.T @ columns. Of an upper triangular `matrix`, the quarter that is all zeros is left out."""
    half = matrix.shape[1] // 2
    needed = np.flatnonzero(matrix[:, :half].any(axis=1)).max(initial=0) + 1
    product = np.empty((matrix.shape[1], columns.shape[1]))
    np.matmul(matrix[:needed, :half].T, columns[:needed], out=product[:half])
    np.matmul(matrix[:, half:].T, columns, out=product[half:])
    return product


def squared_lengths(x: Floats, root: Floats) -> Floats:
    """|[1, x] @ root|² for each row: its leverage, or its line's variance, depending on `root`."""
    if x.size <= BLOCK:
        scores = x.dot(root[1:]) + root[:1]
        return np.vecdot(scores, scores)

    def of_block(rows: slice) -> Floats:
        # With the rows along the last axis, as a design holds them, each step is one long loop.
        scores = times_upper(x[rows].T, root[1:])
        scores += root[0, :, None]
        return np.einsum("kn,kn->n", scores, scores)

    return np.concatenate(by_blocks(of_block, *x.shape))
