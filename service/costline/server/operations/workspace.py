"""What every operation works with: the settings, the store, the memory budget and what is held in memory."""

from hashlib import sha256
from uuid import uuid4

from costline.data.tables import Table
from costline.data.tables.stored import from_bytes
from costline.server.operations.predictions.serving import ServedAliases, ServedModels
from costline.server.resources import memory
from costline.server.resources.account import Account
from costline.server.resources.budget import Budget
from costline.server.resources.cache import BoundedCache
from costline.server.schemas.datasets import Dataset
from costline.server.settings import Settings
from costline.server.storage.charged_store import ChargedStore
from costline.server.storage.database import Database
from costline.server.storage.events import EventLog
from costline.server.storage.imports import Imports
from costline.server.storage.jobs import JobStore
from costline.server.storage.library import Library
from costline.server.storage.revisions import Revisions

_LABEL_BYTES = 70
_SMALLER_DATASET = "Upload only the rows and columns that you need."


def new_id() -> str:
    return uuid4().hex


def id_made_from(seed: str) -> str:
    """The same id for the same seed, so that work which runs twice stores its result once."""
    return sha256(seed.encode()).hexdigest()[:32]


class Workspace:
    """Its database must have been migrated already."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.database_url)
        self.store = ChargedStore(self.database)
        self.library = Library(self.database)
        self.revisions = Revisions(self.database)
        self.imports = Imports(self.database)
        self.jobs = JobStore(self.database)
        self.events = EventLog(self.database)
        self.tables = BoundedCache[Table](settings.table_cache_bytes)
        self.budget = Budget(settings.memory_budget_bytes)
        self.budget.lend_to(self.tables)
        self.served = ServedModels(self.store, settings.model_cache_bytes, self.budget)
        self.aliases = ServedAliases(self.library)

    def new_account(self) -> Account:
        return Account(self.budget, self.settings)

    def table(self, dataset_id: str) -> Table:
        # Another process may have deleted a dataset that is still in this one's cache.
        self.store.require("dataset", dataset_id)
        table = self.tables.get(dataset_id)
        if table is None:
            return self._load_table(dataset_id)
        # The cache may drop it while this request still uses it.
        memory.hold(table.nbytes, "this dataset", _SMALLER_DATASET)
        return table

    def _load_table(self, dataset_id: str) -> Table:
        dataset = Dataset.model_validate_json(self.store.document("dataset", dataset_id))
        labels = sum(column.distinct or 0 for column in dataset.columns)
        expected = 8 * dataset.row_count * len(dataset.columns) + _LABEL_BYTES * labels
        memory.hold(expected, "this dataset", _SMALLER_DATASET)
        # The peak is two copies of the file while its parts are joined, or one copy and the decoded columns.
        stored = self.store.parquet_bytes(dataset_id)
        memory.claim(stored + max(stored, expected), "loading this dataset", _SMALLER_DATASET)
        table = from_bytes(self.store.dataset_parquet(dataset_id))
        nbytes = table.nbytes
        memory.hold(max(0, nbytes - expected), "this dataset", _SMALLER_DATASET)
        self.tables.put(dataset_id, table, nbytes)
        return table

    def forget_aliases(self) -> None:
        """Call after a change to the library. The cache is replaced, so a load in progress cannot leave it stale."""
        self.aliases = ServedAliases(self.library)

    def close(self) -> None:
        self.database.close()
