"""The class of every route under /v1. It refuses unknown query options, and reads a typed body strictly."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel

from costline.server.api.parsing.bodies import read_request
from costline.server.api.parsing.queries import refuse_unknown_query


class StrictRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        schema: Any = self.body_field and self.body_field.field_info.annotation

        async def handle_strictly(request: Request) -> Response:
            refuse_unknown_query(request, self)
            if schema:
                request = _WithParsedBody(
                    request, await read_request(request, schema, request.app.state.service.settings)
                )
            return await handle(request)

        return handle_strictly


class _WithParsedBody(Request):
    """Gives FastAPI the validated model as the body, which it passes to the endpoint unchanged."""

    def __init__(self, request: Request, parsed: BaseModel) -> None:
        super().__init__(request.scope, request.receive)
        self._parsed = parsed

    async def body(self) -> Any:
        return self._parsed

    async def json(self) -> BaseModel:
        return self._parsed
