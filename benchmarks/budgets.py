"""Check the absolute limits on time, memory and size that Costline holds itself to, over HTTP."""

import argparse
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from benchmarks import calls
from benchmarks.calls import Case, cost_of
from benchmarks.data import TARGET, cost_table, linear_table, predictor_names
from benchmarks.measure import duration, hardware, megabytes, print_table, shape, verdict
from benchmarks.servers import RequestFailed
from benchmarks.service import Costline, running_costline, temporary_sqlite
from benchmarks.subject import Subject, cost_subject

NUCLEAR = Path(__file__).parents[1] / "examples" / "nuclear.csv"
IDLE_BYTES = 250e6
REPORT_BYTES = 2e6
MEMORY_FACTOR = 5
CORE_METHODS = ("ols", "ridge", "lasso", "elastic_net", "gradient_descent")

MakeSubject = Callable[[Costline, argparse.Namespace], Subject]


@dataclass(frozen=True)
class Budget:
    name: str
    subject: MakeSubject
    case: Case
    seconds: float | None = None
    reply_bytes: float | None = None
    # The peak above idle is held to MEMORY_FACTOR times this: the upload, or else the table in float64.
    limits_memory: bool = False


def _costs(rows: int, predictors: int) -> MakeSubject:
    return lambda service, options: cost_subject(service, rows, predictors, options.correlation, options.seed)


def _numbers(rows: int, predictors: int, digits: int = 17) -> MakeSubject:
    def make(service: Costline, options: argparse.Namespace) -> Subject:
        table = linear_table(rows, predictors, options.correlation, options.seed)
        return Subject(service, table.select(pl.all().round(digits)), TARGET, predictor_names(predictors))

    return make


def _drivers(rows: int, predictors: int) -> MakeSubject:
    """The cost and its drivers, with no other column."""

    def make(service: Costline, options: argparse.Namespace) -> Subject:
        names = predictor_names(predictors)
        table = cost_table(rows, predictors, options.correlation, options.seed)
        return Subject(service, table.select(*names, TARGET), TARGET, names)

    return make


def _named(rows: int, predictors: int) -> MakeSubject:
    def make(service: Costline, options: argparse.Namespace) -> Subject:
        subject = _drivers(rows, predictors)(service, options)
        return replace(subject, table=subject.table.with_columns(name=pl.format("Project {}", pl.int_range(rows))))

    return make


def _nuclear(service: Costline, _: argparse.Namespace) -> Subject:
    table = pl.read_csv(NUCLEAR)
    return Subject(service, table, "cost", table.drop("cost").columns)


