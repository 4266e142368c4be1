import json
import sqlite3
from contextlib import closing
from io import BytesIO

import polars as pl
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from dbos import DBOS

from costline.estimation.fit import Asked
from costline.server.settings import Settings
from costline.server.storage.database import Database
from costline.server.storage.migrate import NewerDatabase, migrate
from costline.server.storage.migrations.versions import r0005_asked_of_older_models
from costline.server.storage.schema import metadata
from costline.server.storage.search import Search
from costline.server.storage.store import Store
from tests.support.calls import fit, upload
from tests.support.in_process import run_revision


def test_the_migrations_make_the_tables_that_the_code_uses(database, tmp_path):
    # On SQLite, DBOS has no schema of its own to keep its tables in.
    DBOS.migrate(f"sqlite:///{tmp_path / 'dbos.db'}")
    with closing(sqlite3.connect(tmp_path / "dbos.db")) as connection:
        of_dbos = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
    options = {"include_name": lambda name, kind, _: kind != "table" or name not in of_dbos}

    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []
    assert not of_dbos & set(metadata.tables)


@pytest.fixture
def first_format(database_url):
    """A database with the tables of 0.1.0, and one dataset whose `z` is blank in rows 1 and 3."""
    config = Config()
    config.set_main_option("script_location", "costline.server.storage.migrations:.")
    pl.DataFrame({"z": [None, 2.0, None]}).write_parquet(parquet := BytesIO())
    with closing(Database(Settings(database_url=database_url).database_url)) as database:
        with database.write() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "0001")
            insert(connection, "datasets", id="d", document='{"name": "Plants"}')
            insert(connection, "dataset_parts", dataset_id="d", start=100, parquet=parquet.getvalue()[100:])
            insert(connection, "dataset_parts", dataset_id="d", start=0, parquet=parquet.getvalue()[:100])
        yield database


def insert(connection, table, **row):
    connection.execute(sa.table(table, *map(sa.column, row)).insert(), row)


def old_fit(folds="loo", rows=30, group_by=None, exclude=(), **more):
    exclusions = [{"row": row, "reason": reason} for row, reason in exclude]
    spec = {"validation": {"folds": folds, "group_by": group_by}, "exclude": exclusions}
    return json.dumps({"spec": spec, "rows": {"train": rows}, **more})


def test_what_the_first_format_stored_can_be_searched(first_format):
    documents = [old_fit(name=f"Größe\0{number}", target="Cost", dataset_id="d") for number in range(250)]
    with first_format.write() as connection:
        for id, document in enumerate(documents):
            insert(connection, "models", id=str(id), document=document, dataset_id="d", fitted="")

    migrate(first_format)

    store = Store(first_format)
    assert store.page("model", 300, None, Search(target="cost", dataset_id="d")) == (documents[::-1], None)
    assert store.page("model", 300, None, Search(name="GRÖSSE 249")) == (documents[-1:], None)
    assert store.page("dataset", 300, None, Search(name="plant")) == (['{"name": "Plants"}'], None)


def test_what_was_asked_of_a_first_format_fit_is_filled_in(first_format):
    blank, turnkey = "'z' is missing", (2, "Turnkey")
    # Each model, and the folds, exclusions and screening of costs that were asked for.
    cases = {
        "default-loo": (old_fit("loo", 30), (None, 0, False)),
        "default-ten": (old_fit(10, 31), (None, 0, False)),
        "default-groups": (old_fit("loo", 31, "site"), (None, 0, False)),
        "chosen-loo": (old_fit("loo", 31), ("loo", 0, False)),
        "chosen-ten": (old_fit(10, 30), (10, 0, False)),
        "no-folds": (old_fit(0), (0, 0, False)),
        "blanks-last": (old_fit(exclude=[turnkey, (1, blank), (3, blank)]), (None, 1, False)),
        "blank-first": (old_fit(exclude=[(1, blank), turnkey]), (None, 2, False)),
        "not-blank": (old_fit(exclude=[(2, blank)]), (None, 1, False)),
        "no-such-column": (old_fit(exclude=[(1, "'w' is missing")]), (None, 1, False)),
        "default-comparison": (old_fit(exclude=[(1, blank), (2, "Wild")]), (None, 1, True)),
        "listed-comparison": (old_fit(4, exclude=[(1, blank), (3, blank)]), (4, 1, False)),
        "update": (json.dumps({"spec": {"priors": []}, "parent_id": "no-folds"}), None),
    }
    with first_format.write() as connection:
        insert(connection, "models", id="equation", document="{}", fitted="")
        for id, (document, _) in cases.items():
            document = json.dumps(json.loads(document) | {"dataset_id": "d"})
            insert(connection, "models", id=id, document=document, dataset_id="d", fitted="")
        for id, candidates in (("default-comparison", None), ("listed-comparison", [{}])):
            document = json.dumps({"spec": {"exclude": [{"row": 1, "reason": blank}], "candidates": candidates}})
            insert(connection, "comparisons", id=id, document=document, dataset_id="d", model_id=id)

    migrate(first_format)

    store = Store(first_format)
    assert store.asked("equation") is None
    for id, (_, expected) in cases.items():
        asked = store.asked(id) and Asked.model_validate_json(store.asked(id))
        assert (asked and (asked.folds, asked.exclusions, asked.screens_costs)) == expected, id


def test_what_was_recorded_as_asked_is_kept(any_client):
    model_id = fit(any_client, upload(any_client), validation={"folds": "loo"})
    database = any_client.app.state.service.workspace.database

    run_revision(database, r0005_asked_of_older_models)

    assert json.loads(Store(database).asked(model_id))["folds"] == "loo"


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
