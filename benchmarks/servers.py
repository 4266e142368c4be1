"""Start a server on loopback, call it, watch its memory and stop it."""

import http.client
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson
import psutil

HOST = "127.0.0.1"
JSON = "application/json"
START_SECONDS = 120
REQUEST_SECONDS = 600
DEBIAN_PACKAGES = {
    "Rscript": "r-cran-glmnet r-cran-jsonlite r-cran-leaps r-cran-pls",
    "java": "default-jre-headless",
    "wrk": "wrk",
}


class RequestFailed(Exception):
    """The server answered with an error status."""


@dataclass(frozen=True)
class Server:
    """Each call opens its own connection, so threads can share one of these."""

    port: int
    process: psutil.Process
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def request(
        self, method: str, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
    ) -> bytes:
        connection = http.client.HTTPConnection(HOST, self.port, timeout=REQUEST_SECONDS)
        try:
            connection.request(method, path, body, {**self.headers, **(headers or {})})
            response = connection.getresponse()
            content = response.read()
        finally:
            connection.close()
        if response.status >= 400:
            raise RequestFailed(f"{response.status} from {path}: {content[:600].decode(errors='replace')}")
        return content

    def get(self, path: str) -> Any:
        return orjson.loads(self.request("GET", path))

    def post(self, path: str, body: Any, headers: Mapping[str, str] | None = None) -> Any:
        """Send `body` as JSON; bytes are taken to be encoded already."""
        encoded = body if isinstance(body, bytes) else to_json(body)
        return orjson.loads(self.request("POST", path, encoded, {"Content-Type": JSON, **(headers or {})}))

    def memory(self) -> int:
        """Resident bytes, child processes included."""
        return sum(process.memory_info().rss for process in _family(self.process))


def to_json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise RuntimeError(f"{name} is not installed. On Debian: apt-get install {DEBIAN_PACKAGES[name]}")


@contextmanager
def running(
    command: Sequence[str | Path],
    port: int,
    ready_path: str,
    environment: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> Iterator[Server]:
    """Run `command` until the block ends, which begins once `ready_path` answers."""
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(
            command,
            env={**os.environ, **(environment or {})},
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        try:
            server = Server(port, process)
            if not _becomes_ready(server, ready_path):
                log.seek(0)
                output = log.read()[-4000:].decode(errors="replace")
                raise RuntimeError(f"{' '.join(map(str, command))} did not start:\n{output}")
            yield server
        finally:
            _stop(process)


def _becomes_ready(server: Server, path: str) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while server.process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError, RequestFailed):
            server.request("GET", path)
            return True
        time.sleep(0.02)
    return False


def _family(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def _stop(process: psutil.Process) -> None:
    family = _family(process)
    with suppress(psutil.NoSuchProcess):
        process.terminate()
    with suppress(psutil.TimeoutExpired):
        process.wait(10)
    # A launcher may exit and leave its workers behind.
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
