from contextlib import closing

import pytest

from costline.server.operations.caller import Caller
from costline.server.settings import Settings
from costline.server.storage.database import Database
from costline.server.storage.migrate import migrate


@pytest.fixture
def acting():
    """For a test that writes to the store itself, with no request around it."""
    with Caller("approve").acting():
        yield


@pytest.fixture
def database(url_to_migrate):
    with closing(Database(Settings(database_url=url_to_migrate).database_url)) as opened:
        migrate(opened)
        yield opened
