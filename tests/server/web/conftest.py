"""Starting the service takes longer than most of these tests, so each file shares one."""

from functools import partial

import pytest

from costline.server.web import submit
from tests.support.in_process import app_client, sqlite_in


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return sqlite_in(tmp_path_factory.mktemp("web"))


@pytest.fixture(scope="module")
def started(database):
    """Starts a replica on the file's database. Its jobs wait until a test runs them."""
    return partial(app_client, database)


@pytest.fixture(scope="module")
def site(started):
    with started() as client:
        yield client


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a busy machine, quick work must not turn into a job."""
    monkeypatch.setattr(submit, "_PATIENCE_SECONDS", 600)


@pytest.fixture
def as_jobs(patient, monkeypatch):
    """All work counts as long."""
    monkeypatch.setattr(submit, "_PATIENCE_SECONDS", -1)
