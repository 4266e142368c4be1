"""Timing, and the Markdown that reports it."""

import os
import platform
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from costline import __version__

RESULTS = Path(__file__).parent / "results"
PACKAGES = ("numpy", "scipy", "polars", "pandas", "fastapi")


class Timed(NamedTuple):
    seconds: float
    answer: Any


def timed(work: Callable[..., Any], *args: Any, **options: Any) -> Timed:
    start = time.perf_counter()
    answer = work(*args, **options)
    return Timed(time.perf_counter() - start, answer)


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.0f} ms" if seconds >= 0.01 else f"{seconds * 1000:.1f} ms"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.{0 if size >= 1e7 else 1}f} MB"


def shape(rows: int, columns: int) -> str:
    return f"{rows:,} × {columns:,}"


def verdict(met: bool) -> str:
    return "yes" if met else "**no**"


def hardware() -> str:
    processor = platform.processor() or platform.machine()
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            processor = line.partition(":")[2].strip()
    memory = psutil.virtual_memory().total / 2**30
    kernel = f", OPENBLAS_CORETYPE={forced}" if (forced := os.environ.get("OPENBLAS_CORETYPE")) else ""
    return (
        f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}{kernel}"
    )


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(" ".join(str(cell).split()).replace("|", "\\|") for cell in cells) + " |"

    yield from ("", line(header), "|" + "---|" * len(header))
    yield from map(line, rows)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row is printed as it comes, so a long run shows its progress."""
    for line in markdown_table(header, rows):
        print(line, flush=True)


def publish(name: str, lines: Iterable[str], save: bool) -> None:
    """Print a page of results, under the command, machine and versions that gave them, and save it in results/."""
    module = sys.modules["__main__"].__spec__.name.removesuffix(".__main__")
    command = shlex.join(["python", "-m", module, *sys.argv[1:]])
    versions = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
    head = [
        f"# {name.capitalize()}",
        "",
        f"Written by `{command}`. {hardware()}.",
        f"Costline {__version__}, {versions}.",
        "",
    ]
    page = "\n".join([*head, *lines, ""])
    print(page, end="")
    if save:
        (RESULTS / f"{name}.md").write_text(page)
