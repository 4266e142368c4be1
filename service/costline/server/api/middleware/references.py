"""Puts a model's id in place of `name@alias` in a path, so that no route meets anything but an id."""

import re

from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from costline.errors import Refusal
from costline.server.api.service import Service
from costline.server.operations import library

_REFERENCE_IN_PATH = re.compile(r"(/v1/models/)([^/@]*@[^/]*)(.*)", re.DOTALL)


class ResolveReferences:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "\0" in scope.get("path", ""):
            # Postgres would fail to look it up.
            raise Refusal("not_found", "There is nothing at a path that holds a NUL character.")
        if match := _REFERENCE_IN_PATH.fullmatch(scope.get("path", "")):
            start, reference, rest = match.groups()
            scope["path"] = start + await self._model_id(reference, cached=rest.startswith("/predictions")) + rest
        await self._app(scope, receive, send)

    async def _model_id(self, reference: str, *, cached: bool) -> str:
        if cached:
            return await self._service.aliased_model_id(reference)
        # Whatever may be stored or deleted asks the database, since another replica may have just moved the alias.
        model_id, _ = await run_in_threadpool(library.resolve, self._service.workspace, reference)
        return model_id
