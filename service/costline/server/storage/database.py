"""Connections and transactions: all that differs between SQLite and Postgres."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy as sa

from costline.errors import Refusal

log = logging.getLogger(__name__)

# InternalError is what a write gets from a Postgres that has turned read-only.
_OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.InternalError, sa.exc.TimeoutError)
LOCK_WAIT_SECONDS = 60
# The timeout frees the lock from a replica that froze or lost its network while holding it.
_BEGIN_EXCLUSIVE = (
    "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '30s'; "
    f"SELECT pg_advisory_xact_lock({int.from_bytes(b'costline')})"
)
_TRY_MIGRATION_LOCK = f"SELECT pg_try_advisory_xact_lock({int.from_bytes(b'migrator')})"
_POSTGRES_OPTIONS = {
    "client_encoding": "utf8",
    "connect_timeout": "3",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
}
# SQLite's own default: a commit that leaves this many pages in the log copies them into the file.
_CHECKPOINT_AT_COMMIT = "PRAGMA wal_autocheckpoint=1000"
_SQLITE_PRAGMAS = (
    "page_size=16384",
    "foreign_keys=ON",
    "synchronous=FULL",
    f"journal_size_limit={64 * 2**20}",
)


class Unavailable(Refusal):
    """The database is down, or has no room."""

    def __init__(self) -> None:
        super().__init__(
            "busy",
            "The database is not answering, or its disk is full. Try again shortly, "
            "and tell the operator if this lasts.",
        )


class Database:
    def __init__(self, url: str) -> None:
        self.url = sa.make_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = self._sqlite_engine() if self.is_sqlite else self._postgres_engine()
        # SQLite has one writer, and its busy handler sleeps in long steps, so threads wait on this lock instead.
        self._write_lock: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()
        self._checkpointer = ThreadPoolExecutor(1, "checkpoint")
        self._checkpointing: Future[None] | None = None

    @property
    def location(self) -> str:
        """Where the data is, with no password."""
        if self.is_sqlite:
            return str(Path(str(self.url.database)).resolve())
        return self.url.set(query={}).render_as_string(hide_password=True)

    @property
    def secret_url(self) -> str:
        return self.url.render_as_string(hide_password=False)

    def ping(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql("SELECT version_num FROM alembic_version").all()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A connection on which each statement is its own transaction."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except _OUTAGES as error:
            cause = getattr(error, "orig", error)
            log.error("The database is unavailable: %s", cause)
            raise Unavailable from cause

    @contextmanager
    def write(self, *, exclusive: bool = False, large: bool = False) -> Iterator[sa.Connection]:
        """One transaction. `exclusive` ones run one at a time, across all replicas. `large` defers the checkpoint."""
        with (
            self._write_lock,
            self.read() as connection,
            self._deferred_checkpoint(connection) if large and self.is_sqlite else nullcontext(),
        ):
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(_BEGIN_EXCLUSIVE if exclusive else "BEGIN")
            yield connection
            connection.commit()

    @contextmanager
    def _deferred_checkpoint(self, connection: sa.Connection) -> Iterator[None]:
        """A commit is durable once it is in the write-ahead log, so a thread copies it into the file afterwards.

        That takes 15% or more off the wait for a large upload.
        """
        if self._checkpointing:
            # Otherwise consecutive large writes would grow the log without limit.
            wait([self._checkpointing])
        # The driver's own connection still answers after a commit has failed.
        sqlite = connection.connection.driver_connection
        assert sqlite
        sqlite.execute("PRAGMA wal_autocheckpoint=0").close()
        try:
            yield
        finally:
            sqlite.execute(_CHECKPOINT_AT_COMMIT).close()
        self._checkpointing = self._checkpointer.submit(self._checkpoint)

    def _checkpoint(self) -> None:
        # If this fails, the log keeps its pages for the next commit to copy.
        with suppress(Unavailable), self.read() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").close()

    @contextmanager
    def migration_lock(self) -> Iterator[None]:
        """Lets one replica at a time migrate Postgres. SQLite needs no lock, since it has only one writer."""
        if self.is_sqlite:
            yield
            return
        while True:
            with self.write() as connection:
                # Polled, since a statement that blocked on the lock would deadlock with CREATE INDEX CONCURRENTLY.
                if connection.exec_driver_sql(_TRY_MIGRATION_LOCK).scalar():
                    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '10min'")
                    yield
                    return
            time.sleep(0.1)

    def use_write_ahead_log(self) -> None:
        """Let SQLite's readers run beside its writer. The file remembers this."""
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        with self.read() as connection:
            while self.is_sqlite:
                try:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL").close()
                    return
                except sa.exc.OperationalError as error:
                    # This one statement ignores the busy timeout when two processes start together.
                    if "locked" not in str(error.orig) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)

    def close(self) -> None:
        self._checkpointer.shutdown()
        self.engine.dispose()

    def _sqlite_engine(self) -> sa.Engine:
        path = Path(self.location)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        engine = _engine(self.url, connect_args={"timeout": LOCK_WAIT_SECONDS})
        sa.event.listen(engine, "connect", _configure_sqlite)
        return engine

    def _postgres_engine(self) -> sa.Engine:
        self.url = self.url.set(query={**_POSTGRES_OPTIONS, **self.url.query})
        engine = _engine(self.url, pool_pre_ping=True)
        sa.event.listen(engine, "before_cursor_execute", _choose_wire_format, named=True)
        return engine


def _engine(url: sa.URL, **options: Any) -> sa.Engine:
    return sa.create_engine(
        url, isolation_level="AUTOCOMMIT", hide_parameters=True, max_overflow=15, pool_timeout=10, **options
    )


@sa.event.listens_for(sa.Engine, "do_connect", named=True)
def _prepare_no_statements(dialect: sa.Dialect, cparams: dict[str, Any], **_: object) -> None:
    """A prepared statement lives in one session, and PgBouncer may give each transaction another.

    This listens on every engine, because DBOS makes its own and takes no options for the one that migrates.
    """
    if dialect.driver == "psycopg":
        cparams["prepare_threshold"] = None


def _choose_wire_format(conn: sa.Connection, cursor: psycopg.Cursor, **_: object) -> None:
    """Postgres sends bytes as hex unless asked, which is three times slower."""
    if conn.get_execution_options().get("large_bytes"):
        cursor.format = psycopg.pq.Format.BINARY


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
