"""One least squares model, served by Costline, MLServer or MLflow, each with one worker."""

import io
import json
import os
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import orjson
import polars as pl
from numpy.typing import ArrayLike

from benchmarks.data import PARQUET, as_json_columns, as_json_rows, as_parquet, study
from benchmarks.peers.environments import NO_TELEMETRY, PROGRAMS, installed, scratch_folder
from benchmarks.servers import HOST, JSON, Server, running, to_json
from benchmarks.service import Costline, predictions_path
from tests.support.tools import free_port


@dataclass(frozen=True)
class Endpoint:
    server: Server
    path: str
    encode: Callable[[pl.DataFrame], bytes]
    estimates: Callable[[bytes], ArrayLike]
    headers: Mapping[str, str] = field(default_factory=lambda: {"Content-Type": JSON})

    def send(self, body: bytes) -> bytes:
        return self.server.request("POST", self.path, body, self.headers)


def _asking_for_the_estimate(table: pl.DataFrame) -> bytes:
    return to_json({"columns": table.to_dict(as_series=False), "fields": ["estimate"]})


def costline_endpoints(service: Costline, training: pl.DataFrame) -> dict[str, Endpoint]:
    model = service.fit(**study(service.upload(as_parquet(training)), training))
    version = service.post("/v1/library/cost/versions", {"model_id": model["id"]})["version"]
    service.request("PUT", "/v1/library/cost/aliases/approved", to_json({"version": version}), {"Content-Type": JSON})
    path = predictions_path(model["id"])
    by_rows = Endpoint(
        service, path, as_json_rows, lambda reply: [row["estimate"] for row in orjson.loads(reply)["predictions"]]
    )
    by_columns = Endpoint(service, path, as_json_columns, lambda reply: orjson.loads(reply)["columns"]["estimate"])
    return {
        "by id": by_rows,
        "by alias": replace(by_rows, path=predictions_path("cost@approved")),
        "JSON columns": by_columns,
        "JSON columns, the estimate alone": replace(by_columns, encode=_asking_for_the_estimate),
        "Parquet": Endpoint(
            service,
            path,
            as_parquet,
            lambda reply: pl.read_parquet(io.BytesIO(reply))["estimate"],
            {"Content-Type": PARQUET, "Accept": PARQUET},
        ),
    }


@contextmanager
def _saved_model(peer: str, training: pl.DataFrame) -> Iterator[Path]:
    with scratch_folder() as folder:
        np.save(folder / "table.npy", training.to_numpy())
        command = [installed(peer) / "python", PROGRAMS / "save_model.py", peer, "table.npy", "model"]
        subprocess.run(command, cwd=folder, env=os.environ | NO_TELEMETRY, check=True)
        yield folder / "model"


@contextmanager
def mlserver(training: pl.DataFrame) -> Iterator[Endpoint]:
    def encode(table: pl.DataFrame) -> bytes:
        tensor = {"name": "x", "datatype": "FP64", "shape": table.shape, "data": table.to_numpy().ravel()}
        return to_json({"inputs": [tensor]})

    port = free_port()
    settings = {
        "host": HOST,
        "http_port": port,
        "grpc_port": free_port(),
        "metrics_port": free_port(),
        # Its quickest set-up: no hop to a worker process, no access log, no compression.
        "parallel_workers": 0,
        "debug": False,
        "gzip_enabled": False,
    }
    model_settings = {"name": "cost", "implementation": "mlserver_sklearn.SKLearnModel"}
    with _saved_model("mlserver", training) as folder:
        (folder / "settings.json").write_text(json.dumps(settings))
        (folder / "model-settings.json").write_text(json.dumps(model_settings))
        command = [installed("mlserver") / "mlserver", "start", "."]
        with running(command, port, "/v2/models/cost/ready", NO_TELEMETRY, folder) as server:
            yield Endpoint(
                server,
                "/v2/models/cost/infer",
                encode,
                lambda reply: orjson.loads(reply)["outputs"][0]["data"],
            )


@contextmanager
def mlflow(training: pl.DataFrame) -> Iterator[Endpoint]:
    port, programs = free_port(), installed("mlflow")
    command = [programs / "mlflow", "models", "serve", "--model-uri", "model", "--env-manager", "local"]
    command += ["--host", HOST, "--port", str(port), "--workers", "1"]
    environment = {
        **NO_TELEMETRY,
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "UVICORN_ACCESS_LOG": "false",
    }
    with (
        _saved_model("mlflow", training) as folder,
        running(command, port, "/ping", environment, folder.parent) as server,
    ):
        yield Endpoint(
            server,
            "/invocations",
            lambda table: to_json({"inputs": table.to_numpy(order="c")}),
            lambda reply: orjson.loads(reply)["predictions"],
        )
