"""Puts a model's id in place of `name@alias` in a path, so that no route meets anything but an id."""

import re

from starlette.concurrency import run_in_threadpool
from starlette.types import Scope

from costline.server.api.service import Service
from costline.server.operations import library

_REFERENCE_IN_PATH = re.compile(r"(/v1/models/)([^/@]*@[^/]*)(.*)", re.DOTALL)


async def resolve_path(scope: Scope, service: Service) -> None:
    if match := _REFERENCE_IN_PATH.fullmatch(scope["path"]):
        start, reference, rest = match.groups()
        if rest.startswith("/predictions"):
            model_id = service.workspace.aliases.ready(reference) or await service.load_alias(reference)
        else:
            # Whatever may be stored or deleted asks the database, since another replica may have just moved the alias.
            model_id, _ = await run_in_threadpool(library.resolve, service.workspace, reference)
        scope["path"] = start + model_id + rest
