"""Takes predictions past FastAPI's routing and dependencies, which cost more than a one-row prediction does."""

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from costline.server.api.routes.predictions import predict, router
from costline.server.api.service import Service


class PredictionShortcut:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service
        (self._route,) = (route for route in router.routes if isinstance(route, APIRoute) and route.endpoint is predict)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        match = scope.get("method") == "POST" and self._route.path_regex.match(scope["path"])
        if not match:
            return await self._app(scope, receive, send)
        scope["route"] = self._route
        response = await predict(match["model_id"], Request(scope, receive), self._service)
        await response(scope, receive, send)
