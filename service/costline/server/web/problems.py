"""A refusal that belongs to no form, as a page."""

import re
from urllib.parse import quote, urlencode

from fastapi import Response
from fastapi.responses import RedirectResponse
from starlette.types import Scope

from costline.server.operations.caller import NOBODY
from costline.server.schemas.problems import Problem
from costline.server.settings import Settings
from costline.server.web.rendering import page

_DOWNLOAD = re.compile(r"^/(?:v1|app)/(\w+/[^/]+)/(?:workbook|rows\.\w+)$")


def problem_page(settings: Settings, problem: Problem, scope: Scope) -> Response:
    if problem.status == 401 and scope["method"] == "GET":
        query = scope["query_string"].decode("latin-1")
        # A download would leave the person on the sign-in form, so they come to the page that offers it.
        path = quote(_DOWNLOAD.sub(r"/app/\1", scope["path"]), safe="/@")
        wanted = f"{path}?{query}" if query else path
        return RedirectResponse("/app/sign-in" + ("" if wanted == "/" else f"?{urlencode({'next': wanted})}"), 303)
    return page(settings, scope.get("caller", NOBODY), "problem", problem.status, problem=problem)
