"""Tells one person's unsaved draft from another's in the same browser."""

from hmac import digest

from costline.server.api.middleware.sessions import is_session_of
from costline.server.web.page_context import CurrentPage


def owner_of(page: CurrentPage) -> str:
    """The same after signing in again. It is the key's name or, for a key with none, a digest that opens nothing."""
    if page.caller.name:
        return page.caller.name
    headers, keys = dict(page.request.scope["headers"]), map(str.encode, page.service.settings.api_keys)
    return next((digest(key, b"owns drafts", "sha256")[:8].hex() for key in keys if is_session_of(key, headers)), "")
