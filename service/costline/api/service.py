"""What one process's routes share."""

import asyncio
from collections.abc import Callable
from contextvars import Context
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool

from costline.api.middleware.access import Access
from costline.api.middleware.monitoring import Monitor
from costline.api.middleware.slots import Result, Slots
from costline.settings import Settings
from costline.storage.store import Kind
from costline.workflows.predicting.requests import ServedModel
from costline.workflows.predicting.serving import ServedAliases
from costline.workflows.workspace import Workspace


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.access = Access(settings.api_keys)
        self.workspace = Workspace(settings)
        self.store = self.workspace.store
        self.served = self.workspace.served
        self.aliases = ServedAliases(self.workspace.library)
        self.metrics = Monitor()
        self.files = Slots(
            settings,
            "max_concurrent_files",
            "max_file_seconds",
            "uploads, derivations, reports and large predictions",
            "Try again shortly.",
        )
        self._fits = Slots(
            settings,
            "max_concurrent_fits",
            "max_fit_seconds",
            "fits and estimates",
            "Try again shortly, or send `Prefer: respond-async` to queue this as a job.",
        )
        self._loading: dict[tuple[object, str], asyncio.Task[Any]] = {}

    async def fit(self, work: Callable[[], Result]) -> Result:
        return await self._fits.run(work)

    async def load_model(self, model_id: str) -> ServedModel:
        return await self._shared(self.served.load, model_id)

    async def load_alias(self, reference: str) -> str:
        return await self._shared(self.aliases.load, reference)

    async def _shared(self, load: Callable[[str], Result], key: str) -> Result:
        """One load serves all who ask while it lasts, and they wait without a thread."""
        if (load, key) not in self._loading:
            # In a context of its own, so that the first caller's hang-up does not stop it for the rest.
            self._loading[load, key] = asyncio.create_task(self._load(load, key), context=Context())
        return await asyncio.shield(self._loading[load, key])

    async def _load(self, load: Callable[[str], Result], key: str) -> Result:
        try:
            with self.workspace.new_account().charged():
                return await run_in_threadpool(load, key)
        finally:
            del self._loading[load, key]

    def forget_aliases(self) -> None:
        """After a change to the library. A load that began before it fills only the cache that is thrown away."""
        self.aliases = ServedAliases(self.workspace.library)

    def delete(self, kind: Kind, id: str, *, cascade: bool) -> None:
        self.workspace.delete(kind, id, cascade=cascade)
        self.forget_aliases()


async def _service(request: Request) -> Service:
    return request.app.state.service


CurrentService = Annotated[Service, Depends(_service)]


async def _may_see_names(request: Request) -> bool:
    return request.scope["role"] == "write"


# Projects' names are data, which an `estimate` key never sees.
MaySeeNames = Annotated[bool, Depends(_may_see_names)]
