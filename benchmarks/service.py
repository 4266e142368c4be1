"""Costline in a process of its own, called as its users call it."""

import secrets
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from benchmarks.servers import HOST, Server, running, to_json
from tests.support.postgres import running_postgres
from tests.support.tools import free_port


class Costline(Server):
    def upload(self, file: bytes, content_type: str = "application/octet-stream") -> str:
        """Store a dataset and give its id."""
        return orjson.loads(self.request("POST", "/v1/datasets", file, {"Content-Type": content_type}))["id"]

    def fit(self, **request: Any) -> Any:
        return self.post("/v1/models", request)

    def compare(self, **request: Any) -> Any:
        return self.post("/v1/comparisons", request)

    def approve(self, name: str, model_id: str) -> None:
        """File the model in the library, as `name@approved`."""
        version = self.post(f"/v1/library/{name}/versions", {"model_id": model_id})["version"]
        self.request("PUT", f"/v1/library/{name}/aliases/approved", to_json({"version": version}))

    def predict(self, model_id: str, **request: Any) -> Any:
        return self.post(predictions_path(model_id), request)


def predictions_path(model_id: str) -> str:
    return f"/v1/models/{model_id}/predictions"


@contextmanager
def temporary_postgres() -> Iterator[str]:
    with running_postgres() as postgres:
        yield postgres.new_database()


@contextmanager
def temporary_sqlite() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="costline-") as folder:
        yield f"sqlite:///{Path(folder, 'costline.db')}"


DATABASES = {"SQLite": temporary_sqlite, "Postgres": temporary_postgres}


@contextmanager
def running_costline(
    database_url: str | None = None,
    workers: int = 1,
    settings: Mapping[str, str] | None = None,
    module: str = "costline",
) -> Iterator[Costline]:
    """Serve with the key check on, by default from a new SQLite file. `settings` are COSTLINE_* variables."""
    port, key = free_port(), secrets.token_hex(24)
    command = [sys.executable, "-m", module, "serve"]
    command += ["--host", HOST, "--port", str(port), "--workers", str(workers)]
    with temporary_sqlite() as new_sqlite:
        environment = {
            "COSTLINE_DATABASE_URL": database_url or new_sqlite,
            "COSTLINE_API_KEYS": f"write:{key}",
            **(settings or {}),
        }
        with running(command, port, "/ready", environment) as server:
            yield Costline(port, server.process, {"Authorization": f"Bearer {key}"})
