"""`client` is the service on a fresh SQLite store. `any_client` runs a test on Postgres as well."""

import os
from contextlib import ExitStack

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


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path / 'costline.db'}"


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return request.getfixturevalue("sqlite_url")
    return request.getfixturevalue("postgres").new_database()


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
def any_client(make_client, database_url):
    return make_client(database_url=database_url)
