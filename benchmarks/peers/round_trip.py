"""From a CSV file to estimates, beside H2O's REST server: upload, fit least squares, predict new rows."""

import io
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import orjson
import polars as pl
from numpy.typing import ArrayLike

from benchmarks.data import CSV, MULTIPART, TARGET, as_csv, as_multipart, linear_table, predictor_names
from benchmarks.measure import Timed, shape, timed
from benchmarks.peers.environments import (
    NO_TELEMETRY,
    PROGRAMS,
    conversation,
    installed,
    scratch_folder,
)
from benchmarks.peers.race import Peer, Result, Setting, estimates_gap, race
from benchmarks.servers import HOST, REQUEST_SECONDS, Server, program, running
from benchmarks.service import Costline, predictions_path
from tests.support.tools import free_port

NEW_ROWS = 100
POLL_SECONDS = 0.005
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Files:
    training: Path
    new: Path
    predictors: list[str]


def _through_costline(service: Costline, files: Files) -> ArrayLike:
    dataset_id = service.upload(files.training.read_bytes(), CSV)
    model = service.fit(dataset_id=dataset_id, target=TARGET, predictors=files.predictors, validation={"folds": 0})
    headers = {"Content-Type": CSV, "Accept": CSV}
    reply = service.request("POST", predictions_path(model["id"]), files.new.read_bytes(), headers)
    return pl.read_csv(io.BytesIO(reply))["estimate"]


@contextmanager
def _running_h2o(folder: Path) -> Iterator[Server]:
    jar = next(installed("h2o").parent.glob("lib/*/site-packages/h2o/backend/bin/h2o.jar"))
    port = free_port()
    # With a flatfile that names only itself, it does not look for a cluster.
    (folder / "flatfile").write_text(f"{HOST}:{port}\n")
    command = [program("java"), "-Xmx4g", "-jar", jar, "-ip", HOST, "-web_ip", HOST, "-port", str(port)]
    command += ["-flatfile", "flatfile", "-ice_root", str(folder), "-log_level", "WARN"]
    with running(command, port, "/3/Frames", NO_TELEMETRY, folder) as server:
        yield server


class _BareH2O:
    """The same work without the Python client, which sleeps between its polls of a job."""

    def __init__(self, server: Server) -> None:
        self._server = server

    def round_trip(self, files: Files) -> Timed:
        result = timed(self._estimates, files)
        self._server.request("DELETE", "/3/DKV")
        return result

    def _estimates(self, files: Files) -> ArrayLike:
        self._upload(files.training, "training")
        options = {"family": "gaussian", "lambda": "[0]", "compute_p_values": "true"}
        self._run(
            "/3/ModelBuilders/glm",
            model_id="ols",
            training_frame="training",
            response_column=TARGET,
            **options,
        )
        self._upload(files.new, "new")
        self._post("/3/Predictions/models/ols/frames/new", predictions_frame="estimates")
        return pl.read_csv(io.BytesIO(self._server.request("GET", "/3/DownloadDataset?frame_id=estimates")))["predict"]

    def _upload(self, file: Path, frame: str) -> None:
        raw = f"{frame}.csv"
        form = as_multipart(file.read_bytes())
        self._server.post(f"/3/PostFile?destination_frame={raw}", form, {"Content-Type": MULTIPART})
        setup = self._post("/3/ParseSetup", source_frames=[raw])
        guessed = (
            "parse_type",
            "separator",
            "number_columns",
            "column_names",
            "column_types",
            "check_header",
            "chunk_size",
        )
        options = {name: setup[name] for name in guessed}
        self._run("/3/Parse", source_frames=[raw], destination_frame=frame, delete_on_done="true", **options)

    def _post(self, path: str, **fields: Any) -> Any:
        form = {name: orjson.dumps(value) if isinstance(value, list) else value for name, value in fields.items()}
        return self._server.post(path, urlencode(form).encode(), {"Content-Type": "application/x-www-form-urlencoded"})

    def _run(self, path: str, **fields: Any) -> None:
        job = self._post(path, **fields)["job"]
        deadline = time.monotonic() + REQUEST_SECONDS
        while job["status"] in ("CREATED", "RUNNING") and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            job = self._server.get(f"/3/Jobs/{quote(job['key']['name'])}")["jobs"][0]
        if job["status"] != "DONE":
            raise RuntimeError(f"H2O's job for {path} ended as {job['status']}: {job['exception']}")


def round_trip(setting: Setting, rows: int, predictors: int, target_ratio: float) -> list[Result]:
    with (
        scratch_folder() as folder,
        _running_h2o(folder) as server,
        conversation([installed("h2o") / "python", PROGRAMS / "h2o_client.py", server.url]) as ask_client,
    ):
        files = Files(folder / "training.csv", folder / "new.csv", predictor_names(predictors))

        def prepare(seed: int) -> Files:
            table = linear_table(rows + NEW_ROWS, predictors, setting.correlation, seed)
            files.training.write_bytes(as_csv(table.head(rows)))
            files.new.write_bytes(as_csv(table.tail(NEW_ROWS).drop(TARGET)))
            return files

        def through_client(files: Files) -> Timed:
            return ask_client(training=str(files.training), new=str(files.new), target=TARGET)

        peers = [
            Peer("H2O, by its client", through_client, estimates_gap, TOLERANCE, target_ratio),
            Peer("H2O, by bare REST", _BareH2O(server).round_trip, estimates_gap, TOLERANCE),
        ]
        ours = partial(timed, _through_costline, setting.service)
        return race(f"Upload, fit, predict, {shape(rows, predictors)}", setting, prepare, ours, peers)
