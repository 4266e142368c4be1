"""Puts the service together."""

import gc
import mimetypes
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, nullcontext
from functools import cache, partial
from typing import NoReturn

from fastapi import APIRouter, FastAPI, Request
from fastapi.concurrency import contextmanager_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import BaseRoute

from costline.errors import Refusal
from costline.server.api.docs import openapi
from costline.server.api.middleware.admission import Admission
from costline.server.api.middleware.gateway import Gateway
from costline.server.api.middleware.references import ResolveReferences
from costline.server.api.middleware.root_path import RootPath
from costline.server.api.middleware.shortcut import PredictionShortcut
from costline.server.api.permissions import allow
from costline.server.api.routes import (
    comparisons,
    datasets,
    estimates,
    events,
    exploration,
    jobs,
    library,
    models,
    operations,
    predictions,
    renaming,
    reports,
    revisions,
    sharing,
)
from costline.server.api.service import Service
from costline.server.errors import HttpRefusal
from costline.server.jobs.worker import running_jobs
from costline.server.settings import Settings
from costline.server.web.problems import problem_page
from costline.server.web.routes import router as pages
from costline.specs.checking import invalid_query
from costline.version import __version__

# How long a fit's thread may keep the event loop waiting. Python's default is 5 ms, at every turn.
_SWITCH_SECONDS = 0.0005


def create_app(settings: Settings) -> FastAPI:
    service = Service(settings)
    # The system's own table may be wrong, as on some Windows, and a browser will not run a script that is text/plain.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = FastAPIOffline(
        title="Costline",
        version=__version__,
        description=openapi.DESCRIPTION,
        servers=[{"url": settings.root_path}] if settings.root_path else None,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        # Otherwise a request that is also part of an answer gets two names, ending in -Input and -Output.
        separate_input_output_schemas=False,
        # The redirect would repeat the caller's Host header, and lose https behind a proxy.
        redirect_slashes=False,
        exception_handlers={HTTPException: _refuse_route, RequestValidationError: _refuse_query},
        lifespan=_lifespan,
    )
    app.state.service = service
    # So far there are only the two that FastAPI adds: /openapi.json, and the docs' static files.
    for route in iter_route_contexts(app.routes):
        allow("anyone")(route.endpoint or route.app)
    app.router.routes.extend(_routes())
    # From the inside out: a request meets the last of these first.
    app.add_middleware(PredictionShortcut, service=service)
    app.add_middleware(ResolveReferences, service=service)
    app.add_middleware(Admission, workspace=service.workspace, metrics=service.metrics)
    routes = list(iter_route_contexts(app.routes))
    app.add_middleware(Gateway, service=service, routes=routes, as_page=partial(problem_page, settings))
    if settings.root_path:
        app.add_middleware(RootPath, root_path=settings.root_path, routes=routes)
    if settings.cors_origins:
        # Outside the gateway: a browser's preflight carries no key, and a page must be able to read a refusal.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["*"],
        )
    app.openapi = cache(partial(openapi.completed, app.openapi, routes))  # type: ignore[method-assign]
    return app


@cache
def _routes() -> list[BaseRoute]:
    """They hold no settings and are slow to prepare, so every app in a process has the same ones."""
    router = APIRouter(generate_unique_id_function=lambda route: route.name)
    resources = (datasets, models, predictions, comparisons, estimates, exploration, library, reports, jobs)
    for module in (*resources, revisions, sharing, renaming, events, operations):
        router.include_router(module.router)
    router.include_router(pages, include_in_schema=False)
    return router.routes


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    sys.setswitchinterval(_SWITCH_SECONDS)
    with closing(app.state.service.workspace) as workspace:
        worker = running_jobs(workspace) if workspace.settings.run_jobs else nullcontext()
        async with contextmanager_in_threadpool(worker):
            # A full collection would otherwise walk every imported module, and stall a request for 100 ms.
            gc.freeze()
            yield


async def _refuse_route(request: Request, error: HTTPException) -> NoReturn:
    if error.status_code == 405:
        raise HttpRefusal(
            "invalid_request",
            "This path does not take that method. The Allow header lists those that it takes.",
            status=405,
        )
    raise Refusal("not_found", f"There is nothing at {request.scope['path'][:200]!r}. /docs lists the paths.")


async def _refuse_query(_request: Request, error: RequestValidationError) -> NoReturn:
    raise invalid_query(error.errors())
