"""Predictions over HTTP. Costline checks a key and each row's range, which the peers do not."""

import json
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

import polars as pl
from numpy.typing import ArrayLike

from benchmarks.data import TARGET, linear_table
from benchmarks.measure import Timed, shape, timed
from benchmarks.peers.endpoints import Endpoint, costline_endpoints, mlflow, mlserver
from benchmarks.peers.environments import PROGRAMS, scratch_folder
from benchmarks.peers.race import Peer, Result, Setting, estimates_gap, race, relative_gap
from benchmarks.servers import program

PREDICTORS = 8
BATCH_ROWS = 10_000
CONNECTIONS = 16
LOAD_SECONDS = 2
DISTINCT_ROWS = 20_000
TOLERANCE = 1e-9
P99_TARGET_SECONDS = 0.01

# The ratio to reach beside each peer, where there is one.
Targets = Mapping[str, float | None]

_PEERS = {"MLServer": mlserver, "MLflow": mlflow}


@dataclass(frozen=True)
class Load:
    p99_seconds: float
    estimates: ArrayLike


@contextmanager
def _served(setting: Setting, peers: Iterable[str]) -> Iterator[dict[str, Endpoint]]:
    training = linear_table(316, PREDICTORS, setting.correlation, setting.seed)
    with ExitStack() as stack:
        theirs = {name: stack.enter_context(_PEERS[name](training)) for name in peers}
        yield costline_endpoints(setting.service, training) | theirs


def _new_rows(setting: Setting, rows: int) -> Callable[[int], pl.DataFrame]:
    return lambda seed: linear_table(rows, PREDICTORS, setting.correlation, seed + 1).drop(TARGET)


def _under_load(endpoint: Endpoint, table: pl.DataFrame) -> Timed:
    """The seconds are those of the whole run, shared among its requests."""
    bodies = [endpoint.encode(row) for row in table.iter_slices(1)]
    command = [program("wrk"), "--threads=1", f"--connections={CONNECTIONS}", f"--duration={LOAD_SECONDS}s"]
    command += [f"--header={name}: {value}" for name, value in {**endpoint.server.headers, **endpoint.headers}.items()]
    with scratch_folder() as folder:
        (folder / "bodies").write_bytes(b"\n".join(bodies))
        command += [
            "--script",
            PROGRAMS / "load.lua",
            endpoint.server.url + endpoint.path,
            "--",
            folder / "bodies",
        ]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    totals = json.loads(output.splitlines()[-1])
    if totals["errors"] or not totals["requests"]:
        raise RuntimeError(f"{endpoint.path} failed under load: {totals}")
    sample = [endpoint.estimates(endpoint.send(body)) for body in bodies[:20]]
    return Timed(totals["microseconds"] / 1e6 / totals["requests"], Load(totals["p99_microseconds"] / 1e6, sample))


def one_row(setting: Setting, called: str, targets: Targets) -> list[Result]:
    def gap(_: pl.DataFrame, ours: Load, theirs: Load) -> float:
        return relative_gap(ours.estimates, theirs.estimates)

    with _served(setting, targets) as endpoints:
        peers = [
            Peer(name, partial(_under_load, endpoints[name]), gap, TOLERANCE, target)
            for name, target in targets.items()
        ]
        ours = partial(_under_load, endpoints[called])
        work = f"One-row predictions {called}, {CONNECTIONS} connections"
        return race(work, setting, _new_rows(setting, DISTINCT_ROWS), ours, peers)


def _one_call(endpoint: Endpoint, table: pl.DataFrame) -> Timed:
    """From the first byte sent to the last received: the client's own encoding and decoding are free."""
    seconds, reply = timed(endpoint.send, endpoint.encode(table))
    return Timed(seconds, endpoint.estimates(reply))


def batch(setting: Setting, encoding: str, targets: Targets) -> list[Result]:
    with _served(setting, targets) as endpoints:
        peers = [
            Peer(name, partial(_one_call, endpoints[name]), estimates_gap, TOLERANCE, target)
            for name, target in targets.items()
        ]
        ours = partial(_one_call, endpoints[encoding])
        work = f"Predict {shape(BATCH_ROWS, PREDICTORS)}, Costline as {encoding}"
        return race(work, setting, _new_rows(setting, BATCH_ROWS), ours, peers)
