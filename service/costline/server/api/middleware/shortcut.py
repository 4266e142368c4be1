"""Takes predictions past FastAPI's routing and dependencies, which cost more than a one-row prediction does."""

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from costline.server.api.parsing.bodies import SMALL_BYTES
from costline.server.api.routes.predictions import answer_if_quick, predict, router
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
        model_id, service = match["model_id"], self._service
        if self._is_small_json(scope):
            message = await receive()
            if message["type"] == "http.request" and not message.get("more_body"):
                served = await service.served_model(model_id)
                if reply := answer_if_quick(served, message.get("body", b""), service.settings):
                    return await _send_json(reply.content, send)
            receive = _put_back(message, receive)
        response = await predict(model_id, Request(scope, receive), service)
        await response(scope, receive, send)

    def _is_small_json(self, scope: Scope) -> bool:
        """The usual one-row request. Answering it with no `Request` or `Response` saves a fifth of its time."""
        headers = dict(scope["headers"])
        return (
            headers.get(b"content-type") == b"application/json"
            and headers.get(b"accept") in (None, b"*/*", b"application/json")
            and 0 < int(headers.get(b"content-length", 0)) <= min(SMALL_BYTES, self._service.settings.max_body_bytes)
            and not scope["query_string"]
        )


async def _send_json(content: bytes, send: Send) -> None:
    headers = [(b"content-length", b"%d" % len(content)), (b"content-type", b"application/json")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": content})


def _put_back(first: Message, receive: Receive) -> Receive:
    taken = [first]

    async def receive_again() -> Message:
        return taken.pop() if taken else await receive()

    return receive_again
