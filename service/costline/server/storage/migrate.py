"""Brings a database up to this version's format. Any number of processes may do so at once."""

import sqlite3

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from dbos import DBOS

from costline.server.storage.database import Database
from costline.version import __version__

# From this version on, DBOS gives its columns the default unixepoch('subsec'), which is NULL before it.
_SQLITE_WITH_SUBSEC = (3, 42)


class NewerDatabase(Exception):
    """Written by a later version of Costline or of SQLite, whose format this one cannot know."""


def migrate(database: Database) -> None:
    config = Config()
    config.set_main_option("script_location", "costline.server.storage.migrations:.")
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    with database.read() as connection:
        unknown = set(MigrationContext.configure(connection).get_current_heads()) - known
    if unknown:
        raise NewerDatabase(
            f"The database at {database.location} was written by a newer version of Costline (format "
            f"{max(unknown)}), and this is {__version__}. It has not been changed. Upgrade Costline, "
            "or restore a backup made by this version."
        )
    if database.is_sqlite:
        _refuse_newer_sqlite(database)
    database.use_write_ahead_log()
    with database.write(exclusive=True) as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
    # DBOS's own lock belongs to a session, which means nothing behind PgBouncer.
    with database.migration_lock():
        DBOS.migrate(database.secret_url)


def _refuse_newer_sqlite(database: Database) -> None:
    with database.read() as connection:
        uses_subsec = connection.exec_driver_sql("SELECT 1 FROM sqlite_master WHERE sql LIKE '%''subsec''%'").first()
    if uses_subsec and sqlite3.sqlite_version_info < _SQLITE_WITH_SUBSEC:
        raise NewerDatabase(
            f"The database at {database.location} needs SQLite 3.42 or later, which made it, and this Python has "
            f"SQLite {sqlite3.sqlite_version}. It has not been changed. Use a Python with a newer SQLite, "
            "or Costline's container image."
        )
