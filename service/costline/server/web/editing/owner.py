"""Tells one person's unsaved draft from another's in the same browser."""

from hmac import digest

from costline.server.api.middleware.sessions import is_session_of, offered_sessions
from costline.server.web.page_context import CurrentPage


def owner_of(page: CurrentPage) -> str:
    """The key's name, or a digest of a key that has none. It stays the same after signing in again."""
    if page.caller.name:
        return page.caller.name
    sessions = offered_sessions(dict(page.request.scope["headers"]))
    keys = [key.encode() for key in page.service.settings.api_keys]
    signed_with = (key for session in sessions for key in keys if is_session_of(key, session))
    return next((digest(key, b"owns drafts", "sha256")[:8].hex() for key in signed_with), "")
