"""Time Costline, over HTTP and in Python, beside its peers, check that the answers agree, and print the medians.

A missed target is reported in the table. Answers that differ, or a job that cannot run, fail the command.
"""

import argparse
import statistics
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from subprocess import CalledProcessError
from typing import NamedTuple

from benchmarks.measure import Timed, duration, markdown_table, publish, verdict
from benchmarks.peers import fitting, library, serving, simulation
from benchmarks.peers.environments import REQUIREMENTS, installed
from benchmarks.peers.race import Precision, Result, Setting
from benchmarks.peers.round_trip import round_trip
from benchmarks.servers import RequestFailed
from benchmarks.service import running_costline


class Job(NamedTuple):
    run: Callable[[Setting], list[Result] | list[Precision]]
    rounds: int
    # For a job that has no predictors, in place of --correlation.
    correlation: float | None = None


JOBS = {
    "compare_small": Job(partial(fitting.nested_comparison, rows=316, predictors=8, always_scikit=True), 5),
    "compare_large": Job(partial(fitting.nested_comparison, rows=5000, predictors=30, always_scikit=False), 3),
    "lasso_tall": Job(fitting.lasso_tall, 3),
    "lasso_wide": Job(fitting.lasso_wide, 7),
    "ols_tall": Job(fitting.ols_tall, 5),
    "best_subsets": Job(fitting.best_subsets, 7),
    "predict_one": Job(partial(serving.one_row, called="by id", targets={"MLServer": 3.5, "MLflow": None}), 3),
    "predict_alias": Job(partial(serving.one_row, called="by alias", targets={"MLServer": 3.5}), 3),
    "predict_batch": Job(partial(serving.batch, encoding="JSON columns", targets={"MLServer": 1, "MLflow": None}), 15),
    "predict_fields": Job(
        partial(serving.batch, encoding="JSON columns, the estimate alone", targets={"MLServer": 1}), 15
    ),
    "predict_parquet": Job(partial(serving.batch, encoding="Parquet", targets={"MLServer": 2, "MLflow": None}), 15),
    "round_trip_small": Job(partial(round_trip, rows=316, predictors=8, target_ratio=10), 9),
    "round_trip_large": Job(partial(round_trip, rows=200_000, predictors=50, target_ratio=2), 3),
    "estimate_long": Job(
        partial(simulation.estimate, elements=100, trials=100_000, target_ratio=4), 5, simulation.CORRELATION
    ),
    "estimate_wide": Job(
        partial(simulation.estimate, elements=1000, trials=10_000, target_ratio=10), 3, simulation.CORRELATION
    ),
    "estimate_error": Job(
        partial(simulation.precision, elements=100, trials=10_000, target_ratio=3), 100, simulation.CORRELATION
    ),
    "python_fit": Job(library.fit, 15),
    "python_compare": Job(library.compare, 15),
    "python_lasso": Job(library.lasso_wide, 7),
    "python_one_row": Job(partial(library.predict, rows=1), 15, 0.5),
    "python_many_rows": Job(partial(library.predict, rows=1_000_000), 7, 0.5),
    "python_import": Job(library.importing, 5, 0.5),
}
HEADER = ["Work", "Correlation", "Costline", "Peer", "Its median", "Ratio", "Target", "Met", "Answers agree"]


def _p99(turns: list[Timed]) -> float | None:
    loads = [turn.answer for turn in turns if isinstance(turn.answer, serving.Load)]
    return statistics.median(load.p99_seconds for load in loads) if loads else None


def _speed(seconds: float, turns: list[Timed]) -> str:
    p99 = _p99(turns)
    return duration(seconds) if p99 is None else f"{1 / seconds:,.0f}/s, p99 {duration(p99)}"


def _row(result: Result, correlation: float) -> list[object]:
    peer, ratio = result.peer, result.their_seconds / result.our_seconds
    targets = {}
    if peer.target_ratio:
        targets[f"{peer.target_ratio:g}×"] = ratio >= peer.target_ratio
        if (p99 := _p99(result.ours)) is not None:
            targets[f"p99 under {duration(serving.P99_TARGET_SECONDS)}"] = p99 < serving.P99_TARGET_SECONDS
    return [
        result.work,
        correlation,
        _speed(result.our_seconds, result.ours),
        f"{peer.name}, one round" if peer.once else peer.name,
        _speed(result.their_seconds, result.theirs),
        f"{ratio:.{0 if ratio >= 100 else 1 if ratio >= 1 else 2}f}×",
        ", ".join(targets),
        verdict(all(targets.values())) if targets else "",
        f"{verdict(result.agrees)} ({max(result.gaps):.1g})",
    ]


def _precision_row(result: Precision, correlation: float) -> list[object]:
    ours, theirs = result.errors
    return [
        result.work,
        correlation,
        f"{ours:.3%}",
        result.peer_name,
        f"{theirs:.3%}",
        f"{theirs / ours:.1f}×",
        f"{result.target_ratio:g}×",
        verdict(theirs / ours >= result.target_ratio),
        f"{verdict(result.agrees)} ({max(result.gaps):.1g})",
    ]


def _rows(options: argparse.Namespace, problems: list[str]) -> Iterator[list[object]]:
    for name in options.jobs or JOBS:
        job = JOBS[name]
        for correlation in options.correlation if job.correlation is None else [job.correlation]:
            print(f"Running {name} at {correlation}", file=sys.stderr)
            try:
                with running_costline() as service:
                    rounds = options.rounds or job.rounds
                    results = job.run(Setting(service, correlation, rounds, options.seed, options.slow))
            except (RequestFailed, RuntimeError, OSError, CalledProcessError) as error:
                problems.append(f"{name} at {correlation} did not run: {error}")
                continue
            for result in results:
                if not result.agrees:
                    problems.append(f"{name} at {correlation} differs from {result.peer_name}: {result.gaps}")
                yield (_precision_row if isinstance(result, Precision) else _row)(result, correlation)


def _versions() -> str:
    versions = [f"{name} {version(name)}" for name in ("scikit-learn", "statsmodels")]
    versions += [pins[0].replace("==", " ") for pins in REQUIREMENTS.values()]
    try:
        with fitting.r_session() as ask_r:
            versions.append(ask_r("versions").answer)
    except (OSError, RuntimeError):
        versions.append("no R")
    return ", ".join(versions)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="job", help=f"default: all of {', '.join(JOBS)}")
    parser.add_argument("--correlation", type=float, nargs="+", default=[0.5, 0.99])
    parser.add_argument("--rounds", type=int, help="default: 3 to 100, by the job's length")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--slow", action="store_true", help="add scikit-learn to compare_large: minutes a round")
    parser.add_argument("--install", action="store_true", help="only build the Python peers' environments")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"no job is named {', '.join(unknown)}; choose from {', '.join(JOBS)}")
    if options.install:
        for peer in REQUIREMENTS:
            print(installed(peer).parent)
        return

    problems: list[str] = []
    table = list(markdown_table(HEADER, _rows(options, problems)))
    note = "In brackets is the largest relative difference between the answers in any round."
    publish("peers", [f"The peers are {_versions()}.", *table, "", note], save=not (options.jobs or problems))
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
