"""Time what an operator relies on: latency beside a fit, refusals, deletions, cancelling and takeover."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.data import as_parquet, linear_table, study
from benchmarks.measure import duration, markdown_table, publish, timed, verdict
from benchmarks.peers.environments import PROGRAMS
from benchmarks.servers import RequestFailed, program, to_json
from benchmarks.service import DATABASES, Costline, predictions_path, running_costline

# What was measured, the seconds that it took, and the most that it may take.
Timing = tuple[str, float, float]

AS_JOB = {"Prefer": "respond-async"}
LOAD_SECONDS = 3
PATIENCE_SECONDS = 120
ONE_ROW = {"rows": [{f"x{number}": 0.5 for number in range(1, 9)}]}


def _study(service: Costline, rows: int, predictors: int) -> dict[str, Any]:
    table = linear_table(rows, predictors)
    return study(service.upload(as_parquet(table)), table)


def _heavy_comparison(service: Costline) -> dict[str, Any]:
    """Minutes of work, in the many small steps that contend most for the interpreter."""
    methods = ["elastic_net", "stepwise", "lasso", "pls", "gradient_descent"] * 10
    candidates = [{"name": str(number), "method": method} for number, method in enumerate(methods)]
    return _study(service, 5_000, 60) | {"candidates": candidates, "validation": {"folds": 100}}


def _wait_until(condition: Callable[[], object]) -> float:
    start = time.perf_counter()
    while not condition():
        if time.perf_counter() - start > PATIENCE_SECONDS:
            raise TimeoutError("The service never reached the state that was waited for")
        time.sleep(0.02)
    return time.perf_counter() - start


def _refusal(call: Callable[[], object]) -> str:
    try:
        call()
    except RequestFailed as failure:
        return str(failure)
    return ""


def _seconds_to_refuse(limit: str, call: Callable[[], object]) -> float:
    seconds, message = timed(_refusal, call)
    if f"COSTLINE_{limit}" not in message:
        raise RuntimeError(f"Expected a refusal that names {limit}, and got: {message or 'success'}")
    return seconds


def _one_row_load(what: str, service: Costline, model_id: str) -> Timing:
    command = [program("wrk"), "--threads=1", "--connections=16", f"--duration={LOAD_SECONDS}s"]
    command += [f"--header={name}: {value}" for name, value in service.headers.items()]
    with tempfile.TemporaryDirectory() as folder:
        (body := Path(folder, "body")).write_bytes(to_json(ONE_ROW))
        command += ["--script", PROGRAMS / "load.lua", service.url + predictions_path(model_id), "--", body]
        totals = json.loads(subprocess.check_output(command, text=True).splitlines()[-1])
    if totals["errors"]:
        raise RuntimeError(f"Predictions failed under load: {totals}")
    rate = totals["requests"] / totals["microseconds"] * 1e6
    return f"One-row p99 {what} ({rate:,.0f} a second)", totals["p99_microseconds"] / 1e6, 0.1


def _running_job(service: Costline, request: dict[str, Any]) -> str:
    path = f"/v1/jobs/{service.post('/v1/comparisons', request, AS_JOB)['id']}"
    _wait_until(lambda: service.get(path)["progress"])
    return path


def _beside_a_request(database_url: str) -> Iterator[Timing]:
    time_limit = LOAD_SECONDS + 4
    settings = {"COSTLINE_MAX_FIT_SECONDS": str(time_limit), "COSTLINE_MAX_CONCURRENT_FITS": "1"}
    with running_costline(database_url, settings=settings) as service, ThreadPoolExecutor() as pool:
        small, heavy = _study(service, 316, 8), _heavy_comparison(service)
        model_id = service.fit(**small)["id"]
        yield _one_row_load("with nothing else to do", service, model_id)
        stopped = pool.submit(_seconds_to_refuse, "MAX_FIT_SECONDS", lambda: service.compare(**heavy))
        time.sleep(0.3)
        yield _one_row_load("beside a heavy comparison", service, model_id)
        yield (
            "Refuse one fit too many",
            _seconds_to_refuse("MAX_CONCURRENT_FITS", lambda: service.fit(**small)),
            3,
        )
        yield "Refuse a fit, from its time limit", stopped.result() - time_limit, 3


def _beside_a_job(database_url: str) -> Iterator[Timing]:
    with running_costline(database_url) as service:
        model_id = service.fit(**_study(service, 316, 8))["id"]
        job = _running_job(service, _heavy_comparison(service))
        yield _one_row_load("beside a heavy job", service, model_id)
        service.request("DELETE", job)
        yield (
            "A cancelled job leaves the processor",
            _wait_until(lambda: service.process.cpu_percent(0.1) < 15),
            3,
        )


def _size_refusals(database_url: str) -> Iterator[Timing]:
    with running_costline(database_url) as service:
        base = _study(service, 5_000, 200)
        body, nested = bytes(600 * 2**20), b'{"rows":' + b"[" * 10**6 + b"]" * 10**6 + b"}"
        many_rows = to_json({"columns": {"x1": [1] * 1_000_001}})
        model_id = service.fit(**base | {"predictors": ["x1"]})["id"]
        polynomials = [{"column": name, "polynomial": 11} for name in base["predictors"]]
        calls = {
            "MAX_BODY_BYTES": lambda: service.upload(body),
            "MAX_JSON_DEPTH": lambda: service.post("/v1/datasets", nested),
            "MAX_TERMS": lambda: service.fit(**base | {"predictors": polynomials}),
            "MAX_POLYNOMIAL_DEGREE": lambda: service.fit(**base | {"predictors": [{"column": "x1", "polynomial": 99}]}),
            "MAX_FOLDS": lambda: service.fit(**base, validation={"folds": 5_000}),
            "MAX_CANDIDATES": lambda: service.compare(**base, candidates=[{}] * 1_000),
            "MAX_SUBSET_NODES": lambda: service.fit(**base, method="best_subsets"),
            "MAX_PREDICTION_ROWS": lambda: service.post(predictions_path(model_id), many_rows),
        }
        for limit, call in calls.items():
            yield f"Refuse past COSTLINE_{limit}", _seconds_to_refuse(limit, call), 3


def _between_replicas(database_url: str) -> Iterator[Timing]:
    with running_costline(database_url) as first:
        job = _running_job(first, _heavy_comparison(first))
        with running_costline(database_url) as second:
            model_id = first.fit(**_study(first, 316, 8))["id"]
            second.predict(model_id, **ONE_ROW)
            first.request("DELETE", f"/v1/models/{model_id}")
            gone = _wait_until(lambda: _refusal(lambda: second.predict(model_id, **ONE_ROW)))
            yield "Another replica stops serving a deleted model", gone, 2
            first.process.kill()
            time.sleep(0.1)
            left_at = second.get(job)["progress"]
            taken = 0.1 + _wait_until(lambda: second.get(job)["progress"] != left_at)
            yield "Another process takes over a killed job", taken, 60


def _rows(database_url: str) -> Iterator[list[str]]:
    for scene in (_beside_a_request, _beside_a_job, _size_refusals, _between_replicas):
        for what, seconds, most in scene(database_url):
            yield [what, duration(seconds), duration(most), verdict(seconds < most)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.operations", description=__doc__)
    parser.add_argument("--database", choices=DATABASES, default="SQLite")
    database = parser.parse_args().database
    with DATABASES[database]() as database_url:
        table = markdown_table(["What", "Time", "Limit", "Met"], _rows(database_url))
        note = f"On {database}. A p99 is the time within which 99 requests in 100 are answered."
        publish("operations", [note, *table], save=database == "SQLite")


if __name__ == "__main__":
    main()
