"""Time each feature in Python, the API and the web pages, with its peak memory and how both grow.

With no pattern and on SQLite, it writes benchmarks/results/timings.md.
"""

import argparse
import gc
import re
import signal
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import costline
from benchmarks.calls import Call, Case
from benchmarks.cases import SCALES, Scale
from benchmarks.measure import duration, markdown_table, megabytes, publish
from benchmarks.meter import Cost, Rounds, cost_of, release_freed_memory
from benchmarks.servers import RequestFailed
from benchmarks.service import DATABASES, Costline, running_costline

GROWTH_LIMIT = 12
# Below this, a ratio of peaks says more about the allocator than about the work.
MEMORY_NOISE_BYTES = 5e6
# The first round meets cold memory, so every size needs the same number for their medians to compare.
ROUNDS = Rounds(most=3, patience_seconds=5)
INTERFACES = ("Python", "API", "Pages")
METHOD = """\
On {database}, with seed {seed}. A time is the median of up to {rounds} rounds{clock}.
A form's time includes the page that it leads to. Memory is how far the process rose at its peak, with the data
already loaded. Growth is from a tenth of the large size, and is bold past the limit of {limit}×.
[The method](../README.md#the-survey) has more."""


class Entry(NamedTuple):
    work: str
    interface: str
    case: Case


def _entries(scale: Scale, patterns: list[str]) -> list[Entry]:
    wanted = re.compile("|".join(patterns), re.IGNORECASE).search
    return [
        Entry(work, interface, case)
        for work, feature in scale.features.items()
        for interface, case in zip(INTERFACES, feature, strict=True)
        if case and wanted(f"{scale.name}, {work}, {interface}")
    ]


def _cost(case: Case, subject: object, service: Costline, rounds: Rounds, warm_up: bool) -> Cost:
    work, pid = case(subject), None
    if isinstance(work, Call):
        if not work.repeatable:
            rounds, warm_up = rounds._replace(most=1), False
        work, pid = partial(work.send, service), service.process.pid
    if warm_up:
        work()
    elif pid:
        service.process.send_signal(signal.SIGUSR1)
        # It answers once it has handled the signal.
        service.request("GET", "/health")
    else:
        release_freed_memory()
    return cost_of(work, rounds, pid)._replace(answer=None)


def _growth(small: float, large: float) -> str:
    ratio = large / small
    return f"**{ratio:.1f}×**" if ratio > GROWTH_LIMIT else f"{ratio:.1f}×"


def _cells(costs: list[Cost]) -> list[str]:
    if len(costs) < 3:
        return ["**failed**", "", "", "", ""]
    small, tenth, large = costs
    return [
        duration(small.seconds),
        duration(large.seconds),
        megabytes(large.peak_bytes),
        _growth(tenth.seconds, large.seconds),
        _growth(tenth.peak_bytes, large.peak_bytes) if tenth.peak_bytes > MEMORY_NOISE_BYTES else "",
    ]


def _section(scale: Scale, entries: list[Entry], options: argparse.Namespace, failures: list[str]) -> Iterator[str]:
    costs: dict[Entry, list[Cost]] = {entry: [] for entry in entries}
    rounds = ROUNDS._replace(cpu=options.cpu)
    with (
        DATABASES[options.database]() as database_url,
        running_costline(database_url, module="benchmarks.meter") as service,
    ):
        for size in (scale.small, scale.large // 10, scale.large):
            subject = scale.subject(service, size, options.seed)
            for entry in entries:
                name = f"{entry.work}, {entry.interface}, {size:,} {scale.unit}"
                try:
                    cost = _cost(entry.case, subject, service, rounds, warm_up=size == scale.small)
                except (RequestFailed, costline.Refusal) as error:
                    failures.append(f"- {name}: {error}")
                    continue
                costs[entry].append(cost)
                print(f"{name}: {duration(cost.seconds)}, {megabytes(cost.peak_bytes)}", file=sys.stderr)
    sizes = [f"{size:,} {scale.unit}" for size in (scale.small, scale.large)]
    yield from ("", f"## {scale.name}", "", scale.about)
    yield from markdown_table(
        ["Work", "Through", *sizes, "Its memory", "Time growth", "Memory growth"],
        ([entry.work, entry.interface, *_cells(costs[entry])] for entry in entries),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.survey", description=__doc__)
    parser.add_argument(
        "patterns", nargs="*", metavar="pattern", help="only the rows that match: lasso, ^lists, python$"
    )
    parser.add_argument("--database", choices=DATABASES, default="SQLite")
    parser.add_argument("--cpu", action="store_true", help="count processor time, as on a busy machine")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chosen = [(scale, entries) for scale in SCALES if (entries := _entries(scale, options.patterns))]
    if not chosen:
        parser.error("no row matches")
    warnings.simplefilter("ignore", costline.CostlineWarning)
    # Or each collection would walk all the modules.
    gc.freeze()

    clock = ", in processor time" if options.cpu else ""
    lines = [METHOD.format(**vars(options), rounds=ROUNDS.most, clock=clock, limit=GROWTH_LIMIT)]
    failures: list[str] = []
    for scale, entries in chosen:
        lines += _section(scale, entries, options, failures)
    if failures:
        lines += ["", "## Failures", "", *failures]
    publish("timings", lines, save=not options.patterns and options.database == "SQLite")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
