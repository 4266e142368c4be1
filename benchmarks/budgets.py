"""Check the absolute limits on time, memory and size that Costline holds itself to, over HTTP.

With no pattern, it writes benchmarks/results/budgets.md.
"""

import argparse
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path

import polars as pl

from benchmarks import calls, cases, steps
from benchmarks.calls import Call, Case
from benchmarks.data import FIRST_YEAR, LAST_YEAR, TARGET, cost_table, linear_table, predictor_names
from benchmarks.measure import duration, markdown_table, megabytes, publish, shape, verdict
from benchmarks.meter import Rounds, cost_of
from benchmarks.servers import RequestFailed
from benchmarks.service import Costline, running_costline, temporary_sqlite
from benchmarks.subject import Project, Subject, cost_subject, lot_subject, project_of_models

NUCLEAR = Path(__file__).parents[1] / "examples" / "nuclear.csv"
IDLE_BYTES = 250e6
REPORT_BYTES = 2e6
MEMORY_FACTOR = 5
PAGE_SECONDS = 0.5
ROUNDS = Rounds(most=7, patience_seconds=1.5)
CORE_METHODS = ("ols", "ridge", "lasso", "elastic_net", "gradient_descent")

MakeSubject = Callable[[Costline, argparse.Namespace], Subject | Project]


@dataclass(frozen=True)
class Budget:
    name: str
    subject: MakeSubject
    case: Case
    seconds: float | None = None
    reply_bytes: float | None = None
    # The peak above idle is held to MEMORY_FACTOR times this: the upload, or else the table in float64.
    limits_memory: bool = False


# These are cached so that neighbouring budgets of one size share their subject.
@cache
def _costs(rows: int, predictors: int) -> MakeSubject:
    return lambda service, options: cost_subject(service, rows, predictors, options.correlation, options.seed)


@cache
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


def _dated(rows: int, predictors: int, named: bool = False) -> MakeSubject:
    def make(service: Costline, options: argparse.Namespace) -> Subject:
        subject = _drivers(rows, predictors)(service, options)
        names = {"name": pl.format("Project {}", pl.int_range(rows))} if named else {}
        years = FIRST_YEAR + pl.int_range(rows) % (LAST_YEAR - FIRST_YEAR + 1)
        return replace(subject, table=subject.table.with_columns(**names, year=years))

    return make


@cache
def _sized(make: Callable[[Costline, int, int], Subject | Project], size: int) -> MakeSubject:
    return lambda service, options: make(service, size, options.seed)


def _nuclear(service: Costline, _: argparse.Namespace) -> Subject:
    table = pl.read_csv(NUCLEAR)
    return Subject(service, table, "cost", table.drop("cost").columns)


