import pytest

from tests.estimation.driver import Api


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """One service for a whole file: stored things never change, and starting it costs more than a fit."""
    from tests.support.in_process import app_client, sqlite_in

    with app_client(sqlite_in(tmp_path_factory.mktemp("estimation"))) as client:
        yield Api(client)
