import pytest

from tests.support.in_process import app_client, sqlite_in
from tests.support.service import KEYS, WRITE_KEY, bearer


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One service with keys, for a module whose tests do not mind each other's models. It calls with the write key."""
    with app_client(sqlite_in(tmp_path_factory.mktemp("shared")), bearer(WRITE_KEY), api_keys=KEYS) as client:
        yield client
