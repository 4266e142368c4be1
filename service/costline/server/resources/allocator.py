"""Returns freed memory to the system, where the allocators would keep hundreds of megabytes for reuse."""

import ctypes
import gc
import os
import platform
import threading

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
# Larger blocks come straight from the system. Reusing those too would raise an upload's peak by a quarter.
_LARGEST_REUSED, _MOST_KEPT_FREE = 8 * 2**20, 64 * 2**20
# Other C libraries have none of the calls below.
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def use_one_pool() -> None:
    """Arrow and glibc would each keep a pool for every thread, which `give_back` could not empty."""
    # Arrow reads this as it loads, which is at the first Parquet file.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if _GLIBC and "MALLOC_ARENA_MAX" not in os.environ:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
    if _GLIBC:
        # It would also return an array's pages as it is freed, and faulting them in again costs more than the sums.
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, _MOST_KEPT_FREE)


def give_back() -> None:
    """In a thread, since it takes tens of milliseconds."""
    threading.Thread(target=_collect_and_trim, name="give back", daemon=True).start()


def _collect_and_trim() -> None:
    # A workbook's cells are in a cycle, and Python schedules its collections by count, not by size.
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
