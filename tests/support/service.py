"""Costline in real processes, on loopback."""

import json
import os
import socket
import ssl
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import cached_property

import httpx2
import psutil

from tests.support.forked import ForkedCommand
from tests.support.tools import free_port

WRITE_KEY = "write-key-for-tests-only"
ESTIMATE_KEY = "estimate-key-for-tests-only"
KEYS = f"write:{WRITE_KEY},estimate:{ESTIMATE_KEY}"
PATIENCE_SECONDS = 90


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def eventually(condition):
    """Wait for `condition()` to be truthy, and return it."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


@contextmanager
def listening(command, port, **options):
    """Run some other server, from when it opens `port` until the block ends."""

    def accepts():
        assert process.poll() is None, f"{command[0]} did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, **options) as process:
        try:
            eventually(accepts)
            yield
        finally:
            process.terminate()


@contextmanager
def serving(folder, **settings):
    """A server for several tests to share, with keys unless told otherwise."""
    settings = {"database_url": f"sqlite:///{folder / 'costline.db'}", "api_keys": KEYS, **settings}
    server = Server(folder / "serve.log", forked=True, **settings)
    try:
        yield server.ready()
    finally:
        server.kill()


class Process:
    """`costline ARGUMENTS`, with `settings` as COSTLINE_* variables. Unless `forked`, it starts a new interpreter.

    A forked process calls `prepare` first.
    """

    def __init__(self, log_path, *arguments, forked=False, prepare=None, **settings):
        self._log_path = log_path
        environment = {**os.environ, **{f"COSTLINE_{name.upper()}": str(value) for name, value in settings.items()}}
        with log_path.open("wb") as log:
            if forked:
                self._child = ForkedCommand(arguments, environment, log_path, prepare)
            else:
                command = [sys.executable, "-m", "costline", *arguments]
                self._child = psutil.Popen(command, env=environment, stdout=log, stderr=log)

    @cached_property
    def system(self):
        """The process, as psutil has it."""
        return psutil.Process(self._child.pid) if isinstance(self._child, ForkedCommand) else self._child

    @property
    def output(self):
        return self._log_path.read_text()

    @property
    def log(self):
        return [json.loads(line) for line in self.output.splitlines()]

    def exit_code(self):
        return self._child.wait(PATIENCE_SECONDS)

    def kill(self):
        if self._child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                for member in [self.system, *self.system.children(recursive=True)]:
                    member.kill()
        self.exit_code()


class Server(Process):
    def __init__(self, log_path, *arguments, **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(log_path, "serve", "--port", str(self.port), *arguments, **settings)
        self.client = self.new_client()

    def new_client(self):
        # It speaks plain HTTP, so it need not load the system's certificates, which is slow.
        no_certificates = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        options = {"timeout": PATIENCE_SECONDS, "trust_env": False, "verify": no_certificates}
        return httpx2.Client(base_url=self.url, headers=bearer(WRITE_KEY), **options)

    def ready(self):
        def answers():
            assert self._child.poll() is None, self.output
            with suppress(httpx2.TransportError):
                return self.client.get("/ready").is_success

        eventually(answers)
        return self

    def kill(self):
        super().kill()
        self.client.close()
