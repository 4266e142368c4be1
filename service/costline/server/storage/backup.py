"""A consistent copy of a SQLite database that is in use."""

import os
import signal
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from costline.server.storage.database import LOCK_WAIT_SECONDS

_STEPS_BETWEEN_SIGNALS = 100


class BackupFailed(Exception):
    """Its message gives the cause and what to do."""


def back_up(database_url: str, destination: Path) -> None:
    """The database is only read, and never migrated, so a copy made before an upgrade suits the old version."""
    url = sa.make_url(database_url)
    if url.get_backend_name() != "sqlite":
        raise BackupFailed("This command copies SQLite. For Postgres, run: pg_dump --format=custom --file=FILE URL")
    source = Path(str(url.database)).resolve()
    if not source.is_file():
        raise BackupFailed(
            f"There is no database at {source}. Give COSTLINE_DATABASE_URL the value that the service has."
        )
    if destination.exists():
        raise BackupFailed(f"{destination} already exists. Name a new file.")
    try:
        # The copy takes its name only once it is whole.
        with (
            _exiting_on_signals(),
            tempfile.TemporaryDirectory(prefix=".costline-backup-", dir=destination.parent) as folder,
        ):
            copy = Path(folder).resolve() / "partial.db"
            _copy(source, copy)
            copy.rename(destination)
    except (OSError, sqlite3.Error) as error:
        raise BackupFailed(f"{source} could not be copied to {destination}: {error}") from error


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """By default these end the process at once, which would leave the partial copy."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # One that is ignored, as under nohup, stays so.
    fatal = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, lambda number, _: sys.exit(128 + number)) for number in fatal}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _copy(source: Path, copy: Path) -> None:
    copy.touch(mode=0o600)
    with closing(sqlite3.connect(source, timeout=LOCK_WAIT_SECONDS)) as connection:
        # Python handles a signal only while its own code runs, and a handler that raises then ends the statement.
        connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)
        # This reads one snapshot. SQLite's backup API starts again at every write, and a running job writes often.
        connection.execute("VACUUM INTO ?", [str(copy)])
    with copy.open("r+b") as file:
        os.fsync(file.fileno())
