import json
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from dbos import DBOS

from costline.server.settings import Settings
from costline.server.storage.database import Database
from costline.server.storage.migrate import NewerDatabase, migrate
from costline.server.storage.schema import metadata
from costline.server.storage.search import Search
from costline.server.storage.store import Store


def test_the_migrations_make_the_tables_that_the_code_uses(database, tmp_path):
    # On SQLite, DBOS has no schema of its own to keep its tables in.
    DBOS.migrate(f"sqlite:///{tmp_path / 'dbos.db'}")
    with closing(sqlite3.connect(tmp_path / "dbos.db")) as connection:
        of_dbos = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
    options = {"include_name": lambda name, kind, _: kind != "table" or name not in of_dbos}

    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []
    assert not of_dbos & set(metadata.tables)


def test_what_the_first_format_stored_can_be_searched(database_url):
    config = Config()
    config.set_main_option("script_location", "costline.server.storage.migrations:.")
    documents = [json.dumps({"name": f"Größe\0{number}", "target": "Cost", "dataset_id": "d"}) for number in range(250)]
    add_model = sa.text("INSERT INTO models (id, document, dataset_id, fitted) VALUES (:id, :document, 'd', '')")
    with closing(Database(Settings(database_url=database_url).database_url)) as database:
        with database.write() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "0001")
            connection.execute(sa.text("""INSERT INTO datasets (id, document) VALUES ('d', '{"name": "Plants"}')"""))
            connection.execute(add_model, [{"id": str(id), "document": text} for id, text in enumerate(documents)])

        migrate(database)

        store = Store(database)
        assert store.page("model", 300, None, Search(target="cost", dataset_id="d")) == (documents[::-1], None)
        assert store.page("model", 300, None, Search(name="GRÖSSE 249")) == (documents[-1:], None)
        assert store.page("dataset", 300, None, Search(name="plant")) == (['{"name": "Plants"}'], None)


def test_a_newer_database_is_refused(database):
    with database.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(NewerDatabase, match=r"newer version .*9999"):
        migrate(database)


def test_a_newer_sqlite_file_is_left_as_it_was(sqlite_url, tmp_path):
    path = tmp_path / "costline.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    before = path.read_bytes()

    with closing(Database(sqlite_url)) as database, pytest.raises(NewerDatabase):
        migrate(database)

    assert path.read_bytes() == before


def test_a_failed_write_is_rolled_back(database):
    with pytest.raises(ZeroDivisionError), database.write() as connection:
        connection.execute(sa.text("INSERT INTO workers VALUES ('w', 1)"))
        raise ZeroDivisionError

    with database.read() as connection:
        assert connection.scalar(sa.text("SELECT count(*) FROM workers")) == 0
