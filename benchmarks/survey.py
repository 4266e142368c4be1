"""Time every kind of request at several sizes, with the server's peak memory and how both grow.

Each kind gets a newly started server, so that it is not charged for, or helped by, the memory of another.
"""

import argparse
import re
import statistics
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import orjson

from benchmarks import calls
from benchmarks.calls import Call, Cost, cost_of
from benchmarks.cases import CASES, OF_AN_ESTIMATE
from benchmarks.measure import duration, hardware, megabytes, print_table, timed
from benchmarks.servers import RequestFailed
from benchmarks.service import Costline, running_costline, temporary_sqlite
from benchmarks.subject import Subject, cost_subject
from tests.support.postgres import running_postgres

GROWTH_LIMIT = 12
# Below this, a ratio of peaks says more about the allocator than about the work.
MEMORY_NOISE_BYTES = 2e6
WARM_UP_ROWS = 60
ROW_LIMITS = {"upload xls": 65_535, "predict a total": 25_000}
ESTIMATES, LISTS, START_UP = "estimates", "lists", "start-up"
# Elements and trials. The second is the one that the others grow from or to.
ESTIMATE_SIZES = [(10, 10_000), (100, 10_000), (1_000, 10_000), (100, 100_000)]
NewDatabase = Callable[[], str]


@contextmanager
def _databases(kind: str) -> Iterator[NewDatabase]:
    with ExitStack() as stack:
        if kind == "postgres":
            yield stack.enter_context(running_postgres()).new_database
        else:
            yield lambda: stack.enter_context(temporary_sqlite())


