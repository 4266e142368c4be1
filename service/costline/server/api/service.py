"""What one process's routes share."""

import asyncio
from collections.abc import Callable
from contextvars import Context
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool

from costline import progress
from costline.estimation.prediction.forecast import NamedModel
from costline.server.api.middleware.access import Access
from costline.server.api.middleware.admission import current_timer
from costline.server.api.middleware.monitoring import Monitor
from costline.server.api.middleware.slots import Result, Slots
from costline.server.operations.caller import Caller
from costline.server.operations.workspace import Workspace
from costline.server.resources.time_limit import RequestTimer
from costline.server.settings import Settings


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.access = Access(settings.api_keys)
        self.workspace = Workspace(settings)
        self.served = self.workspace.served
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
        with current_timer.get().paused():
            return await self._fits.run(work)

    async def served_model(self, model_id: str) -> NamedModel:
        return self.served.ready(model_id) or await self._shared(self.served.load, model_id)

    async def aliased_model_id(self, reference: str) -> str:
        aliases = self.workspace.aliases
        return aliases.ready(reference) or await self._shared(aliases.load, reference)

    async def _shared(self, load: Callable[[str], Result], key: str) -> Result:
        """One load serves all who ask while it lasts, and they wait without a thread."""
        if (load, key) not in self._loading:
            # In a context of its own, so that the first caller's hang-up does not stop it for the rest.
            self._loading[load, key] = asyncio.create_task(self._load(load, key), context=Context())
        return await asyncio.shield(self._loading[load, key])

    async def _load(self, load: Callable[[str], Result], key: str) -> Result:
        try:
            with self.workspace.new_account().charged() as account:
                progress.watch_task(RequestTimer(self.settings, account.working_time).check)
                return await run_in_threadpool(load, key)
        finally:
            del self._loading[load, key]


async def _service(request: Request) -> Service:
    return request.app.state.service


CurrentService = Annotated[Service, Depends(_service)]


async def _caller(request: Request) -> Caller:
    return request.scope["caller"]


CurrentCaller = Annotated[Caller, Depends(_caller)]
