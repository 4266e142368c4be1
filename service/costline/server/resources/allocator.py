"""Tunes malloc and the garbage collector, and returns the freed memory that they would keep to the system."""

import ctypes
import gc
import os
import platform
import threading

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
# Larger blocks come straight from the system. Reusing those too would raise an upload's peak by a quarter.
_LARGEST_REUSED, _MOST_KEPT_FREE = 8 * 2**20, 64 * 2**20
# At Python's default of 700, the collector would walk a large JSON body, or the modules being imported, many times.
_ALLOCATIONS_PER_COLLECTION = 20_000
# Other C libraries have none of the calls below.
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tune() -> None:
    """Call once in each process, before the large imports."""
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    # Arrow and glibc would each keep a pool for every thread, which `give_back` could not empty.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if _GLIBC and "MALLOC_ARENA_MAX" not in os.environ:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
    if _GLIBC:
        # By default a freed array's pages go back to the system, and faulting them in again outweighs the arithmetic.
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, _MOST_KEPT_FREE)


def give_back() -> None:
    """Return freed memory to the system. This runs in a thread, since it takes tens of milliseconds."""
    threading.Thread(target=_collect_and_trim, name="give back", daemon=True).start()


def _collect_and_trim() -> None:
    # A workbook's cells are in a cycle, and Python schedules its collections by count, not by size.
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