def _subject(service: Costline, rows: int, options: argparse.Namespace) -> Subject:
    predictors = min(options.predictors, max(3, rows // 5))
    return cost_subject(service, rows, predictors, options.correlation, options.seed, options.category)


def _growth(small: float, large: float) -> str:
    ratio = large / small
    return f"**{ratio:.1f}×**" if ratio > GROWTH_LIMIT else f"{ratio:.1f}×"


def _growth_cells(costs: dict[int, Cost]) -> list[str]:
    tenfold = [rows for rows in costs if 10 * rows in costs]
    if not tenfold:
        return ["", ""]
    small, large = costs[max(tenfold)], costs[10 * max(tenfold)]
    memory = _growth(small.peak_bytes, large.peak_bytes) if small.peak_bytes > MEMORY_NOISE_BYTES else ""
    return [_growth(small.seconds, large.seconds), memory]


def _case_row(
    name: str, database_url: str, warm_up: Subject, subjects: list[Subject], rounds: int, notes: list[str]
) -> list[str]:
    costs, cells = {}, []
    with running_costline(database_url) as service:
        idle = service.memory()
        for subject in [warm_up, *subjects]:
            rows = subject.table.height
            if rows > ROW_LIMITS.get(name, rows):
                cells.append("")
                continue
            try:
                cost = cost_of(CASES[name](subject), service, 1 if subject is warm_up else rounds)
            except (RequestFailed, RuntimeError) as error:
                notes.append(f"- {name}, {rows:,} rows: {error}")
                cells.append("**failed**")
                continue
            if subject is warm_up:
                # Code that loads on first use is not memory that grows with the rows.
                idle = service.memory()
            costs[rows] = cost._replace(peak_bytes=max(0, cost.peak_bytes - idle))
            cells.append(f"{duration(cost.seconds)}, {megabytes(costs[rows].peak_bytes)}")
    return [name, *cells[1:], *_growth_cells(costs)]


def _survey_requests(names: list[str], database_url: str, options: argparse.Namespace) -> None:
    sizes = sorted(options.rows)
    notes: list[str] = []
    with running_costline(database_url) as preparer:
        warm_up, *subjects = (_subject(preparer, rows, options) for rows in [WARM_UP_ROWS, *sizes])
        print_table(
            ["Request", *(f"{rows:,} rows" for rows in sizes), "Time at 10× rows", "Memory at 10× rows"],
            (_case_row(name, database_url, warm_up, subjects, options.rounds, notes) for name in names),
        )
    print("\nEach cell: the median time, and the server's peak memory above idle.", *notes, sep="\n")


def _estimate_rows(database_url: str, options: argparse.Namespace) -> Iterator[list[str]]:
    with running_costline(database_url) as preparer:
        subject = cost_subject(preparer, WARM_UP_ROWS, 3, options.correlation, options.seed)
        requests = [calls.estimate(elements, trials)(subject) for elements, trials in ESTIMATE_SIZES]
        ids = [orjson.loads(request.send(preparer))["id"] for request in requests]
    reads = {name: [Call(path.format(id)) for id in ids] for name, path in OF_AN_ESTIMATE.items()}
    for name, sized in {"simulate and store": requests, **reads}.items():
        with running_costline(database_url) as service:
            sized[0].send(service)
            idle, costs = service.memory(), [cost_of(call, service, options.rounds) for call in sized]
        growth = [_growth(costs[1].seconds, larger.seconds) for larger in costs[2:]]
        yield [
            name,
            *(f"{duration(one.seconds)}, {megabytes(max(0, one.peak_bytes - idle))}" for one in costs),
            *growth,
        ]


def _page_paths(service: Costline) -> list[str]:
    paths = [first := "/v1/models?limit=100"]
    while cursor := service.get(paths[-1])["next"]:
        paths.append(f"{first}&cursor={cursor}")
    return paths


def _list_rows(database_url: str, options: argparse.Namespace) -> Iterator[list[str]]:
    with running_costline(database_url) as service:
        fit = calls.fit(validation={"folds": 0})(_subject(service, WARM_UP_ROWS, options))
        stored = 0
        for count in (options.models // 10, options.models):
            for _ in range(count - stored):
                fit.send(service)
            stored = count
            walk, paths = timed(_page_paths, service)
            first, last = (cost_of(Call(path), service, 9).seconds for path in (paths[0], paths[-1]))
            pages = [cost_of(Call(path), service, 9).seconds for path in ("/app/models", "/app/draft?model=a@1")]
            yield [f"{count:,}", *map(duration, (first, last, walk, *pages)), megabytes(service.memory())]


def _start_up(database_url: str) -> tuple[float, int]:
    with ExitStack() as stack:
        seconds, service = timed(stack.enter_context, running_costline(database_url))
        return seconds, service.memory()


def _start_up_rows(used_database: str, new_database: NewDatabase, rounds: int) -> Iterator[list[str]]:
    for name, database in [("New", new_database), ("In use", lambda: used_database)]:
        times, memories = zip(*(_start_up(database()) for _ in range(rounds)), strict=True)
        yield [name, duration(statistics.median(times)), megabytes(max(memories))]


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.survey", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="pattern", help="only the names that match: lasso, ^upload")
    parser.add_argument("--names", action="store_true", help="print the names, and measure nothing")
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--rows", type=int, nargs="+", default=[15, 500, 20_000, 200_000])
    parser.add_argument("--predictors", type=int, default=8, help="at least 3; small tables get fewer")
    parser.add_argument("--correlation", type=float, default=0.99)
    parser.add_argument("--category", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--models", type=int, default=10_000, help="how many to store before listing")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    options = _options()
    names = [name for name in [*CASES, ESTIMATES, LISTS, START_UP] if re.search("|".join(options.patterns), name)]
    if not names:
        raise SystemExit("No name matches. --names lists them.")
    if options.names:
        print(*names, sep="\n")
        return

    database = "SQLite" if options.database == "sqlite" else "Postgres"
    category = " and a category" if options.category else ""
    print(f"{hardware()}.")
    print(f"{database}; up to {options.predictors} predictors at correlation {options.correlation}{category}.")
    with _databases(options.database) as new_database:
        used_database = new_database()
        if requests := [name for name in names if name in CASES]:
            _survey_requests(requests, used_database, options)
        if ESTIMATES in names:
            sizes = [f"{elements:,} elements, {trials:,} trials" for elements, trials in ESTIMATE_SIZES]
            header = ["An estimate", *sizes, "Time at 10× elements", "Time at 10× trials"]
            print_table(header, _estimate_rows(new_database(), options))
        if LISTS in names:
            used_database = new_database()
            header = ["Stored models", "First page of 100", "Last page", "Every page"]
            header += ["Web list", "Web choice of model", "Server memory"]
            print_table(header, _list_rows(used_database, options))
        if START_UP in names:
            rows = _start_up_rows(used_database, new_database, options.rounds)
            print_table(["Database", "Start-up, until ready", "Idle memory"], rows)


if __name__ == "__main__":
    main()
