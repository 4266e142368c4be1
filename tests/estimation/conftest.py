import pytest

from tests.estimation.driver import Api


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """One service for a whole file: stored things never change, and starting it costs more than a fit."""
    from fastapi.testclient import TestClient

    from costline.server.app import create_app
    from costline.server.settings import Settings

    url = f"sqlite:///{tmp_path_factory.mktemp('estimation') / 'costline.db'}"
    with TestClient(create_app(Settings(database_url=url, run_jobs=False)), base_url="http://127.0.0.1") as client:
        yield Api(client)
