"""Serves Costline under a proxy's sub-path, of which the routes know nothing."""

from collections.abc import Sequence

from fastapi.routing import RouteContext
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class RootPath:
    """Takes the root path off a request, unless the proxy has done so, and puts it on each `Location`."""

    def __init__(self, app: ASGIApp, root_path: str, routes: Sequence[RouteContext]) -> None:
        self._app = app
        self._root_path = root_path
        self._routes = routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_located(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("location", "").startswith("/"):
                    headers["location"] = self._root_path + headers["location"]
            await send(message)

        if scope["type"] == "http" and self._has_root_path(scope["path"]):
            scope["path"] = scope["path"].removeprefix(self._root_path) or "/"
        await self._app(scope, receive, send_located)

    def _has_root_path(self, path: str) -> bool:
        # A root path such as /v1 also begins Costline's own paths.
        return f"{path}/".startswith(f"{self._root_path}/") and not any(
            route.path_regex.match(path) for route in self._routes
        )
