"""Costline in the test's own process, prepared as `costline serve` prepares it."""

import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext
from fastapi.testclient import TestClient

from costline.server.app import create_app
from costline.server.resources import allocator
from costline.server.settings import Settings
from costline.server.storage.database import Database
from costline.server.storage.migrate import migrate
from tests.support.postgres import is_a_copy

# The document takes half a second to make, so apps with the same root path and routes share one.
_OPENAPI = {}


def migrated_app(database_url, **settings):
    """Jobs wait until the test runs them, unless `run_jobs` is set."""
    settings = Settings(**{"database_url": database_url, "run_jobs": False, **settings})
    allocator.tune()
    with closing(Database(settings.database_url)) as database:
        if database.is_sqlite and not (file := Path(database.location)).stat().st_size:
            file.write_bytes(_migrated_sqlite_file())
        elif not is_a_copy(database_url):
            migrate(database)
    app = create_app(settings)
    app.openapi = _OPENAPI.setdefault((settings.root_path, len(app.routes)), app.openapi)
    return app


def app_client(database_url, headers=None, **settings):
    """The service runs for as long as a `with` block on the client."""
    return TestClient(migrated_app(database_url, **settings), base_url="http://127.0.0.1", headers=headers)


def run_revision(database, revision):
    """One migration that changes only rows, on a database that is past it."""
    with database.write() as connection, Operations.context(MigrationContext.configure(connection)):
        revision.upgrade()


def sqlite_in(folder):
    return f"sqlite:///{folder / 'costline.db'}"


@cache
def _migrated_sqlite_file():
    """Copying this is quicker than migrating each new file."""
    with tempfile.TemporaryDirectory() as folder:
        with closing(Database(sqlite_in(Path(folder)))) as database:
            migrate(database)
        return Path(database.location).read_bytes()
