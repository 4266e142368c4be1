"""`client` is the service on a fresh SQLite store. `any_client` runs a test on Postgres as well."""

import os
from contextlib import ExitStack, closing

import pytest

from tests.support.postgres import running_postgres

# As `costline serve` does, and before numpy loads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A developer's own settings must not reach a test, least of all their database.
for name in [name for name in os.environ if name.upper().startswith("COSTLINE_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def _migrated_on_postgres(postgres):
    """Copying this is quicker than migrating each new database."""
    from costline.server.settings import Settings
    from costline.server.storage.database import Database
    from costline.server.storage.migrate import migrate

    url = postgres.new_database()
    with closing(Database(Settings(database_url=url).database_url)) as database:
        migrate(database)
    return url


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path / 'costline.db'}"


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """An empty database of each kind, unless the test has `url_to_migrate` too."""
    if request.param == "sqlite":
        return request.getfixturevalue("sqlite_url")
    template = request.getfixturevalue("_migrated_on_postgres") if "url_to_migrate" in request.fixturenames else None
    return request.getfixturevalue("postgres").new_database(copy_of=template)


@pytest.fixture
def url_to_migrate(database_url):
    """For a fixture that starts by migrating the database, and does not mind finding that done."""
    return database_url


@pytest.fixture
def make_client(sqlite_url):
    """Start the service in this process with the given settings, such as `make_client(max_terms=3)`."""
    from tests.support.in_process import app_client

    with ExitStack() as stack:
        yield lambda database_url=sqlite_url, **settings: stack.enter_context(app_client(database_url, **settings))


@pytest.fixture
def client(make_client):
    return make_client()


@pytest.fixture
def any_client(make_client, url_to_migrate):
    return make_client(database_url=url_to_migrate)
