"""Starting the service takes longer than most of these tests, so each file shares one."""

from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient

from costline.server.app import create_app
from costline.server.settings import Settings
from costline.server.web import submit


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('web') / 'costline.db'}"


@pytest.fixture(scope="module")
def started(database):
    """Starts a replica on the file's database. Its jobs wait until a test runs them."""

    @contextmanager
    def start(**settings):
        app = create_app(Settings(database_url=database, run_jobs=False, **settings))
        with TestClient(app, base_url="http://127.0.0.1") as client:
            yield client

    return start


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