BUDGETS = [
    Budget(
        "Compare five methods, 316 × 8",
        _numbers(316, 8),
        calls.compare(candidates=[{"method": name} for name in CORE_METHODS]),
        0.15,
    ),
    *(Budget(f"Fit and validate {name}, 316 × 8", _costs(316, 8), calls.fit_by(name), 0.1) for name in calls.METHODS),
    Budget("Fit and validate best_subsets, 316 × 30", _numbers(316, 30), calls.fit_by("best_subsets"), 2),
    *(
        Budget(f"Power fit by {name}, leave-one-out, 30 × 2", _costs(30, 2), calls.fit_by(name), 0.1)
        for name in ("mupe", "zmpe")
    ),
    Budget("Default comparison, nuclear plants, 32 × 10", _nuclear, calls.compare(), 0.5),
    Budget("Default comparison, 499 × 8", _costs(499, 8), calls.compare(), 1),
    Budget("Default comparison, 500 × 8", _costs(500, 8), calls.compare(), 0.1),
    Budget("Default comparison, 200,000 × 8", _costs(200_000, 8), calls.compare(), 2),
    Budget("Estimate of 30 fitted models, 3 uncertain inputs each", _costs(30, 3), calls.estimate(30), 0.15),
    Budget("Filter, formula and inflation, 200,000 × 20", _drivers(200_000, 20), calls.derive, 0.3),
    Budget("Filter, formula and inflation, with a name for each row", _named(200_000, 19), calls.derive, 0.3),
    Budget("Drivers, 500 × 50", _drivers(500, 50), calls.of_dataset("drivers"), 0.3),
    Budget("Dataset report, 500 × 8", _costs(500, 8), calls.of_dataset("report"), 0.5, reply_bytes=REPORT_BYTES),
    Budget("Web page of a dataset, 500 × 100", _costs(500, 100), calls.page_of_dataset(), 0.5),
    Budget("Web page of a model and its estimate, 500 × 8", _costs(500, 8), calls.page_of_model, 0.5),
    *(
        Budget(f"{kind} report, {shape(*size)}", _costs(*size), of("report"), 2, reply_bytes=REPORT_BYTES)
        for kind, of in [("Model", calls.of_model), ("Comparison", calls.of_comparison)]
        for size in [(7, 1), (200_000, 8)]
    ),
    *(
        Budget(
            f"Upload CSV, {digits} decimals, 200,000 × 50",
            _numbers(200_000, 50, digits),
            calls.upload("csv"),
            1.5,
            limits_memory=True,
        )
        for digits in (4, 17)
    ),
    Budget("Upload xlsx, 20,000 × 20", _numbers(20_000, 20), calls.upload("xlsx"), 1),
    *(
        Budget(
            f"Fit and validate {name}, 200,000 × 50",
            _numbers(200_000, 50),
            calls.fit_by(name),
            limits_memory=True,
        )
        for name in ("ols", "lasso")
    ),
]
IDLE = "Idle server"
Row = tuple[str, str, str, bool]


def _memory_row(budget: Budget, subject: Subject, call: calls.Call, database_url: str) -> Row:
    """On a new server, since a used one holds freed memory that would hide part of the peak."""
    with running_costline(database_url) as service:
        idle = service.memory()
        peak = cost_of(call, service, rounds=1).peak_bytes - idle
    size = len(call.body) if call.path == "/v1/datasets" else 8 * subject.table.height * len(subject.predictors)
    limit = MEMORY_FACTOR * size
    return f"{budget.name}: peak above idle", megabytes(peak), megabytes(limit), peak < limit


def _budget_rows(budget: Budget, service: Costline, database_url: str, options: argparse.Namespace) -> Iterator[Row]:
    subject = budget.subject(service, options)
    call = budget.case(subject)
    if budget.seconds:
        cost = cost_of(call, service, options.rounds)
        yield budget.name, duration(cost.seconds), duration(budget.seconds), cost.seconds < budget.seconds
        if limit := budget.reply_bytes:
            yield (
                f"{budget.name}: size",
                megabytes(cost.reply_bytes),
                megabytes(limit),
                cost.reply_bytes < limit,
            )
    if budget.limits_memory:
        yield _memory_row(budget, subject, call, database_url)


def _rows(options: argparse.Namespace) -> Iterator[Row]:
    wanted = re.compile("|".join(options.patterns), re.IGNORECASE).search
    with temporary_sqlite() as database_url, running_costline(database_url) as service:
        if wanted(IDLE):
            idle = service.memory()
            yield IDLE, megabytes(idle), megabytes(IDLE_BYTES), idle < IDLE_BYTES
        for budget in BUDGETS:
            try:
                if wanted(budget.name):
                    yield from _budget_rows(budget, service, database_url, options)
            except RequestFailed as error:
                yield budget.name, str(error), "", False


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.budgets", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="pattern", help="only the rows that match: report, mupe")
    parser.add_argument("--correlation", type=float, default=0.5)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    print(f"{hardware()}.\nSQLite; correlation {options.correlation}; times are medians.")
    rows = list(_rows(options))
    print_table(["Work", "Measured", "Limit", "Met"], ([*cells, verdict(met)] for *cells, met in rows))
    sys.exit(not all(met for *_, met in rows))


if __name__ == "__main__":
    main()