_PREPARE = steps.preparing(*steps.USUAL).api
BUDGETS = [
    Budget("Deep breakdown of 500 elements, from xlsx", _sized(Project, 500), cases.DEEP_XLSX.api, 1),
    Budget("Flat breakdown of 500 elements, from xlsx", _sized(Project, 500), cases.FLAT_XLSX.api, 1),
    Budget("Changes between two estimates of 100 elements", _sized(Project, 100), cases.CHANGES.api, 1),
    Budget("Web page of an estimate, 100 elements", _sized(Project, 100), cases.ESTIMATE_REPORT.web, PAGE_SECONDS),
    Budget("Web page of a revision, 100 elements", _sized(Project, 100), cases.CHANGES.web, PAGE_SECONDS),
    *(
        Budget(f"Look up {what}, 200,000 rows", _sized(cases.projects, 200_000), steps.preparing(step).api, 0.3)
        for what, step in [("exchange rates", steps.rate_lookup), ("by name", steps.name_lookup)]
    ),
    Budget("Export of 100 models", _sized(project_of_models, 100), cases.EXPORT.api, 1),
    Budget("Import of 100 models", _sized(project_of_models, 100), cases.IMPORT.api, 1),
    Budget("Default comparison of 20 lots", _sized(lot_subject, 20), calls.compare(), 0.1),
    Budget("Web page of a learning curve, 20 lots", _sized(lot_subject, 20), calls.page_of_model, PAGE_SECONDS),
    Budget("Fit and validate anchored, 316 lots", _sized(lot_subject, 316), calls.fit(form="unit_curve"), 0.1),
    Budget(
        "Compare five methods, 316 × 8",
        _numbers(316, 8),
        calls.compare(candidates=[{"method": name} for name in CORE_METHODS]),
        0.15,
    ),
    *(
        Budget(f"Fit and validate {name}, 316 × 8", _costs(316, 8), calls.fit_by(name), 0.1)
        for name in calls.TABLE_METHODS
    ),
    Budget("Fit and validate best_subsets, 316 × 30", _numbers(316, 30), calls.fit_by("best_subsets"), 2),
    *(
        Budget(f"Power fit by {name}, leave-one-out, 30 × 2", _costs(30, 2), calls.fit_by(name), 0.1)
        for name in ("mupe", "zmpe")
    ),
    Budget("Default comparison, nuclear plants, 32 × 10", _nuclear, calls.compare(), 0.5),
    Budget("Default comparison, 499 × 8", _costs(499, 8), calls.compare(), 1),
    Budget("Default comparison, 500 × 8", _costs(500, 8), calls.compare(), 0.1),
    Budget("Default comparison, 200,000 × 8", _costs(200_000, 8), calls.compare(), 2),
    Budget(
        "Estimate of 30 fitted models, 3 uncertain inputs each", _sized(project_of_models, 30), cases.ESTIMATE.api, 0.15
    ),
    Budget("Filter, formula and inflation, 200,000 × 20", _dated(200_000, 20), _PREPARE, 0.3),
    Budget("Filter, formula and inflation, with a name for each row", _dated(200_000, 19, named=True), _PREPARE, 0.3),
    Budget("Drivers, 500 × 50", _drivers(500, 50), cases.DRIVERS.api, 0.3),
    Budget("Dataset report, 500 × 8", _costs(500, 8), cases.DATASET_REPORT.api, 0.5, reply_bytes=REPORT_BYTES),
    Budget("Web page of a dataset, 500 × 100", _costs(500, 100), cases.DATASET_REPORT.web, PAGE_SECONDS),
    Budget("Web page of a model and its estimate, 500 × 8", _costs(500, 8), calls.page_of_model, PAGE_SECONDS),
    *(
        Budget(f"{kind} report, {shape(*size)}", _costs(*size), report.api, 2, reply_bytes=REPORT_BYTES)
        for size in [(7, 1), (200_000, 8)]
        for kind, report in [("Model", cases.MODEL_REPORT), ("Comparison", cases.COMPARISON_REPORT)]
    ),
    *(
        Budget(
            f"Upload CSV, {digits} decimals, 200,000 × 50",
            _numbers(200_000, 50, digits),
            calls.upload("CSV"),
            1.5,
            limits_memory=True,
        )
        for digits in (4, 17)
    ),
    Budget("Upload xlsx, 20,000 × 20", _numbers(20_000, 20), cases.READ_XLSX.api, 1),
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


def _memory_row(budget: Budget, subject: Subject, call: Call, database_url: str) -> Row:
    """On a new server, since a used one holds freed memory that would hide part of the peak."""
    with running_costline(database_url) as service:
        peak = cost_of(partial(call.send, service), ROUNDS._replace(most=1), service.process.pid).peak_bytes
    size = len(call.body) if call.path == "/v1/datasets" else 8 * subject.table.height * len(subject.predictors)
    limit = MEMORY_FACTOR * size
    return f"{budget.name}: peak above idle", megabytes(peak), megabytes(limit), peak < limit


def _budget_rows(budget: Budget, subject: Subject | Project, database_url: str, cpu: bool) -> Iterator[Row]:
    call, service = budget.case(subject), subject.service
    if budget.seconds:
        rounds = ROUNDS._replace(most=ROUNDS.most if call.repeatable else 1, cpu=cpu)
        seconds, _, reply = cost_of(partial(call.send, service), rounds, service.process.pid)
        yield budget.name, duration(seconds), duration(budget.seconds), seconds < budget.seconds
        if limit := budget.reply_bytes:
            yield f"{budget.name}: size", megabytes(len(reply)), megabytes(limit), len(reply) < limit
    if budget.limits_memory:
        yield _memory_row(budget, subject, call, database_url)


def _rows(options: argparse.Namespace) -> Iterator[Row]:
    wanted = re.compile("|".join(options.patterns), re.IGNORECASE).search
    with temporary_sqlite() as database_url, running_costline(database_url) as service:
        if wanted(IDLE):
            idle = service.memory()
            yield IDLE, megabytes(idle), megabytes(IDLE_BYTES), idle < IDLE_BYTES
        chosen = [budget for budget in BUDGETS if wanted(budget.name)]
        for make_subject, budgets in groupby(chosen, lambda budget: budget.subject):
            subject = make_subject(service, options)
            for budget in budgets:
                try:
                    yield from _budget_rows(budget, subject, database_url, options.cpu)
                except RequestFailed as error:
                    yield budget.name, str(error), "", False


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.budgets", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="pattern", help="only the rows that match: report, mupe")
    parser.add_argument("--correlation", type=float, default=0.5)
    parser.add_argument("--cpu", action="store_true", help="count processor time, as on a busy machine")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    rows = list(_rows(options))
    times = "Processor times" if options.cpu else "Times"
    note = f"On SQLite. {times} are medians of up to {ROUNDS.most} rounds."
    table = markdown_table(["Work", "Measured", "Limit", "Met"], ([*cells, verdict(met)] for *cells, met in rows))
    publish("budgets", [note, *table], save=not options.patterns)
    sys.exit(not all(met for *_, met in rows))


if __name__ == "__main__":
    main()
