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
from costline.server.storage.search import Search
from costline.server.storage.store import Store

Value = TypeVar("Value")

# How long a model may outlive its deletion by another process, or an alias its move.
_TRUSTED_SECONDS = 1.0
# Before the trust runs out, one caller is sent to renew it, so that a crowd never waits on the database.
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
class _Held(Generic[Value]):
    value: Value
    seen_at: float
    renewing: bool = False


class _Trusted(Generic[Value]):
    """What the database said a moment ago."""

    def __init__(self, nbytes: int) -> None:
        self._cache = BoundedCache[_Held[Value]](nbytes)

    def ready(self, key: str) -> Value | None:
        """The value, or None if this caller must `load` it. Never blocks."""
        held = self._cache.get(key)
        if held is None:
            return None
        if time.monotonic() - held.seen_at < (_TRUSTED_SECONDS if held.renewing else _RENEW_SECONDS):
            return held.value
        held.renewing = True
        return None


class ServedAliases(_Trusted[str]):
    """The id that each reference to the library means."""

    def __init__(self, library: Library) -> None:
        super().__init__(_ALIAS_CACHE_BYTES)
        self._library = library

    def load(self, reference: str) -> str:
        seen_at = time.monotonic()
        model_id = self._library.model_id(reference)
        self._cache.put(reference, _Held(model_id, seen_at), 0)
        return model_id


class ServedModels(_Trusted[NamedModel]):
    def __init__(self, store: Store, nbytes: int, budget: Budget) -> None:
        super().__init__(nbytes)
        self._store = store
        budget.lend_to(self._cache)

    def load(self, model_id: str) -> NamedModel:
        seen_at = time.monotonic()
        held = self._cache.get(model_id)
        if held is None:
            record = self._store.model(model_id)
            forecaster = Forecaster(FittedModel.model_validate_json(record.fitted))
            model = NamedModel(model_id, Search.in_document(record.document).name or model_id, forecaster)
        else:
            model = held.value
            try:
                self._store.require("model", model_id)
            except Refusal:
                self.discard([model_id])
                raise
        self._cache.put(model_id, _Held(model, seen_at), size_in_memory(model.forecaster.model))
        return model

    def discard(self, ids: Iterable[str]) -> None:
        self._cache.discard(ids)
