"""A process that is killed in the middle of a migration or of an import leaves all of it or none."""

from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from costline.server.settings import Settings
from costline.server.storage.database import Database
from tests.support.calls import every, fit, ok, upload
from tests.support.in_process import sqlite_in
from tests.support.kills import import_until, killed, migrate_until

ESTIMATE = '{"spec": {"elements": [{"model": "wing@approved"}]}, "elements": [{"model_id": "m"}]}'
MODEL = '{"spec": {"validation": {"folds": 4, "group_by": null}, "exclude": []}, "rows": {"train": 9}}'


@pytest.fixture
def database(database_url):
    with closing(Database(Settings(database_url=database_url).database_url)) as opened:
        yield opened


def contents(database):
    with database.read() as connection:
        names = sa.inspect(connection).get_table_names()
        results = ((name, connection.exec_driver_sql(f"SELECT * FROM {name}")) for name in names)
        return {name: (list(rows.keys()), rows.all()) for name, rows in results}


def test_a_killed_migration_changes_nothing_and_is_made_at_the_next_start(database, database_url, make_client):
    config = Config()
    config.set_main_option("script_location", "costline.server.storage.migrations:.")
    with database.write() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0004")
        for statement, document in (
            ("datasets (id, document) VALUES ('d', :document)", "{}"),
            ("models (id, document, dataset_id, fitted) VALUES ('m', :document, 'd', '')", MODEL),
            ("estimates (id, document) VALUES ('e', :document)", ESTIMATE),
        ):
            connection.execute(sa.text(f"INSERT INTO {statement}"), {"document": document})
    before = contents(database)

    for statement in ("UPDATE models SET asked", "CREATE TABLE events", "INSERT INTO estimate_aliases"):
        killed(migrate_until, database_url, statement)
        assert contents(database) == before
    # The queue's own tables come afterwards, and in steps.
    killed(migrate_until, database_url, "notifications")
    client = make_client(database_url=database_url)
    after = contents(database)

    assert after["estimate_aliases"][1] == [("e", "wing", "approved", "m")]
    assert '"folds": 4' in after["models"][1][0].asked
    assert ok(client.get(f"/v1/models/{fit(client, upload(client))}"))["rows"]["train"] == 5


def test_a_killed_import_stores_nothing_and_can_be_sent_again(database, database_url, make_client, tmp_path):
    sender, receiver = make_client(sqlite_in(tmp_path / "sender")), make_client(database_url=database_url)
    ok(sender.post("/v1/library/wing/versions", json={"model_id": fit(sender, upload(sender))}), 201)
    index = {"dataset_id": upload(sender, {"year": [2024, 2025], "raw": [100, 103]}), "year": "year", "raw": "raw"}
    elements = [{"name": "Wing", "model": "wing@latest", "inputs": {"x": 3}, "spend": {"start": 2025, "years": 1}}]
    request = {"elements": elements, "index": index, "base_year": 2024, "trials": 100}
    sent = ok(sender.post("/v1/estimates", json=request), 201)
    file, before = sender.get(f"/v1/estimates/{sent['id']}/export?disclose=true").content, contents(database)

    # By then the model, its version, the index and the estimate have all been written.
    killed(import_until, database_url, "INSERT INTO estimate_models", file)
    assert contents(database) == before
    ok(receiver.post("/v1/imports", content=file), 201)

    assert [one["total"]["funded"] for one in every(receiver, "/v1/estimates")] == [sent["total"]["funded"]]
