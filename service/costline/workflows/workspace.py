"""What every workflow works with: the settings, the store, and the tables held in memory."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

from costline.settings import Settings
from costline.storage.database import Database
from costline.storage.jobs import JobStore
from costline.storage.migrate import migrate
from costline.storage.store import Kind, Store
from costline.tables import Table
from costline.workflows.cache import BoundedCache


def new_id() -> str:
    return uuid4().hex


def now(less: timedelta = timedelta()) -> str:
    return (datetime.now(UTC) - less).strftime("%Y-%m-%dT%H:%M:%SZ")


class Workspace:
    """Opening one migrates its database."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.database_url)
        migrate(self.database)
        self.store = Store(self.database)
        self.jobs = JobStore(self.database)
        self.tables = BoundedCache[Table](settings.table_cache_bytes)

    def table(self, dataset_id: str) -> Table:
        # Another process may have deleted a dataset that is still in this one's cache.
        self.store.require("dataset", dataset_id)
        table = self.tables.get(dataset_id)
        if table is None:
            table = Table.from_bytes(self.store.dataset_parquet(dataset_id))
            self.tables.put(dataset_id, table, table.nbytes)
        return table

    def delete(self, kind: Kind, id: str, *, cascade: bool) -> list[str]:
        """Return the ids of all that was deleted."""
        deleted = self.store.delete(kind, id, cascade=cascade)
        self.tables.discard(deleted)
        return deleted

    def close(self) -> None:
        self.database.close()
