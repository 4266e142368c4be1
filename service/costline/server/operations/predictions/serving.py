"""Models and the library's aliases held in memory, so that a prediction needs no database."""

import pickle
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from costline.errors import Refusal
from costline.estimation.model.fitted import FittedModel
from costline.estimation.prediction.forecast import Forecaster, NamedModel
from costline.server.resources.budget import Budget
from costline.server.resources.cache import BoundedCache
from costline.server.storage.library import Library
from costline.server.storage.store import Store

Value = TypeVar("Value")

# How long a model may outlive its deletion by another process, or an alias its move.
_EXPIRY_SECONDS = 1.0
# Shortly before an entry expires, one caller renews it while the others still use it.
_RENEW_SECONDS = 0.7
# Room for 4,096 of them.
_ALIAS_CACHE_BYTES = 16 * 2**20
# Python's objects, for each byte of their pickle.
_OBJECT_BYTES = 10


def size_in_memory(model: FittedModel) -> int:
    """Pickling finds every array wherever it is kept, and copies none of them."""
    arrays: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(model, protocol=5, buffer_callback=arrays.append)
    return _OBJECT_BYTES * len(rest) + sum(array.raw().nbytes for array in arrays)


@dataclass
class _Entry(Generic[Value]):
    value: Value
    seen_at: float
    renewing: bool = False


class _ExpiringCache(Generic[Value]):
    """Values from the database, each good for a second."""

    def __init__(self, nbytes: int) -> None:
        self._cache = BoundedCache[_Entry[Value]](nbytes)

    def ready(self, key: str) -> Value | None:
        """The value, or None if this caller must `load` it. Never blocks."""
        entry = self._cache.get(key)
        if entry is None:
            return None
        if time.monotonic() - entry.seen_at < (_EXPIRY_SECONDS if entry.renewing else _RENEW_SECONDS):
            return entry.value
        entry.renewing = True
        return None


class ServedAliases(_ExpiringCache[str]):
    """The id that each reference to the library means."""

    def __init__(self, library: Library) -> None:
        super().__init__(_ALIAS_CACHE_BYTES)
        self._library = library

    def load(self, reference: str) -> str:
        seen_at = time.monotonic()
        model_id = self._library.model_id(reference)
        self._cache.put(reference, _Entry(model_id, seen_at), 0)
        return model_id


class ServedModels(_ExpiringCache[NamedModel]):
    def __init__(self, store: Store, nbytes: int, budget: Budget) -> None:
        super().__init__(nbytes)
        self._store = store
        budget.lend_to(self._cache)

    def load(self, model_id: str) -> NamedModel:
        seen_at = time.monotonic()
        entry = self._cache.get(model_id)
        try:
            # Another process may have renamed it, or deleted it.
            name = self._store.name("model", model_id)
        except Refusal:
            self.discard([model_id])
            raise
        if entry is None:
            forecaster = Forecaster(FittedModel.model_validate_json(self._store.model(model_id).fitted))
            model = NamedModel(model_id, name, forecaster)
        else:
            model = entry.value if entry.value.name == name else entry.value._replace(name=name)
        self._cache.put(model_id, _Entry(model, seen_at), size_in_memory(model.forecaster.model))
        return model

    def discard(self, ids: Iterable[str]) -> None:
        self._cache.discard(ids)
