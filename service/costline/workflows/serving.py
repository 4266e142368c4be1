"""Models held in memory, so that a prediction needs no database."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from costline.workflows.cache import BoundedCache
from costline.workflows.predictions import ServedModel
from costline.workflows.workspace import Workspace

# How long a model may outlive its deletion by another process.
TRUSTED_SECONDS = 1.0


@dataclass
class _Held:
    model: ServedModel
    trusted_until: float


class ServedModels:
    def __init__(self, workspace: Workspace) -> None:
        self._store = workspace.store
        self._cache = BoundedCache[_Held](workspace.settings.model_cache_bytes)

    def ready(self, model_id: str) -> ServedModel | None:
        """The model, if it is in memory and was lately seen in the database. Never blocks."""
        held = self._cache.get(model_id)
        return held.model if held is not None and time.monotonic() < held.trusted_until else None

    def load(self, model_id: str) -> ServedModel:
        trusted_until = time.monotonic() + TRUSTED_SECONDS
        held = self._cache.get(model_id)
        if held is None:
            held = _Held(ServedModel.from_record(self._store.model(model_id)), trusted_until)
            self._cache.put(model_id, held, held.model.nbytes)
        elif time.monotonic() >= held.trusted_until:
            self._store.require("model", model_id)
            held.trusted_until = trusted_until
        return held.model

    def discard(self, ids: Iterable[str]) -> None:
        self._cache.discard(ids)
