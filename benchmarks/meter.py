"""The time and peak memory of one piece of work, in this process or in a server. It needs Linux and glibc.

Run as a module, this is the `costline` command, but it also releases its freed memory on SIGUSR1.
"""

import ctypes
import gc
import os
import signal
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int
    answer: object


class Rounds(NamedTuple):
    most: int
    # No further round starts once the work has had this long.
    patience_seconds: float
    # Counts the processor time of all the process's threads, in place of the time that passes.
    cpu: bool = False


def release_freed_memory() -> None:
    """Work that reused memory which earlier work had freed would seem to need none."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)


def _peak_memory(pid: int) -> int:
    """Linux keeps each process's high-water mark, which misses no peak and costs no sampling."""
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])


def _cpu_clock(pid: int) -> int:
    """What `clock_getcpuclockid` gives, which Python lacks. psutil counts only in steps of 10 ms."""
    return (~pid << 3) | 2


def cost_of(work: Callable[[], object], rounds: Rounds, pid: int | None = None) -> Cost:
    """The median time, and how far the process's memory rose in the first round."""
    pid = pid or os.getpid()
    clock = _cpu_clock(pid) if rounds.cpu else time.CLOCK_MONOTONIC
    times = []

    def one_round() -> object:
        start = time.clock_gettime(clock)
        answer = work()
        times.append(time.clock_gettime(clock) - start)
        return answer

    Path(f"/proc/{pid}/clear_refs").write_text("5")
    before = _peak_memory(pid)
    answer = one_round()
    rise = max(0, _peak_memory(pid) - before)
    while len(times) < rounds.most and sum(times) < rounds.patience_seconds:
        one_round()
    return Cost(statistics.median(times), rise, answer)


if __name__ == "__main__":
    from costline.server.cli import app

    signal.signal(signal.SIGUSR1, lambda *_: release_freed_memory())
    app(prog_name="costline")
