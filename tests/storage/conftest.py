from contextlib import closing

import pytest

from costline.settings import Settings
from costline.storage.database import Database
from costline.storage.migrate import migrate


@pytest.fixture
def database(database_url):
    with closing(Database(Settings(database_url=database_url).database_url)) as opened:
        migrate(opened)
        yield opened
