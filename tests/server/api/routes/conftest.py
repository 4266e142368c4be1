import pytest
from fastapi.testclient import TestClient

from costline.server.app import create_app
from costline.server.settings import Settings
from tests.support.service import KEYS, WRITE_KEY, bearer


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One service with keys, for a module whose tests do not mind each other's models. It calls with the write key."""
    database_url = f"sqlite:///{tmp_path_factory.mktemp('shared') / 'costline.db'}"
    app = create_app(Settings(database_url=database_url, run_jobs=False, api_keys=KEYS))
    with TestClient(app, headers=bearer(WRITE_KEY)) as client:
        yield client
