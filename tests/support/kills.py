"""Work in another process, which kills itself just after a chosen statement has reached the database."""

from contextlib import closing

import psutil
import sqlalchemy as sa

from costline.server.settings import Settings
from costline.server.storage.database import Database
from costline.server.storage.migrate import migrate
from tests.support.forked import CONTEXT
from tests.support.in_process import app_client
from tests.support.service import PATIENCE_SECONDS


def killed(work, *arguments):
    process = CONTEXT.Process(target=work, args=arguments, daemon=True)
    process.start()
    process.join(PATIENCE_SECONDS)
    # 1 is an exception, and 0 work that ran to its end.
    assert process.exitcode not in (None, 0, 1)


def migrate_until(database_url, words):
    _die_after(words)
    with closing(Database(Settings(database_url=database_url).database_url)) as database:
        migrate(database)


def import_until(database_url, words, file):
    with app_client(database_url) as client:
        _die_after(words)
        client.post("/v1/imports", content=file)


def _die_after(words):
    @sa.event.listens_for(sa.Engine, "after_cursor_execute", named=True)
    def die(statement, **_):
        if words in statement:
            psutil.Process().kill()
