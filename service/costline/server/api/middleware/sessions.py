"""A person's sign-in: a cookie signed with their key, so that every replica can check it and nothing is stored."""

import time
from collections.abc import Mapping
from hmac import compare_digest, digest

from costline.errors import Refusal

COOKIE = "costline_session"
SESSION_SECONDS = 12 * 3600
_MOST_COOKIES = 5


def new_session(key: bytes) -> str:
    """The cookie's value. It does not give the key away, and it ends when the key is withdrawn."""
    return _signed(key, str(int(time.time()) + SESSION_SECONDS))


def offered_sessions(headers: Mapping[bytes, bytes]) -> list[str]:
    """A browser that signed in before the root path changed sends both cookies, that of the longest path first."""
    cookies = (one.strip().partition("=") for one in headers.get(b"cookie", b"").decode("latin-1").split(";"))
    return [value for name, _, value in cookies if name == COOKIE][:_MOST_COOKIES]


def is_session_of(key: bytes, offered: str) -> bool:
    ends = offered.partition(".")[0]
    return compare_digest(offered.encode(), _signed(key, ends).encode()) and time.time() < int(ends)


def _signed(key: bytes, ends: str) -> str:
    return f"{ends}.{digest(key, b'signed in until ' + ends.encode(), 'sha256').hex()}"


def require_own_page(headers: Mapping[bytes, bytes]) -> None:
    """SameSite still lets a neighbouring subdomain or port send the cookie, so a form must show where it came from."""
    # Browsers send the first header only over https or to loopback.
    if site := headers.get(b"sec-fetch-site"):
        is_own = site == b"same-origin"
    else:
        is_own = b"origin" in headers and headers[b"origin"].partition(b"://")[2] == headers.get(b"host")
    if not is_own:
        raise Refusal("forbidden", "This form was not sent from one of Costline's own pages. Open Costline, and retry.")
