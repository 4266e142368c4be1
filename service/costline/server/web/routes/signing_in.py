"""Signing in with a key, and out again."""

import re
from pathlib import PurePosixPath

from fastapi import APIRouter, Response

from costline.server.api.middleware.sessions import COOKIE, SESSION_SECONDS, new_session
from costline.server.api.permissions import allow
from costline.server.errors import HttpRefusal
from costline.server.web.page_context import CurrentPage

router = APIRouter()

# Anyone may send this form, so it gets far less room than the others.
_LONGEST_FORM = 16 * 2**10
_OWN_PAGE = re.compile(r"/app/[!-~]*|/v1/\w+/[\w%@-]+/report(\?[!-~]*)?", re.ASCII)


@router.get("/sign-in")
@allow("anyone")
def sign_in_page(page: CurrentPage) -> Response:
    return page.go_to("/") if page.caller.role else page.show("sign_in", page.asked())


@router.post("/sign-in")
@allow("anyone")
async def sign_in(page: CurrentPage) -> Response:
    headers = page.request.headers
    if not 0 < int(headers.get("content-length", 0)) <= _LONGEST_FORM:
        raise HttpRefusal("too_large", "That is too long to be a key.", status=413)
    form = await page.posted()
    key, wanted = (form.text("key") or "").encode(), form.text("next") or ""
    if page.service.access.holder_of(key) is None:
        form.clear("key")
        form.add_fault("key", "That key is not known. Ask whoever runs Costline for one.")
        return page.show("sign_in", form)
    response = page.go_to(wanted if _OWN_PAGE.fullmatch(wanted) else "/")
    # Costline itself speaks plain HTTP, so only the browser can say whether a proxy has put TLS in front.
    is_https = headers.get("origin", "").startswith("https:")
    response.set_cookie(
        COOKIE, new_session(key), SESSION_SECONDS, path=_cookie_path(page), secure=is_https, httponly=True
    )
    return response


@router.post("/sign-out")
@allow("anyone")
def sign_out(page: CurrentPage) -> Response:
    response = page.go_to("/app/sign-in")
    # A cookie from before the root path was set would keep the person signed in.
    own = PurePosixPath(_cookie_path(page))
    for path in (own, *own.parents):
        response.delete_cookie(COOKIE, str(path))
    return response


def _cookie_path(page: CurrentPage) -> str:
    return page.service.settings.root_path or "/"
