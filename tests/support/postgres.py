"""A throwaway Postgres server on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import psycopg

from tests.support.tools import free_port, require


class Postgres:
    def __init__(self, programs, folder):
        self._programs = programs
        self._folder = folder
        self.port = free_port()
        self.password = uuid4().hex
        # The server refuses to run as root.
        self.user = "postgres" if os.name == "posix" and os.geteuid() == 0 else None

    def run(self, program, *arguments):
        """Run one of Postgres's own programs as the server's user."""
        command = [self._programs / program, *arguments]
        return subprocess.run(command, user=self.user, cwd=self._folder, check=True, capture_output=True)

    def create(self):
        (self._folder / "password").write_text(self.password)
        if self.user:
            shutil.chown(self._folder, self.user)
        # The default way to check a password is slow on purpose, and tests connect a thousand times.
        self.run("initdb", "-D", "data", "-U", "costline", "-E", "UTF8", "--no-locale", "--no-sync",
                 "--auth=md5", "--pwfile=password")  # fmt: skip

    def start(self):
        # fsync guards against the machine's crash. Tests crash only processes.
        options = f"-h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c fsync=off"
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def url(self, database="postgres"):
        return f"postgresql://costline:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, copy_of=None):
        name = f"{'copy' if copy_of else 'test'}_{uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            template = copy_of.rpartition("/")[2] if copy_of else "template1"
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)


def is_a_copy(url):
    """Only a migrated database is ever copied."""
    return url.startswith("postgres") and url.rpartition("/")[2].startswith("copy_")


@contextmanager
def running_postgres():
    pg_config = require(shutil.which("pg_config"), "Postgres")
    programs = Path(subprocess.check_output([pg_config, "--bindir"], text=True).strip())
    require(shutil.which("initdb", path=programs), "the Postgres server")
    with tempfile.TemporaryDirectory(prefix="costline-postgres-") as folder:
        server = Postgres(programs, Path(folder))
        server.create()
        server.start()
        try:
            yield server
        finally:
            server.stop()
