"""A large write to SQLite answers once it is in the log, and is copied into the file afterwards."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from costline.errors import Refusal
from costline.server.storage.database import Database
from costline.server.storage.migrate import migrate
from costline.server.storage.store import Store
from tests.support.service import eventually

LARGE = bytes(range(256)) * 2**17


def write_large(file):
    file.write(LARGE)


@pytest.fixture
def database(sqlite_url, acting):
    with closing(Database(sqlite_url)) as opened:
        migrate(opened)
        yield opened


def test_a_large_dataset_survives_a_crash_before_its_checkpoint(database, monkeypatch, tmp_path):
    monkeypatch.setattr(database, "_checkpoint", lambda: None)
    Store(database).add_dataset("large", b"{}", write_large)
    for suffix in ("", "-wal"):
        shutil.copy(database.location + suffix, tmp_path / f"crashed.db{suffix}")

    assert (tmp_path / "crashed.db").stat().st_size < len(LARGE)
    with closing(sqlite3.connect(tmp_path / "crashed.db")) as crashed:
        parts = crashed.execute("SELECT parquet FROM dataset_parts ORDER BY start").fetchall()
    assert b"".join(part for (part,) in parts) == LARGE


def test_the_log_holds_one_large_dataset_at_a_time(database):
    for id in "abc":
        Store(database).add_dataset(id, b"{}", write_large)
        assert Path(f"{database.location}-wal").stat().st_size < 1.5 * len(LARGE)

    eventually(lambda: Path(database.location).stat().st_size > 3 * len(LARGE))


def test_commits_checkpoint_again_after_a_large_write_has_failed(database):
    with pytest.raises(Refusal):
        Store(database).add_dataset("large", b"{}", write_large, refers_to=["absent"])

    with database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA wal_autocheckpoint").scalar() == 1000
