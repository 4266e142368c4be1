"""One request for a page: who asks, what they sent, and the ways to answer."""

import re
from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import unquote_to_bytes

from fastapi import Depends, Request, Response
from starlette.concurrency import run_in_threadpool

from costline.errors import Refusal
from costline.server.api.middleware.slots import Result
from costline.server.api.parsing.bodies import read_short
from costline.server.api.service import Service
from costline.server.operations import catalog
from costline.server.operations.caller import Caller
from costline.server.operations.catalog import Kind
from costline.server.operations.workspace import id_made_from, new_id
from costline.server.resources import memory
from costline.server.web.html_form import HtmlForm
from costline.server.web.rendering import page
from costline.version import __version__

_ONCE_COOKIE, _ONCE_SECONDS = "costline_once", 12 * 3600
_MOST_FIELDS = 100_000
# A form's text as bytes, decoded and split, and each step of a field's name.
_TEXT_BYTES, _STEP_BYTES = 10, 400
_MOST_STEPS_IN_A_NAME = 11
# It ends only before an escape, and so never inside one.
_PIECE = re.compile(rb".{1,10000}[^%]*", re.DOTALL)


class PageContext:
    def __init__(self, request: Request) -> None:
        _refuse_nul(request.scope["query_string"])
        self.request = request
        self.service: Service = request.app.state.service
        self.workspace = self.service.workspace
        self.caller: Caller = request.scope["caller"]
        self.writes = self.caller.has("write")
        self._once: str | None = None

    def asked(self) -> HtmlForm:
        """The query."""
        return HtmlForm(self.request.query_params.multi_items())

    async def posted(self) -> HtmlForm:
        content = await read_short(self.request, self.service.settings)
        return await run_in_threadpool(_form_in, content)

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
        """The script goes there itself. Were it redirected, the page would be made twice."""
        response = Response(None, 204 if "x-costline-script" in self.request.headers else 303, {"Location": path})
        if self._once and _ONCE_COOKIE not in self.request.cookies:
            within = f"{self.service.settings.root_path}/app"
            response.set_cookie(_ONCE_COOKIE, self._once, _ONCE_SECONDS, path=within, httponly=True, samesite="strict")
        return response


async def _context(request: Request) -> PageContext:
    return PageContext(request)


CurrentPage = Annotated[PageContext, Depends(_context)]


def _form_in(content: bytes) -> HtmlForm:
    _refuse_nul(content)
    count = content.count(b"&") + 1
    if count > _MOST_FIELDS or not _is_utf8(content):
        raise Refusal("invalid_request", "The form cannot be read. Reload the page, and send it again.")
    steps = min(count + content.count(b".") + content.count(b"%2"), count * _MOST_STEPS_IN_A_NAME)
    memory.hold(_TEXT_BYTES * len(content) + _STEP_BYTES * steps, "reading this form", "Send less at a time.")
    fields = (field.partition(b"=") for field in content.split(b"&") if field)
    return HtmlForm((_unquoted(name), _unquoted(value)) for name, _, value in fields)


def _is_utf8(content: bytes) -> bool:
    return content.isascii() or content.decode(errors="ignore").encode() == content


def _unquoted(text: bytes) -> str:
    """A piece at a time, since urllib takes 200 bytes for each escape that it is given at once."""
    return b"".join(map(unquote_to_bytes, _PIECE.findall(text.replace(b"+", b" ")))).decode(errors="replace")


def _refuse_nul(encoded: bytes) -> None:
    """Postgres can neither store nor search for one."""
    if b"%00" in encoded or b"\0" in encoded:
        raise Refusal("invalid_request", "A field holds a NUL character. Type its text again, and do not paste it.")
