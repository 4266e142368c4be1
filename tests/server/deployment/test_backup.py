"""`costline backup`, and restoring what it made."""

import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from typer.testing import CliRunner

from costline.server.cli import app
from tests.support.calls import LINE_CSV, every, fit, ok, part_done, predict, study, submit, upload
from tests.support.held_jobs import hold_jobs
from tests.support.service import eventually


def test_a_backup_made_while_a_job_runs_restores_the_data_and_the_job(start, tmp_path):
    live, backup = tmp_path / "costline.db", tmp_path / "backup.db"
    server = start("serve", prepare=hold_jobs, worker_timeout_seconds=1).ready()
    client = server.client
    model_id = fit(client, upload(client))
    answer = predict(client, model_id).content
    job = submit(client, study(upload(client)))
    part_done(client, job)
    datasets = every(client, "/v1/datasets")

    assert start("backup", str(backup)).exit_code() == 0
    assert ok(client.get(job))["status"] == "running"
    assert backup.stat().st_mode == live.stat().st_mode
    upload(client)
    server.kill()
    for suffix in ("-wal", "-shm"):
        live.with_name(live.name + suffix).unlink()
    shutil.copy(backup, live)
    restored = start("serve", prepare=hold_jobs, worker_timeout_seconds=1).ready()

    assert every(restored.client, "/v1/datasets") == datasets
    assert predict(restored.client, model_id).content == answer
    progress = ok(restored.client.get(job))["progress"]
    eventually(lambda: ok(restored.client.get(job))["progress"] != progress)


def back_up(database_url, file):
    return CliRunner().invoke(app, ["backup", str(file)], env={"COSTLINE_DATABASE_URL": database_url})


def test_a_backup_migrates_nothing(sqlite_url, tmp_path):
    with closing(sqlite3.connect(tmp_path / "costline.db")) as connection:
        connection.execute("CREATE TABLE of_another_version (x)")

    assert back_up(sqlite_url, tmp_path / "it's a copy.db").exit_code == 0
    for name in ("costline.db", "it's a copy.db"):
        with closing(sqlite3.connect(tmp_path / name)) as connection:
            assert connection.execute("SELECT name FROM sqlite_master").fetchall() == [("of_another_version",)]


@pytest.mark.parametrize(
    ("database_url", "file", "said"),
    [
        ("sqlite:///absent/costline.db", "backup.db", "There is no database"),
        ("sqlite:///costs.csv", "backup.db", "not a database"),
        ("sqlite:///costs.csv", "costs.csv", "already exists"),
        ("sqlite:///costs.csv", "absent/backup.db", "could not be copied"),
        ("postgresql://me:hunter2@127.0.0.1/db", "backup.db", "pg_dump"),
    ],
)
def test_a_backup_that_cannot_be_made_says_why_and_leaves_nothing(tmp_path, monkeypatch, database_url, file, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "costs.csv").write_bytes(LINE_CSV * 100)
    result = back_up(database_url, file)

    assert result.exit_code == 1
    assert said in result.stderr
    assert "hunter2" not in result.output
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("costs.csv", LINE_CSV * 100)]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
def test_a_backup_that_is_told_to_stop_leaves_nothing(start, tmp_path):
    folder = tmp_path / "backups"
    folder.mkdir()
    with closing(sqlite3.connect(tmp_path / "costline.db", isolation_level=None)) as connection:
        connection.execute("CREATE TABLE costs (x)")
        # The copy waits for this lock, so the signal finds it begun.
        connection.execute("BEGIN EXCLUSIVE")
        backup = start("backup", str(folder / "backup.db"))
        eventually(lambda: list(folder.glob("*/partial.db")))
        backup.system.terminate()

    assert backup.exit_code() != 0
    assert list(folder.iterdir()) == []
