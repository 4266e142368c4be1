"""Brings a database up to this version's format. Any number of processes may do so at once."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from dbos import DBOS

from costline import __version__
from costline.storage.database import Database


class NewerDatabase(Exception):
    """Written by a later version, whose format this one cannot know."""


def migrate(database: Database) -> None:
    config = Config()
    config.set_main_option("script_location", "costline.migrations:.")
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    with database.read() as connection:
        unknown = set(MigrationContext.configure(connection).get_current_heads()) - known
    if unknown:
        raise NewerDatabase(
            f"The database at {database.location} was written by a newer version of Costline (format "
            f"{max(unknown)}), and this is {__version__}. It has not been changed. Upgrade Costline, "
            "or restore a backup made by this version."
        )
    database.use_write_ahead_log()
    with database.write(alone=True) as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
    DBOS.migrate(database.secret_url)
