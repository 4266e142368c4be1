"""What happens around every request: an id, the access check, errors, metrics and a log line."""

import asyncio
import logging
import random
import re
import time
from collections.abc import Callable
from contextlib import suppress

from fastapi.routing import RouteContext
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from costline.errors import Refusal
from costline.server.api import responses
from costline.server.api.middleware.access import require_role
from costline.server.api.middleware.logs import RequestLog, request_id
from costline.server.api.permissions import Permissions, is_page, permission_of
from costline.server.api.service import Service
from costline.server.operations.caller import NOBODY
from costline.server.schemas.problems import Problem

log = logging.getLogger(__name__)

_PLAIN_ID = re.compile(rb"[\w.:-]{1,100}")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_CALLER_HUNG_UP = 499
_LINGER_SECONDS = 2

# Shows a refusal to a person.
AsPage = Callable[[Problem, Scope], Response]


class Gateway:
    """Plain ASGI middleware, since Starlette's `BaseHTTPMiddleware` would slow a one-row prediction."""

    def __init__(self, app: ASGIApp, service: Service, routes: list[RouteContext], as_page: AsPage) -> None:
        self._app = app
        self._routes = routes
        self._permissions = Permissions(routes)
        self._as_page = as_page
        self._access = service.access
        self._metrics = service.metrics
        self._log = RequestLog()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began = time.perf_counter()
        headers = dict(scope["headers"])
        id = headers.get(b"x-request-id")
        if id is None or not _PLAIN_ID.fullmatch(id):
            id = b"%016x" % random.getrandbits(64)
        request_id.set(id.decode())
        # The page that shows a refusal needs a caller too.
        scope["caller"] = NOBODY
        status, more_body = _CALLER_HUNG_UP, True

        async def receive_noted() -> Message:
            nonlocal more_body
            message = await receive()
            more_body = message.get("more_body", False)
            return message

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] += [(b"x-request-id", id), (b"x-content-type-options", b"nosniff")]
                if more_body and b"expect" in headers:
                    # The client may never send the body, and its next request would be taken for it.
                    message["headers"].append((b"connection", b"close"))
            await send(message)

        try:
            needed, path_parameters = self._permissions.find(scope["method"], scope["path"])
            caller = scope["caller"] = self._access.identify(scope, headers, needed, path_parameters)
            require_role(caller, needed.role)
            with caller.acting():
                await self._app(scope, receive_noted, send_marked)
        except ClientDisconnect:
            pass
        except Exception as error:
            await self._refuse(_problem(error), scope, receive if more_body else None, send_marked)
        finally:
            self._record(scope, status, time.perf_counter() - began)

    async def _refuse(self, problem: Problem, scope: Scope, unread: Receive | None, send: Send) -> None:
        response = self._as_page(problem, scope) if self._is_for_a_person(scope) else responses.problem(problem)
        if problem.status == 405:
            allowed = {method for route in self._routes_at(scope["path"]) for method in route.methods or ()}
            response.headers["Allow"] = ", ".join(sorted(allowed))
        await send({"type": "http.response.start", "status": response.status_code, "headers": response.raw_headers})
        await send({"type": "http.response.body", "body": response.body, "more_body": True})
        # Closing on a caller who is still sending would show them a broken pipe in place of this answer.
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while unread and (await unread()).get("more_body"):
                    pass
        await send({"type": "http.response.body"})

    def _is_for_a_person(self, scope: Scope) -> bool:
        """A page, or a report's or a workbook's link opened in a browser, which asks for HTML and sends no key."""
        if is_page(scope["path"]):
            return True
        headers = dict(scope["headers"])
        accept = headers.get(b"accept", b"")
        if b"authorization" in headers or b"text/html" not in accept or b"json" in accept:
            return False
        permissions = map(permission_of, self._routes_at(scope["path"]))
        return any(one and one.signed_in for one in permissions)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = scope.get("route") or next(iter(self._routes_at(scope["path"])), None)
        template = str(route.path) if route else "unmatched"
        self._metrics.observe(method, template, status, seconds)
        self._log.add(
            {
                "by": scope["caller"].name,
                "method": method,
                "route": template,
                # A path that was refused is the caller's own text, and may hold anything.
                "path": scope["path"] if status < 400 else None,
                "status": status,
                "milliseconds": round(seconds * 1000, 2),
            }
        )

    def _routes_at(self, path: str) -> list[RouteContext]:
        return [route for route in self._routes if route.path_regex.match(path)]


def _problem(error: Exception) -> Problem:
    if isinstance(error, Refusal):
        return Problem.of(error)
    log.error("The request failed", exc_info=error)
    if isinstance(error, MemoryError):
        return Problem.of(Refusal("busy", "Costline ran out of memory. Try again shortly, or with less data."))
    return Problem.internal(f"Costline failed. Its log has more, under request {request_id.get()}.")
