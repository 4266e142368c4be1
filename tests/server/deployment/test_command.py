"""Starting, refusing to start, logging and stopping."""

import json
import re
import socket
import sqlite3
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import closing

import psycopg
import pytest

from tests.support.calls import LINE_CSV, estimate, fit, ok, predict, upload
from tests.support.service import ESTIMATE_KEY, WRITE_KEY, bearer, eventually
from tests.support.tools import require


def test_with_nothing_set_it_serves_from_a_private_file_and_says_where(start, tmp_path, monkeypatch):
    require(sys.platform == "linux", "Linux's data folder")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    server = start("serve", database_url="", api_keys="", forked=False).ready()
    file = tmp_path / "home" / "costline" / "costline.db"

    assert estimate(server.client, fit(server.client, upload(server.client))) == pytest.approx(30.8)
    assert str(file) in server.output
    assert file.stat().st_mode & 0o077 == 0
    assert {connection.laddr.ip for connection in server.system.net_connections()} == {"127.0.0.1"}
    server.system.terminate()
    assert server.exit_code() == 0


@pytest.mark.parametrize(
    ("arguments", "settings", "said"),
    [
        (["--host", "0.0.0.0"], {"api_keys": ""}, "Set COSTLINE_API_KEYS=write:KEY"),
        ([], {"api_keys": "write:hunter2"}, "COSTLINE_API_KEYS: key 1 is too short"),
        ([], {"api_keys": "", "root_path": "/costline"}, "Set COSTLINE_API_KEYS=write:KEY"),
        ([], {"database_url": "postgresql://me:a@hunter2@127.0.0.1/db"}, "write each @ as %40"),
        ([], {"max_terms": "many"}, "COSTLINE_MAX_TERMS"),
        ([], {"database_url": "mysql://me:hunter2@127.0.0.1/db"}, "COSTLINE_DATABASE_URL: give sqlite"),
    ],
)
def test_a_bad_setting_stops_it_with_one_clear_message(start, arguments, settings, said):
    process = start("serve", *arguments, **settings)

    assert process.exit_code() == 1
    assert said in process.output
    assert "hunter2" not in process.output
    assert "Traceback" not in process.output


def test_a_database_that_cannot_be_used_stops_it_with_the_cause(start, tmp_path):
    with closing(sqlite3.connect(tmp_path / "newer.db")) as connection:
        connection.executescript("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    (tmp_path / "costs.csv").write_bytes(LINE_CSV * 100)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        causes = {
            f"sqlite:///{tmp_path / 'newer.db'}": "newer version",
            f"sqlite:///{tmp_path / 'costs.csv'}": "not a database",
            f"postgresql://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/db": "cannot be opened",
        }
        for url, said in causes.items():
            process = start("worker", database_url=url)

            assert process.exit_code() == 1
            assert said in process.output
            assert "hunter2" not in process.output
            assert "Traceback" not in process.output


def test_a_database_made_by_a_newer_sqlite_is_refused_clearly_or_works(start, sqlite_url):
    as_if_newer = (
        "import sqlite3, sys; sqlite3.sqlite_version_info = (3, 42, 0); import dbos; dbos.DBOS.migrate(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", as_if_newer, sqlite_url], check=True)
    process = start("worker")

    if sqlite3.sqlite_version_info >= (3, 42):
        eventually(lambda: "Waiting for jobs" in process.output)
    else:
        assert process.exit_code() == 1
        assert "needs SQLite 3.42 or later" in process.output
        assert f"has SQLite {sqlite3.sqlite_version}" in process.output
        assert "Traceback" not in process.output


def test_the_log_is_json_with_request_ids_and_no_keys_or_data(start):
    server = start("serve", log_level="debug").ready()
    client = server.client
    dataset_id = upload(client, {"x": [1, 2, 3], "y": [2, 4, 7.654321], "Nightjar": ["Nightjar"] * 3})
    model_id = fit(client, dataset_id, name="Nightjar")
    predict(client, model_id, "Nightjar", headers=bearer(ESTIMATE_KEY))
    client.get(f"/v1/models/Nightjar?key={WRITE_KEY}", headers=bearer("Nightjar"))
    made = predict(client, model_id, headers={"X-Request-ID": '"} Nightjar'}).headers["x-request-id"]
    ok(predict(client, model_id, headers={"X-Request-ID": "from-the-proxy"}))
    eventually(lambda: "from-the-proxy" in server.output)
    lines = {line["request_id"]: line for line in server.log}

    assert lines[made]["route"] == "/v1/models/{model_id}/predictions"
    assert (lines["from-the-proxy"]["method"], lines["from-the-proxy"]["status"]) == ("POST", 200)
    for secret in (WRITE_KEY, ESTIMATE_KEY, "Nightjar", "7.654321"):
        assert secret not in server.output


def test_a_password_with_an_escaped_at_sign_connects_and_is_not_logged(start, postgres):
    with psycopg.connect(postgres.url(), autocommit=True) as connection:
        connection.execute("CREATE ROLE analyst LOGIN PASSWORD 'night@jar'")
        connection.execute("CREATE DATABASE analyst OWNER analyst")
    worker = start(
        "worker", database_url=f"postgresql://analyst:night%40jar@127.0.0.1:{postgres.port}/analyst", log_level="debug"
    )
    eventually(lambda: "Waiting for jobs" in worker.output)

    assert not re.search("night|jar", worker.output)


def test_a_caller_who_sends_everything_before_reading_still_gets_the_refusal(start):
    server = start("serve", max_body_bytes=1000).ready()
    request = urllib.request.Request(f"{server.url}/v1/datasets", bytes(30_000_000), bearer(WRITE_KEY))

    with pytest.raises(urllib.error.HTTPError) as caught:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)

    assert (caught.value.code, json.load(caught.value)["code"]) == (413, "too_large")


def test_a_tilde_is_the_home_folder(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    worker = start("worker", database_url="sqlite:///~/x.db")
    eventually(lambda: "Database: " in worker.output)

    assert (tmp_path / "home" / "x.db").exists()
    assert not (tmp_path / "~").exists()


def test_sigterm_finishes_the_request_in_hand(start):
    server = start("serve").ready()
    head = (
        f"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {WRITE_KEY}\r\n"
        f"Expect: 100-continue\r\nContent-Length: {len(LINE_CSV)}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(head.encode())
        assert connection.recv(1000).startswith(b"HTTP/1.1 100")
        server.system.terminate()
        eventually(lambda: "Shutting down" in server.output)
        connection.sendall(LINE_CSV)
        assert connection.recv(1000).startswith(b"HTTP/1.1 201")

    assert server.exit_code() == 0
    assert len(ok(start("serve").ready().client.get("/v1/datasets"))["items"]) == 1


def test_the_command_can_set_the_number_of_blas_threads_before_numpy_loads():
    check = "import sys, costline.server.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
