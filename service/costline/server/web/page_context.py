"""One request for a page: who asks, what they sent, and the ways to answer."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from starlette.concurrency import run_in_threadpool

from costline.server.api.middleware.slots import Result
from costline.server.api.parsing.bodies import read_short
from costline.server.api.service import Service
from costline.server.operations import catalog
from costline.server.operations.caller import Caller
from costline.server.operations.catalog import Kind
from costline.server.operations.workspace import id_made_from, new_id
from costline.server.web.form_body import parse_form, refuse_nul
from costline.server.web.html_form import HtmlForm
from costline.server.web.rendering import page
from costline.version import __version__

_ONCE_COOKIE, _ONCE_SECONDS = "costline_once", 12 * 3600


class PageContext:
    def __init__(self, request: Request) -> None:
        refuse_nul(request.scope["query_string"])
        self.request = request
        self.service: Service = request.app.state.service
        self.workspace = self.service.workspace
        self.caller: Caller = request.scope["caller"]
        self.writes = self.caller.has("write")
        self._once: str | None = None

    def asked(self) -> HtmlForm:
        """The query string, as a form."""
        return HtmlForm(self.request.query_params.multi_items())

    async def posted(self) -> HtmlForm:
        content = await read_short(self.request, self.service.settings)
        return await run_in_threadpool(parse_form, content)

    async def work(self, work: Callable[[], Result]) -> Result:
        """For whatever reads rows or draws charts, under the same limits as the API's reports."""
        return await self.service.files.run(work)

    def may_delete(self, kind: Kind, id: str) -> bool:
        return self.writes and not catalog.aliases_in_the_way(self.workspace, self.caller, kind, id)

    def show(self, template: str, form: HtmlForm | None = None, **context: Any) -> Response:
        form = form or HtmlForm()
        return page(self.service.settings, self.caller, template, form.status, form=form, **context)

    def id_for(self, form: HtmlForm, request: str) -> str:
        """The same request from the same browser gets the same id, so that it is stored once.

        A double click sends the form's token twice. Back shows a form with a new one, so a cookie keeps the first.
        """
        self._once = self.request.cookies.get(_ONCE_COOKIE) or id_made_from(form.text("once") or new_id())
        return id_made_from(f"{self._once} {self.caller.name} {__version__} {request}")

    def go_to(self, path: str) -> Response:
        """A redirect. The pages' script gets a 204 instead, or `fetch` would load the page before the browser does."""
        response = Response(None, 204 if "x-costline-script" in self.request.headers else 303, {"Location": path})
        if self._once and _ONCE_COOKIE not in self.request.cookies:
            within = f"{self.service.settings.root_path}/app"
            response.set_cookie(_ONCE_COOKIE, self._once, _ONCE_SECONDS, path=within, httponly=True, samesite="strict")
        return response


async def _context(request: Request) -> PageContext:
    return PageContext(request)


CurrentPage = Annotated[PageContext, Depends(_context)]
