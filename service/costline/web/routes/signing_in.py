"""Signing in with a key, and out again."""

import re

from fastapi import APIRouter, Response

from costline.api.middleware.sessions import COOKIE, SESSION_SECONDS, new_session
from costline.errors import Refusal
from costline.web.visit import Visit

router = APIRouter()

# Anyone may send this form, so it gets far less room than the others.
_LONGEST_FORM = 16 * 2**10
_OWN_PAGE = re.compile(r"/app/[!-~]*")


@router.get("/sign-in")
def sign_in_page(visit: Visit) -> Response:
    return visit.go_to("/") if visit.role else visit.show("sign_in", visit.asked())


@router.post("/sign-in")
async def sign_in(visit: Visit) -> Response:
    headers = visit.request.headers
    if not 0 < int(headers.get("content-length", 0)) <= _LONGEST_FORM:
        raise Refusal("too_large", "That is too long to be a key.", status=413)
    form = await visit.posted()
    key, wanted = (form.text("key") or "").encode(), form.text("next") or ""
    if visit.service.access.role_of(key) is None:
        form.clear("key")
        form.find_fault("key", "That key is not known. Ask whoever runs Costline for one.")
        return visit.show("sign_in", form)
    response = visit.go_to(wanted if _OWN_PAGE.fullmatch(wanted) else "/")
    # Costline itself speaks plain HTTP, so only the browser can say whether a proxy has put TLS in front.
    is_https = headers.get("origin", "").startswith("https:")
    response.set_cookie(
        COOKIE, new_session(key), SESSION_SECONDS, path=_cookie_path(visit), secure=is_https, httponly=True
    )
    return response


@router.post("/sign-out")
def sign_out(visit: Visit) -> Response:
    response = visit.go_to("/app/sign-in")
    response.delete_cookie(COOKIE, _cookie_path(visit))
    return response


def _cookie_path(visit: Visit) -> str:
    return visit.service.settings.root_path or "/"
